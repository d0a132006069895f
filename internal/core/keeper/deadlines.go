package keeper

import (
	"context"
	"log"
	"path/filepath"
	"time"

	"reeve/internal/core/keeper/course"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/keeper/protocol"
)

// A timer does not run while the machine sleeps, and does not see the clock
// jump, so a wait for something that is due is taken in steps.
const (
	maxSleep   = 20 * time.Second
	retryDelay = 5 * time.Minute
	// A change that is left unfinished, as on a full disk, holds up all others.
	resumeDelay = 5 * time.Second
)

// watch does what is nobody's request: it recovers from a crash, and ends trials
// and tries when they are due. With nothing due it sleeps for good. It returns
// once alone is closed, unless it is the one keeper that must stay for a deadline.
func (k *Keeper) watch(ctx context.Context, alone <-chan struct{}) {
	var due time.Time
	// retry is a due that only puts off another attempt. Any other gives way to an earlier deadline, which another keeper may have set.
	var retry time.Time
	attempt := func() {
		if due = k.doWhatIsDue(ctx); !due.Equal(k.nextDue()) {
			retry = due
		}
	}
	attempt()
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
			} else if !due.Equal(retry) || !due.After(time.Now()) || time.Until(due) > retryDelay {
				attempt()
			}
		}
	}
}

// reschedule has watch look at the deadlines again.
func (k *Keeper) reschedule() {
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
	if c, err := k.course.Store.Last(); err == nil && c != nil && !c.Outcome.Ended() {
		if c.Outcome == protocol.OnTrial && !course.TrialOver(c) {
			return c.Until
		}
		return time.Now().Add(-time.Second)
	}
	now, _ := k.course.Store.Applied()
	for _, want := range now.Genome.Packages {
		if !want.Until.IsZero() && (due.IsZero() || want.Until.Before(due)) {
			due = want.Until
		}
	}
	return due
}

// doWhatIsDue does whatever is due, and returns when to come back.
func (k *Keeper) doWhatIsDue(ctx context.Context) time.Time {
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
	if c, _ := k.course.Store.Last(); c != nil && !c.Outcome.Ended() {
		return time.Now().Add(resumeDelay)
	}
	return time.Now().Add(retryDelay)
}

// catchUp finishes an unfinished change, and ends tries. Like a plan, it keeps its place in the
// queue to the end: it often has nothing to do, and a caller who comes just then must not hear "busy".
func (k *Keeper) catchUp(ctx context.Context) error {
	if err := k.course.Queue.Join(ctx, course.ChangeWait); err != nil {
		return err
	}
	defer k.course.Queue.Leave()
	unlock, err := k.course.Begin(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return k.endTries(ctx)
}
