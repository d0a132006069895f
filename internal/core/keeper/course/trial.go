package course

import (
	"context"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
)

// Keep makes the change on trial final, unless vet refuses.
func (k *Course) Keep(ctx context.Context, report host.Report, vet func(*history.Entry) error) (*history.Entry, error) {
	return k.endTrial(ctx, report, func(c *history.Entry) error {
		err := vet(c)
		if err == nil {
			c.Outcome, c.Code = protocol.Settling, ""
		}
		return err
	})
}

// Revert rolls the change on trial back.
func (k *Course) Revert(ctx context.Context, report host.Report) (*history.Entry, error) {
	return k.endTrial(ctx, report, func(c *history.Entry) error {
		if c.Code == protocol.NotReady && len(c.Wrong) > 0 {
			c.TurnBack(c.Wrong[0].Text + ", and it was not kept")
		} else {
			c.TurnBack("it was reverted during its trial")
		}
		return nil
	})
}

func (k *Course) endTrial(ctx context.Context, report host.Report, decide func(*history.Entry) error) (*history.Entry, error) {
	unlock, err := k.inTurn(ctx, k.Lock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c, err := k.resume(ctx)
	if err != nil {
		return nil, err
	}
	if c == nil || c.Outcome != protocol.OnTrial {
		return nil, fault.Failed("no change is on trial").WithCode(protocol.NoTrial)
	}
	plan, err := k.Store.Plan(c.ID)
	if err != nil {
		return nil, err
	}
	if err := decide(c); err != nil {
		return nil, err
	}
	return c, k.advance(context.WithoutCancel(ctx), c, plan, report)
}

// TrialOver is also true when the clock has been set back, which would otherwise stretch the trial.
func TrialOver(c *history.Entry) bool {
	left := time.Until(c.Until)
	return left <= 0 || left > time.Duration(c.TrialSeconds)*time.Second+time.Minute
}
