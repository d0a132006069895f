package request

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
	"reeve/internal/desktop/theme"
)

// Terms are what a front end adds to a change.
type Terms struct {
	Doubt string        // as in Approval
	Trial time.Duration // zero for none
}

// A Changed is a review, and the change that came of it, if one did.
type Changed struct {
	Review review.Review    `json:"review"`
	Change *protocol.Change `json:"change,omitzero"`
}

// Plan returns the review of a request, and changes nothing.
func (s *Session) Plan(ctx context.Context, r protocol.Request) (protocol.Proposal, error) {
	return s.propose(ctx, nil, "Plan", r)
}

func (s *Session) propose(ctx context.Context, conn *ipc.Conn, method string, r protocol.Request) (p protocol.Proposal, err error) {
	var last jsontext.Value
	err = s.with(conn, func(conn *ipc.Conn) error {
		return ipc.Stream(ctx, conn, protocol.Interface+"."+method, r, func(reply jsontext.Value) {
			var event protocol.Event
			if last = reply; json.Unmarshal(reply, &event) == nil && event.Progress != nil {
				s.front.Progress(*event.Progress)
			}
		})
	})
	if err == nil {
		err = json.Unmarshal(last, &p)
	}
	return p, err
}

// Change proposes a change, has it approved and applies it. The error is nil
// only if it was applied, is on trial, or was not needed. A request of any
// principal but the owner's is always in doubt.
func (s *Session) Change(ctx context.Context, r protocol.Request, t Terms) (Changed, error) {
	if r.Principal == "" {
		r.Principal = policy.Owner
	}
	var conn *ipc.Conn
	if r.Principal == policy.Agent {
		conn = s.agent
	}
	out, err := s.change(ctx, conn, r, t)
	if c := out.Change; c != nil && c.Outcome == protocol.Failed && (c.Code == host.Outdated || c.Class == fault.ClassDeclined) {
		// The download showed what the plan could not, so the person gets a new review.
		s.front.Tell(c.Reason + ". Planning again.")
		return s.change(ctx, nil, r, t)
	}
	return out, err
}

func (s *Session) change(ctx context.Context, conn *ipc.Conn, r protocol.Request, t Terms) (Changed, error) {
	p, err := s.propose(ctx, conn, "Propose", r)
	if conn != nil && fault.Has(err, ipc.Gone) {
		s.dropAuthority() // it was idle for too long, or the keeper restarted
		return s.change(ctx, nil, r, t)
	}
	if fault.Has(err, host.Diverged) && r.Principal == policy.Owner && s.front.Interactive() {
		s.front.Tell(fault.From(err).Message + ".")
		follow := protocol.Request{Action: &action.Box{Action: action.Follow{}}, Words: r.Words}
		if _, err = s.Change(ctx, follow, Terms{Doubt: "it was not asked for"}); err == nil {
			p, err = s.propose(ctx, conn, "Propose", r)
		}
	}
	out := Changed{Review: p.Review}
	if err != nil || p.Review.Nothing {
		return out, err
	}

	approval := Approval{Review: p.Review, Principal: r.Principal, Doubt: doubt(r, t, p)}
	approval.Unattended = p.Decision.Verdict == policy.Allow && (conn != nil || p.Review.Action == action.Theme{}.Kind())
	if err := s.front.Approve(ctx, approval); err != nil {
		s.cancel(p.Token)
		return out, err
	}
	apply := protocol.Apply{Token: p.Token, Confirmed: !approval.Unattended, TrialSeconds: int(t.Trial.Round(time.Second) / time.Second)}
	if apply.Confirmed {
		apply.Unfree = p.Review.Unfree
		defer s.authenticate(ctx)()
	}
	if s.KeepFailed {
		apply.Unready = protocol.KeepUnready
	} else if s.front.Interactive() && t.Trial == 0 {
		apply.Unready = protocol.AskUnready
	}
	out.Change, err = s.apply(ctx, conn, apply)
	if err == nil && out.Change.Outcome == protocol.OnTrial && out.Change.Code == protocol.NotReady {
		out.Change, err = s.decideUnready(ctx, out.Change)
	}
	if err != nil {
		return out, err
	}
	if err = Failure(out.Change); err == nil && p.Theme != nil {
		if err = s.BecomePerson(); err == nil {
			err = theme.Apply(context.WithoutCancel(ctx), s.Person, *p.Theme)
		}
	}
	return out, err
}

// decideUnready asks whether to keep a change whose own new services do not start.
// With no answer, its trial runs out.
func (s *Session) decideUnready(ctx context.Context, c *protocol.Change) (*protocol.Change, error) {
	s.front.Tell(strings.Join(append(Wrong(c.Wrong), Quoted(c.Output)...), "\n"))
	keep, err := s.front.Confirm("All else is well, and it may only need to be configured. Keep it?")
	if err != nil {
		return c, nil
	}
	return s.events(context.WithoutCancel(ctx), nil, map[bool]string{true: "Keep", false: "Revert"}[keep], nil)
}

// OfferRestarts asks, after a change, whether to restart the services that still
// run old code. That is a change of its own, and the zero Changed if there is none.
func (s *Session) OfferRestarts(ctx context.Context, c *protocol.Change) (Changed, error) {
	if c.Stale == nil || len(c.Stale.Services) == 0 || c.Outcome != protocol.Applied || !s.front.Interactive() {
		return Changed{}, nil
	}
	var restarts []action.Action
	for _, name := range c.Stale.Services {
		if unit, err := action.ParseUnit(name); err == nil {
			restarts = append(restarts, action.Service{Unit: unit, Verb: action.Restart})
		}
	}
	if yes, _ := s.front.Confirm("Review a restart of those services?"); !yes || len(restarts) == 0 {
		return Changed{}, nil
	}
	restart := action.Join(restarts[:min(len(restarts), action.MaxSeveral)]...)
	return s.Change(ctx, protocol.Request{Action: &action.Box{Action: restart}, Words: "restart what runs old code"}, Terms{})
}

func doubt(r protocol.Request, t Terms, p protocol.Proposal) string {
	switch {
	case t.Doubt != "":
		return t.Doubt
	case r.Principal != policy.Owner && p.Decision.Reason != "":
		return "a model chose it, and " + p.Decision.Reason
	case r.Principal != policy.Owner:
		return "a model chose it"
	case len(p.Review.Displaced) > 0:
		return "it removes " + plain.Some(p.Review.Displaced, 4) + ", which the request did not name"
	case slices.ContainsFunc(p.Review.Delete, func(d host.Deletion) bool { return d.Target != action.Downloads && d.Target != action.Orphans }):
		return "it destroys what cannot be had again"
	}
	return ""
}

// cancel reports whether it came too late.
func (s *Session) cancel(token string) (tooLate bool) {
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Second)
	defer stop()
	var reply protocol.Cancelled
	return s.Call(ctx, "Cancel", protocol.Cancel{Token: token}, &reply) == nil && reply.TooLate
}

// apply waits for the outcome even after ctx ends: that only asks for a cancellation.
func (s *Session) apply(ctx context.Context, conn *ipc.Conn, in protocol.Apply) (change *protocol.Change, err error) {
	asked := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(asked)
		if s.cancel(in.Token) {
			s.front.Tell("It is too late to cancel: the change is being activated, and will run to its end. `reeve history` will have the outcome.")
		}
	})
	change, err = s.events(context.WithoutCancel(ctx), conn, "Apply", in)
	if !stop() {
		<-asked
	}
	switch {
	case ctx.Err() != nil && change == nil && err != nil:
		return nil, fault.From(ctx.Err()).Then("Nothing was changed.")
	case fault.Has(err, ipc.Gone) && change != nil && !s.Standalone():
		return s.await(ctx, change.ID)
	case fault.Has(err, ipc.Gone):
		return nil, fault.From(err).Then("`sudo reeve history` finishes the change or rolls it back, and says which.")
	}
	return change, err
}

// events follows a method that reports progress, and returns the last word on its change.
func (s *Session) events(ctx context.Context, conn *ipc.Conn, method string, in any) (change *protocol.Change, err error) {
	err = s.with(conn, func(conn *ipc.Conn) error {
		return ipc.Stream(ctx, conn, protocol.Interface+"."+method, in, func(event protocol.Event) {
			if event.Progress != nil {
				s.front.Progress(*event.Progress)
			}
			if event.Change != nil {
				change = event.Change
			}
		})
	})
	return change, err
}

// await gets a change's outcome from the keeper that takes over after a restart.
func (s *Session) await(ctx context.Context, id int) (*protocol.Change, error) {
	s.front.Progress(host.Progress{Step: "Waiting for reeve's service to come back", Percent: -1})
	for failures := 0; ; {
		history, err := s.History(ctx)
		for _, c := range history.Changes {
			if c.ID == id && (c.Outcome.Ended() || c.Outcome == protocol.OnTrial) {
				return &c, nil
			}
		}
		if err != nil {
			if failures++; failures > 60 || ctx.Err() != nil {
				return nil, fault.Failed("cannot learn how change %d ended: %v", id, err).Then("`reeve history` will have the outcome.")
			}
		}
		time.Sleep(time.Second)
	}
}

// Failure is nil for a change that was applied or is on trial, and otherwise
// says what went wrong and what state the machine is in.
func Failure(c *protocol.Change) error {
	then := func(f *fault.Error, state string) error {
		if c.Remedy != "" {
			state = join(state, c.Remedy)
		}
		if len(c.Wrong) > 0 {
			state = "Still wrong: " + strings.Join(Wrong(c.Wrong), " ") + " " + state
		}
		if c.Code == protocol.NotReady && c.Principal == policy.Owner {
			state += " If the service only needs to be configured first, ask again with --keep-failed."
		}
		return f.Then("%s", state).WithCode(string(c.Outcome)).Showing(c.Output)
	}
	switch c.Outcome {
	case protocol.Applied, protocol.OnTrial:
		return nil
	case protocol.Stopped:
		return then(fault.Declined("cancelled"), unchanged)
	case protocol.Failed:
		return then(&fault.Error{Class: cmp.Or(c.Class, fault.ClassFailed), Message: c.Reason}, unchanged)
	case protocol.RolledBack:
		return then(fault.Failed("change %d was rolled back: %s", c.ID, c.Reason), "The machine has the packages that it had before.")
	}
	return then(fault.Failed("change %d did not finish: %s", c.ID, c.Reason), "The machine may be partly changed.")
}

const unchanged = "Nothing was changed."

// join puts the state of the machine before a remedy that does not already give it.
func join(state, remedy string) string {
	if strings.Contains(remedy, state) {
		return remedy
	}
	return state + " " + remedy
}
