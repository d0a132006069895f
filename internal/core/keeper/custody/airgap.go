package custody

import (
	"context"

	"reeve/internal/base/ipc"
	"reeve/internal/core/egress/airgap"
)

// RaiseAirgap acts before it records: a journal that cannot be written must not keep it down.
func (k Desk) RaiseAirgap(_ context.Context, call *ipc.Call) (any, error) {
	gap := airgap.In(k.Book.State)
	if on, err := gap.On(); on && err == nil {
		return nil, nil
	} else if err := gap.Raise(); err != nil {
		return nil, err
	}
	return nil, k.Book.RecordDone(call, "airgap raised")
}

// LowerAirgap records before it acts, so that the airgap is never lowered off the record.
func (k Desk) LowerAirgap(_ context.Context, call *ipc.Call) (any, error) {
	gap := airgap.In(k.Book.State)
	if on, err := gap.On(); !on || err != nil {
		return nil, err
	} else if err := k.Book.RecordSetting(call, "airgap lowered"); err != nil {
		return nil, err
	}
	return nil, gap.Lower()
}
