package keeper

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"time"

	"reeve/internal/core/keeper/limit"
	"reeve/internal/core/keeper/protocol"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
)

// Limits on proposals that wait for an answer.
const (
	proposalLife       = 5 * time.Minute
	maxProposals       = 64
	maxProposalsPerUID = 8
)

// A proposal is a reviewed change. Its token is only a random key to it, so
// nothing that a caller sends later can alter what is applied.
type proposal struct {
	uid        uint32
	account    string
	connection *connection
	principal  policy.Principal
	words      string
	number     uint64 // of its record in the journal

	action   action.Action // nil for a sync and an update
	update   bool
	imported bool      // the sync's genome came from the caller,
	exported time.Time // and was made then
	undoes   int
	reach    reach
	plan     *change.Plan
	touches  bool          // it reaches beyond the genome
	concerns action.Action // what is done or undone, as the host does it
	effect   policy.Effect // as last judged
	diff     []genome.Difference
	notes    []string // for the review, beside the plan's own
	name     string
	review   review.Review
	base     string // all of the state that the plan rests on

	terms      protocol.Apply // on which it was applied
	unattended bool

	token            string
	made, madeByWall time.Time // on the steady clock, and on the other
	// The rest is guarded by the proposals' mutex.
	state proposalState
	stop  context.CancelFunc
}

type proposalState int

const (
	waiting proposalState = iota
	staging
	activating
	cancelled
)

// expired goes by both clocks: the steady one stands still while the machine
// sleeps, and the other can be set back.
func (p *proposal) expired() bool {
	return p.state == waiting && max(time.Since(p.made), time.Since(p.madeByWall)) > proposalLife
}

type proposals struct {
	mu      sync.Mutex
	byToken map[string]*proposal
}

// room fails if the UID may not have another proposal. Others cannot crowd root out, nor agents the person.
func (ps *proposals) room(uid uint32, person bool) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	maps.DeleteFunc(ps.byToken, func(_ string, p *proposal) bool { return p.expired() })
	own := 0
	for _, p := range ps.byToken {
		if p.uid == uid && (p.principal == policy.Owner) == person {
			own++
		}
	}
	if own >= maxProposalsPerUID || len(ps.byToken) >= maxProposals && uid != 0 {
		return limit.Exceeded("too many proposals are waiting for an answer (%d of yours, %d in all)", own, len(ps.byToken))
	}
	return nil
}

func (ps *proposals) add(p *proposal) (token string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	token, p.made = rand.Text(), time.Now()
	p.madeByWall = p.made.Round(0)
	ps.byToken[token], p.token = p, token
	return token
}

// find gives one answer for a token that is unknown, expired or another user's.
func (ps *proposals) find(token string, uid uint32) (*proposal, error) {
	if p := ps.byToken[token]; p != nil && p.uid == uid && !p.expired() {
		return p, nil
	}
	return nil, errNoProposal()
}

func errNoProposal() error {
	return fault.Refused("cannot use that review: it has expired, has been used, or is not yours").WithCode("no-proposal").
		Then("Ask again for a new one.").Unchanged()
}

// take uses a proposal up. From now on, cancelling it calls stop.
func (ps *proposals) take(token string, uid uint32, stop context.CancelFunc) (*proposal, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p, err := ps.find(token, uid)
	if err != nil || p.state != waiting {
		return nil, errNoProposal()
	}
	p.state, p.stop = staging, stop
	return p, nil
}

func (ps *proposals) drop(token string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	delete(ps.byToken, token)
}

// own returns a proposal of the UID's, in whatever state it is.
func (ps *proposals) own(token string, uid uint32) (*proposal, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.find(token, uid)
}

// cancel returns the state in which it found the proposal. It races with activate, and exactly one of them wins.
func (ps *proposals) cancel(p *proposal) proposalState {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	was := p.state
	switch was {
	case waiting:
		p.state = cancelled
		delete(ps.byToken, p.token)
	case staging:
		p.state = cancelled
		p.stop()
	}
	return was
}

// activate passes the point of no return, unless the change was cancelled or its caller has gone.
func (ps *proposals) activate(ctx context.Context, p *proposal) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ctx.Err() != nil {
		return context.Canceled
	}
	p.state = activating
	return nil
}
