package query

import (
	"context"

	"reeve/internal/core/action"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
)

// Why names the changes that brought a package. The value of its view is a []protocol.Change.
type Why struct{ Package action.Package }

func (q Why) Deed() string          { return "look at why " + q.Package.String() + " is here" }
func (Why) Label() provenance.Label { return fact(policy.Machine) }
func (q Why) Check() error          { return Status{[]action.Package{q.Package}}.Check() }

func (q Why) answer(ctx context.Context, a Asker) (View, error) {
	history, err := a.Keeper.Why(ctx, q.Package)
	if err != nil {
		return View{}, err
	}
	changes := each(history.Changes, a.told)
	v := View{Title: "Why " + q.Package.String() + " is here", Value: changes}
	var rows []Row
	for _, c := range changes {
		rows = append(rows, say("Change %d, %s: %s", c.ID, Minute(c.Time), c.Title))
		if a.Audience == Person {
			rows = append(rows, say("  %s asked %q (principal: %s)", c.Account, c.Request, c.Principal))
		}
	}
	if v.add("", rows...); len(rows) > 0 {
		return v, nil
	}
	status, err := a.Keeper.Status(ctx, q.Package)
	if err == nil && len(status.Packages) == 1 && status.Packages[0].Installed {
		v.add("", say("%s is installed, but no change of reeve's that still stands brought it.", q.Package))
	} else {
		v.add("", say("No package named %s is installed, and no change that still stands concerns one. "+
			"`reeve search %[1]s` finds a package by its command.", q.Package))
	}
	return v, err
}
