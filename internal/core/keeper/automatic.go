package keeper

import (
	"context"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	"reeve/internal/core/keeper/automatic"
	"reeve/internal/core/keeper/book"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// timerAccount runs the timer's program, and may call one method.
const timerAccount = "reeve-updates"

const (
	waits    = "update-waits" // the code of an obstacle that passes by itself
	lockWait = 2 * time.Minute
)

// Surroundings are what an automatic update has to heed.
type Surroundings struct {
	// Locked names whoever holds the package manager's lock, and Rival what else is set to update the machine.
	Locked, Rival               func() string
	OnBattery, Metered, Offline func() bool
}

// admitTimer keeps the timer's account to its one method, and that method to it and to root.
func admitTimer(ctx context.Context, call *ipc.Call, m method) error {
	isTimer := false
	if uid := call.Peer.UID; uid != 0 && uid < 1000 { // spares people's calls the lookup
		who, _ := account.Lookup(uid)
		isTimer = who.Name == timerAccount
	}
	switch {
	case isTimer && m.access != timer:
		return fault.Refused("cannot call %s: this account can start an automatic update, and nothing else", call.Method)
	case m.access == timer && (!isTimer && call.Peer.UID != 0 || connectionOf(ctx).delegated()):
		return fault.Refused("cannot start an automatic update: only its timer and root can").
			Then("Run `sudo systemctl start reeve-updates`, or `reeve upgrade`.").Unchanged()
	}
	return nil
}

// decideAutomatic is the policy for that principal.
func decideAutomatic(p *proposal) (policy.Decision, error) {
	if why := automatic.Beyond(p.plan, p.diff); why != "" {
		return policy.Decision{Verdict: policy.Refuse, Reason: why}, fault.Refused("%s", why).WithCode(automatic.Refused)
	}
	return policy.Decision{Verdict: policy.Allow}, nil
}

// approved is the value that the owner gave the setting, in a change that was applied.
func (k *Keeper) approved() (protocol.Automatic, error) {
	now, err := k.course.Store.Applied()
	a := protocol.Automatic{Mode: now.Genome.Settings[ident.AutomaticUpdates].Value}
	if err == nil && !a.On() {
		err = fault.Refused("cannot update automatically: the owner has not turned that on").WithCode(protocol.AutomaticOff).
			Then("Say `reeve turn on automatic updates`.").Unchanged()
	}
	return a, err
}

// updateAutomatically makes one run. Its caller has no say in what that does.
func (k *Keeper) updateAutomatically(ctx context.Context, call *ipc.Call) (any, error) {
	var in protocol.AutomaticRun
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	approved, err := k.approved()
	if err != nil {
		return nil, err
	}
	before, _ := k.course.Store.Automatic()
	if in.IfDue && !automatic.Due(before, time.Now()) {
		return before, nil
	}
	if !k.updating.TryLock() {
		return nil, fault.Failed("an automatic update is already under way").WithCode(protocol.Busy)
	}
	defer k.updating.Unlock()

	search := automatic.Search{Attempt: func(only []string, wanted func(*change.Plan, []genome.Difference) bool) ([]automatic.Setback, error) {
		return k.attemptUpdate(ctx, only, wanted)
	}}
	past, err := k.course.Store.All()
	for i := 0; i < len(past) && err == nil; i++ {
		var setbacks []automatic.Setback
		setbacks, err = k.setbacks(past[i])
		search.Setbacks = append(search.Setbacks, setbacks...)
	}
	if err == nil {
		err = search.Run()
	}
	run := automatic.Run{Aside: search.Aside}
	// The history has the changes of a run that was cut short too, as when reeve upgrades itself.
	past, _ = k.course.Store.All()
	for _, c := range past {
		if c.ID > before.Seen && c.Principal == policy.Automatic && c.Outcome.Ended() {
			run.Changes = append(run.Changes, c.Change)
		}
	}
	if err != nil {
		f := fault.From(err)
		run.Reason, run.Remedy = plain.Clip(book.Scrub(f.Message), 500), f.Advice()
		if run.Waits = f.Code == waits || f.Code == protocol.Busy || ctx.Err() != nil; !run.Waits && k.Surroundings.Offline() {
			run.Waits, run.Reason, run.Remedy = true, "the machine is offline", ""
		}
		run.Fails = !run.Waits
	}
	return k.course.Automatic(func(a *protocol.Automatic) {
		if a.Well.IsZero() {
			a.Mode, a.Well = approved.Mode, time.Now().UTC()
		}
		run.Into(a, time.Now())
	})
}

func (k *Keeper) setbacks(c *history.Entry) ([]automatic.Setback, error) {
	return automatic.Setbacks(c.Change, c.TrialSeconds > 0, func() (*change.Plan, error) { return k.course.Store.Plan(c.ID) })
}

// hindrance returns what keeps an update from starting now. It gives the package manager's lock a while to come free.
func (k *Keeper) hindrance(ctx context.Context) error {
	s := k.Surroundings
	switch rival := s.Rival(); {
	case rival != "":
		return fault.Failed("%s has been turned on again, and reeve does not run beside it", rival).
			Then("`reeve sync` puts reeve back in charge.")
	case s.OnBattery():
		return fault.Failed("the machine is on its battery").WithCode(waits)
	case s.Metered():
		return fault.Failed("the connection is metered").WithCode(waits)
	}
	for start := time.Now(); ; time.Sleep(500 * time.Millisecond) {
		if holder := s.Locked(); holder == "" || ctx.Err() != nil {
			return ctx.Err()
		} else if time.Since(start) > lockWait {
			return fault.Failed("apt is in use by %s", holder).WithCode(waits)
		}
	}
}

// attemptUpdate is an automatic.Attempt. It takes the lock for one change, so that a person can come between two.
func (k *Keeper) attemptUpdate(
	ctx context.Context, only []string, wanted func(*change.Plan, []genome.Difference) bool,
) (_ []automatic.Setback, err error) {
	if err := k.hindrance(ctx); err != nil {
		return nil, err
	}
	unlock, err := k.course.BeginInTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	defer func() { // someone may have taken the lock since
		if holder := k.Surroundings.Locked(); holder != "" && err != nil && fault.From(err).State != fault.Uncertain {
			err = fault.Failed("apt is in use by %s", holder).WithCode(waits)
		}
	}()
	approved, err := k.approved()
	if err == nil {
		_, err = k.policy()
	}
	if err != nil {
		return nil, err
	}
	p := &proposal{
		account: "root", connection: &connection{}, principal: policy.Automatic, unattended: true,
		words: "automatic updates: " + approved.Mode, action: action.Upgrade{Security: approved.Mode == "security"},
	}
	request, err := k.target(ctx, p, protocol.Request{}, account.Account{Name: p.account})
	if request.Unattended = (&host.Unattended{Only: only}); err == nil {
		err = k.draft(ctx, p, request, host.Quiet)
	}
	if err != nil || p.review.Nothing || !wanted(p.plan, p.diff) {
		return nil, err
	}
	if _, err := k.decide(p); err != nil {
		return nil, err
	}
	if facts := p.plan.Facts; !facts.MovesSource {
		var names []string
		for _, upgraded := range facts.Upgrade {
			names = append(names, upgraded.Name)
		}
		p.name = "Upgrade " + plain.Some(names, 4)
	}
	if err := k.recordProposal(p); err != nil {
		return nil, err
	}
	c, err := k.carryOut(ctx, p, host.Quiet, func(protocol.Change) {})
	switch {
	case err != nil || c.Outcome == protocol.Applied:
		return nil, err
	case c.Outcome == protocol.RolledBack || c.Code == automatic.Refused:
		return k.setbacks(c)
	case c.Outcome == protocol.Broken:
		return nil, fault.Failed("change %d could not be rolled back: %s", c.ID, c.Reason).Then("%s", c.Remedy).Leaving(fault.Uncertain)
	case c.Outcome == protocol.Stopped:
		return nil, context.Canceled
	}
	return nil, fault.Failed("%s", c.Reason).Then("%s", c.Remedy)
}
