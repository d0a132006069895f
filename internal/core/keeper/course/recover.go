package course

import (
	"context"
	"errors"
	"os"

	"reeve/internal/core/change"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
)

// resume carries on with a change that a crash cut short, or whose trial is
// over, and returns the newest change. The caller holds the lock.
func (k *Course) resume(ctx context.Context) (*history.Entry, error) {
	c, err := k.Store.Last()
	if err != nil || c == nil || c.Outcome.Ended() || k.ReadOnly {
		return c, err
	}
	if c.Outcome != protocol.OnTrial {
		defer k.stayAwake(c)()
	}
	plan, err := k.Store.Plan(c.ID)
	if err == nil {
		err = k.Idle()
	}
	if err != nil {
		return nil, err
	}
	ctx, report := context.WithoutCancel(ctx), host.Report(host.Quiet)
	rebooted := c.Boot != bootID()
	if _, err := os.Stat(k.turnedBack(c)); err == nil && c.Outcome != protocol.RollingBack {
		c.TurnBack("it could not be completed, and the disk was full")
	}
	switch c.Outcome {
	case protocol.Staging:
		return c, k.abandon(ctx, c, plan, errors.New("it was interrupted before it touched the machine"))
	case protocol.Activating:
		if rebooted {
			c.TurnBack("the machine stopped while it was being activated")
		} else {
			k.activate(ctx, c, plan, report, true)
		}
	case protocol.OnTrial:
		switch {
		case TrialOver(c):
			c.TurnBack("its trial ended without `reeve keep`")
		case rebooted && k.diverged(ctx, plan):
			c.TurnBack("the machine restarted during its trial, into the old generation")
		default:
			return c, nil
		}
	}
	return c, k.advance(ctx, c, plan, report)
}

// turnedBack is the path of a mark that stands for the step rolling-back, where
// that could not be saved. It is empty, so that a full disk has room for it.
func (k *Course) turnedBack(c *history.Entry) string { return k.Store.Path("changes", c.ID) + ".back" }

func (k *Course) diverged(ctx context.Context, plan *change.Plan) bool {
	status, err := k.Machine.Inspect(ctx, host.Inquiry{Genome: plan.Genome}, plan.Memory)
	return err == nil && status.Diverged
}

// bootID tells one boot of the machine from the next.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}
