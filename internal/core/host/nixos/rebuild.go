package nixos

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// A whole change replaces the system by another that is built before the review, so the review compares
// two closures. A rebuild is one, and so are a switch to a generation and the undo of either.

// planWhole returns nil for a request that is no whole change.
func (b *backend) planWhole(ctx context.Context, plan *host.Plan, system stem.StorePath, request host.Request, report host.Report) (*host.Plan, error) {
	if request.Undoing != nil {
		undone, err := detailOf(request.Undoing.Plan)
		if err != nil || !undone.Whole {
			return nil, err
		} else if system != undone.Build.System {
			return nil, fault.Failed("cannot undo change %d alone: the system has changed again since", request.Undoing.ID).
				Then("Undo the later changes first, or choose from `reeve show generations`.")
		} else if !durable.Exists(string(undone.Build.Previous)) {
			return nil, fault.Failed("cannot undo change %d: the system from before it has been deleted from the store", request.Undoing.ID)
		}
		return planBuilt(ctx, plan, request, stem.Build{System: undone.Build.Previous, Previous: system}, 0)
	}
	rebuild, asked := request.Action.(action.Rebuild)
	if !asked {
		return nil, nil
	} else if rebuild.Generation > 0 {
		target := stem.SystemOf(rebuild.Generation)
		if target == "" {
			return nil, fault.Usage("there is no generation %d", rebuild.Generation).Then("`reeve show generations` lists them.")
		}
		return planBuilt(ctx, plan, request, stem.Build{System: target, Previous: system}, rebuild.Generation)
	}
	report(host.Progress{Step: "Evaluating the configuration", Percent: -1})
	var next stem.Evaluation
	if err := b.stem.Do(ctx, &stem.Evaluate{State: stateOf(request.Before)}, &next, report); err != nil {
		return nil, err
	} else if err := keepsReeve(system, next.Units); err != nil {
		return nil, err
	}
	plan.Facts.Warnings = append(plan.Facts.Warnings, overwrites(next, stateOf(request.Before))...)
	build := stem.Build{Derivation: next.Derivation, System: next.System, Previous: system}
	preview := build
	if preview.Preview = true; next.System != system {
		if err := b.stem.Do(ctx, &preview, nil, report); err != nil {
			return nil, err
		}
	}
	return planBuilt(ctx, plan, request, build, 0)
}

// planBuilt plans the switch to a built system, which is a generation's if one is given.
func planBuilt(ctx context.Context, plan *host.Plan, request host.Request, build stem.Build, generation int) (*host.Plan, error) {
	before, byDefault := stateOf(request.Before), stem.Behind(stem.SystemProfile)
	after, err := stem.StateIn(build.System)
	if err != nil {
		return nil, err
	} else if err := keepsReeve(build.Previous, unitsIn(build.System)); err != nil {
		return nil, err
	}
	evaluated, facts := build.Derivation != "", &plan.Facts
	if evaluated {
		after = before // Stage refuses a system that holds anything else
	} else if plan.Genome = request.Before.Clone(); !after.Equal(before) {
		plan.Genome = genomeWith(after, plan.Genome)
	}
	switch {
	case build.System != build.Previous:
		if err := describeWhole(ctx, facts, build.Previous, build.System); err != nil {
			return nil, err
		}
	case byDefault != build.System || generation > 0 && generation != stem.DefaultGeneration():
		facts.Marks = []string{"make the running system the one that boots"}
	case after.Equal(before) && request.Undoing == nil:
		return plan, nil
	}
	// The keeper of that system would have to finish this change.
	if i := slices.IndexFunc(facts.Upgrade, func(p host.Package) bool { return p.Name == "reeve" }); i >= 0 && generation > 0 {
		return nil, fault.Failed("cannot switch to generation %d: it has another release of reeve, %s", generation, facts.Upgrade[i].Version).
			Then("Choose it in the boot menu, and then run `reeve follow`.")
	}
	facts.Unfree = sets.Without(after.Declarations().Unfree, before.Declarations().Unfree)
	facts.Groups = memberships(before.Declarations(), after.Declarations())
	if request.Undoing != nil {
		facts.Drops = nil // what goes is what that change brought
	}
	if !evaluated {
		facts.Warnings = append(facts.Warnings, "Your own files and nixpkgs stay as they are, and the next change is built from them again.")
	}
	return detail{
		Write: &stem.Write{From: before, To: after}, Build: &build, Whole: true, Target: generation,
		Default: byDefault, Generation: stem.DefaultGeneration(),
	}.into(plan)
}

// describeWhole says all that differs between two built systems.
func describeWhole(ctx context.Context, facts *host.Facts, from, to stem.StorePath) error {
	d, err := stem.Compare(ctx, from, to)
	if err != nil {
		return err
	}
	for _, c := range d.Changes {
		p := host.Package{Name: c.Name, Version: strings.Join(c.To, ", "), From: strings.Join(c.From, ", "), Bytes: c.Bytes, Chosen: c.Chosen}
		switch {
		case len(c.From) == 0:
			facts.Add = append(facts.Add, p)
		case len(c.To) == 0:
			p.Version, p.From = p.From, ""
			facts.Remove = append(facts.Remove, p)
		default:
			facts.Upgrade = append(facts.Upgrade, p)
		}
	}
	describeAccounts(facts, rosterIn(ctx, from), rosterIn(ctx, to))
	var edits edits
	edits.units(unitsIn(from), unitsIn(to))
	edits.files(etcIn(from), etcIn(to))
	facts.Marks = append(append(facts.Marks, edits.list()...), fmt.Sprintf("the system's size: %s → %s, in %d → %d store paths",
		humanize.Bytes(uint64(d.BytesBefore)), humanize.Bytes(uint64(d.BytesBefore+d.Bytes)), d.PathsBefore, d.PathsAfter))
	if part := unbooted(func(link string) stem.StorePath { return stem.PointedAt(to.File(link)) }); part != "" {
		facts.Reboot = part + " changes"
	}
	facts.Access = edits.access
	facts.Units, err = switched(ctx, from, to)
	return err
}
