package course

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"reeve/internal/core/keeper/limit"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/keeper/protocol"
)

func errBusy() error {
	return fault.Failed("reeve is busy with another change").WithCode(protocol.Busy).
		Then("Try again when it has finished.").Unchanged()
}

// Lock takes the right to plan or change, from this process and from any other
// keeper, or fails at once.
func (k *Course) Lock() (unlock func(), err error) {
	if !k.busy.TryLock() {
		return nil, errBusy()
	}
	if k.ReadOnly {
		return k.busy.Unlock, nil
	}
	release := func() {}
	if err = durable.Mkdir(k.Store.Dir, 0o755); err == nil {
		release, err = durable.TryLock(filepath.Join(k.Store.Dir, "lock"))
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

// Begin is Lock, and then sees to it that no earlier change is unfinished.
func (k *Course) Begin(ctx context.Context) (unlock func(), err error) {
	if unlock, err = k.Lock(); err != nil {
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
	PlanWait   = 2 * time.Second  // how long a plan waits behind other plans
	ChangeWait = time.Minute      // and a change, which has been approved already
	giveWay    = 10 * time.Second // how long an account that kept another out waits for it to try again
)

// A Queue lets callers at the lock in the order that they came, so that an
// account which plans without pause cannot keep it from the rest. A plan keeps
// its place until it is made. A change gives its place up once it has the lock,
// and so whoever comes next is told at once that the keeper is busy.
type Queue struct {
	front chan struct{}

	mu      sync.Mutex
	planner uint32    // the UID of the latest plan
	ended   time.Time // when that ended
	keptOut bool      // it has kept another account's plan out
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{front: make(chan struct{}, 1)} }

func (q *Queue) Join(ctx context.Context, wait time.Duration) error {
	select {
	case q.front <- struct{}{}:
		return nil
	case <-time.After(wait):
		return errBusy()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *Queue) Leave() { <-q.front }

// Plan takes the turn for one of an account's plans.
func (q *Queue) Plan(ctx context.Context, uid uint32) (done func(), err error) {
	err = q.Join(ctx, PlanWait)
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		q.keptOut = q.keptOut || uid != q.planner
		return nil, err
	}
	if q.keptOut && uid == q.planner && time.Since(q.ended) < giveWay {
		q.Leave()
		return nil, limit.Exceeded("it is another account's turn")
	}
	q.planner, q.keptOut = uid, false
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.ended = time.Now()
		q.Leave()
	}, nil
}

// BeginInTurn is Begin, after the plans that came first.
func (k *Course) BeginInTurn(ctx context.Context) (unlock func(), err error) {
	return k.inTurn(ctx, func() (func(), error) { return k.Begin(ctx) })
}

func (k *Course) inTurn(ctx context.Context, take func() (func(), error)) (unlock func(), err error) {
	if err := k.Queue.Join(ctx, ChangeWait); err != nil {
		return nil, err
	}
	defer k.Queue.Leave()
	return take()
}
