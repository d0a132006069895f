package nixos

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

func (b *backend) Plan(ctx context.Context, request host.Request, report host.Report) (*host.Plan, error) {
	for _, a := range action.Each(request.Action) {
		if err := noSuchThing(a); err != nil {
			return nil, err
		}
	}
	plan := &host.Plan{Genome: request.After.Clone()}
	if clean, ok := request.Action.(action.Clean); ok {
		return b.planClean(ctx, plan, clean, request.Standing, report)
	}
	system, current, err := stem.Running()
	if err != nil {
		return nil, err
	}
	before := stateOf(request.Before)
	if _, ok := request.Action.(action.Follow); ok {
		return planFollow(plan, before, current)
	}
	if whole, err := b.planWhole(ctx, plan, system, request, report); whole != nil || err != nil {
		return whole, err
	}
	if !current.Equal(before) {
		return nil, fault.Failed("cannot change this system: it has been switched to a generation that differs from what reeve manages").
			WithCode(host.Diverged).Then("Take up the running generation with `reeve follow`, or return with `reeve rebuild`.")
	}
	if err := b.dropAbsent(ctx, plan, request, system); err != nil {
		return nil, err
	} else if err := b.dropPersonal(ctx, plan, request); err != nil {
		return nil, err
	}
	if len(plan.Genome.Holds) > 0 && request.Action == nil {
		plan.Genome.Holds = nil
		plan.Facts.Warnings = append(plan.Facts.Warnings, "NixOS has no holds, so those that were asked for are left out.")
	}
	if err := stateOf(plan.Genome).Validate(); err != nil {
		return nil, foreign(plan.Genome, fault.Failed("cannot do that on NixOS: %w", err))
	}
	if err := describeSettings(ctx, b.settings(request, report), &plan.Facts, before, stateOf(plan.Genome)); err != nil {
		return nil, err
	}
	pin, err := b.planPin(ctx, plan, request, report)
	if err != nil {
		return nil, err
	}
	if pin == nil && stateOf(plan.Genome).Equal(before) && !unrecorded(request) {
		return plan, nil
	}
	return b.planSystem(ctx, plan, system, before, pin, request, report)
}

// noSuchThing refuses the actions that have no meaning on NixOS.
func noSuchThing(a action.Action) error {
	const oneRevision = stem.OneRevision
	switch a := a.(type) {
	case action.Hold, action.Release:
		return fault.Failed("cannot %s a package: %s", a.Kind(), oneRevision).Then("Nothing is upgraded until you run `reeve upgrade`.")
	case action.Repair:
		return fault.Failed("cannot repair packages: NixOS switches to a system whole or not at all, so none is ever half installed").
			Then("For a damaged store, run `sudo nix-store --verify --check-contents --repair`.")
	case action.Adopt:
		return fault.Failed("cannot adopt packages: on NixOS those that you chose are already declared, in your own configuration").
			Then("To hand one to reeve, install it with reeve and take it out of your configuration.")
	case action.Upgrade:
		if a.Security {
			return fault.Failed("cannot take security fixes alone: %s", oneRevision).Then("`reeve upgrade` takes them all.")
		}
	}
	return noSuchForm(a)
}

// dropAbsent takes out the wishes that a package be absent, which a module cannot express.
func (b *backend) dropAbsent(ctx context.Context, plan *host.Plan, request host.Request, system stem.StorePath) error {
	for _, name := range sets.Keys(plan.Genome.Packages) {
		if !plan.Genome.Packages[name].Absent {
			continue
		}
		delete(plan.Genome.Packages, name)
		for _, capability := range sets.Keys(request.After.Capabilities) {
			if row := capability.Row().NixOS; slices.Contains(slices.Concat(row.Packages, row.Instead), name.String()) {
				return fault.Failed("cannot remove %s: it is part of %s", name, capability).Then("Say `reeve turn off %s`.", capability)
			}
		}
		installed, err := installedIn(ctx, append(stem.Profiles(system, "*"), stem.Behind(system.File("sw")))...)
		if err != nil {
			return err
		}
		own, err := b.personal(ctx, request.Account)
		if err != nil {
			return err
		}
		_, personal := own[name.String()]
		switch _, present := installed[name.String()]; {
		case !present && personal && request.Action != nil:
			return fault.Failed("cannot remove %s: it is in %s's own profile, which reeve does not manage", name, request.Account).
				Then("Take it out with home-manager, or with `nix profile remove`.")
		case !present:
			plan.Facts.Absent = append(plan.Facts.Absent, name.String())
		case request.Action == nil:
			plan.Facts.Warnings = append(plan.Facts.Warnings, fmt.Sprintf("%s stays, because your own configuration installs it.", name))
		default:
			return fault.Failed("cannot remove %s: your own configuration installs it, and reeve does not edit that", name).
				Then("Take it out there, and run `reeve rebuild`.")
		}
	}
	return nil
}

// planFollow makes the genome and the module say what the running system does.
func planFollow(plan *host.Plan, before, current stem.State) (*host.Plan, error) {
	if current.Equal(before) {
		return plan, nil
	}
	plan.Genome = genomeWith(current, plan.Genome)
	for _, name := range sets.Without(things(before), things(current)) {
		plan.Facts.Marks = append(plan.Facts.Marks, "forget "+name+", which the running generation does not have")
	}
	for _, name := range sets.Without(things(current), things(before)) {
		plan.Facts.Marks = append(plan.Facts.Marks, "manage "+name+", as the running generation does")
	}
	if len(plan.Facts.Marks) == 0 {
		plan.Facts.Marks = []string{"record the running generation's consents"}
	}
	return detail{Write: &stem.Write{From: before, To: current}}.into(plan)
}

// things names each thing that a state has, for a sentence.
func things(s stem.State) []string {
	things := action.Names(sets.Keys(s.Packages))
	for _, name := range sets.Keys(s.Capabilities) {
		things = append(things, "the capability "+string(name))
		for _, account := range s.Capabilities[name].Accounts {
			things = append(things, fmt.Sprintf("%s for %s", name, stem.Sentence(account)))
		}
	}
	for _, name := range sets.Keys(s.AppImages) {
		things = append(things, fmt.Sprintf("the AppImage %s %s", name, stem.Sentence(s.AppImages[name].Version)))
	}
	for _, name := range sets.Keys(s.Settings) {
		things = append(things, fmt.Sprintf("the %s %s", name.Noun(), s.Settings[name]))
	}
	for _, port := range sets.Keys(s.Ports) {
		things = append(things, fmt.Sprintf("port %s %s", port, host.OpenOrClosed(!s.Ports[port].Closed)))
	}
	for _, name := range sets.Keys(s.CacheKeys) {
		things = append(things, fmt.Sprintf("the cache key %s:%s", name, s.CacheKeys[name].Key))
	}
	return things
}

// maxConsents bounds the evaluations of one plan, each of which finds one unfree package.
const maxConsents = 64

// planSystem evaluates the configuration twice: with the change, for what to
// build, and without it, to tell the change from the owner's pending edits.
func (b *backend) planSystem(ctx context.Context, plan *host.Plan, system stem.StorePath, before stem.State, pin *stem.Move, request host.Request, report host.Report) (*host.Plan, error) {
	report(host.Progress{Step: "Evaluating the configuration", Percent: -1})
	op := &stem.Evaluate{Estimate: true, Blame: request.Action == nil, Former: before.Settings}
	if pin != nil {
		op.Pin = pin.To
	}
	for _, membership := range memberships(before.Declarations(), stateOf(plan.Genome).Declarations()) {
		if membership.Join {
			op.Accounts = append(op.Accounts, membership.Account)
		}
	}
	wall, err := b.surveyWall(ctx, plan, request)
	if err != nil {
		return nil, err
	}
	var next stem.Evaluation
	for round := 0; ; round++ {
		op.State, next = stateOf(plan.Genome), stem.Evaluation{}
		if err := b.stem.Do(ctx, op, &next, report); err != nil {
			return nil, err
		}
		if next.Refusal != nil {
			return nil, refused(plan.Genome, *next.Refusal)
		} else if next.Needs == nil && (wall.keepSSH(next.Firewall()) || markFonts(plan, before, next.Managed)) {
			continue
		} else if next.Needs == nil {
			break
		}
		name, _ := action.ParsePackage(next.Needs.Attribute)
		want, wanted := plan.Genome.Packages[name]
		if !wanted || round == maxConsents {
			return nil, fault.Failed("cannot use %s: it needs %s, which has an unfree licence", next.Needs.Attribute, next.Needs.Name).
				Then("Install %s first, to agree to it.", next.Needs.Name)
		}
		want.Unfree = sets.Sorted(slices.Concat(want.Unfree, []string{next.Needs.Name}))
		plan.Genome.Packages[name] = want
	}
	if err := keepsReeve(system, next.Units); err != nil {
		return nil, err
	}
	if revision := request.Revision; revision != "" && next.Revision != revision {
		return nil, fault.Failed("cannot move nixpkgs to %s: the system is built from another nixpkgs than the one that would move", revision).
			WithCode(stem.OtherRevision).Then("In a flake, take nixosSystem from the input named nixpkgs.").Unchanged()
	}
	var undone detail
	if request.Undoing != nil {
		undone, _ = detailOf(request.Undoing.Plan) // planPin has refused one that cannot be read
	}
	settings, err := moveSettings(ctx, b.settings(request, report), &plan.Facts, before, op.State, next, undone)
	if err != nil {
		return nil, err
	}

	report(host.Progress{Step: "Comparing with the running system", Percent: -1})
	var base stem.Evaluation
	if err := b.stem.Do(ctx, &stem.Evaluate{State: before}, &base, report); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		base = stem.Evaluation{} // this change may be what mends it
	}
	if err := wall.describe(base.Firewall(), next.Firewall()); err != nil {
		return nil, err
	}
	if err := (comparison{system, before, op.State, base, next}).describe(ctx, &plan.Facts); err != nil {
		return nil, err
	}
	plan.Facts.Marks = append(plan.Facts.Marks, fontMarks(before, op.State)...)
	return detail{
		Write:   &stem.Write{From: before, To: op.State, Pin: pin},
		Build:   &stem.Build{Derivation: next.Derivation, System: next.System, Previous: system},
		Default: stem.Behind(stem.SystemProfile), Generation: stem.DefaultGeneration(), Settings: settings,
	}.into(plan)
}
