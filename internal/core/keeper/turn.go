package keeper

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
)

func errBusy() error {
	return fault.Failed("reeve is busy with another change").WithCode(protocol.Busy).
		Then("Try again when it has finished.").Unchanged()
}

// lock takes the right to plan or change, from this process and from any other
// keeper, or fails at once.
func (k *Keeper) lock() (unlock func(), err error) {
	if !k.busy.TryLock() {
		return nil, errBusy()
	}
	if k.ReadOnly {
		return k.busy.Unlock, nil
	}
	release := func() {}
	if err = durable.Mkdir(k.State, 0o755); err == nil {
		release, err = durable.TryLock(filepath.Join(k.State, "lock"))
	}
	if err != nil {
		k.busy.Unlock()
		if errors.Is(err, durable.ErrLocked) {
			return nil, errBusy()
		}
		return nil, err
	}
	return func() {
		release()
		k.busy.Unlock()
	}, nil
}

// begin is lock, and then sees to it that no earlier change is unfinished.
func (k *Keeper) begin(ctx context.Context) (unlock func(), err error) {
	if unlock, err = k.lock(); err != nil {
		return nil, err
	}
	last, err := k.resume(ctx)
	switch {
	case err != nil:
	case last == nil || last.Outcome.Ended():
		return unlock, nil
	case last.Outcome == protocol.OnTrial:
		err = fault.Failed("change %d (%s) is still on trial", last.ID, last.Title).WithCode(protocol.Busy).
			Then("Run `reeve keep` to keep it, or `reeve undo` to revert it.")
	default:
		err = errBusy()
	}
	unlock()
	return nil, err
}

const (
	planWait   = 2 * time.Second  // how long a plan waits behind other plans
	changeWait = time.Minute      // and a change, which has been approved already
	giveWay    = 10 * time.Second // how long an account that kept another out waits for it to try again
)

// A queue lets callers at the lock in the order that they came, so that an
// account which plans without pause cannot keep it from the rest. A plan keeps
// its place until it is made. A change gives its place up once it has the lock,
// and so whoever comes next is told at once that the keeper is busy.
type queue struct {
	front chan struct{}

	mu      sync.Mutex
	planner uint32    // the UID of the latest plan
	ended   time.Time // when that ended
	keptOut bool      // it has kept another account's plan out
}

func (q *queue) join(ctx context.Context, wait time.Duration) error {
	select {
	case q.front <- struct{}{}:
		return nil
	case <-time.After(wait):
		return errBusy()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *queue) leave() { <-q.front }

// plan takes the turn for one of an account's plans.
func (q *queue) plan(ctx context.Context, uid uint32) (done func(), err error) {
	err = q.join(ctx, planWait)
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		q.keptOut = q.keptOut || uid != q.planner
		return nil, err
	}
	if q.keptOut && uid == q.planner && time.Since(q.ended) < giveWay {
		q.leave()
		return nil, errLimit("it is another account's turn")
	}
	q.planner, q.keptOut = uid, false
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.ended = time.Now()
		q.leave()
	}, nil
}

// handle is dispatch, with plans in their turn.
func (k *Keeper) handle(ctx context.Context, call *ipc.Call) (any, error) {
	if call.Method == "Plan" || call.Method == "Propose" {
		// Recovery needs a turn of its own, so it comes first.
		if err := k.awaitRecovery(ctx); err != nil {
			return nil, err
		}
		done, err := k.queue.plan(ctx, call.Peer.UID)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	return k.dispatch(ctx, call)
}

// inTurn takes the lock for a change, through take, after the plans that came first.
func (k *Keeper) inTurn(ctx context.Context, take func(context.Context) (func(), error)) (unlock func(), err error) {
	if err := k.queue.join(ctx, changeWait); err != nil {
		return nil, err
	}
	defer k.queue.leave()
	return take(ctx)
}
