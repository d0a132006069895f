package keeper

import (
	"context"
	"errors"
	"os"
	"time"

	"reeve/internal/core/change"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// resume carries on with a change that a crash cut short, or whose trial is
// over, and returns the newest change. The caller holds the lock.
func (k *Keeper) resume(ctx context.Context) (*entry, error) {
	c, err := k.store.last()
	if err != nil || c == nil || c.Outcome.Ended() || k.ReadOnly {
		return c, err
	}
	plan, err := k.store.plan(c.ID)
	if err == nil {
		err = k.Idle()
	}
	if err != nil {
		return nil, err
	}
	ctx, report := context.WithoutCancel(ctx), unobserved().report
	rebooted := c.Boot != bootID()
	if _, err := os.Stat(k.turnedBack(c)); err == nil && c.Outcome != protocol.RollingBack {
		c.turnBack("it could not be completed, and the disk was full")
	}
	switch c.Outcome {
	case protocol.Staging:
		return c, k.abandon(ctx, c, plan, errors.New("it was interrupted before it touched the machine"))
	case protocol.Activating:
		if rebooted {
			c.turnBack("the machine stopped while it was being activated")
		} else {
			k.activate(ctx, c, plan, report, true)
		}
	case protocol.OnTrial:
		switch {
		case c.trialOver():
			c.turnBack("its trial ended without `reeve keep`")
		case rebooted && k.diverged(ctx, plan):
			c.turnBack("the machine restarted during its trial, into the old generation")
		default:
			return c, nil
		}
	}
	return c, k.advance(ctx, c, plan, report)
}

// awaitRecovery waits until this keeper has dealt with what was due when it started.
func (k *Keeper) awaitRecovery(ctx context.Context) error {
	select {
	case <-k.recovered:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// turnedBack is the path of a mark that stands for the step rolling-back, where
// that could not be saved. It is empty, so that a full disk has room for it.
func (k *Keeper) turnedBack(c *entry) string { return k.store.path("changes", c.ID) + ".back" }

// trialOver is also true when the clock has been set back, which would otherwise stretch the trial.
func (c *entry) trialOver() bool {
	left := time.Until(c.Until)
	return left <= 0 || left > time.Duration(c.TrialSeconds)*time.Second+time.Minute
}

func (k *Keeper) diverged(ctx context.Context, plan *change.Plan) bool {
	status, err := k.Machine.Inspect(ctx, host.Inquiry{Genome: plan.Genome}, plan.Memory)
	return err == nil && status.Diverged
}
