package request

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
)

// Limits on what other agents leave for the person to review.
const (
	maxProposed  = 16 // from one client
	proposedLife = 24 * time.Hour
)

const proposedFormat = 1

// A Proposed is an action that another agent has left for the person. It holds
// no token and no review: the keeper plans it afresh when the person looks.
type Proposed struct {
	Client string     `json:"client"`
	Action action.Box `json:"action"`
	Time   time.Time  `json:"time"`
	path   string
}

// job is always an MCP client's and always tainted, whatever the file says.
func (p Proposed) job() Job {
	who := policy.Client(p.Client)
	return Job{
		Request: protocol.Request{Action: &p.Action, Words: "proposed over MCP", Principal: who, Tainted: true},
		Terms:   Terms{Doubt: "another agent (" + string(who) + ") proposed it"},
	}
}

func (s *Session) proposedDir() string { return filepath.Join(s.Person.StateDir(), "proposed") }

// PlanFor returns the review that an MCP client's action would get, or the policy's refusal.
func (s *Session) PlanFor(ctx context.Context, client string, a action.Action) (review.Review, error) {
	if image, ok := a.(action.AppImage); a.Kind().Class() != action.Change || ok && !image.Remove {
		return review.Review{}, fault.Refused("another agent cannot propose %s", a.Kind())
	}
	p, err := s.Keeper.Plan(ctx, Proposed{Client: client, Action: action.Box{Action: a}}.job().Request)
	if err == nil && p.Decision.Verdict == policy.Refuse {
		return review.Review{}, fault.Refused("the policy refuses that: %s", p.Decision.Reason)
	}
	return p.Review, err
}

// Leave is PlanFor, and then keeps the action for the person, unless there is nothing to do.
func (s *Session) Leave(ctx context.Context, client string, a action.Action) (review.Review, error) {
	waiting, err := s.Proposed()
	if err != nil {
		return review.Review{}, err
	}
	if len(slices.DeleteFunc(waiting, func(p Proposed) bool { return p.Client != client })) >= maxProposed {
		return review.Review{}, fault.Refused("%d of your proposals are already waiting for the person", maxProposed)
	}
	r, err := s.PlanFor(ctx, client, a)
	if err != nil || r.Nothing {
		return r, err
	}
	if err := durable.Mkdir(s.proposedDir(), 0o700); err != nil {
		return r, err
	}
	p := Proposed{Client: client, Action: action.Box{Action: a}, Time: time.Now()}
	return r, durable.Save(filepath.Join(s.proposedDir(), rand.Text()+".json"), proposedFormat, p, 0o600)
}

// Proposed returns what waits for the person, oldest first, and forgets what is
// stale. Under sudo, the process becomes the person.
func (s *Session) Proposed() (waiting []Proposed, err error) {
	if err := s.BecomePerson(); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(s.proposedDir())
	for _, entry := range entries {
		p := Proposed{path: filepath.Join(s.proposedDir(), entry.Name())}
		if !strings.HasSuffix(p.path, ".json") {
			continue
		}
		switch err := durable.Load(p.path, proposedFormat, &p); {
		case errors.Is(err, fs.ErrNotExist): // another review has just answered it
		case err != nil:
			return nil, fault.Failed("%w", err).Then("Move that file away to go on without the proposal that it holds.")
		case p.Action.Action == nil || time.Since(p.Time).Abs() > proposedLife: // the clock may have been set back
			os.Remove(p.path)
		default:
			waiting = append(waiting, p)
		}
	}
	slices.SortFunc(waiting, func(a, b Proposed) int { return a.Time.Compare(b.Time) })
	return waiting, nil
}

// Review puts a proposed action to the person. It stops waiting once it has had an answer.
func (s *Session) Review(ctx context.Context, p Proposed) (Changed, error) {
	job := p.job()
	changed, err := s.Change(ctx, job.Request, job.Terms)
	unanswered := !s.front.Interactive() || ctx.Err() != nil || fault.Has(err, protocol.NeedsRoot) || fault.Has(err, protocol.Busy)
	if !unanswered {
		os.Remove(p.path)
	}
	return changed, err
}
