package request

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/client"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
	"reeve/internal/desktop/theme"
	"reeve/internal/query"
)

// Terms are what a front end adds to a change.
type Terms struct {
	Doubt string        // as in Approval
	Trial time.Duration // zero for none
	// Vet, if set, may turn a review down before the person sees it.
	Vet func(review.Review) error
}

// A Changed is a review, and the change that came of it, if one did.
type Changed struct {
	Review review.Review    `json:"review"`
	Change *protocol.Change `json:"change,omitzero"`
}

// Change proposes a change, has it approved and applies it. The error is nil
// only if it was applied, is on trial, or was not needed. A request of any
// principal but the owner's is always in doubt.
func (s *Session) Change(ctx context.Context, r protocol.Request, t Terms) (Changed, error) {
	if r.Principal == "" {
		r.Principal = policy.Owner
	}
	keeper := s.Keeper
	if r.Principal == policy.Agent && s.agent != nil {
		keeper = s.agent
	}
	out, err := s.change(ctx, keeper, r, t)
	if c := out.Change; c != nil && c.Outcome == protocol.Failed && (c.Code == host.Outdated || c.Class == fault.ClassDeclined) {
		// The download showed what the plan could not, so the person gets a new review.
		s.front.Tell(c.Reason + ". Planning again.")
		out, err = s.change(ctx, s.Keeper, r, t)
	}
	if err == nil {
		s.followOnDesktop(ctx, r, out)
	}
	return s.withFlatpak(ctx, r, t, out, err)
}

func (s *Session) change(ctx context.Context, keeper *client.Client, r protocol.Request, t Terms) (Changed, error) {
	p, err := keeper.Propose(ctx, r)
	delegated := keeper != s.Keeper
	if delegated && fault.Has(err, ipc.Gone) {
		s.dropAuthority() // it was idle for too long, or the keeper restarted
		return s.change(ctx, s.Keeper, r, t)
	}
	if fault.Has(err, host.Diverged) && r.Principal == policy.Owner && s.front.Interactive() {
		s.front.Tell(fault.From(err).Message + ".")
		follow := protocol.Request{Action: &action.Box{Action: action.Follow{}}, Words: r.Words}
		if _, err = s.Change(ctx, follow, Terms{Doubt: "it was not asked for"}); err == nil {
			p, err = keeper.Propose(ctx, r)
		}
	}
	if s.repairFirst(ctx, r, err) {
		p, err = keeper.Propose(ctx, r)
	}
	out := Changed{Review: p.Review}
	if err != nil || p.Review.Nothing {
		return out, err
	}

	approval := Approval{Review: p.Review, Principal: r.Principal, Doubt: doubt(r, t, p)}
	approval.Unattended = p.Decision.Verdict == policy.Allow && (delegated || p.Review.Action == action.Theme{}.Kind())
	if t.Vet != nil {
		err = t.Vet(p.Review)
	}
	if err == nil {
		err = s.front.Approve(ctx, approval)
	}
	if err != nil {
		s.cancel(p.Token)
		return out, err
	}
	apply := protocol.Apply{Token: p.Token, Confirmed: !approval.Unattended, TrialSeconds: int(t.Trial.Round(time.Second) / time.Second)}
	if apply.Confirmed {
		apply.Unfree = p.Review.Unfree
		defer s.Keeper.Authenticate(ctx)()
	}
	if s.KeepFailed {
		apply.Unready = protocol.KeepUnready
	} else if s.front.Interactive() && t.Trial == 0 {
		apply.Unready = protocol.AskUnready
	}
	out.Change, err = s.apply(ctx, keeper, apply)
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
	s.front.Tell(strings.Join(append(query.Wrong(c.Wrong), query.Quoted(c.Output)...), "\n"))
	keep, err := s.front.Confirm("All else is well, and it may only need to be configured. Keep it?")
	if err != nil {
		return c, nil
	} else if keep {
		return s.Keeper.Keep(context.WithoutCancel(ctx))
	}
	return s.Keeper.Revert(context.WithoutCancel(ctx))
}

// OfferRestarts asks, after a change, whether to restart the services that still
// run old code. That is a change of its own, and the zero Changed if there is none.
func (s *Session) OfferRestarts(ctx context.Context, c *protocol.Change) (Changed, error) {
	if c == nil || c.Stale == nil || len(c.Stale.Services) == 0 || c.Outcome != protocol.Applied || !s.front.Interactive() {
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
	case len(p.Review.Drops) > 0:
		return "it also removes " + plain.List(p.Review.Drops)
	case slices.ContainsFunc(p.Review.Delete, func(d host.Deletion) bool { return !d.Target.Recoverable() }):
		return "it destroys what cannot be had again"
	}
	return ""
}

// cancel reports whether it came too late.
func (s *Session) cancel(token string) (tooLate bool) {
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Second)
	defer stop()
	reply, err := s.Keeper.Cancel(ctx, token)
	return err == nil && reply.TooLate
}

// apply waits for the outcome even after ctx ends: that only asks for a cancellation.
func (s *Session) apply(ctx context.Context, keeper *client.Client, in protocol.Apply) (change *protocol.Change, err error) {
	asked := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(asked)
		if s.cancel(in.Token) {
			s.front.Tell("It is too late to cancel: the change is being activated, and will run to its end. `reeve history` will have the outcome.")
		}
	})
	change, err = keeper.Apply(context.WithoutCancel(ctx), in)
	if !stop() {
		<-asked
	}
	switch {
	case ctx.Err() != nil && change == nil && err != nil:
		return nil, fault.From(ctx.Err()).Unchanged()
	case fault.Has(err, ipc.Gone) && change != nil && !s.Keeper.Standalone():
		return s.await(ctx, change.ID)
	case fault.Has(err, ipc.Gone):
		return nil, fault.From(err).Then("`sudo reeve history` finishes the change or rolls it back, and says which.")
	}
	return change, err
}

// await gets a change's outcome from the keeper that takes over after a restart.
func (s *Session) await(ctx context.Context, id int) (*protocol.Change, error) {
	s.front.Progress(host.Progress{Step: "Waiting for reeve's service to come back", Percent: -1})
	for failures := 0; ; {
		history, err := s.Keeper.History(ctx, protocol.Recall{})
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
	then := func(f *fault.Error, state fault.State) error {
		advice := c.Remedy
		if len(c.Wrong) > 0 {
			advice = "Still wrong: " + strings.Join(query.Wrong(c.Wrong), " ") + " " + advice
		}
		if c.Code == protocol.NotReady && c.Principal == policy.Owner {
			advice += " If the service only needs to be configured first, ask again with --keep-failed."
		}
		return f.Then("%s", strings.TrimSpace(advice)).Leaving(state).WithCode(string(c.Outcome)).Showing(c.Output)
	}
	switch c.Outcome {
	case protocol.Applied, protocol.OnTrial:
		return nil
	case protocol.Stopped:
		return then(fault.Declined("cancelled"), fault.Untouched)
	case protocol.Failed:
		return then(&fault.Error{Class: cmp.Or(c.Class, fault.ClassFailed), Message: c.Reason}, fault.Untouched)
	case protocol.RolledBack:
		return then(fault.Failed("change %d was rolled back: %s", c.ID, c.Reason), fault.Restored)
	}
	return then(fault.Failed("change %d did not finish: %s", c.ID, c.Reason), fault.Uncertain)
}
