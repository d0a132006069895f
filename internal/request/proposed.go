package request

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
	"reeve/internal/core/secret"
	"reeve/internal/proposed"
)

// A Proposed is an action that another agent has left for the person.
type Proposed = proposed.Proposal

// clientsJob is always an MCP client's and always tainted, whatever a proposal's file says.
func clientsJob(client string, a action.Action) Job {
	who := policy.Client(client)
	return Job{
		Request: protocol.Request{Action: &action.Box{Action: a}, Words: "proposed over MCP", Principal: who, Tainted: true},
		Terms:   Terms{Doubt: "another agent (" + string(who) + ") proposed it"},
	}
}

// PlanFor returns the review that an MCP client's action would get, or the policy's refusal.
func (s *Session) PlanFor(ctx context.Context, client string, a action.Action) (review.Review, error) {
	if image, ok := a.(action.AppImage); a.Kind().Class() != action.Change || ok && !image.Remove {
		return review.Review{}, fault.Refused("another agent cannot propose %s", a.Kind())
	}
	p, err := s.Keeper.Plan(ctx, clientsJob(client, a).Request)
	if err == nil && p.Decision.Verdict == policy.Refuse {
		return review.Review{}, fault.Refused("the policy refuses that: %s", p.Decision.Reason)
	}
	return p.Review, err
}

// A Left is a proposal as its agent is told of it.
type Left struct {
	Proposed
	Review review.Review
	Fresh  bool // it is no repeat of one that waits
}

// Leave is PlanFor, and then keeps the action for the person. Where there is nothing to do, it counts as applied.
func (s *Session) Leave(ctx context.Context, client string, a action.Action, reason string) (left Left, err error) {
	tray := proposed.Of(s.Person)
	p := Proposed{Client: client, Action: action.Box{Action: a}, Reason: plain.Clip(secret.Scrub(reason), proposed.MaxReason)}
	if _, err := tray.Twin(p); err != nil { // before the work of a plan
		return left, err
	}
	if left.Review, err = s.PlanFor(ctx, client, a); err != nil {
		return left, err
	} else if left.Review.Nothing {
		p.End = proposed.End{State: proposed.Applied, Detail: left.Review.Summary}
	}
	left.Proposed, left.Fresh, err = tray.Leave(p)
	return left, err
}

// OutcomeOf says what became of one of a client's proposals. Of a change, the history has the last word.
func (s *Session) OutcomeOf(ctx context.Context, client, id string) (proposed.End, error) {
	p, err := proposed.Of(s.Person).Find(client, id)
	if err != nil || p.Change == 0 {
		return p.End, err
	}
	history, err := s.Keeper.History(ctx, protocol.Recall{})
	for _, c := range history.Changes {
		if c.ID == p.Change {
			return endOf(Changed{Change: &c}, Failure(&c)), nil
		}
	}
	return p.End, err
}

func endOf(changed Changed, err error) proposed.End {
	end := proposed.End{State: proposed.Applied}
	c := changed.Change
	switch {
	case fault.ExitCode(err) == fault.ExitCode(fault.Declined("")):
		end = proposed.End{State: proposed.Declined, Detail: "The person declined it."}
	case err != nil:
		end = proposed.End{State: proposed.Failed, Detail: plain.Sentence(fault.From(err).Message)}
	case c == nil:
		end.Detail = changed.Review.Summary
	case c.Outcome == protocol.OnTrial:
		end = proposed.End{State: proposed.Waiting, Detail: "It is on trial, and is taken back unless the person keeps it."}
	case c.UndoneBy != 0:
		end.Detail = fmt.Sprintf("The person has since undone it, by change %d.", c.UndoneBy)
	}
	if c != nil {
		end.Change = c.ID
	}
	return end
}

// Proposed returns what waits for the person, oldest first. Under sudo, the process becomes the person.
func (s *Session) Proposed() ([]Proposed, error) {
	if err := s.BecomePerson(); err != nil {
		return nil, err
	}
	return proposed.Of(s.Person).Waiting()
}

// Batches sorts proposals into those that can share one review, and so one password: a run
// of one client's that combine. Their order is kept.
func Batches(waiting []Proposed) (batches [][]Proposed) {
	last := map[string]int{}
	for _, p := range waiting {
		if i, begun := last[p.Client]; begun {
			if grown := append(slices.Clip(batches[i]), p); action.Validate(jointly(grown)) == nil {
				batches[i] = grown
				continue
			}
		}
		last[p.Client], batches = len(batches), append(batches, []Proposed{p})
	}
	return batches
}

func jointly(batch []Proposed) action.Action {
	var actions []action.Action
	for _, p := range batch {
		for _, a := range action.Each(p.Action.Action) {
			if !slices.ContainsFunc(actions, func(other action.Action) bool { return reflect.DeepEqual(a, other) }) {
				actions = append(actions, a)
			}
		}
	}
	return action.Join(actions...)
}

// Apart is the code of the fault for a batch whose proposals still wait, to be reviewed one at a time.
const Apart = "review-apart"

// Review puts a batch of proposals to the person. They stop waiting once they have had an answer.
func (s *Session) Review(ctx context.Context, batch ...Proposed) (Changed, error) {
	for _, p := range batch {
		if p.Reason != "" {
			s.front.Tell(fmt.Sprintf("mcp:%s gives this reason, in its own words: %q", plain.Clip(p.Client, 32), plain.Clip(p.Reason, proposed.MaxReason)))
		}
	}
	job := clientsJob(batch[0].Client, jointly(batch))
	changed, err := s.Change(ctx, job.Request, job.Terms)
	end := endOf(changed, err)
	switch {
	case !s.front.Interactive() || ctx.Err() != nil && changed.Change == nil || fault.Has(err, protocol.NeedsRoot) || fault.Has(err, protocol.Busy):
		return changed, err
	case len(batch) > 1 && changed.Change == nil && err != nil:
		apart := end.State != proposed.Declined // one of them may be what the plan fails on
		if !apart {
			apart, _ = s.front.Confirm("Go through them one at a time?")
		}
		if apart || ctx.Err() != nil {
			return changed, fault.From(err).WithCode(Apart)
		}
	}
	if unrecorded := proposed.Of(s.Person).Answer(end, batch...); unrecorded != nil {
		s.front.Tell("The other agent cannot be told the answer: " + plain.Line(unrecorded.Error()) + ".")
	}
	return changed, err
}
