package keeper

import (
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

func TestInvariant7AnAgentsUndoOfAnUpgradeAsks(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	r.do(install("vim"))
	decides := func(want policy.Verdict) {
		t.Helper()
		for _, a := range []action.Undo{{}, {Change: 1}} {
			var p protocol.Proposal
			if err := r.call("Plan", byAgent(asking(a)), &p); err != nil || p.Decision.Verdict != want {
				t.Errorf("%+v: got %+v, %v, want %s", a, p.Decision, err, want)
			}
		}
	}
	decides(policy.Allow)
	r.amendPlans(func(p *host.Plan) { p.Facts.Upgrade = []host.Package{{Name: "libssl3", From: "2", Version: "1"}} })
	decides(policy.Confirm)
}
