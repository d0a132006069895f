package source

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/operation"
)

// Sweep is the operation that follows the undo or the rollback of an install. It takes away the sources and keys that the install
// wrote, where the packages' own scripts have left them, and nobody has touched them. Its result is an operation.Effects.
type Sweep struct {
	Changes []string `json:"changes"` // as the ledger of package apt names them
}

func (*Sweep) Name() string { return "source.sweep" }

func (s *Sweep) Validate() error {
	if slices.ContainsFunc(s.Changes, func(id string) bool { return !plain.MadeOf(id, upper+digits) }) {
		return errors.New("it names something that is not a change")
	}
	return nil
}

// SweepAfter returns the sweep for an undo that removes those packages, or nil where they wrote no source and no key.
func SweepAfter(packages []string) *Sweep {
	ledger, err := apt.ReadLedger()
	if err != nil { // only root can read it, and only root applies a plan
		return nil
	}
	s := &Sweep{}
	for _, id := range packages {
		s.Changes = sets.Distinct(s.Changes, ledger.Packages[id])
	}
	if len(s.written(ledger)) == 0 {
		return nil
	}
	return s
}

// SweepOf returns the sweep for the rollback of one change, or nil where that wrote no source and no key.
func SweepOf(change string) *Sweep {
	s := &Sweep{Changes: []string{change}}
	if ledger, err := apt.ReadLedger(); err != nil || len(s.written(ledger)) == 0 {
		return nil
	}
	return s
}

func (s *Sweep) written(ledger *apt.Ledger) []string {
	return slices.DeleteFunc(census(), func(path string) bool {
		made, known := ledger.Made[path]
		return !known || !slices.Contains(s.Changes, made.By) || apt.ReadItem(path, maxFile).Sum() != made.Sum
	})
}

func (s *Sweep) Perform(context.Context, operation.Report) (any, error) {
	ledger, err := apt.ReadLedger()
	db, dbErr := apt.ReadDatabase()
	m, readErr := Read(layout.Cache)
	if err = errors.Join(err, dbErr, readErr); err != nil {
		return nil, err
	}
	var effects operation.Effects
	written := s.written(ledger)
	for id, changes := range ledger.Packages {
		if db.Installed[id] != nil { // it may be the one that wrote them
			s.Changes = sets.Without(s.Changes, changes)
		}
	}
	left := slices.DeleteFunc(slices.Clone(written), func(path string) bool { return !slices.Contains(s.Changes, ledger.Made[path].By) })
	for _, id := range sets.Keys(db.Installed) {
		// A package that stays keeps its files. dpkg would not put back one that is missing when its version returns.
		p := db.Installed[id]
		left = sets.Without(left, sets.Keys(p.Configuration()))
		for _, path := range p.ObsoleteConffiles() {
			if slices.Contains(written, path) {
				effects.Notes = append(effects.Notes, fmt.Sprintf("%s came with the version of %s that has gone. dpkg keeps it, and so it stays.", plain.Line(path), id))
			}
		}
	}
	before, dir := m.listNames(), filepath.Join(asideDir, "undone")
	moved, err := m.setAside(left, dir)
	if err = errors.Join(err, m.Reread()); err != nil || len(moved) == 0 {
		return effects, err
	}
	m.forget(before)
	effects.Notes = append(effects.Notes, fmt.Sprintf("The install had written %s, which is now set aside in %s.", plain.Line(plain.List(moved)), dir))
	return effects, nil
}
