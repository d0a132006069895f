package flatpak

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/flatpak"
)

// A draft is a plan in the making.
type draft struct {
	driver
	host.Request // After is amended as the draft goes
	ctx          context.Context
	report       host.Report

	in      *stem.Installation
	record  record
	part    part
	facts   host.Facts
	flathub stem.State               // as it will be
	moves   map[stem.Ref]*stem.Build // what each ref comes to; nil where it goes
}

func (dr driver) Plan(ctx context.Context, request host.Request, report host.Report) (plan *host.Plan, err error) {
	d := &draft{driver: dr, Request: request, ctx: ctx, report: report, moves: map[stem.Ref]*stem.Build{}}
	d.After, d.part.Work.Masks = request.After.Clone(), map[string]bool{}
	if d.in, err = stem.Read(stem.System); err != nil {
		return nil, err
	} else if d.record, err = decode[record](d.Record); err != nil {
		return nil, err
	}
	d.flathub = d.in.State(stem.Flathub)
	if err := d.ask(); err != nil {
		return nil, err
	}
	if err := d.write(); err != nil {
		return nil, err
	}
	own := slices.ContainsFunc(genome.Diff(d.Before, d.After), func(diff genome.Difference) bool {
		return slices.Contains(Sections(), diff.Section)
	})
	if !own && d.facts.Empty() && len(d.facts.Warnings)+len(d.facts.KeptBack) == 0 &&
		len(genome.Diff(request.After, d.After)) == 0 {
		return nil, nil
	}
	d.part.Format, d.record.Format = format, format
	plan = &host.Plan{Facts: d.facts, Genome: d.After}
	if plan.Detail, err = json.Marshal(d.part, json.Deterministic(true)); err == nil {
		plan.Record, err = json.Marshal(d.record)
	}
	return plan, err
}

// Sections names the driver's sections of the genome.
func Sections() []string { return []string{"flatpaks", "flatpak_holds", "flatpak_sources"} }

func (d *draft) warn(format string, args ...any) {
	d.facts.Warnings = sets.Distinct(d.facts.Warnings, []string{fmt.Sprintf(format, args...)})
}

func (d *draft) ask() (err error) {
	if d.Undoing != nil {
		return d.undo()
	} else if d.Action == nil {
		return d.sync()
	}
	// A source comes before what it supplies, and an upgrade has to know what goes and what is held.
	for _, verb := range []action.Kind{"source", "remove", "install", "release", "hold", "upgrade", "clean", "adopt"} {
		for _, a := range action.Each(d.Action) {
			if own, recast := a.(action.Flatpak); err == nil && (recast && own.Verb == verb || a.Kind() == verb) {
				err = d.askFor(a)
			}
		}
	}
	return err
}

func (d *draft) askFor(a action.Action) error {
	switch a := a.(type) {
	case action.Upgrade: // Flatpak does not mark security fixes, and a new permission needs a review
		if !a.Security && d.Unattended == nil && len(a.Packages) == 0 && len(d.in.Builds) > 0 && stem.Present() {
			return d.upgrade(d.in.Refs(), false)
		}
	case action.Adopt:
		if len(a.Packages) == 0 {
			d.want(d.in.Apps("")...)
		}
	case action.Clean:
		return d.clean(a.Targets)
	case action.Flatpak:
		switch a.Verb {
		case "source":
			return d.switchFlathub(!a.Off)
		case "install":
			return d.install(a)
		case "clean":
			return d.clean([]action.Target{action.Runtimes})
		case "upgrade":
			var refs []stem.Ref
			for _, id := range a.Names {
				for _, app := range d.in.Apps(id) {
					refs = append(refs, app.Ref)
				}
			}
			return d.upgrade(refs, true)
		}
		for _, id := range a.Names {
			if a.Verb == "remove" {
				d.remove(id)
			} else if a.Verb == "adopt" {
				d.want(d.in.Apps(id)...)
			} else if err := d.hold(id, a.Verb == "hold"); err != nil {
				return err
			}
		}
	}
	return nil
}

func needFlatpak() error {
	if stem.Present() {
		return nil
	}
	return fault.Failed("cannot use Flatpak: it is not set up on this machine").WithCode(Missing).
		Then("Run `reeve set up flatpak`, and ask again.").Unchanged()
}

func (d *draft) switchFlathub(on bool) error {
	switch {
	case on && d.flathub != stem.On:
		d.flathub, d.After.FlatpakSources[stem.Flathub] = stem.On, genome.FlatpakSource{}
		return needFlatpak()
	case !on && d.flathub == stem.On:
		d.flathub, d.After.FlatpakSources[stem.Flathub] = stem.Off, genome.FlatpakSource{Off: true}
		if apps := d.staying(func(b stem.Build) bool { return b.Remote == stem.Flathub && b.Ref.IsApp() }); len(apps) > 0 {
			d.warn("What came from Flathub stays, and gets no more upgrades: %s.", plain.Some(apps, 8))
		}
	}
	return nil
}

// staying names the builds that the machine will have, and that match.
func (d *draft) staying(match func(stem.Build) bool) (names []string) {
	world := d.world()
	for _, ref := range sorted(world) {
		if match(world[ref]) {
			names = append(names, ref.Name())
		}
	}
	return names
}

// world is all that will be installed.
func (d *draft) world() map[stem.Ref]stem.Build {
	world := map[stem.Ref]stem.Build{}
	for _, ref := range append(d.in.Refs(), sorted(d.moves)...) {
		if to, moves := d.moves[ref]; !moves {
			world[ref] = d.in.Builds[ref]
		} else if to != nil {
			world[ref] = *to
		}
	}
	return world
}

func (d *draft) survey(wishes ...stem.Wish) (out stem.Surveyed, err error) {
	if err := needFlatpak(); err != nil {
		return out, err
	}
	err = d.stem.Do(d.ctx, &stem.Survey{Wishes: wishes, Flathub: d.flathub == stem.On}, &out, d.report)
	if err == nil && len(out.Answers) != len(wishes) {
		err = fmt.Errorf("cannot ask Flatpak's sources: %d wishes got %d answers", len(wishes), len(out.Answers))
	}
	return out, err
}

// take has some builds arrive. What is already on its way stays so.
func (d *draft) take(builds []stem.Build) {
	for _, b := range builds {
		if _, moves := d.moves[b.Ref]; !moves && d.in.Builds[b.Ref].Commit != b.Commit {
			d.moves[b.Ref] = &b
		}
	}
}

// want has the genome want some applications.
func (d *draft) want(apps ...stem.Build) {
	for _, b := range apps {
		d.After.Flatpaks[b.Ref.ID()] = genome.Flatpak{Remote: b.Remote, Branch: b.Ref.Branch()}
	}
}

func (d *draft) install(a action.Flatpak) error {
	var wishes []stem.Wish
	for _, word := range a.Names {
		if apps := stem.Called(word, d.in.Apps("")); len(stem.IDs(apps)) == 1 && cmp.Or(a.From, apps[0].Remote) == apps[0].Remote {
			d.want(apps[0])
		} else {
			wishes = append(wishes, stem.Wish{Word: word, Remote: a.From})
		}
	}
	if len(wishes) == 0 {
		return nil
	}
	if a.From == stem.Flathub {
		if err := d.switchFlathub(true); err != nil {
			return err
		}
	}
	found, err := d.survey(wishes...)
	if err != nil {
		return err
	}
	for i, answer := range found.Answers {
		failure := func(why string) *fault.Error { return fault.Failed("cannot install %s: %s", wishes[i].Word, why) }
		switch have := d.in.Apps(answer.Ref.ID()); {
		case answer.Unreachable:
			return failure(answer.Why).WithCode("flatpak-unreachable").Then("If the network is the cause, try again later.").Unchanged()
		case answer.Why != "" && len(d.in.Remotes) == 0 && d.flathub != stem.On:
			return failure("Flatpak has no source yet").Then("Ask for `%s from flathub`.", wishes[i].Word).Unchanged()
		case answer.Why != "":
			return failure(answer.Why).WithCode("flatpak-unknown").Then("`reeve search` looks in Flatpak's sources too.").Unchanged()
		case len(have) > 0 && cmp.Or(a.From, have[0].Remote) != have[0].Remote:
			return failure("it is already installed, from "+have[0].Remote).Then("Remove that first, with `reeve remove %s`.", answer.Ref.ID()).Unchanged()
		case len(have) > 0:
			d.want(have[0])
		default:
			d.take(answer.Builds)
			d.want(answer.Builds[0])
		}
	}
	return nil
}

// remove takes an application with its own extensions. Its runtime is left for a clean.
func (d *draft) remove(id string) {
	delete(d.After.Flatpaks, id)
	for _, app := range d.in.Apps(id) {
		d.moves[app.Ref] = nil
		for _, e := range app.Extensions(d.in.Refs()) {
			if e.Own && len(d.staying(func(b stem.Build) bool { return slices.Contains(b.Uses([]stem.Ref{e.Ref}, nil), e.Ref) })) == 0 {
				d.moves[e.Ref] = nil
			}
		}
	}
}

// hold uses Flatpak's own mask, so that a software centre heeds it too.
func (d *draft) hold(id string, on bool) error {
	if delete(d.After.FlatpakHolds, id); on {
		d.After.FlatpakHolds[id] = genome.Hold{}
	}
	others := slices.DeleteFunc(slices.Clone(d.in.Masks), func(mask string) bool { return mask == id })
	for _, app := range d.in.Apps(id) {
		if mask := app.Ref.Covers(others); mask != "" && !on {
			return fault.Failed("cannot release %s: Flatpak's mask %s holds it, and may hold more", id, plain.Line(mask)).
				Then("`sudo flatpak mask --remove` lifts a mask.").Unchanged()
		}
	}
	if slices.Contains(d.in.Masks, id) != on {
		d.part.Work.Masks[id] = on
	}
	return nil
}

// held reports whether a ref, or the application that it is a part of, is held now or will be.
func (d *draft) held(ref stem.Ref) bool {
	for _, app := range d.in.Apps("") {
		own := ref == app.Ref || slices.ContainsFunc(app.Extensions([]stem.Ref{ref}), func(e stem.Extension) bool { return e.Own })
		if own && (app.Ref.Covers(d.in.Masks) != "" || d.part.Work.Masks[app.Ref.ID()]) {
			return true
		}
	}
	return ref.Covers(d.in.Masks) != ""
}

// upgrade renews some refs. Unless they were named, one that cannot be renewed stops neither the others nor the system's upgrade.
func (d *draft) upgrade(refs []stem.Ref, named bool) error {
	var wishes []stem.Wish
	for _, ref := range refs {
		if _, moves := d.moves[ref]; !moves && (named || d.in.State(d.in.Builds[ref].Remote) == stem.On) {
			wishes = append(wishes, stem.Wish{Ref: ref, Renew: true})
		}
	}
	found, err := d.survey(wishes...)
	if err != nil && !named && d.ctx.Err() == nil {
		d.warn("Flatpak's applications are left as they are: %v.", err)
		return nil
	}
	for _, answer := range found.Answers {
		switch renews := len(answer.Builds) > 0 && answer.Builds[0].Ref == answer.Ref; {
		case answer.Why != "" && named:
			return fault.Failed("cannot upgrade %s: %s", answer.Ref.Name(), answer.Why).Unchanged()
		case answer.Unreachable:
			d.warn("Some of Flatpak's applications are left as they are: %s.", answer.Why)
		case answer.Why != "" && answer.Ref.IsApp():
			d.warn("%s is left as it is: %s.", answer.Ref.Name(), answer.Why)
		case !d.held(answer.Ref):
			d.take(answer.Builds)
		case renews && answer.Ref.IsApp():
			kept := line(answer.Builds[0])
			kept.Why = "a hold"
			d.facts.KeptBack = append(d.facts.KeptBack, kept)
		}
	}
	return err
}

// unused returns the runtimes that nothing will use: no application of the system's or in a home, and no pin.
func (d *draft) unused() ([]stem.Ref, error) {
	found, err := d.survey()
	world := d.world()
	refs := sorted(world)
	used := slices.DeleteFunc(slices.Clone(refs), func(ref stem.Ref) bool {
		return !ref.IsApp() && ref.Covers(d.in.Pins) == "" && !slices.Contains(found.InHomes, ref)
	})
	for i := 0; i < len(used); i++ {
		used = sets.Distinct(used, world[used[i]].Uses(refs, found.Drivers))
	}
	return sets.Without(refs, used), err
}

func (d *draft) clean(targets []action.Target) error {
	wants := func(any ...action.Target) bool {
		return len(targets) == 0 || slices.ContainsFunc(any, func(t action.Target) bool { return slices.Contains(targets, t) })
	}
	if !stem.Present() {
		return nil
	}
	if kept := stem.Kept(); len(kept) > 0 && wants(action.Downloads) {
		d.part.Forget = sorted(kept)
		d.facts.Delete = append(d.facts.Delete, host.Deletion{
			Target: action.Downloads, Name: "Flatpak's earlier versions", Bytes: stem.Bytes("repo/objects", true),
		})
		d.warn("An undo of a change to a Flatpak application will then need its source to have the earlier version still.")
	}
	if len(d.in.Builds) > 0 && wants(action.Runtimes, action.Orphans) {
		unused, err := d.unused()
		if err != nil {
			return err
		}
		for _, ref := range unused {
			d.moves[ref] = nil
			d.facts.Delete = append(d.facts.Delete, host.Deletion{Target: action.Runtimes, Name: ref.Name(), Bytes: stem.Bytes(string(ref), false)})
		}
	}
	if len(d.facts.Delete) > 0 {
		d.facts.Irreversible = "what it deletes cannot be brought back"
	}
	return nil
}
