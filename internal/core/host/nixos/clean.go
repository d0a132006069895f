package nixos

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	stem "reeve/internal/core/stem/nixos"
)

func (b *backend) planClean(ctx context.Context, plan *host.Plan, clean action.Clean, standing []host.Past, report host.Report) (*host.Plan, error) {
	wants := func(target action.Target) bool {
		return len(clean.Targets) == 0 || slices.Contains(clean.Targets, target)
	}
	if !wants(action.Generations) && !wants(action.Store) && !wants(action.Logs) {
		return nil, fault.Failed("cannot clean %s: on NixOS old downloads, orphans and kernels are all in old generations and the store", clean.Targets[0]).
			Then("`reeve clean` offers those.")
	}
	var d detail
	if wants(action.Generations) || wants(action.Store) {
		report(host.Progress{Step: "Measuring the Nix store", Percent: -1})
		var found stem.Garbage
		if err := b.stem.Do(ctx, &stem.Survey{Generations: wants(action.Generations), Store: wants(action.Store)}, &found, report); err != nil {
			return nil, err
		}
		if plan.Facts.Delete = found.Deletions; len(found.Deletions) > 0 {
			d.Collect = &found.Collect
		}
		plan.Facts.Warnings = append(plan.Facts.Warnings, affected(standing, found.Collect.Generations)...)
	}
	if wants(action.Logs) {
		plan.Facts.Delete = append(plan.Facts.Delete, systemd.OldLogs()...)
	}
	if len(plan.Facts.Delete) > 0 {
		plan.Facts.Irreversible = "what is deleted cannot be brought back"
	}
	return d.into(plan)
}

// affected names the changes whose undo loses its ready-built system. No undo
// is lost outright, as an undo builds a new generation from the configuration.
func affected(standing []host.Past, deleted []stem.Generation) []string {
	var changes []string
	for _, past := range standing {
		d, _ := detailOf(past.Plan)
		if d.Build != nil && slices.ContainsFunc(deleted, func(g stem.Generation) bool { return g.System == d.Build.Previous }) {
			changes = append(changes, strconv.Itoa(past.ID))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The boot menu loses the system from before change %s. `reeve undo` can still take that back, but may have to download or build again.", plain.List(changes))}
}
