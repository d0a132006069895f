package apt

import (
	"context"
	"maps"
	"os"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

// A draft is a plan in the making.
type draft struct {
	*backend
	advisor
	host.Request // After is amended as the draft goes
	report       host.Report

	record record
	undone detail         // of the change that is being undone
	later  map[string]int // the last change since that one to have moved, chosen or held each package
	detail detail
	facts  host.Facts

	// What is asked for.
	install map[string]string // the version of each package
	remove  set               // these go, whatever needs them
	loose   set               // these go unless something needs them
	asked   set               // the request names these, to have them
	wanted  set               // all that After wants
	forms

	// What follows from it.
	known    map[release]*stem.Package
	examined map[string]payload       // of those whose archives have been looked into
	arriving map[string]*stem.Package // added, or in another version
	leaving  set
	unneeded set             // those of them that go only because nothing needs them any more
	marks    map[string]bool // true for automatic
}

func (b *backend) Plan(ctx context.Context, request host.Request, report host.Report) (*host.Plan, error) {
	plan, err := b.plan(ctx, request, report)
	if fault.Has(err, stem.CodeUnknown) && os.Geteuid() == 0 && b.behind() {
		if _, failure := b.fetchLists(ctx, report); failure == nil {
			plan, err = b.plan(ctx, request, report)
		}
	}
	return plan, cannot(purpose(request.Action), err)
}

func (b *backend) plan(ctx context.Context, request host.Request, report host.Report) (*host.Plan, error) {
	d := &draft{
		backend: b, Request: request, report: report,
		install: map[string]string{}, remove: set{}, asked: set{}, loose: set{},
		known: map[release]*stem.Package{}, examined: map[string]payload{}, arriving: map[string]*stem.Package{}, leaving: set{}, marks: map[string]bool{},
	}
	d.After = request.After.Clone()
	for _, step := range []func(context.Context) error{
		d.read, d.ask, d.resolve, d.noteDisplaced, d.sweep, d.noteHolds, d.settleHolds, d.guard, d.coverUnfinished,
		d.writeMoves, d.describe, d.describeRewind, d.describeRepair, d.noteUnkept,
	} {
		if err := step(ctx); err != nil {
			return nil, d.unobtainable(ctx, err)
		}
	}
	plan := &host.Plan{Facts: d.facts, Genome: d.After}
	d.record.Format, d.detail.Format, d.detail.Work.Base = format, format, d.db.Sum()
	d.detail.Examined = sorted(d.examined)
	var err error
	if plan.Record, err = encode(d.record); err == nil {
		plan.Detail, err = encode(d.detail)
	}
	return plan, err
}

// purpose finishes the words "cannot …".
func purpose(a action.Action) string {
	switch a := a.(type) {
	case nil:
		return "make the machine as it was asked to be"
	case action.Setup:
		return plain.Either(a.Off, "turn off ", "set up ") + string(a.Capability)
	case action.Several:
		var purposes []string
		for _, part := range action.Each(a) {
			purposes = append(purposes, purpose(part))
		}
		return some(purposes)
	case action.Remove:
		return plain.Either(a.Purge, "purge ", "remove ") + some(named(a))
	}
	return strings.TrimSpace(string(a.Kind()) + " " + some(named(a)))
}

// named returns the packages that an action names.
func named(a action.Action) (names []string) {
	for _, part := range action.Each(a) {
		names = append(names, action.Names(action.PackagesOf(part))...)
	}
	return names
}

// partsOf returns the parts of an action that are of one kind.
func partsOf[T action.Action](a action.Action) (parts []T) {
	for _, part := range action.Each(a) {
		if part, ok := part.(T); ok {
			parts = append(parts, part)
		}
	}
	return parts
}

// namedBy returns the packages that those parts name.
func namedBy[T action.Action](a action.Action) (names []string) {
	for _, part := range partsOf[T](a) {
		names = append(names, named(part)...)
	}
	return names
}

// key turns an ID into the genome's key. A foreign package has none, and gets the zero value.
func key(id string) action.Package {
	p, _ := action.ParsePackage(id)
	return p
}

// read takes in the machine, and drops from the record what the person has taken over.
func (d *draft) read(ctx context.Context) (err error) {
	for _, name := range named(d.Action) {
		if err := stem.CheckID(name); err != nil {
			return fault.Usage("%w", err).Then("Look for it with `reeve search`.")
		}
	}
	if d.db, err = stem.ReadDatabase(); err != nil {
		return err
	}
	if err := readyFor(d.db, d.Action); err != nil {
		return err
	}
	d.look(ctx)
	if d.record, err = decode[record](d.Record); err != nil {
		return err
	}
	if d.record.Packages == nil {
		d.record.Packages = map[string]origin{}
	}
	wanted := wantedBy(d.db, d.Before)
	maps.DeleteFunc(d.record.Packages, func(id string, _ origin) bool {
		return d.db.Installed[id] == nil || !d.db.Installed[id].Auto && !wanted[id]
	})
	return nil
}

// ask works out what the action asks for, beyond its edit of the genome, and then what that edit does.
func (d *draft) ask(ctx context.Context) (err error) {
	switch a := d.Action.(type) {
	case action.Adopt:
		return d.askAdopt(a)
	case action.Clean:
		return d.askClean(ctx, a)
	case action.Repair:
		return d.askRepair(ctx)
	case action.Undo:
		err = d.askUndo(ctx)
	case action.Follow:
		return fault.Usage("apt has no generations to follow").Then("To put right what has drifted, run `reeve sync`.")
	}
	if err != nil {
		return err
	}
	// These can be parts of one request. An upgrade has to know what goes, and what is held.
	for _, a := range partsOf[action.Remove](d.Action) {
		d.askRemove(a)
	}
	d.askRelease()
	if err := d.askUpgrades(ctx); err != nil {
		return err
	}
	if err := d.askForms(ctx); err != nil {
		return err
	}
	return d.askGenome(ctx)
}

// wantedBy returns the packages that a genome wants. Of a capability's
// alternatives it takes one that is installed, or else all, as "a|b".
func wantedBy(db *stem.Database, g genome.Genome) set {
	wanted := set{}
	for p, want := range g.Packages {
		if !want.Absent {
			wanted[p.String()] = true
		}
	}
	for c := range g.Capabilities {
		for _, choice := range c.Row().Debian.Packages {
			wanted[pick(db, choice)] = true
		}
	}
	return wanted
}

func pick(db *stem.Database, choice string) string {
	for name := range strings.SplitSeq(choice, "|") {
		if db.Installed[name] != nil {
			return name
		}
	}
	return choice
}
