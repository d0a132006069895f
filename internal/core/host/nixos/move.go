package nixos

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// planPin returns the move of the channel or the lock file, which only an
// upgrade, an update and their undos have, and records it in the genome's sources.
func (b *backend) planPin(ctx context.Context, plan *host.Plan, request host.Request, report host.Report) (_ *stem.Move, err error) {
	var pin stem.Move
	switch {
	case slices.ContainsFunc(action.Each(request.Action), func(a action.Action) bool { return a.Kind() == "upgrade" }):
		report(host.Progress{Step: "Looking for upgrades", Percent: -1})
		err = b.stem.Do(ctx, &stem.Refresh{Inputs: inputsOf(request.Action)}, &pin, report)
	case request.Revision != "":
		report(host.Progress{Step: "Fetching nixpkgs", Percent: -1})
		err = b.stem.Do(ctx, &stem.Refresh{Revision: request.Revision}, &pin, report)
	case request.Undoing != nil:
		pin, err = b.moveBack(ctx, *request.Undoing, report)
	case !maps.Equal(plan.Genome.Sources, request.Before.Sources):
		plan.Genome.Sources = maps.Clone(request.Before.Sources)
		plan.Facts.Warnings = append(plan.Facts.Warnings,
			"The genome names another revision of nixpkgs. This machine keeps its own, which only `reeve upgrade` and `reeve update` move.")
	}
	if err != nil || pin.From == pin.To {
		return nil, err
	}
	return &pin, recordMove(plan, pin, request.Undoing == nil)
}

// inputsOf returns the only inputs that the upgrades among some actions move, or nil for all.
func inputsOf(asked action.Action) (inputs []action.Package) {
	for _, a := range action.Each(asked) {
		if upgrade, ok := a.(action.Upgrade); ok && len(upgrade.Packages) == 0 {
			return nil
		} else if ok {
			inputs = append(inputs, upgrade.Packages...)
		}
	}
	return inputs
}

// unrecorded reports whether an update names a revision that the genome lacks. The owner may
// have moved the pin there by hand, and only an evaluation shows whether the system has followed.
func unrecorded(request host.Request) bool {
	return request.Revision != "" && request.Revision != request.Before.Sources[genome.Nixpkgs].Revision
}

// moveBack returns the move that takes back a change's, which is none if that had none.
func (b *backend) moveBack(ctx context.Context, past host.Past, report host.Report) (pin stem.Move, err error) {
	undone, err := detailOf(past.Plan)
	if err != nil || undone.Write == nil || undone.Write.Pin == nil {
		return pin, err
	}
	if err := b.stem.Do(ctx, &stem.Refresh{Stay: true}, &pin, report); err != nil {
		return pin, err
	}
	if pin.To = undone.Write.Pin.From; pin.From != undone.Write.Pin.To && pin.From != pin.To {
		err = fault.Failed("cannot undo change %d: nixpkgs has moved again since", past.ID).Then("Undo the later upgrade first.")
	} else if !durable.Exists(string(pin.To)) {
		err = fault.Failed("cannot undo change %d: the earlier nixpkgs has been deleted from the store", past.ID)
	}
	return pin, err
}

// recordMove puts a move among a plan's facts and, to amend it, in its genome.
func recordMove(plan *host.Plan, pin stem.Move, amend bool) error {
	from, err := stem.InputsOf(pin.From)
	if err != nil {
		return err
	}
	to, err := stem.InputsOf(pin.To)
	if err != nil {
		return err
	}
	moved := slices.DeleteFunc(sets.Keys(to), func(name string) bool { return from[name].Rev == to[name].Rev })
	if len(moved) == 0 { // only an input of an input
		from[stem.LockName], to[stem.LockName], moved = stem.Input{Rev: stem.Hash(string(pin.From))[:40]}, stem.Input{Rev: stem.Hash(string(pin.To))[:40]}, []string{stem.LockName}
	}
	plan.Facts.MovesSource = true
	for _, name := range moved {
		plan.Facts.Marks = append(plan.Facts.Marks, fmt.Sprintf("move %s from %.12s to %.12s", stem.Sentence(name), from[name].Rev, to[name].Rev))
		if !amend {
			continue
		}
		plan.Genome.Sources[name] = genome.Source{Revision: to[name].Rev}
		if to[name].LastModified < from[name].LastModified {
			plan.Facts.Warnings = append(plan.Facts.Warnings, fmt.Sprintf("That revision of %s is older than the one that this machine has.", stem.Sentence(name)))
		}
	}
	return nil
}
