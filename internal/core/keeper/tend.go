package keeper

import (
	"context"
	"errors"
	"log"
	"path/filepath"
	"slices"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/kind"
	"reeve/internal/core/policy"
)

// A timer does not run while the machine sleeps, and does not see the clock
// jump, so a wait for something that is due is taken in steps.
const (
	maxSleep   = 20 * time.Second
	retryDelay = 5 * time.Minute
	// A change that is left unfinished, as on a full disk, holds up all others.
	resumeDelay = 5 * time.Second
)

// tend does what is nobody's request: it recovers from a crash, and ends trials
// and tries when they are due. With nothing due it sleeps for good. It returns
// once alone is closed, unless it is the one keeper that must stay for a deadline.
func (k *Keeper) tend(ctx context.Context, alone <-chan struct{}) {
	due := k.attend(ctx)
	close(k.recovered)
	for lingering := false; !lingering || !due.IsZero(); {
		var timer <-chan time.Time
		if !due.IsZero() {
			timer = time.After(min(time.Until(due), maxSleep))
		}
		select {
		case <-ctx.Done():
			return
		case <-alone:
			if due = k.nextDue(); due.IsZero() {
				return
			}
			unlock, err := durable.TryLock(filepath.Join(k.State, "linger.lock"))
			if err != nil {
				return
			}
			defer unlock()
			alone, lingering = nil, true
		case <-k.wake:
			due = k.nextDue()
		case <-timer:
			if next := k.nextDue(); next.After(time.Now()) || next.IsZero() {
				due = next
			} else if !due.After(time.Now()) || time.Until(due) > retryDelay {
				due = k.attend(ctx)
			}
		}
	}
}

// nudge has tend look at the deadlines again.
func (k *Keeper) nudge() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// nextDue is when something must next be done, or zero for never.
func (k *Keeper) nextDue() (due time.Time) {
	if k.ReadOnly {
		return due
	}
	if c, err := k.store.last(); err == nil && c != nil && !c.Outcome.Ended() {
		if c.Outcome == protocol.OnTrial && !c.trialOver() {
			return c.Until
		}
		return time.Now().Add(-time.Second)
	}
	now, _ := k.store.applied()
	for _, want := range now.Genome.Packages {
		if !want.Until.IsZero() && (due.IsZero() || want.Until.Before(due)) {
			due = want.Until
		}
	}
	return due
}

// attend does whatever is due, and returns when to come back.
func (k *Keeper) attend(ctx context.Context) time.Time {
	if k.nextDue().IsZero() {
		return time.Time{}
	}
	err := k.catchUp(ctx)
	due := k.nextDue()
	switch {
	case due.IsZero() || due.After(time.Now()):
		return due
	case fault.Has(err, protocol.Busy):
		return time.Now().Add(time.Second)
	case err != nil:
		log.Print(err)
	}
	if c, _ := k.store.last(); c != nil && !c.Outcome.Ended() {
		return time.Now().Add(resumeDelay)
	}
	return time.Now().Add(retryDelay)
}

// catchUp finishes an unfinished change, and ends tries. Like a plan, it keeps its place in the
// queue to the end: it often has nothing to do, and a caller who comes just then must not hear "busy".
func (k *Keeper) catchUp(ctx context.Context) error {
	if err := k.queue.join(ctx, changeWait); err != nil {
		return err
	}
	defer k.queue.leave()
	unlock, err := k.begin(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return k.endTries(ctx)
}

// endTries removes each package whose try is over. The person approved that
// when they approved the try, and only that: a plan that would do anything more,
// as when something has come to depend on the package, keeps it instead.
func (k *Keeper) endTries(ctx context.Context) error {
	pasts, err := k.store.pasts()
	if err != nil {
		return err
	}
	for _, past := range slices.Backward(pasts) {
		now, err := k.store.applied()
		if err != nil {
			return err
		}
		over := overdue(now.Genome)
		tried, _ := past.Action.(action.Try)
		over = slices.DeleteFunc(over, func(p action.Package) bool { return !slices.Contains(tried.Packages, p) })
		if len(over) == 0 {
			continue
		}
		request := change.Request{Action: action.Undo{Change: past.ID}, Before: now.Genome, After: now.Genome.Clone(), Memory: now.Memory, Undoing: &past}
		if request.Standing, err = k.store.pasts(); err != nil {
			return err
		}
		for _, p := range over {
			delete(request.After.Packages, p)
		}
		err = k.unasked(ctx, request, "the try is over")
		if err != nil && fault.From(err).Class != fault.ClassRefused {
			return err
		}
	}
	now, err := k.store.applied()
	over := overdue(now.Genome)
	if err != nil || len(over) == 0 {
		return err
	}
	keep := action.Install{Packages: over[:min(len(over), action.MaxPackages)]}
	request := change.Request{Action: keep, Before: now.Genome, Memory: now.Memory}
	if request.After, err = kind.Edit(now.Genome, keep, kind.Caller{}); err != nil {
		return err
	}
	return k.unasked(ctx, request, "the try is over, and it stays because it is needed")
}

func overdue(g genome.Genome) (over []action.Package) {
	for p, want := range g.Packages {
		if !want.Until.IsZero() && !want.Until.After(time.Now()) {
			over = append(over, p)
		}
	}
	slices.SortFunc(over, action.Package.Compare)
	return over
}

// unasked makes a change of the keeper's own, if all that it does is take away what reeve brought.
func (k *Keeper) unasked(ctx context.Context, request change.Request, why string) error {
	if onDisk, err := k.readGenome(); err != nil || onDisk.Digest() != request.Before.Digest() {
		return errors.Join(err, errors.New("cannot end a try while the genome has edits that are not applied"))
	}
	p := &proposal{account: "root", connection: &connection{}, principal: policy.Owner, words: why, action: request.Action}
	if err := k.draft(ctx, p, request, unobserved().report); err != nil {
		return err
	}
	// No refusal, which would keep the package for good: the try stays due.
	if len(p.plan.Facts.Pending) > 0 {
		return errors.New("cannot end a try while the system's configuration has edits that are not applied")
	}
	if _, err := k.decide(p); err != nil {
		return err
	} else if facts := p.plan.Facts; len(facts.Add)+len(facts.Upgrade) > 0 || len(p.effect.Asks) > 0 {
		return fault.Refused("cannot end a try: %q would do more than was agreed", p.name)
	}
	if err := k.recordProposal(p); err != nil {
		return err
	}
	c, err := k.carryOut(ctx, p, terms{}, unobserved())
	if err == nil && c.Outcome != protocol.Applied {
		return errors.New("cannot end a try: " + c.Reason)
	}
	return err
}
