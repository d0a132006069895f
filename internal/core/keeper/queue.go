package keeper

import (
	"context"
	"time"

	"reeve/internal/core/ipc"
)

// maxQueueWait is how long a caller waits behind other callers' plans.
const maxQueueWait = time.Minute

// A queue lets callers at the lock in the order that they came, so that one who
// plans without pause cannot keep it from the rest. A plan keeps its place
// until it is made. A change gives its place up once it has the lock, and so
// whoever comes next is told at once that the keeper is busy.
type queue chan struct{}

func (q queue) join(ctx context.Context) (leave func(), err error) {
	select {
	case q <- struct{}{}:
		return func() { <-q }, nil
	case <-time.After(maxQueueWait):
		return nil, errBusy()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// handle is dispatch, with plans in their turn.
func (k *Keeper) handle(ctx context.Context, call *ipc.Call) (any, error) {
	if call.Method == "Plan" || call.Method == "Propose" {
		leave, err := k.callers.queue.join(ctx)
		if err != nil {
			return nil, err
		}
		defer leave()
	}
	return k.dispatch(ctx, call)
}

// inTurn takes the lock for a change, through take, after the plans that came first.
func (k *Keeper) inTurn(ctx context.Context, take func(context.Context) (func(), error)) (unlock func(), err error) {
	leave, err := k.callers.queue.join(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	return take(ctx)
}
