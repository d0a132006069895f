package keeper

import (
	"testing"

	"reeve/internal/core/action"
)

func TestInvariant1OnlyTheOwnerRebuilds(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	both := action.Join(action.Install{Packages: packages("vim")}, action.Rebuild{})
	for _, a := range []action.Action{action.Rebuild{}, action.Rebuild{Generation: 3}, both} {
		for _, method := range []string{"Plan", "Propose"} {
			wantFault(t, r.call(method, byAgent(asking(a)), nil), 3, "it replaces the whole system")
		}
	}
}
