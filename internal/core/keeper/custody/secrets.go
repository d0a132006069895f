// Package custody serves the keeper's methods for secrets and the airgap.
package custody

import (
	"context"

	"reeve/internal/core/keeper/book"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
)

// A Desk puts what it does on record. Who may ask is for the keeper's table to say.
type Desk struct{ Book *book.Book }

func (k Desk) AddSecret(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.AddSecret
	if call.Decode(&in) != nil { // the decoder's message could quote the value
		return nil, fault.Usage("invalid parameters for %s", call.Method)
	}
	defer clear(in.Value)
	added, err := secret.Machine().Add(in.Value, in.Binding)
	if err != nil {
		return nil, err
	}
	return added, k.Book.RecordDone(call, "secret "+added.Label()+" added")
}

func (k Desk) ForgetSecret(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.ForgetSecret
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	gone, err := secret.Machine().Forget(in.Which)
	if err != nil {
		return nil, err
	}
	return gone, k.Book.RecordDone(call, "secret "+gone.Label()+" forgotten")
}

func (k Desk) ListSecrets(context.Context, *ipc.Call) (any, error) {
	set, err := secret.Machine().Load()
	if err != nil {
		return nil, err
	}
	return protocol.Secrets{Secrets: set.List()}, nil
}

// ScrubText tells a caller who already has a whole value that it is registered, as
// egress's refusal does. A part of a value changes nothing in the reply, so a
// value cannot be found a byte at a time.
func (k Desk) ScrubText(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.Scrub
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	set, err := secret.Machine().Load()
	if err != nil && !k.Book.ReadOnly {
		return nil, err
	} else if err != nil {
		set = new(secret.Set)
	}
	remove := set.Scrub
	if in.ValuesOnly {
		remove = set.ScrubValues
	}
	return protocol.Scrub{Text: remove(in.Text), ShapesOnly: err != nil}, nil
}

// LendSecret is the one way in which a value leaves the keeper. The keeper
// cannot see which program the caller really starts, so it is the owner's method.
func (k Desk) LendSecret(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.LendSecret
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	set, err := secret.Machine().Load()
	if err != nil {
		return nil, err
	}
	value, err := set.ForProgram(in.Name, in.Program)
	if err == nil {
		err = k.Book.RecordSetting(call, "secret "+in.Name+" lent to "+in.Program)
	}
	if err != nil {
		return nil, err
	}
	return protocol.Lent{Value: value}, nil
}
