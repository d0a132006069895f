package apt

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

func (b *backend) Stage(ctx context.Context, plan *host.Plan, report host.Report) error {
	d, err := decode[detail](plan.Detail)
	if err != nil {
		return err
	}
	wanted := stem.Fetch{Needed: d.Work.Repair.Archives()}
	for _, m := range d.Work.Moves {
		if m.Marks() {
			continue
		}
		if !m.Removes() && m.To.Intact() == "" {
			wanted.Needed = append(wanted.Needed, m.To)
		}
		if m.From.SHA256 == "" || m.From.Intact() != "" {
			continue
		}
		if d.Work.Upgrade { // its review promised an undo, and sources drop old versions
			wanted.Needed = append(wanted.Needed, m.From)
		} else {
			wanted.Spare = append(wanted.Spare, m.From)
		}
	}
	if len(wanted.Needed)+len(wanted.Spare) > 0 {
		err := b.stem.Do(ctx, &wanted, nil, report)
		if fault.Has(err, stem.CodeStale) && b.refresh(ctx, report) == nil {
			err = fault.From(err).Then("The lists have now been refreshed. Ask again, to review the versions that the sources have now.")
		}
		if err != nil {
			return cannot("download the packages", err)
		}
	}
	unseen := stem.Where(d.Work.Moves, func(m stem.Move) bool { return !slices.Contains(d.Examined, m.ID) })
	if err := examine(ctx, &plan.Facts, unseen); err != nil {
		return err
	}
	for _, id := range stem.IDs(stem.Where(unseen, func(m stem.Move) bool { return m.Covers })) {
		d.Work.Moves[slices.Index(stem.IDs(d.Work.Moves), id)].Covers = true
	}
	d.Work.ID = rand.Text()
	plan.Detail, err = encode(d)
	return err
}

// Unstage has nothing to take back: downloads stay for the next attempt.
func (*backend) Unstage(context.Context, *host.Plan) error { return nil }

func (b *backend) Activate(ctx context.Context, plan *host.Plan, report host.Report) (effects host.Effects, err error) {
	d, err := decode[detail](plan.Detail)
	if err != nil {
		return effects, fault.From(err).WithCode(host.Untouched)
	}
	if err := b.unerase(ctx, report, d.Unerase...); err != nil || d.Work.Empty() {
		return effects, err
	}
	err = b.stem.Do(ctx, &stem.Apply{Work: d.Work}, &effects, report)
	return effects, cannot("change the packages", err)
}

// Settle purges. That cannot be taken back, so it waits until the change is sure
// to stay. Unless the purge was asked for, what a failure leaves behind is no reason to roll the change back.
func (b *backend) Settle(ctx context.Context, plan *host.Plan) (effects host.Effects, err error) {
	d, err := decode[detail](plan.Detail)
	if d.Erase != nil {
		return b.erase(ctx, d)
	}
	gone := stem.Where(d.Work.Moves, func(m stem.Move) bool { return m.Removes() && m.Purge })
	if err != nil || len(gone) == 0 {
		return effects, err
	}
	db, err := stem.ReadDatabase()
	if err != nil || !slices.ContainsFunc(gone, func(m stem.Move) bool { return db.Residue[m.ID] != nil }) {
		return effects, err
	}
	if err := b.stem.Do(ctx, &stem.Purge{Packages: stem.IDs(gone)}, &effects, host.Quiet); err != nil {
		effects.Notes = append(effects.Notes, fmt.Sprintf("Some configuration of the removed packages may be left: %v.", err))
	}
	return effects, nil
}

func (b *backend) Rollback(ctx context.Context, plan *host.Plan, report host.Report) (effects host.Effects, err error) {
	d, err := decode[detail](plan.Detail)
	if err != nil || d.Work.ID == "" {
		return effects, err
	}
	lost := b.rollBackErasure(ctx, d, report)
	if !d.Work.Empty() {
		err = b.stem.Do(ctx, &stem.Restore{Work: d.Work}, &effects, report)
	}
	effects.Outside = append(effects.Outside, lost...)
	return effects, cannot("put the packages back", err)
}

// RestoreConfiguration puts back the files that were saved from before a plan,
// and returns the paths that it changed. A file that it replaces is kept beside
// it as NAME.reeve-old.
func RestoreConfiguration(ctx context.Context, root host.Stem, plan *host.Plan) (paths []string, err error) {
	d, err := decode[detail](plan.Detail)
	if err == nil {
		err = root.Do(ctx, &stem.RestoreFiles{ID: d.Work.ID}, &paths, host.Quiet)
	}
	return paths, cannot("restore the configuration files", err)
}
