package keeper

import (
	"context"
	"testing"
	"time"

	"reeve/internal/core/host"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
)

func TestInvariant13ARemoteLoginsChangeIsOnTrialUnasked(t *testing.T) {
	r := newRig(t)
	r.amendPlans(func(p *host.Plan) { p.Facts.Access, p.Facts.Remote = true, host.Network })
	if c := r.do(install("ufw")); c.Outcome != protocol.OnTrial || c.Until.IsZero() {
		t.Fatalf("got %+v", c)
	}
	if err := r.call("Revert", nil, nil); err != nil {
		t.Fatal(err)
	}
	r.agrees()
}

func TestInvariant13OnlyANewLoginFromOutsideShowsAWayIn(t *testing.T) {
	made := time.Now()
	entry := &history.Entry{Change: protocol.Change{Remote: host.Network, Until: made.Add(time.Minute)}, TrialSeconds: 60}
	from := func(route host.Route, after time.Duration) error {
		var k Keeper
		k.Machine.Login = func(context.Context, int) (host.Route, time.Time, error) { return route, made.Add(after), nil }
		return k.provesWayIn(t.Context(), 1, entry)
	}
	wantFault(t, from("", time.Second), 3, "not a remote login")
	wantFault(t, from(host.Network, -time.Second), 3, "older than the change")
	wantFault(t, from(host.Loopback, time.Second), 3, "from the machine itself")
	if err := from(host.Network, time.Second); err != nil {
		t.Error(err)
	}
}
