package course

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
)

// stayAwake holds off sleep and shutdown while a change is at work. The wait for the end of a trial is no work.
func (k *Course) stayAwake(c *history.Entry) (release func()) {
	if k.StayAwake == nil {
		return func() {}
	}
	return k.StayAwake(c.Title)
}

// Automatic amends the record of automatic updates, and returns it. One that cannot be read starts afresh:
// what is tried and what is set aside follows from the history, and not from this.
func (k *Course) Automatic(amend func(*protocol.Automatic)) (protocol.Automatic, error) {
	k.automatic.Lock()
	defer k.automatic.Unlock()
	a, _ := k.Store.Automatic()
	amend(&a)
	return a, k.Store.SetAutomatic(a)
}

// tidy follows an applied change. Nothing in it is a reason to fail that.
func (k *Course) tidy(ctx context.Context, c *history.Entry, plan *change.Plan) {
	setting := genome.Key{Section: "settings", Name: string(ident.AutomaticUpdates)}
	moved := func(aside protocol.Aside) bool {
		return plan.Facts.MovesSource || slices.ContainsFunc(slices.Concat(plan.Facts.Upgrade, plan.Facts.Remove),
			func(p host.Package) bool { return p.Name == aside.Name })
	}
	if slices.ContainsFunc(c.Diff, func(d genome.Difference) bool { return d.Key == setting }) {
		k.Automatic(func(a *protocol.Automatic) {
			*a = protocol.Automatic{Mode: plan.Genome.Settings[ident.AutomaticUpdates].Value, Well: time.Now().UTC(), Seen: c.ID}
		})
	} else if now, _ := k.Store.Automatic(); slices.ContainsFunc(now.Aside, moved) {
		k.Automatic(func(a *protocol.Automatic) { a.Aside = slices.DeleteFunc(a.Aside, moved) })
	}
	k.trim(ctx, c, plan)
}

// trim brings what is kept for undos under its caps, sparing what the change itself needs.
func (k *Course) trim(ctx context.Context, c *history.Entry, plan *change.Plan) {
	if k.Machine.Trim == nil || plan.View(change.Packages) == nil {
		return
	}
	notes, err := k.Machine.Trim(ctx, func() ([]host.Past, error) { return k.changesOfPackages(c, plan) })
	if c.Notes = append(c.Notes, notes...); err != nil {
		c.Notes = append(c.Notes, fmt.Sprintf("What is kept for undos is over its cap, and could not be cut back: %v.", err))
	}
}

// changesOfPackages returns every change of packages, oldest first, and last the one that is ending. One that
// no longer stands is among them, since it may have the only copy of the files that it saved.
func (k *Course) changesOfPackages(ending *history.Entry, plan *change.Plan) (all []host.Past, err error) {
	changes, err := k.Store.All()
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if c.ID == ending.ID {
			continue
		}
		past, err := k.Store.Plan(c.ID)
		if errors.Is(err, fs.ErrNotExist) && !c.Stands() {
			continue
		} else if err != nil {
			return nil, err
		}
		if view := past.View(change.Packages); view != nil {
			all = append(all, host.Past{ID: c.ID, Plan: view, Spent: !c.Stands()})
		}
	}
	return append(all, host.Past{ID: ending.ID, Plan: plan.View(change.Packages)}), nil
}
