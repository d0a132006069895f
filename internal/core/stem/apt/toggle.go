package apt

import (
	"context"

	"reeve/internal/base/plain"
	"reeve/internal/core/stem/grant"
	"reeve/internal/core/stem/operation"
)

// Held is the kind of a hold on the package Name. It is the only kind that a plan
// has now. The first release's plans, and its keeper, also name a capability's items.
const Held grant.Kind = "held"

func checkToggle(t grant.Toggle) error {
	if t.Kind == Held {
		return CheckID(t.Name)
	}
	return t.Check()
}

// toggle makes the toggles that go one way. Things go off before the packages move, and on after.
func toggle(ctx context.Context, db *Database, toggles []grant.Toggle, on bool, report operation.Report) (err error) {
	for _, t := range toggles {
		switch {
		case t.On != on || err != nil:
		case t.Kind != Held:
			err = t.Make(ctx, unattended(), report)
		case db.Installed[t.Name].Held() != on:
			err = choose(ctx, db, plain.Either(on, "hold", "install"), t.Name)
		}
	}
	return err
}
