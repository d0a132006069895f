package course

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/change"
	"reeve/internal/core/health"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/stem"
)

// rollBack restores the system, gates again, and says what was and was not
// restored. It fails only if the stem cannot be started, as while the machine
// shuts down: then the rollback has not been tried, and is still due.
func (k *Course) rollBack(ctx context.Context, c *history.Entry, plan *change.Plan, report host.Report) error {
	if !k.Machine.Touches(plan) {
		c.Outcome, c.Notes, c.Rollback = protocol.RolledBack, nil, &protocol.Rollback{}
		return nil
	}
	report(host.Progress{Step: "Rolling back", Percent: -1})
	effects, err := k.Machine.Rollback(ctx, plan, c.Begun, report)
	for again := 0; again < 2 && fault.Has(err, stem.Interrupted); again++ {
		effects, err = k.Machine.Rollback(ctx, plan, c.Begun, report)
	}
	if fault.Has(err, stem.NotStarted) {
		return err
	}
	c.Outcome, c.Notes, c.Rollback = protocol.RolledBack, nil, &protocol.Rollback{}
	c.Wrong, c.Stale, c.Reboot, c.Saved = nil, nil, "", c.Saved || effects.Saved
	c.Rollback.Outside = sets.Distinct(c.Outside, effects.Outside)
	if err != nil {
		f := fault.From(err)
		c.Outcome, c.Remedy = protocol.Broken, f.Advice()
		c.Reason += "; then the rollback failed: " + f.Message
		k.keepOutput(c, f.Output)
	} else {
		c.Remedy = ""
		c.Rollback.System = sets.Distinct([]string{"The packages and settings are those from before the change, apart from any outside effects."}, effects.Notes)
	}
	// After a reboot, the units that ran before are no measure of this boot's.
	if c.Boot == bootID() {
		k.gateAgain(ctx, c, plan)
	}
	return nil
}

// gateAgain finds what is still wrong after a rollback.
func (k *Course) gateAgain(ctx context.Context, c *history.Entry, plan *change.Plan) {
	// What the change brought has gone with it, though a script in /etc/init.d may stay behind.
	verdict, err := k.Gate.Check(ctx, c.Baseline, host.Facts{Add: plan.Facts.Add})
	if err != nil {
		c.Rollback.Outside = append(c.Rollback.Outside, fmt.Sprintf("The machine's health could not be checked after the rollback: %v.", err))
	}
	c.Wrong = troublesOf(c, slices.DeleteFunc(verdict.Problems, func(p health.Problem) bool { return p.Code == health.NewUnitDown }))
}
