// Package course takes a change that has been approved through its steps, one
// change at a time, and carries on after a crash. It decides nothing about who may.
package course

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/book"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/reserve"
)

// A change goes through these steps. Each is on the disk before it starts, and
// each from activating on is safe to repeat, so a new keeper carries on from
// whichever it finds.
//
//	staging ─► activating ─► (on-trial) ─► settling ─► applied
//	   │           │              │            │
//	   ▼           └──────────────┴────────────┴─► rolling-back ─► rolled-back, or broken
//	cancelled, or failed

// A Course is one machine, and the records of its changes.
type Course struct {
	Store   history.Store
	Genome  genome.Repository
	Book    *book.Book
	Machine change.Machine
	Gate    Gate
	// Idle waits until no stem is at work, such as one that a dead keeper started.
	Idle     func() error
	ReadOnly bool
	Queue    *Queue
	// StayAwake, if set, holds off sleep and shutdown.
	StayAwake func(why string) (release func())

	busy      sync.Mutex // one plan or change at a time in this process
	troubles  sync.Mutex // guards the file of what is unmended
	automatic sync.Mutex // and that of automatic updates
}

// An Order is a change that has been approved.
type Order struct {
	Entry    *history.Entry // what was asked, by whom and on what terms
	Plan     *change.Plan
	Approval journal.Record
	// Staged is asked once the packages are in hand, and Commit at the point of no return. Either can stop the change.
	Staged func() (notes []string, err error)
	Commit func() error

	Report  host.Report
	Reached func(protocol.Change) // it is on record as staging, and then as activating
}

// CarryOut makes a change. The caller holds the lock. An error means that the
// records could not be kept; how the change itself ended is its Outcome.
func (k *Course) CarryOut(ctx context.Context, o Order) error {
	c := o.Entry
	defer k.stayAwake(c)()
	if err := k.open(c, o.Plan, o.Approval); err != nil {
		return fault.From(err).Unchanged()
	}
	o.Reached(c.Change)
	err := k.stage(ctx, o)
	if err == nil {
		err = o.Commit()
	}
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		c.Outcome, c.Begun = protocol.Activating, 1
		err = errors.Join(k.Store.SavePlan(c.ID, o.Plan), k.Store.Save(c))
	}
	if err != nil {
		return k.abandon(ctx, c, o.Plan, err)
	}
	o.Reached(c.Change)
	k.activate(ctx, c, o.Plan, o.Report, false)
	return k.advance(ctx, c, o.Plan, o.Report)
}

// open numbers a change, and records it and its approval.
func (k *Course) open(c *history.Entry, plan *change.Plan, approval journal.Record) (err error) {
	if c.ID, err = k.Store.NextID(); err != nil {
		return err
	}
	c.Time, c.Outcome, c.Boot, approval.Change = time.Now().UTC(), protocol.Staging, bootID(), c.ID
	if onDisk, err := k.ReadGenome(); err == nil {
		c.OnDisk = onDisk.Digest()
	}
	for _, pkg := range plan.Facts.Add {
		c.Brought = append(c.Brought, pkg.Name)
	}
	if _, err := k.Book.Record(approval); err != nil {
		return err
	}
	if err := k.Store.SavePlan(c.ID, plan); err != nil {
		return err
	}
	return k.Store.Save(c)
}

func (k *Course) stage(ctx context.Context, o Order) (err error) {
	if !k.Machine.Touches(o.Plan) {
		return nil
	}
	if err := k.Machine.Stage(ctx, o.Plan, o.Report); err != nil {
		return err
	}
	if o.Entry.Notes, err = o.Staged(); err == nil {
		o.Entry.Baseline, err = k.Gate.Baseline(ctx)
	}
	return err
}

// A trail is an entry as the runner keeps it up to date.
type trail struct {
	*history.Entry
	store history.Store
}

func (t trail) Reached() int       { return t.Begun }
func (t trail) Had(e host.Effects) { t.Entry.Had(e) }

func (t trail) Reach(part int) error {
	t.Begun = part
	return t.store.Save(t.Entry)
}

// abandon ends a change that has not touched the machine.
func (k *Course) abandon(ctx context.Context, c *history.Entry, plan *change.Plan, why error) error {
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
func (k *Course) activate(ctx context.Context, c *history.Entry, plan *change.Plan, report host.Report, again bool) {
	if k.Machine.Touches(plan) {
		err := k.Machine.Activate(ctx, plan, trail{c, k.Store}, report)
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

// fail sets a change's next step, and keeps why.
func (k *Course) fail(c *history.Entry, next protocol.Outcome, why error) {
	c.Fail(next, why)
	k.keepOutput(c, fault.From(why).Output)
}

// keepOutput stores lines apart from the history, which every account can read.
func (k *Course) keepOutput(c *history.Entry, lines []string) {
	if len(lines) > 0 {
		c.Printed = append(c.Printed, plain.Tail(book.Scrub(strings.Join(lines, "\n")), 60)...)
		k.Store.SaveOutput(c) // on a full disk, the caller is still told
	}
}

// advance takes an activated change to its end, or to its trial.
func (k *Course) advance(ctx context.Context, c *history.Entry, plan *change.Plan, report host.Report) error {
	if c.Outcome == protocol.OnTrial {
		_, err := k.Book.Record(c.Record())
		if err = errors.Join(err, k.Store.Save(c)); err == nil {
			return nil
		}
		// A trial that is not on the disk might never end.
		c.Fail(protocol.RollingBack, err)
	}
	defer k.stayAwake(c)() // for the end of a trial, which comes here by itself
	if c.Outcome == protocol.Settling {
		err := k.Store.Save(c)
		if err == nil && !c.Settled {
			var effects host.Effects
			effects, err = k.Machine.Settle(ctx, plan)
			c.Had(effects)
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
	if k.Store.Save(c) != nil {
		durable.Write(k.turnedBack(c), nil, 0o644)
	}
	if err := k.rollBack(ctx, c, plan, report); err != nil {
		return fault.Failed("change %d is to be rolled back (%s), but that has not begun: %w", c.ID, c.Reason, err).
			Then("reeve keeps trying, after a restart too, and `reeve history` will have the outcome.").Leaving(fault.Uncertain)
	}
	k.trim(ctx, c, plan)
	return k.close(c)
}

// commit makes the genome and the records agree with a machine that has changed for good.
func (k *Course) commit(ctx context.Context, c *history.Entry, plan *change.Plan) (err error) {
	defer func() {
		if err != nil {
			c.Outcome = protocol.Settling
			err = fault.Failed("change %d is on the machine, but its records are not complete: %w", c.ID, err).
				Then("reeve completes them the next time it runs as root. If the disk is full, free some space first.")
		}
	}()
	if !c.Settled {
		c.Settled = true
		if err := errors.Join(k.spareEdits(c), k.Store.Save(c)); err != nil {
			return err
		}
	}
	c.Commit, err = k.Genome.Commit(ctx, plan.Genome, genome.Commit{
		Change: c.ID, Subject: c.Title, Request: c.Request, Principal: string(c.Principal), Account: c.Account,
	})
	if err != nil {
		return err
	}
	if err := k.Store.SetApplied(history.Applied{Change: c.ID, Genome: plan.Genome, Memory: plan.Memory}); err != nil {
		return err
	}
	if err := k.Store.NoteUndo(c); err != nil {
		return err
	}
	k.tidy(ctx, c, plan)
	c.Outcome = protocol.Applied
	return k.close(c)
}

// spareEdits copies aside the genome's files if the owner has edited them since
// the change began, as during a trial. The commit is about to replace them.
func (k *Course) spareEdits(c *history.Entry) error {
	if onDisk, err := k.ReadGenome(); err == nil && onDisk.Digest() == c.OnDisk {
		return nil
	}
	files, err := genome.ReadFiles(k.Genome.Dir)
	for name, data := range files {
		err = errors.Join(err, durable.Write(filepath.Join(k.Genome.Dir, name+".reeve-old"), data, 0o644))
	}
	c.Notes = append(c.Notes, "The genome was edited during this change. Those files are kept beside it, as NAME.reeve-old.")
	return err
}

// close puts a change's end in the journal first: the change counts as
// unfinished until its own file says otherwise.
func (k *Course) close(c *history.Entry) error {
	k.Unmended(context.Background(), c.Wrong...)
	reserve.In(k.Store.Dir).Make()
	_, err := k.Book.Record(c.Record())
	if err == nil {
		c.Baseline = nil
		err = k.Store.Save(c)
	}
	if err == nil {
		os.Remove(k.turnedBack(c))
	} else if c.Outcome != protocol.Applied {
		return fault.Failed("change %d ended as %s (%s), but that is not on record: %w", c.ID, c.Outcome, c.Reason, err).
			Then("reeve completes the record the next time it runs as root. If the disk is full, free some space first.")
	}
	return err
}

// ReadGenome reads the genome as it is on the disk, where the owner may have edited it.
func (k *Course) ReadGenome() (genome.Genome, error) {
	g, err := genome.Read(k.Genome.Dir)
	if err != nil {
		return g, fault.Failed("cannot read the genome in %s: %w", k.Genome.Dir, err).WithCode("genome-invalid").
			Then("Correct the file. `git restore` discards all of its uncommitted edits for good.")
	}
	return g, nil
}
