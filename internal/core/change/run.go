package change

import (
	"context"
	"errors"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
)

// A step is a part with its driver.
type step struct {
	Row
	view  *host.Plan
	place int // among the parts that act, from 1; 0 for the others
}

// steps returns a plan's parts in the order of their activation.
func (m Machine) steps(p *Plan) (steps []step, err error) {
	place := 0
	for _, early := range []bool{true, false} {
		for _, row := range m.Rows {
			if view := p.View(row.Name); view != nil && (row.Early || view.Early) == early {
				if steps = append(steps, step{Row: row, view: view}); row.Role == Acts {
					place++
					steps[len(steps)-1].place = place
				}
			}
		}
	}
	for _, part := range p.Parts {
		if !part.Watches && !slices.ContainsFunc(steps, func(s step) bool { return s.Name == part.Driver }) {
			return nil, fault.Failed("cannot read the plan: this reeve has no driver for its %.40q", part.Driver).WithCode(host.Untouched)
		}
	}
	return steps, nil
}

// Touches reports whether a plan reaches beyond the genome.
func (m Machine) Touches(p *Plan) bool {
	steps, err := m.steps(p)
	return err != nil || slices.ContainsFunc(steps, func(s step) bool { return s.Role == Acts })
}

// Fingerprint summarizes all of the machine's state that a plan rests on.
func (m Machine) Fingerprint(ctx context.Context, p *Plan) (string, error) {
	steps, err := m.steps(p)
	prints := make([]string, len(steps))
	for i := 0; i < len(steps) && err == nil; i++ {
		prints[i], err = steps[i].Driver.Fingerprint(ctx)
	}
	return strings.Join(prints, "\n"), err
}

// Stage downloads and builds for each part, and adds to the plan what that has shown.
func (m Machine) Stage(ctx context.Context, p *Plan, report host.Report) error {
	steps, err := m.steps(p)
	for i := 0; i < len(steps) && err == nil; i++ {
		s := steps[i]
		err = s.Driver.Stage(ctx, s.view, report)
		part := &p.Parts[slices.IndexFunc(p.Parts, func(part Part) bool { return part.Driver == s.Name })]
		part.Facts, part.Detail = s.view.Facts, s.view.Detail
	}
	p.gather()
	return err
}

// Unstage takes back a Stage that failed or will not be activated.
func (m Machine) Unstage(ctx context.Context, p *Plan) error {
	steps, err := m.steps(p)
	for _, s := range slices.Backward(steps) {
		err = errors.Join(err, s.Driver.Unstage(ctx, s.view))
	}
	return err
}

// A Trail is the record of how far an activation has come.
type Trail interface {
	// Reached is how many of the parts that act have been begun. It is 0 for a
	// change that was stored without a count, any of whose parts may have been.
	Reached() int
	// Reach stores a new count, before that part begins.
	Reach(int) error
	// Had takes what a part has to tell.
	Had(host.Effects)
}

// Activate makes the parts, from the last that was begun. Its fault has the
// code host.Untouched only if no part has touched the machine.
func (m Machine) Activate(ctx context.Context, p *Plan, trail Trail, report host.Report) error {
	steps, err := m.steps(p)
	if err != nil {
		return err
	}
	for _, s := range steps {
		if s.place != 0 && s.place < trail.Reached() {
			continue
		}
		fresh := s.place > trail.Reached() && trail.Reached() != 0
		if fresh {
			if err := trail.Reach(s.place); err != nil {
				return err
			}
		}
		effects, err := s.Driver.Activate(ctx, s.view, report)
		if trail.Had(effects); s.place != 1 && fault.Has(err, host.Untouched) {
			if fresh { // the part needs no rollback, which might wait for the very lock that stopped it
				trail.Reach(s.place - 1)
			}
			return fault.From(err).WithCode("")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Settle makes each part final.
func (m Machine) Settle(ctx context.Context, p *Plan) (all host.Effects, err error) {
	steps, err := m.steps(p)
	for i := 0; i < len(steps) && err == nil; i++ {
		var effects host.Effects
		effects, err = steps[i].Driver.Settle(ctx, steps[i].view)
		all = all.And(effects)
	}
	return all, err
}

// Rollback takes back, last first, the parts that were begun, and unstages the
// others. One that fails does not keep those before it from going back.
func (m Machine) Rollback(ctx context.Context, p *Plan, reached int, report host.Report) (all host.Effects, err error) {
	steps, err := m.steps(p)
	for _, s := range slices.Backward(steps) {
		if reached != 0 && s.place > reached {
			err = errors.Join(err, s.Driver.Unstage(ctx, s.view))
			continue
		}
		effects, failure := s.Driver.Rollback(ctx, s.view, report)
		all, err = all.And(effects), errors.Join(err, failure)
	}
	for _, row := range m.Rows {
		if view := p.View(row.Name); err == nil && view != nil && row.Sweep != nil {
			all = all.And(row.Sweep(ctx, view))
		}
	}
	return all, err
}

// Restorer returns the way to bring back the files that a plan deleted or replaced, or nil where there is none.
func (m Machine) Restorer(p *Plan) func(context.Context) ([]string, error) {
	for _, row := range m.Rows {
		if view := p.View(row.Name); view != nil && row.Restore != nil {
			return func(ctx context.Context) ([]string, error) { return row.Restore(ctx, view) }
		}
	}
	return nil
}

// Inspect compares the machine with a genome. The package manager tells of the packages, updates and reboots, and every
// row of its drift and of packages in a format of its own.
func (m Machine) Inspect(ctx context.Context, inquiry host.Inquiry, memory Memory) (*host.Status, error) {
	all := &host.Status{}
	for i, row := range m.Rows {
		inquiry.Record = memory.of(row.Name)
		status, err := row.Driver.Inspect(ctx, inquiry)
		if err != nil {
			return nil, err
		}
		drift := append(all.Drift, status.Drift...)
		if i == 0 || row.Name == Packages {
			all = status
		} else {
			besides(all, *status)
		}
		all.Drift = drift
	}
	return all, nil
}

// Check says what would keep the drivers from working.
func (m Machine) Check(ctx context.Context) (findings []host.Finding) {
	for _, row := range m.Rows {
		findings = append(findings, row.Driver.Check(ctx)...)
	}
	return findings
}
