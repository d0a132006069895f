// Package limit counts the keeper's connections and calls, so that no caller can lock another out.
package limit

import (
	"slices"
	"sync"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/keeper/protocol"
)

// Limits on callers. The first three hold for each speaker apart, so neither another account nor one's own
// agent can lock one out. Root has none but the last, and uses up nobody's: the watchdog and the gate call as root.
const (
	maxConnections       = 16
	maxConnectionsPerUID = 4
	maxCallsPerMinute    = 120
	maxGraces            = 10 // a minute, for a spared call that writes to the journal
	maxStanding          = 16 // an account's connections past those, which serve only spared calls
	maxStandingInAll     = 64
	MaxIdle              = 10 * time.Minute
)

// A Speaker is whose allowance a connection draws on.
type Speaker int

const (
	ThePerson Speaker = iota
	TheAgent
	OtherAgents // all MCP clients together, as their names are without number
	speakers
)

func (s Speaker) String() string {
	return [...]string{"your account", "your account's agent", "your account's MCP side"}[s]
}

// A Place is one connection's standing with the limits. The callers' mutex guards it.
type Place struct {
	uid     uint32
	speaker Speaker
	seated  bool // it counts among its Speaker's connections, and may make any call
	busy    bool
	expel   func(why error)
}

// Callers counts what each UID is using.
type Callers struct {
	mu     sync.Mutex
	places []*Place // oldest first
	byUID  map[uint32]*allowance
}

// An allowance has each speaker's calls of the last minute.
type allowance [speakers]struct{ calls, graces []time.Time }

// Exceeded is the fault for a caller who is past a limit.
func Exceeded(format string, args ...any) *fault.Error {
	return fault.Failed(format, args...).WithCode(protocol.Limit).Then("Try again in a moment.").Unchanged()
}

func errCrowded(format string, args ...any) error {
	return Exceeded(format, args...).WithCode(protocol.Crowded)
}

// Enter never refuses, since the call to come may be one that is spared. Where
// too many connections are without a seat, an older one of them makes room.
func (c *Callers) Enter(peer ipc.Peer, expel func(why error)) *Place {
	if peer.UID == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := &Place{uid: peer.UID, expel: expel}
	if c.seat(p) != nil {
		c.makeRoom(p.uid)
	}
	c.places = append(c.places, p)
	return p
}

func (c *Callers) seat(p *Place) error {
	if p.seated {
		return nil
	}
	all := c.where(func(q *Place) bool { return q.seated && q.speaker == p.speaker })
	own := c.where(func(q *Place) bool { return q.seated && q.speaker == p.speaker && q.uid == p.uid })
	switch {
	case len(own) >= maxConnectionsPerUID:
		return errCrowded("%s already has %d connections to reeve's service", p.speaker, maxConnectionsPerUID)
	case len(all) >= maxConnections: // one person may hold many subordinate UIDs
		return errCrowded("reeve's service already has %d connections", maxConnections)
	}
	p.seated = true
	return nil
}

func (c *Callers) where(so func(*Place) bool) []*Place {
	return slices.DeleteFunc(slices.Clone(c.places), func(p *Place) bool { return !so(p) })
}

func (c *Callers) makeRoom(uid uint32) {
	standing := c.where(func(p *Place) bool { return !p.seated && p.uid == uid })
	if len(standing) < maxStanding {
		if standing = c.where(func(p *Place) bool { return !p.seated }); len(standing) < maxStandingInAll {
			return
		}
	}
	oldest := standing[max(0, slices.IndexFunc(standing, func(p *Place) bool { return !p.busy }))]
	c.remove(oldest)
	oldest.expel(errExpelled())
}

func errExpelled() error { return errCrowded("reeve's service has too many connections") }

func (c *Callers) remove(p *Place) {
	c.places = slices.DeleteFunc(c.places, func(q *Place) bool { return q == p })
}

func (c *Callers) Leave(p *Place) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(p)
}

// mark says whether a call is being served, and reports whether the connection still has its place.
func (c *Callers) mark(p *Place, busy bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.busy = busy
	return slices.Contains(c.places, p)
}

// assign makes the person's connection an agent's, for good.
func (c *Callers) assign(p *Place, claimed Speaker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.speaker == ThePerson && claimed != ThePerson {
		if p.speaker, p.seated = claimed, false; c.seat(p) != nil {
			c.remove(p)
			c.makeRoom(p.uid)
			c.places = append(c.places, p)
		}
	}
}

// count charges a call, or says which limit it is past.
func (c *Callers) count(p *Place) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.seat(p); err != nil {
		return err
	}
	if !spend(&c.allowanceOf(p)[p.speaker].calls, maxCallsPerMinute) {
		return Exceeded("%s has made more than %d requests in a minute", p.speaker, maxCallsPerMinute)
	}
	return nil
}

// Grace reports whether a call may be spared once more, of those that cannot be spared without end.
func (c *Callers) Grace(p *Place) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return spend(&c.allowanceOf(p)[p.speaker].graces, maxGraces)
}

func (c *Callers) allowanceOf(p *Place) *allowance {
	if c.byUID == nil {
		c.byUID = map[uint32]*allowance{}
	}
	if c.byUID[p.uid] == nil {
		c.byUID[p.uid] = &allowance{}
	}
	return c.byUID[p.uid]
}

// spend adds the present to the times of the last minute, unless there are that many.
func spend(times *[]time.Time, limit int) bool {
	*times = slices.DeleteFunc(*times, func(t time.Time) bool { return time.Since(t) > time.Minute })
	if len(*times) >= limit {
		return false
	}
	*times = append(*times, time.Now())
	return true
}

// Admit holds a call to the limits, unless it is spared. A nil place has none.
func (c *Callers) Admit(p *Place, claimed Speaker, spared func() bool) (done func(), err error) {
	if p == nil {
		return func() {}, nil
	}
	if !c.mark(p, true) {
		return nil, errExpelled()
	}
	done = func() { c.mark(p, false) }
	if c.assign(p, claimed); spared() {
		return done, nil
	}
	if err := c.count(p); err != nil {
		done()
		return nil, err
	}
	return done, nil
}
