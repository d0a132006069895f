package keeper

import (
	"context"
	"errors"
	"slices"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/kind"
	"reeve/internal/core/policy"
)

// endTries removes each package whose try is over. The person approved that
// when they approved the try, and only that: a plan that would do anything more,
// as when something has come to depend on the package, keeps it instead.
func (k *Keeper) endTries(ctx context.Context) error {
	pasts, err := k.course.Store.Pasts()
	if err != nil {
		return err
	}
	for _, past := range slices.Backward(pasts) {
		now, err := k.course.Store.Applied()
		if err != nil {
			return err
		}
		over := overdue(now.Genome)
		tried, _ := past.Action.(action.Try)
		over = slices.DeleteFunc(over, func(p action.Package) bool { return !slices.Contains(tried.Packages, p) })
		if len(over) == 0 {
			continue
		}
		request := change.Request{Action: action.Undo{Change: past.ID}, Before: now.Genome, After: now.Genome.Clone(), Memory: now.Memory, Undoing: &past}
		if request.Standing, err = k.course.Store.Pasts(); err != nil {
			return err
		}
		for _, p := range over {
			delete(request.After.Packages, p)
		}
		err = k.unasked(ctx, request, "the try is over")
		if err != nil && fault.From(err).Class != fault.ClassRefused {
			return err
		}
	}
	now, err := k.course.Store.Applied()
	over := overdue(now.Genome)
	if err != nil || len(over) == 0 {
		return err
	}
	keep := action.Install{Packages: over[:min(len(over), action.MaxPackages)]}
	request := change.Request{Action: keep, Before: now.Genome, Memory: now.Memory}
	if request.After, err = kind.Edit(now.Genome, keep, kind.Caller{}); err != nil {
		return err
	}
	return k.unasked(ctx, request, "the try is over, and it stays because it is needed")
}

func overdue(g genome.Genome) (over []action.Package) {
	for p, want := range g.Packages {
		if !want.Until.IsZero() && !want.Until.After(time.Now()) {
			over = append(over, p)
		}
	}
	slices.SortFunc(over, action.Package.Compare)
	return over
}

// unasked makes a change of the keeper's own, if all that it does is take away what reeve brought.
func (k *Keeper) unasked(ctx context.Context, request change.Request, why string) error {
	if onDisk, err := k.course.ReadGenome(); err != nil || onDisk.Digest() != request.Before.Digest() {
		return errors.Join(err, errors.New("cannot end a try while the genome has edits that are not applied"))
	}
	p := &proposal{account: "root", connection: &connection{}, principal: policy.Owner, words: why, action: request.Action}
	if err := k.draft(ctx, p, request, host.Quiet); err != nil {
		return err
	}
	// No refusal, which would keep the package for good: the try stays due.
	if len(p.plan.Facts.Pending) > 0 {
		return errors.New("cannot end a try while the system's configuration has edits that are not applied")
	}
	if _, err := k.decide(p); err != nil {
		return err
	} else if facts := p.plan.Facts; len(facts.Add)+len(facts.Upgrade) > 0 || len(p.effect.Asks) > 0 {
		return fault.Refused("cannot end a try: %q would do more than was agreed", p.name)
	}
	if err := k.recordProposal(p); err != nil {
		return err
	}
	c, err := k.carryOut(ctx, p, host.Quiet, func(protocol.Change) {})
	if err == nil && c.Outcome != protocol.Applied {
		return errors.New("cannot end a try: " + c.Reason)
	}
	return err
}
