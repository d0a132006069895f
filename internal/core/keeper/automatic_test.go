package keeper

import (
	"context"
	"testing"

	"reeve/internal/base/ipc"
	"reeve/internal/core/policy"
)

func TestInvariant1NoCallerClaimsToBeAutomatic(t *testing.T) {
	request := install("vim")
	request.Principal = policy.Automatic
	wantFault(t, newRig(t).call("Propose", request, nil), 2, "not a principal")
}

func TestInvariant12NeitherAPersonNorTheAgentStartsAnAutomaticUpdate(t *testing.T) {
	admit := func(uid uint32, tainted bool) error {
		c := new(connection)
		c.tainted.Store(tainted)
		return admitTimer(context.WithValue(t.Context(), connectionKey{}, c), &ipc.Call{Peer: ipc.Peer{UID: uid}}, method{access: timer})
	}
	wantFault(t, admit(1000, false), 3, "only its timer and root")
	wantFault(t, admit(0, true), 3, "only its timer and root")
	if err := admit(0, false); err != nil {
		t.Error(err)
	}
}

func TestInvariant12NoAutomaticUpdateRunsUntilTheOwnerTurnsThemOn(t *testing.T) {
	r := newRig(t)
	r.do(install("vim"))
	_, err := r.keeper.approved()
	wantFault(t, err, 3, "has not turned that on")
}
