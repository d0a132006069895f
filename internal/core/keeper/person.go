package keeper

import (
	"context"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
)

// forPerson keeps a method from a connection that has become the agent's.
func forPerson(serve handler) handler {
	return func(ctx context.Context, call *ipc.Call) (any, error) {
		if connectionOf(ctx).delegated() {
			return nil, fault.Refused("cannot call %s on a connection that speaks for the agent", call.Method)
		}
		return serve(ctx, call)
	}
}
