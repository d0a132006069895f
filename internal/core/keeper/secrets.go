package keeper

import (
	"context"

	"reeve/internal/core/fault"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
)

func (k *Keeper) addSecret(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.AddSecret
	if call.Decode(&in) != nil { // the decoder's message could quote the value
		return nil, fault.Usage("invalid parameters for %s", call.Method)
	}
	defer clear(in.Value)
	added, err := secret.Machine().Add(in.Value, in.Binding)
	if err != nil {
		return nil, err
	}
	return added, k.recordDone(call, "secret "+added.Label()+" added")
}

func (k *Keeper) forgetSecret(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.ForgetSecret
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	gone, err := secret.Machine().Forget(in.Which)
	if err != nil {
		return nil, err
	}
	return gone, k.recordDone(call, "secret "+gone.Label()+" forgotten")
}

func (k *Keeper) listSecrets(context.Context, *ipc.Call) (any, error) {
	set, err := secret.Machine().Load()
	if err != nil {
		return nil, err
	}
	return protocol.Secrets{Secrets: set.List()}, nil
}

// scrubText tells a caller who already has a whole value that it is registered, as
// egress's refusal does. A part of a value changes nothing in the reply, so a
// value cannot be found a byte at a time.
func (k *Keeper) scrubText(_ context.Context, call *ipc.Call) (any, error) {
	var in protocol.Scrub
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	set, err := secret.Machine().Load()
	if err != nil && !k.ReadOnly {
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

// scrub makes text fit to be stored, by identity and by shape. If the
// registered secrets cannot be read, none of it is.
func (k *Keeper) scrub(text string) string {
	if text == "" {
		return ""
	}
	set, err := secret.Machine().Load()
	if err != nil {
		return secret.Redacted
	}
	return set.Scrub(text)
}

// lendSecret is the one way in which a value leaves the keeper. The keeper
// cannot see which program the caller really starts, so it is the owner's method.
func (k *Keeper) lendSecret(_ context.Context, call *ipc.Call) (any, error) {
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
		err = k.recordSetting(call, "secret "+in.Name+" lent to "+in.Program)
	}
	if err != nil {
		return nil, err
	}
	return protocol.Lent{Value: value}, nil
}

// recordDone is recordSetting for what has taken effect, and stands even if it cannot be recorded.
func (k *Keeper) recordDone(call *ipc.Call, result string) error {
	if err := k.recordSetting(call, result); err != nil {
		return fault.Failed("%s, but cannot record that: %w", result, err)
	}
	return nil
}
