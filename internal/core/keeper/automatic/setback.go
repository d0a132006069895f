package automatic

import (
	"fmt"
	"slices"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/change"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// Refused is the code of a change that its download showed to be more than an upgrade.
const Refused = "beyond-upgrade"

// Brings lists the versions that a plan brings. Where all move together with a source, that is its revisions.
func Brings(plan *change.Plan) (versions []host.Package) {
	if !plan.Facts.MovesSource {
		return slices.Concat(plan.Facts.Upgrade, plan.Facts.Add)
	}
	for _, name := range sets.Keys(plan.Genome.Sources) {
		versions = append(versions, host.Package{Name: name, Version: plan.Genome.Sources[name].Revision})
	}
	return versions
}

// A Setback is some versions that are not tried together again.
type Setback struct {
	Versions []host.Package
	Why      string // a clause
	Chosen   bool   // the owner took them back
}

// within reports whether all of the setback is among some versions.
func (s Setback) within(versions []host.Package) bool {
	return len(s.Versions) > 0 && !slices.ContainsFunc(s.Versions, func(p host.Package) bool {
		return !slices.ContainsFunc(versions, func(q host.Package) bool { return p.Name == q.Name && p.Version == q.Version })
	})
}

// Setbacks returns what one change of the history has to teach. Of versions that failed together any may be
// to blame. Of those that the owner took back, each stays out. plan is called only where it is needed.
func Setbacks(c protocol.Change, trial bool, plan func() (*change.Plan, error)) (setbacks []Setback, err error) {
	failed := c.Outcome == protocol.RolledBack || c.Outcome == protocol.Broken || c.Principal == policy.Automatic && c.Code == Refused
	backwards := c.Action == "undo" || c.Action == "downgrade"
	var why string
	switch {
	case backwards && c.Outcome == protocol.Applied && c.UndoneBy == 0:
		why = fmt.Sprintf("you took it back, in change %d", c.ID)
	case backwards:
		return nil, nil
	case c.UndoneBy != 0:
		why = fmt.Sprintf("you undid it, in change %d", c.UndoneBy)
	case failed && trial:
		why = fmt.Sprintf("change %d was not kept", c.ID)
	case failed && c.Outcome == protocol.Failed:
		why = c.Reason
	case failed:
		why = fmt.Sprintf("change %d was rolled back: %s", c.ID, plain.Clip(c.Reason, 300))
	default:
		return nil, nil
	}
	p, err := plan()
	if err != nil {
		return nil, err
	}
	chosen := !failed || trial
	switch {
	case p.Facts.MovesSource && backwards: // the change that it undid has the revisions
	case p.Facts.MovesSource || !chosen:
		setbacks = []Setback{{Brings(p), why, chosen}}
	default:
		for _, one := range p.Facts.Upgrade {
			if backwards {
				one.Version = one.From
			}
			setbacks = append(setbacks, Setback{[]host.Package{one}, why, true})
		}
	}
	return setbacks, nil
}
