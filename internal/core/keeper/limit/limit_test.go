package limit

import (
	"slices"
	"testing"

	"reeve/internal/base/ipc"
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

func TestEachSpeakerOfAnAccountHasItsOwnLimits(t *testing.T) {
	c := &Callers{}
	var last *Place
	connect := func(uid int, who Speaker) error {
		p := c.Enter(ipc.Peer{UID: uint32(uid)}, func(error) {})
		c.assign(p, who)
		err := c.count(p)
		if err == nil {
			last = p
		}
		return err
	}
	call := func(int) error {
		c.assign(last, ThePerson)
		return c.count(last)
	}
	for _, step := range []struct {
		what string
		want int
		try  func(int) error
	}{
		{"the agent's connections", 4, func(int) error { return connect(1, TheAgent) }},
		{"its calls, though it now claims to be the person", 120 - 4, call},
		{"other agents' connections", 4, func(int) error { return connect(1, OtherAgents) }},
		{"their calls", 120 - 4, call},
		{"the person's connections", 4, func(int) error { return connect(1, ThePerson) }},
		{"the person's calls", 120 - 4, call},
		{"the others' connections", 16 - 4, func(n int) error { return connect(2+n, ThePerson) }},
		{"connections once one has left", 1, func(n int) error {
			if n == 0 {
				c.Leave(last)
			}
			return connect(100+n, ThePerson)
		}},
	} {
		if n, err := until(step.try); n != step.want {
			t.Errorf("%s: %d were admitted, and then %v", step.what, n, err)
		}
	}
	if c.Enter(ipc.Peer{}, nil) != nil {
		t.Error("root is held to the limits")
	}
}

func TestANewConnectionPushesOutItsAccountsOldestIdleOne(t *testing.T) {
	c := &Callers{}
	var out []int
	for n := range maxConnectionsPerUID + maxStanding + 2 {
		p := c.Enter(ipc.Peer{UID: 1}, func(error) { out = append(out, n) })
		p.busy = n == maxConnectionsPerUID // as at a password prompt
	}
	if !slices.Equal(out, []int{maxConnectionsPerUID + 1, maxConnectionsPerUID + 2}) {
		t.Errorf("pushed out %v", out)
	}
	for uid := range uint32(1000) {
		c.Enter(ipc.Peer{UID: 2 + uid}, func(error) {})
	}
	if len(c.places) != maxConnections+maxStandingInAll {
		t.Errorf("%d connections are open", len(c.places))
	}
}

func TestEachSpeakerHasTenGracesAMinute(t *testing.T) {
	c := &Callers{}
	for _, who := range []Speaker{TheAgent, ThePerson} {
		p, n := c.Enter(ipc.Peer{UID: 1}, nil), 0
		for c.assign(p, who); n < 100 && c.Grace(p); n++ {
		}
		if n != maxGraces {
			t.Errorf("%s had %d", who, n)
		}
	}
}
