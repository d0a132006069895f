package request

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/policy"
)

// chooseTargets lets a person who asked for space in general pick where it comes from.
func (s *Session) chooseTargets(ctx context.Context, a action.Clean, job *Job) error {
	if len(a.Targets) > 0 || job.Principal != policy.Owner || !s.front.Interactive() {
		return nil
	}
	p, err := s.Keeper.Plan(ctx, job.Request)
	if err != nil {
		return err
	}
	var targets []action.Target
	sizes := map[action.Target]uint64{}
	for _, d := range p.Review.Delete {
		if _, seen := sizes[d.Target]; !seen {
			targets = append(targets, d.Target)
		}
		sizes[d.Target] += uint64(d.Bytes)
	}
	if len(targets) < 2 {
		return nil
	}
	names := map[action.Target]string{
		action.Downloads: "downloaded packages", action.Orphans: "packages that nothing needs", action.Kernels: "old kernels",
		action.Logs: "old system logs", action.Generations: "old generations", action.Store: "unused paths of the Nix store",
		action.Runtimes: "Flatpak runtimes that nothing uses",
	}
	for _, target := range targets {
		s.front.Tell(fmt.Sprintf("%8s  %s", humanize.Bytes(sizes[target]), names[target]))
	}
	for _, target := range targets {
		chosen, err := s.front.Confirm(fmt.Sprintf("Include %s?", names[target]))
		if err != nil {
			return err
		} else if chosen {
			a.Targets = append(a.Targets, target)
		}
	}
	if len(a.Targets) == 0 {
		return fault.Declined("nothing was chosen").Unchanged()
	}
	job.Action = &action.Box{Action: a}
	return nil
}
