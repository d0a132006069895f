package keeper

import (
	"context"
	"slices"
	"time"

	"reeve/internal/core/fault"
	"reeve/internal/core/ipc"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
)

func (k *Keeper) apply(ctx context.Context, call *ipc.Call) (any, error) {
	var in protocol.Apply
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	if !slices.Contains([]protocol.Unready{"", protocol.KeepUnready, protocol.AskUnready}, in.Unready) {
		return nil, fault.Usage("unready is %q or %q", protocol.KeepUnready, protocol.AskUnready)
	}
	if in.TrialSeconds < 0 || in.TrialSeconds > int(protocol.MaxTrial/time.Second) {
		return nil, fault.Usage("a trial lasts 24 hours at most")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p, err := k.proposals.take(in.Token, call.Peer.UID, stop)
	if err != nil {
		return nil, err
	}
	defer k.proposals.drop(in.Token)

	// The lock comes second, so that a prompt left open holds nobody up.
	unattended, err := k.authorize(ctx, call, p, in)
	if err != nil {
		return nil, k.deny(p, err)
	}
	unlock, err := k.inTurn(ctx, k.begin)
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

	t := terms{unattended: unattended, trial: time.Duration(in.TrialSeconds) * time.Second}
	if p.principal == policy.Owner && !connectionOf(ctx).delegated() {
		t.unready = in.Unready
	}
	c, err := k.carryOut(ctx, p, t, observer{
		report:  reporter(call),
		reached: func(c protocol.Change) { call.More(protocol.Event{Change: &c}) },
	})
	if err != nil {
		return nil, err
	}
	return protocol.Event{Change: c.told()}, nil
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
	if locked, err := k.lockOn(p.effect.Roots); p.effect.Reach == policy.Own && locked == "" && err == nil {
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

func (k *Keeper) cancel(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.Cancel
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	p, was, err := k.proposals.cancel(in.Token, call.Peer.UID)
	if err == nil && was == waiting {
		_, err = k.record(p.record(journal.Decision, string(fault.ClassDeclined), ""))
	}
	return protocol.Cancelled{TooLate: was == activating}, err
}

func (k *Keeper) keep(ctx context.Context, call *ipc.Call) (any, error) {
	return k.endTrial(ctx, call, func(c *entry) { c.Outcome, c.Code = protocol.Settling, "" })
}

func (k *Keeper) revert(ctx context.Context, call *ipc.Call) (any, error) {
	return k.endTrial(ctx, call, func(c *entry) {
		if c.Code == protocol.NotReady && len(c.Wrong) > 0 {
			c.turnBack(c.Wrong[0].Text + ", and it was not kept")
		} else {
			c.turnBack("it was reverted during its trial")
		}
	})
}

func (k *Keeper) endTrial(ctx context.Context, call *ipc.Call, decide func(*entry)) (any, error) {
	unlock, err := k.inTurn(ctx, func(context.Context) (func(), error) { return k.lock() })
	if err != nil {
		return nil, err
	}
	defer unlock()
	c, err := k.resume(ctx)
	if err != nil {
		return nil, err
	}
	if c == nil || c.Outcome != protocol.OnTrial {
		return nil, fault.Failed("no change is on trial").WithCode(protocol.NoTrial)
	}
	plan, err := k.store.plan(c.ID)
	if err != nil {
		return nil, err
	}
	decide(c)
	defer k.nudge()
	err = k.advance(context.WithoutCancel(ctx), c, plan, reporter(call))
	return protocol.Event{Change: c.told()}, err
}
