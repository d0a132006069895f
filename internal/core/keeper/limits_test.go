package keeper

import (
	"testing"

	"reeve/internal/core/ipc"
)

// until counts how often try succeeds, up to a thousand times, and returns the error that ended it.
func until(try func(n int) error) (n int, err error) {
	for ; n < 1000; n++ {
		if err = try(n); err != nil {
			break
		}
	}
	return n, err
}

func TestAccountsHaveLimitsOnConnectionsAndCallsAndRootHasNone(t *testing.T) {
	c := New(Config{}).callers
	var leave func()
	enter := func(uid int) error {
		left, err := c.enter(ipc.Peer{UID: uint32(uid)})
		if err == nil {
			leave = left
		}
		return err
	}
	for _, step := range []struct {
		what string
		want int
		try  func(int) error
	}{
		{"root's connections", 1000, func(int) error { return enter(0) }},
		{"root's calls", 1000, func(int) error { return c.admit(ipc.Peer{}) }},
		{"one account's connections", 4, func(int) error { return enter(1) }},
		{"its calls", 120, func(int) error { return c.admit(ipc.Peer{UID: 1}) }},
		{"the others' connections", 16 - 4, func(n int) error { return enter(2 + n) }},
		{"connections once one has left", 1, func(n int) error {
			if n == 0 {
				leave()
			}
			return enter(100 + n)
		}},
		{"root's connections to a full keeper", 1000, func(int) error { return enter(0) }},
	} {
		if n, err := until(step.try); n != step.want {
			t.Errorf("%s: %d were admitted, and then %v", step.what, n, err)
		}
	}
}

func TestEightProposalsWaitForOneAccountAndSixtyFourForAll(t *testing.T) {
	r := newRig(t)
	n, err := until(func(int) error { return r.call("Propose", install("vim"), nil) })
	if wantFault(t, err, 1, "too many proposals"); n != 8 {
		t.Errorf("one account had %d", n)
	}
	ps := New(Config{}).proposals
	n, err = until(func(n int) error {
		err := ps.room(uint32(1 + n))
		ps.add(&proposal{uid: uint32(1 + n)})
		return err
	})
	if wantFault(t, err, 1, "64 in all"); n != 64 || ps.room(0) != nil {
		t.Errorf("all accounts had %d, and root got %v", n, ps.room(0))
	}
}
