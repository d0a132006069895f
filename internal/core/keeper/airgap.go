package keeper

import (
	"context"

	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/ipc"
)

// raiseAirgap acts before it records: a journal that cannot be written must not keep it down.
func (k *Keeper) raiseAirgap(_ context.Context, call *ipc.Call) (any, error) {
	gap := airgap.In(k.State)
	if on, err := gap.On(); on && err == nil {
		return nil, nil
	} else if err := gap.Raise(); err != nil {
		return nil, err
	}
	return nil, k.recordDone(call, "airgap raised")
}

// lowerAirgap records before it acts, so that the airgap is never lowered off the record.
func (k *Keeper) lowerAirgap(_ context.Context, call *ipc.Call) (any, error) {
	gap := airgap.In(k.State)
	if on, err := gap.On(); !on || err != nil {
		return nil, err
	} else if err := k.recordSetting(call, "airgap lowered"); err != nil {
		return nil, err
	}
	return nil, gap.Lower()
}
