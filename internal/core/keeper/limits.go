package keeper

import (
	"context"
	"slices"
	"sync"
	"time"

	"reeve/internal/core/fault"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
)

// Limits on callers. The first three hold for each speaker apart, so neither another account nor one's own
// agent can lock one out. Root has none but the last, and uses up nobody's: the watchdog and the gate call as root.
const (
	maxConnections       = 16
	maxConnectionsPerUID = 4
	maxCallsPerMinute    = 120
	maxStanding          = 16 // an account's connections past those, which serve only spared calls
	maxStandingInAll     = 64
	maxIdle              = 10 * time.Minute
)

// A speaker is whose allowance a connection draws on.
type speaker int

const (
	thePerson speaker = iota
	theAgent
	otherAgents // all MCP clients together, as their names are without number
	speakers
)

func (s speaker) String() string {
	return [...]string{"your account", "your account's agent", "your account's MCP side"}[s]
}

// A place is one connection's standing with the limits. The callers' mutex guards it.
type place struct {
	uid     uint32
	speaker speaker
	seated  bool // it counts among its speaker's connections, and may make any call
	busy    bool
	expel   func(why error)
}

// callers counts what each UID is using.
type callers struct {
	mu     sync.Mutex
	places []*place // oldest first
	byUID  map[uint32]*allowance
}

// An allowance has each speaker's calls of the last minute.
type allowance [speakers][]time.Time

func errLimit(format string, args ...any) *fault.Error {
	return fault.Failed(format, args...).WithCode(protocol.Limit).Then("Try again in a moment.").Unchanged()
}

func errCrowded(format string, args ...any) error {
	return errLimit(format, args...).WithCode(protocol.Crowded)
}

// enter never refuses, since the call to come may be one that is spared. Where
// too many connections are without a seat, an older one of them makes room.
func (c *callers) enter(peer ipc.Peer, expel func(why error)) *place {
	if peer.UID == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := &place{uid: peer.UID, expel: expel}
	if c.seat(p) != nil {
		c.makeRoom(p.uid)
	}
	c.places = append(c.places, p)
	return p
}

func (c *callers) seat(p *place) error {
	if p.seated {
		return nil
	}
	all := c.where(func(q *place) bool { return q.seated && q.speaker == p.speaker })
	own := c.where(func(q *place) bool { return q.seated && q.speaker == p.speaker && q.uid == p.uid })
	switch {
	case len(own) >= maxConnectionsPerUID:
		return errCrowded("%s already has %d connections to reeve's service", p.speaker, maxConnectionsPerUID)
	case len(all) >= maxConnections: // one person may hold many subordinate UIDs
		return errCrowded("reeve's service already has %d connections", maxConnections)
	}
	p.seated = true
	return nil
}

func (c *callers) where(so func(*place) bool) []*place {
	return slices.DeleteFunc(slices.Clone(c.places), func(p *place) bool { return !so(p) })
}

func (c *callers) makeRoom(uid uint32) {
	standing := c.where(func(p *place) bool { return !p.seated && p.uid == uid })
	if len(standing) < maxStanding {
		if standing = c.where(func(p *place) bool { return !p.seated }); len(standing) < maxStandingInAll {
			return
		}
	}
	oldest := standing[max(0, slices.IndexFunc(standing, func(p *place) bool { return !p.busy }))]
	c.remove(oldest)
	oldest.expel(errExpelled())
}

func errExpelled() error { return errCrowded("reeve's service has too many connections") }

func (c *callers) remove(p *place) {
	c.places = slices.DeleteFunc(c.places, func(q *place) bool { return q == p })
}

func (c *callers) leave(p *place) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(p)
}

// mark says whether a call is being served, and reports whether the connection still has its place.
func (c *callers) mark(p *place, busy bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.busy = busy
	return slices.Contains(c.places, p)
}

// assign makes the person's connection an agent's, for good.
func (c *callers) assign(p *place, claimed speaker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.speaker == thePerson && claimed != thePerson {
		if p.speaker, p.seated = claimed, false; c.seat(p) != nil {
			c.remove(p)
			c.makeRoom(p.uid)
			c.places = append(c.places, p)
		}
	}
}

// count charges a call, or says which limit it is past.
func (c *callers) count(p *place) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.seat(p); err != nil {
		return err
	}
	if c.byUID[p.uid] == nil {
		c.byUID[p.uid] = &allowance{}
	}
	calls := &c.byUID[p.uid][p.speaker]
	*calls = slices.DeleteFunc(*calls, func(t time.Time) bool { return time.Since(t) > time.Minute })
	if len(*calls) >= maxCallsPerMinute {
		return errLimit("%s has made more than %d requests in a minute", p.speaker, maxCallsPerMinute)
	}
	*calls = append(*calls, time.Now())
	return nil
}

// admit holds a call to the limits, unless its row in the table spares it.
func (k *Keeper) admit(ctx context.Context, call *ipc.Call) (done func(), err error) {
	c := connectionOf(ctx)
	if c.place == nil {
		return func() {}, nil
	}
	if !k.callers.mark(c.place, true) {
		return nil, errExpelled()
	}
	done = func() { k.callers.mark(c.place, false) }
	k.callers.assign(c.place, c.speaker(call))
	if spared := methods()[call.Method].spared; spared != nil && spared(k, call) {
		return done, nil
	}
	if err := k.callers.count(c.place); err != nil {
		done()
		return nil, err
	}
	return done, nil
}
