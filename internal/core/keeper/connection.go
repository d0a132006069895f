package keeper

import (
	"context"
	"sync/atomic"

	"reeve/internal/core/keeper/limit"

	"reeve/internal/base/ipc"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// A connection is what the keeper remembers between one caller's calls. Both
// marks are one-way.
type connection struct {
	authority atomic.Bool // the owner has let the agent act unattended here
	tainted   atomic.Bool
	place     *limit.Place // nil where no limit binds the caller
}

type connectionKey struct{}

func connectionOf(ctx context.Context) *connection { return ctx.Value(connectionKey{}).(*connection) }

// delegated reports whether what comes over the connection can no longer be the owner's word.
func (c *connection) delegated() bool { return c.authority.Load() || c.tainted.Load() }

// principal weighs a request's claims, which can only lower its rights.
func (c *connection) principal(r protocol.Request) policy.Principal {
	if r.Tainted {
		c.tainted.Store(true)
	}
	switch {
	case r.Principal != "" && r.Principal != policy.Owner:
		return r.Principal
	case c.delegated():
		return policy.Agent
	}
	return policy.Owner
}

// speaker says whose allowance a call claims to draw on.
func (c *connection) speaker(call *ipc.Call) limit.Speaker {
	var claim struct {
		Principal policy.Principal `json:"principal"`
	}
	call.Peek(&claim)
	switch who := c.principal(protocol.Request{Principal: claim.Principal}); who {
	case policy.Owner:
		return limit.ThePerson
	case policy.Agent:
		return limit.TheAgent
	}
	return limit.OtherAgents
}

// speakFor has nothing left to do: the limits have seen the claim, and no rights come of it.
func (k *Keeper) speakFor(context.Context, *ipc.Call) (any, error) { return nil, nil }

func (k *Keeper) taint(ctx context.Context, _ *ipc.Call) (any, error) {
	connectionOf(ctx).tainted.Store(true)
	return nil, nil
}

func (k *Keeper) openAuthority(ctx context.Context, call *ipc.Call) (any, error) {
	if err := k.course.Book.RecordSetting(call, "authority opened"); err != nil {
		return nil, err
	}
	connectionOf(ctx).authority.Store(true)
	return nil, nil
}
