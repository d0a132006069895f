package keeper

import (
	"context"
	"slices"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/course"
	"reeve/internal/core/keeper/history"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// apply carries out a proposal that the dispatcher has taken and authorized.
func (k *Keeper) apply(ctx context.Context, call *ipc.Call, p *proposal) (any, error) {
	// The lock comes after the authorization, so that a prompt left open holds nobody up.
	unlock, err := k.course.BeginInTurn(ctx)
	if err != nil {
		return nil, k.deny(p, err)
	}
	defer unlock()
	if base, err := k.base(ctx, p); err != nil {
		return nil, k.deny(p, err)
	} else if base != p.base {
		return nil, k.deny(p, fault.Refused("cannot apply the review: the machine or the genome has changed since it was made").
			WithCode(protocol.Stale).Then("Ask again for a new review.").Unchanged())
	}
	c, err := k.carryOut(ctx, p, reporter(call), func(c protocol.Change) { call.More(protocol.Event{Change: &c}) })
	if err != nil {
		return nil, err
	}
	return protocol.Event{Change: c.Told()}, nil
}

// carryOut hands an approved proposal to the course. The caller holds the lock.
func (k *Keeper) carryOut(ctx context.Context, p *proposal, report host.Report, reached func(protocol.Change)) (*history.Entry, error) {
	defer k.reschedule()
	c := &history.Entry{
		Change: protocol.Change{
			Principal: p.principal, Account: p.account, Request: p.words, Action: p.review.Action, Title: p.name, Undoes: p.undoes,
			UndoesAll: p.reach.changes, UndoesRuns: p.reach.runs, Remote: p.plan.Facts.Remote,
		},
		Proposal: p.number, Diff: p.diff, Exported: p.exported, TrialSeconds: trialOf(p),
	}
	if p.action != nil {
		c.Asked = &action.Box{Action: p.action}
	}
	if p.principal == policy.Owner {
		c.Unready = p.terms.Unready
	}
	approval := p.record(journal.Decision, "confirmed", "")
	if p.unattended {
		approval.Result = "allowed"
	}
	return c, k.course.CarryOut(ctx, course.Order{
		Entry: c, Plan: p.plan, Approval: approval, Report: report, Reached: reached,
		Staged: func() ([]string, error) { return k.decideAgain(p) },
		Commit: func() error { return k.proposals.activate(ctx, p) },
	})
}

// decideAgain judges a proposal whose packages are in hand. Only now is it certain what they hold.
func (k *Keeper) decideAgain(p *proposal) (notes []string, err error) {
	reviewed := p.effect.Asks
	decision, err := k.decide(p)
	if err != nil {
		return nil, err
	}
	for _, ask := range p.effect.Asks {
		if !slices.Contains(reviewed, ask) {
			notes = append(notes, "The download showed that "+ask+".")
		}
	}
	if decision.Verdict == policy.Refuse || p.unattended && decision.Verdict != policy.Allow {
		err = fault.Declined("it needs a person's confirmation after all, because %s", decision.Reason).
			Then("The owner can ask for it in their own words.")
	}
	return notes, err
}

// termsOf reads the input of Apply.
func termsOf(ctx context.Context, call *ipc.Call) (in protocol.Apply, err error) {
	switch err = call.Decode(&in); {
	case err != nil:
	case !slices.Contains([]protocol.Unready{"", protocol.KeepUnready, protocol.AskUnready}, in.Unready):
		err = fault.Usage("unready is %q or %q", protocol.KeepUnready, protocol.AskUnready)
	case in.TrialSeconds < 0 || in.TrialSeconds > int(protocol.MaxTrial/time.Second):
		err = fault.Usage("a trial lasts 24 hours at most")
	case connectionOf(ctx).delegated():
		in.Unready = ""
	}
	return in, err
}

// authorize lets a proposal go ahead: unattended, where the policy allows it
// and the owner has opened this very connection for that; otherwise on a
// person's confirmation and the Authority's word.
func (k *Keeper) authorize(ctx context.Context, call *ipc.Call, p *proposal, in protocol.Apply) (unattended bool, err error) {
	decision, err := k.decide(p)
	if err != nil {
		return false, err
	}
	here := connectionOf(ctx)
	allowed := decision.Verdict == policy.Allow && here == p.connection
	switch {
	case decision.Verdict == policy.Refuse:
		return false, refusal(p, decision)
	case !p.touches && in.TrialSeconds > 0:
		// It takes no password, and a trial holds up everyone's changes.
		return false, fault.Usage("a theme has no trial").Then("Ask again without --trial.").Unchanged()
	case allowed && (here.authority.Load() || p.effect.Reach == policy.Own):
		return true, nil
	case !in.Confirmed:
		return false, fault.Declined("cannot apply %q: nobody has confirmed it", p.name)
	}
	for _, name := range p.plan.Facts.Unfree {
		if !slices.Contains(in.Unfree, name) {
			return false, fault.Declined("cannot install %s without consent to its unfree licence", name).
				Then("Give --allow-unfree to consent.").Unchanged()
		}
	}
	if locked, err := k.office.LockOn(p.effect.Roots); p.effect.Reach == policy.Own && locked == "" && err == nil {
		return false, nil
	}
	return false, k.Authority.Authorize(ctx, call, p.prompt())
}

// prompt names the change, who composed it if that was not the owner, and what
// in it is weighty. Any program of the person's can call, and may have shown no review.
func (p *proposal) prompt() string {
	text := p.name
	if p.imported {
		text = "Bring the machine to a genome that " + p.account + " supplied"
	}
	if p.principal != policy.Owner {
		text += " (proposed by " + string(p.principal) + ")"
	}
	if asks := p.effect.Asks; len(asks) > 0 {
		text += ": " + plain.List(asks)
	}
	return text
}

func (k *Keeper) cancel(_ context.Context, _ *ipc.Call, p *proposal) (_ any, err error) {
	was := k.proposals.cancel(p)
	if was == waiting {
		_, err = k.course.Book.Record(p.record(journal.Decision, string(fault.ClassDeclined), ""))
	}
	return protocol.Cancelled{TooLate: was == activating}, err
}

// endTrial serves Keep and Revert.
func (k *Keeper) endTrial(end func(context.Context, host.Report) (*history.Entry, error)) handler {
	return func(ctx context.Context, call *ipc.Call) (any, error) {
		defer k.reschedule()
		c, err := end(ctx, reporter(call))
		if c == nil {
			return nil, err
		}
		return protocol.Event{Change: c.Told()}, err
	}
}
