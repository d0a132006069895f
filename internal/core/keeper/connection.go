package keeper

import (
	"context"
	"sync/atomic"

	"reeve/internal/core/ipc"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// A connection is what the keeper remembers between one caller's calls. Both
// marks are one-way.
type connection struct {
	authority atomic.Bool // the owner has let the agent act unattended here
	tainted   atomic.Bool
	place     *place // nil where no limit binds the caller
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
func (c *connection) speaker(call *ipc.Call) speaker {
	var claim struct {
		Principal policy.Principal `json:"principal"`
	}
	call.Peek(&claim)
	switch who := c.principal(protocol.Request{Principal: claim.Principal}); who {
	case policy.Owner:
		return thePerson
	case policy.Agent:
		return theAgent
	}
	return otherAgents
}

// speakFor has nothing left to do: the limits have seen the claim, and no rights come of it.
func (k *Keeper) speakFor(context.Context, *ipc.Call) (any, error) { return nil, nil }

func (k *Keeper) taint(ctx context.Context, _ *ipc.Call) (any, error) {
	connectionOf(ctx).tainted.Store(true)
	return nil, nil
}

func (k *Keeper) openAuthority(ctx context.Context, call *ipc.Call) (any, error) {
	if err := k.recordSetting(call, "authority opened"); err != nil {
		return nil, err
	}
	connectionOf(ctx).authority.Store(true)
	return nil, nil
}

// recordSetting puts something that the caller did, and that is not a change, in the journal.
func (k *Keeper) recordSetting(call *ipc.Call, result string) error {
	who, err := person(call)
	if err != nil {
		return err
	}
	_, err = k.record(journal.Record{Kind: journal.Setting, Principal: string(policy.Owner), Account: who.Name, Result: result})
	return err
}
