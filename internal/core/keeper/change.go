package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/health"
	"reeve/internal/core/host"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/reserve"
	"reeve/internal/core/stem"
)

// A change goes through these steps. Each is on the disk before it starts, and
// each from activating on is safe to repeat, so a new keeper carries on from
// whichever it finds.
//
//	staging ─► activating ─► (on-trial) ─► settling ─► applied
//	   │           │              │            │
//	   ▼           └──────────────┴────────────┴─► rolling-back ─► rolled-back, or broken
//	cancelled, or failed

// terms are how a change was let through.
type terms struct {
	unattended bool
	trial      time.Duration
	unready    protocol.Unready
}

// timeToDecide is the trial of a change whose person is asked whether to keep it.
const timeToDecide = 10 * time.Minute

// An observer follows a change.
type observer struct {
	report  host.Report
	reached func(protocol.Change) // it is on record as staging, and then as activating
}

func unobserved() observer { return observer{func(host.Progress) {}, func(protocol.Change) {}} }

// carryOut makes an authorized proposal's change. The caller holds the lock.
// An error means that the records could not be kept; how the change itself
// ended is its Outcome.
func (k *Keeper) carryOut(ctx context.Context, p *proposal, t terms, o observer) (*entry, error) {
	defer k.nudge()
	c, err := k.open(p, t)
	if err != nil {
		return nil, fault.From(err).Unchanged()
	}
	o.reached(c.Change)
	err = k.stage(ctx, p, c, t, o.report)
	if err == nil {
		err = k.proposals.activate(ctx, p)
	}
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		c.Outcome, c.Begun = protocol.Activating, 1
		err = errors.Join(k.store.savePlan(c.ID, p.plan), k.store.save(c))
	}
	if err != nil {
		return c, k.abandon(ctx, c, p.plan, err)
	}
	o.reached(c.Change)
	k.activate(ctx, c, p.plan, o.report, false)
	return c, k.advance(ctx, c, p.plan, o.report)
}

// open numbers a change, and records it and its approval.
func (k *Keeper) open(p *proposal, t terms) (*entry, error) {
	id, err := k.store.nextID()
	if err != nil {
		return nil, err
	}
	c := &entry{
		Change: protocol.Change{
			ID: id, Time: time.Now().UTC(), Principal: p.principal, Account: p.account, Request: p.words,
			Action: p.review.Action, Title: p.name, Outcome: protocol.Staging, Undoes: p.undoes,
		},
		Proposal: p.number, Diff: p.diff, Exported: p.exported, Boot: bootID(), TrialSeconds: int(t.trial / time.Second),
		Unready: t.unready,
	}
	if onDisk, err := k.readGenome(); err == nil {
		c.OnDisk = onDisk.Digest()
	}
	if p.action != nil {
		c.Asked = &action.Box{Action: p.action}
	}
	for _, pkg := range p.plan.Facts.Add {
		c.Brought = append(c.Brought, pkg.Name)
	}
	approval := p.record(journal.Decision, "confirmed", "")
	if approval.Change = id; t.unattended {
		approval.Result = "allowed"
	}
	if _, err := k.record(approval); err != nil {
		return nil, err
	}
	if err := k.store.savePlan(id, p.plan); err != nil {
		return nil, err
	}
	return c, k.store.save(c)
}

func (k *Keeper) stage(ctx context.Context, p *proposal, c *entry, t terms, report host.Report) error {
	if !p.touches {
		return nil
	}
	reviewed := p.effect.Asks
	if err := k.Machine.Stage(ctx, p.plan, report); err != nil {
		return err
	}
	// Only now is it certain what the packages hold.
	decision, err := k.decide(p)
	if err != nil {
		return err
	}
	for _, ask := range p.effect.Asks {
		if !slices.Contains(reviewed, ask) {
			c.Notes = append(c.Notes, "The download showed that "+ask+".")
		}
	}
	if decision.Verdict == policy.Refuse || t.unattended && decision.Verdict != policy.Allow {
		return fault.Declined("it needs a person's confirmation after all, because %s", decision.Reason).
			Then("The owner can ask for it in their own words.")
	}
	c.Baseline, err = k.Gate.Baseline(ctx)
	return err
}

// abandon ends a change that has not touched the machine.
func (k *Keeper) abandon(ctx context.Context, c *entry, plan *change.Plan, why error) error {
	k.fail(c, protocol.Failed, why)
	if errors.Is(why, context.Canceled) {
		c.Outcome, c.Reason = protocol.Stopped, ""
	}
	if err := k.Machine.Unstage(ctx, plan); err != nil {
		c.Notes = append(c.Notes, fmt.Sprintf("What was staged could not be cleared away: %v.", err))
	}
	return k.close(c)
}

// activate changes the machine, asks the gate, and sets the change's next step.
func (k *Keeper) activate(ctx context.Context, c *entry, plan *change.Plan, report host.Report, again bool) {
	if k.Machine.Touches(plan) {
		err := k.Machine.Activate(ctx, plan, trail{c, k.store}, report)
		if err == nil {
			err = k.passGate(ctx, c, plan.Facts)
		}
		if err == nil && len(plan.Facts.Upgrade) > 0 {
			c.Reboot = k.rebootDue(ctx, plan)
		}
		if err != nil {
			k.fail(c, protocol.RollingBack, err)
			c.Untouched = !again && fault.Has(err, host.Untouched)
			return
		}
	}
	c.Outcome = protocol.Settling
	if c.TrialSeconds > 0 {
		c.Outcome, c.Until = protocol.OnTrial, time.Now().Add(time.Duration(c.TrialSeconds)*time.Second).UTC()
	}
}

// passGate fails a change that has harmed the machine. One whose own new
// services do not start, as before they are configured, is the person's to keep.
func (k *Keeper) passGate(ctx context.Context, c *entry, expected host.Facts) error {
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
func (k *Keeper) rebootDue(ctx context.Context, plan *change.Plan) string {
	// Naming a package spares the host the listing of all updates.
	one, _ := action.ParsePackages("reeve")
	status, err := k.Machine.Inspect(ctx, host.Inquiry{Genome: plan.Genome.Clone(), Packages: one}, plan.Memory)
	if err != nil {
		return plan.Facts.Reboot
	}
	return cmp.Or(status.Reboot, plan.Facts.Reboot)
}

// fail sets a change's next step, and keeps why.
func (k *Keeper) fail(c *entry, next protocol.Outcome, why error) {
	c.fail(next, why)
	k.keepOutput(c, fault.From(why).Output)
}

// keepOutput stores lines apart from the history, which every account can read.
func (k *Keeper) keepOutput(c *entry, lines []string) {
	if len(lines) > 0 {
		c.output = append(c.output, plain.Tail(k.scrub(strings.Join(lines, "\n")), 60)...)
		k.store.saveOutput(c) // on a full disk, the caller is still told
	}
}

// advance takes an activated change to its end, or to its trial.
func (k *Keeper) advance(ctx context.Context, c *entry, plan *change.Plan, report host.Report) error {
	if c.Outcome == protocol.OnTrial {
		_, err := k.record(c.record())
		if err = errors.Join(err, k.store.save(c)); err == nil {
			return nil
		}
		// A trial that is not on the disk might never end.
		c.fail(protocol.RollingBack, err)
	}
	if c.Outcome == protocol.Settling {
		err := k.store.save(c)
		if err == nil && !c.Settled {
			var effects host.Effects
			effects, err = k.Machine.Settle(ctx, plan)
			c.had(effects)
		}
		if err == nil || c.Settled {
			return k.commit(ctx, c, plan)
		}
		k.fail(c, protocol.RollingBack, err)
	}
	if c.Untouched {
		return k.abandon(ctx, c, plan, &fault.Error{Class: fault.ClassFailed, Message: c.Reason, Remedy: c.Remedy})
	}
	// A full disk must not stand in the way of a rollback, nor let a later keeper take the change forward.
	if k.store.save(c) != nil {
		durable.Write(k.turnedBack(c), nil, 0o644)
	}
	if err := k.rollBack(ctx, c, plan, report); err != nil {
		return fault.Failed("change %d is to be rolled back (%s), but that has not begun: %w", c.ID, c.Reason, err).
			Then("The machine may be partly changed. reeve keeps trying, after a restart too, and `reeve history` will have the outcome.")
	}
	return k.close(c)
}

// commit makes the genome and the records agree with a machine that has changed for good.
func (k *Keeper) commit(ctx context.Context, c *entry, plan *change.Plan) (err error) {
	defer func() {
		if err != nil {
			c.Outcome = protocol.Settling
			err = fault.Failed("change %d is on the machine, but its records are not complete: %w", c.ID, err).
				Then("reeve completes them the next time it runs as root. If the disk is full, free some space first.")
		}
	}()
	if !c.Settled {
		c.Settled = true
		if err := errors.Join(k.spareEdits(c), k.store.save(c)); err != nil {
			return err
		}
	}
	c.Commit, err = k.genome.Commit(ctx, plan.Genome, genome.Commit{
		Change: c.ID, Subject: c.Title, Request: c.Request, Principal: string(c.Principal), Account: c.Account,
	})
	if err != nil {
		return err
	}
	if err := k.store.setApplied(applied{Change: c.ID, Genome: plan.Genome, Memory: plan.Memory}); err != nil {
		return err
	}
	if c.Undoes != 0 {
		undone, err := k.store.change(c.Undoes)
		if err != nil {
			return err
		}
		undone.UndoneBy = c.ID
		if err := k.store.save(undone); err != nil {
			return err
		}
	}
	c.Outcome = protocol.Applied
	return k.close(c)
}

// spareEdits copies aside the genome's files if the owner has edited them since
// the change began, as during a trial. The commit is about to replace them.
func (k *Keeper) spareEdits(c *entry) error {
	if onDisk, err := k.readGenome(); err == nil && onDisk.Digest() == c.OnDisk {
		return nil
	}
	files, err := genome.ReadFiles(k.genome.Dir)
	for name, data := range files {
		err = errors.Join(err, durable.Write(filepath.Join(k.genome.Dir, name+".reeve-old"), data, 0o644))
	}
	c.Notes = append(c.Notes, "The genome was edited during this change. Those files are kept beside it, as NAME.reeve-old.")
	return err
}

// rollBack restores the system, gates again, and says what was and was not
// restored. It fails only if the stem cannot be started, as while the machine
// shuts down: then the rollback has not been tried, and is still due.
func (k *Keeper) rollBack(ctx context.Context, c *entry, plan *change.Plan, report host.Report) error {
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
	c.Rollback.Outside = distinct(c.Outside, effects.Outside)
	if err != nil {
		f := fault.From(err)
		c.Outcome, c.Remedy = protocol.Broken, f.Remedy
		c.Reason += "; then the rollback failed: " + f.Message
		k.keepOutput(c, f.Output)
	} else {
		c.Remedy = ""
		c.Rollback.System = distinct([]string{"The packages and settings are those from before the change, apart from any outside effects."}, effects.Notes)
	}
	// After a reboot, the units that ran before are no measure of this boot's.
	if c.Boot != bootID() {
		return nil
	}
	// What the change brought has gone with it, though a script in /etc/init.d may stay behind.
	verdict, err := k.Gate.Check(ctx, c.Baseline, host.Facts{Add: plan.Facts.Add})
	if err != nil {
		c.Rollback.Outside = append(c.Rollback.Outside, fmt.Sprintf("The machine's health could not be checked after the rollback: %v.", err))
	}
	c.Wrong = troublesOf(c, slices.DeleteFunc(verdict.Problems, func(p health.Problem) bool { return p.Code == health.NewUnitDown }))
	return nil
}

// close puts a change's end in the journal first: the change counts as
// unfinished until its own file says otherwise.
func (k *Keeper) close(c *entry) error {
	k.unmended(context.Background(), c.Wrong...)
	reserve.In(k.State).Make()
	_, err := k.record(c.record())
	if err == nil {
		c.Baseline = nil
		err = k.store.save(c)
	}
	if err == nil {
		os.Remove(k.turnedBack(c))
	} else if c.Outcome != protocol.Applied {
		return fault.Failed("change %d ended as %s (%s), but that is not on record: %w", c.ID, c.Outcome, c.Reason, err).
			Then("reeve completes the record the next time it runs as root. If the disk is full, free some space first.")
	}
	return err
}
