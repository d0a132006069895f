package systemd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/durable"
	"reeve/internal/core/host"
	"reeve/internal/core/plain"
)

// A package's scripts decide what becomes of its daemons, and some leave them
// running. What is here looks at what happened, once the packages have moved.

// afterMoves stops the units that the review said would stop and whose package
// has gone, and adds to effects those that go on running old code.
func (s *services) afterMoves(ctx context.Context, facts host.Facts, effects *host.Effects, report host.Report) error {
	if len(facts.Remove)+len(facts.Upgrade) == 0 || s.declarative() || !Running() {
		return nil
	}
	var tenants []Tenant
	if err := s.stem.Do(ctx, &Census{}, &tenants, report); err != nil {
		return err
	}
	var doomed []string
	for _, change := range facts.Units {
		if change.Verb == action.Stop {
			doomed = append(doomed, change.Unit)
		}
	}
	stopped, err := s.evict(ctx, doomed, tenants, effects, report)
	if err != nil {
		return err
	}
	var names []string
	effects.Stale = &host.Stale{}
	for _, tenant := range tenants {
		switch {
		case tenant.Unit == "":
			effects.Stale.Logins = true
		case slices.Contains(stopped, tenant.Unit), strings.HasPrefix(tenant.Unit, "reeve-stem."):
		case tenant.Homeless:
			effects.Notes = append(effects.Notes, fmt.Sprintf("%s still runs, though its program is gone. It cannot start again.", tenant.Unit))
		default:
			names = append(names, tenant.Unit)
		}
	}
	units, err := Show(ctx, names...)
	for _, unit := range units {
		if _, refusal := weigh(ctx, unit, action.Restart); refusal != nil || possible(unit, action.Restart) != nil {
			effects.Stale.UntilReboot = append(effects.Stale.UntilReboot, unit.Name)
		} else {
			effects.Stale.Services = append(effects.Stale.Services, unit.Name)
		}
	}
	return err
}

// strays returns the running units that have lost their file or their program.
func (s *services) strays(ctx context.Context, report host.Report) (names []string, tenants []Tenant, err error) {
	if err := s.stem.Do(ctx, &Census{}, &tenants, report); err != nil {
		return nil, nil, err
	}
	units, err := Show(ctx, "*.service", "*.socket", "*.timer", "*.path")
	for _, unit := range units {
		if lost(unit, tenants) {
			names = append(names, unit.Name)
		}
	}
	return names, tenants, err
}

// lost reports whether a unit runs on, or has failed, without its package. An init
// script stays behind as configuration, so there only the program tells.
func lost(unit Unit, tenants []Tenant) bool {
	gone := unit.Load == "not-found" || unit.Load == "masked" || !durable.Exists(cmp.Or(unit.Source, unit.Fragment, "/"))
	return (unit.Up() || unit.Active == "failed") && gone || unit.InitScript() && slices.Contains(tenants, Tenant{unit.Name, true})
}

// evict stops those of the units that have lost their package. Another package may have taken one over.
func (s *services) evict(ctx context.Context, names []string, tenants []Tenant, effects *host.Effects, report host.Report) (stopped []string, err error) {
	units, err := Show(ctx, names...)
	if err != nil {
		return nil, err
	}
	var op Control
	var running []string
	for _, unit := range units {
		name, err := action.ParseUnit(unit.Name)
		if err != nil || !controllable(unit.Name) || !lost(unit, tenants) {
			continue
		}
		if _, refusal := weigh(ctx, unit, action.Stop); refusal == nil {
			op.Steps, stopped = append(op.Steps, Step{name, action.Stop}), append(stopped, unit.Name)
			if unit.Sub == "running" {
				running = append(running, unit.Name)
			}
		}
	}
	if len(running) > 0 {
		effects.Notes = append(effects.Notes, fmt.Sprintf("reeve stopped %s, which the package's own scripts had left running.", plain.List(running)))
	}
	if len(op.Steps) > 0 {
		err = s.stem.Do(ctx, &op, nil, report)
	}
	return stopped, err
}

// takeBackMoves has the inner host roll back, and stops what that leaves without a package.
func (s *services) takeBackMoves(ctx context.Context, plan *host.Plan, report host.Report) (host.Effects, error) {
	if len(plan.Facts.Add) == 0 || s.declarative() || !Running() {
		return s.Host.Rollback(ctx, plan, report)
	}
	// A failure to look must not stand in the way of the rollback.
	before, _, unseen := s.strays(ctx, report)
	effects, err := s.Host.Rollback(ctx, plan, report)
	if err != nil {
		return effects, err
	}
	after, tenants, err := s.strays(ctx, report)
	if err == nil && unseen == nil {
		after = slices.DeleteFunc(after, func(name string) bool { return slices.Contains(before, name) })
		_, err = s.evict(ctx, after, tenants, &effects, report)
	}
	if err != nil || unseen != nil {
		effects.Outside = append(effects.Outside, "reeve could not make sure that the services of the removed packages have stopped.")
	}
	return effects, nil
}
