package keeper

import (
	"testing"

	"reeve/internal/core/action"
)

func TestInvariant1OnlyTheOwnerRebuilds(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	for _, a := range []action.Action{action.Rebuild{}, action.Rebuild{Generation: 3}} {
		for _, method := range []string{"Plan", "Propose"} {
			wantFault(t, r.call(method, byAgent(asking(a)), nil), 3, "it replaces the whole system")
		}
	}
}
