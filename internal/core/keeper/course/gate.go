package course

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/health"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
)

// A Gate judges the machine's health after a change, against how it was before.
type Gate interface {
	// Baseline describes the machine now. It is stored with the change.
	Baseline(ctx context.Context) (jsontext.Value, error)
	// Check says what has happened since the baseline, beyond what the facts led it to expect.
	Check(ctx context.Context, baseline jsontext.Value, expected host.Facts) (health.Verdict, error)
	// Unmended returns those of the problems that are still there.
	Unmended(ctx context.Context, problems []health.Problem) []health.Problem
}

// timeToDecide is the trial of a change whose person is asked whether to keep it.
const timeToDecide = 10 * time.Minute

// passGate fails a change that has harmed the machine. One whose own new
// services do not start, as before they are configured, is the person's to keep.
func (k *Course) passGate(ctx context.Context, c *history.Entry, expected host.Facts) error {
	verdict, err := k.Gate.Check(ctx, c.Baseline, expected)
	if err != nil {
		return fmt.Errorf("cannot check the machine's health: %w", err)
	}
	failure := fault.Failed("the health gate failed: %s", verdict).Showing(verdict.Output)
	switch {
	case verdict.Passed():
	case !verdict.Harmless():
		return failure
	case c.Unready == protocol.AskUnready:
		c.Code, c.TrialSeconds = protocol.NotReady, cmp.Or(c.TrialSeconds, int(timeToDecide/time.Second))
	case c.Unready != protocol.KeepUnready:
		return failure.WithCode(protocol.NotReady)
	}
	c.Notes, c.Wrong = append(c.Notes, verdict.Differences...), troublesOf(c, verdict.Problems)
	k.keepOutput(c, verdict.Output)
	return nil
}

// rebootDue asks the host why the machine should now be restarted.
func (k *Course) rebootDue(ctx context.Context, plan *change.Plan) string {
	// Naming a package spares the host the listing of all updates.
	one, _ := action.ParsePackages("reeve")
	status, err := k.Machine.Inspect(ctx, host.Inquiry{Genome: plan.Genome.Clone(), Packages: one}, plan.Memory)
	if err != nil {
		return plan.Facts.Reboot
	}
	return cmp.Or(status.Reboot, plan.Facts.Reboot)
}
