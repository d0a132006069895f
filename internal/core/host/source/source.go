// Package source has the drivers of apt's sources. They plan; package stem/source carries out.
//
// A change's packages may come from a source that the same change turns on. So the plan is made from a preview of the sources,
// and what comes into use is written while the change is staged, before those packages are downloaded. What goes out of use
// is taken away at activation.
package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/source"
)

// New returns the driver that comes before that of the packages.
func New(root host.Stem, cache string) host.Driver { return driver{root: root, cache: cache} }

type driver struct {
	host.Passive
	root  host.Stem
	cache string
}

// A detail has the settings, before and after, of each source in the part's facts.
type detail struct {
	From stem.Settings `json:"from"`
	To   stem.Settings `json:"to"`
	// AddsI386 says that dpkg lacks that architecture, and is to have it.
	AddsI386 bool `json:"adds_i386,omitzero"`
}

func decode[T any](part *host.Plan) (value T, err error) {
	if err := json.Unmarshal(part.Detail, &value); err != nil {
		return value, fmt.Errorf("cannot read the plan for the sources: %w", err)
	}
	return value, nil
}

// asked returns what an action asks of each source, where that is this package's to do.
func asked(a action.Action) map[action.SourceName]action.Source {
	all := map[action.SourceName]action.Source{}
	for _, part := range action.Each(a) {
		if s, ok := part.(action.Source); ok && s.Source != action.Flathub {
			all[s.Source] = s
		}
	}
	return all
}

// concerned returns the sources that a request names, or whose entries it changes. A sync concerns all that the genome has.
func concerned(r host.Request) []action.SourceName {
	names := slices.Collect(maps.Keys(asked(r.Action)))
	for _, d := range genome.Diff(genome.Genome{PackageSources: r.Before.PackageSources}, genome.Genome{PackageSources: r.After.PackageSources}) {
		names = append(names, action.SourceName(d.Name))
	}
	if r.Action == nil {
		names = slices.AppendSeq(names, maps.Keys(r.After.PackageSources))
	}
	slices.Sort(names)
	return sets.Without(slices.Compact(names), []action.SourceName{action.Flathub})
}

func (d driver) Plan(ctx context.Context, r host.Request, report host.Report) (*host.Plan, error) {
	names := concerned(r)
	if len(names) == 0 {
		return nil, nil
	}
	m, err := stem.Read(d.cache)
	if err != nil {
		return nil, fault.Failed("cannot read apt's sources: %w", err).Unchanged()
	}
	p := &draft{driver: d, Request: r, machine: m, report: report, detail: detail{From: stem.Settings{}, To: stem.Settings{}}}
	for _, name := range names {
		if err := p.consider(ctx, name); err != nil {
			return nil, p.failure(name, err)
		}
	}
	if err := p.preview(ctx); err != nil {
		return nil, err
	}
	part := &host.Plan{Facts: p.facts, Genome: p.After}
	part.Detail, err = json.Marshal(p.detail, json.Deterministic(true))
	return part, err
}

func cannot(name action.SourceName, off bool, err error) error {
	f := fault.From(err)
	f.Message = fmt.Sprintf("cannot turn %s %s: %s", map[bool]string{true: "off", false: "on"}[off], name, f.Message)
	return f.Unchanged()
}

// Fingerprint covers the entries and the architectures. The lists are left out, as they are for the packages.
func (driver) Fingerprint(context.Context) (string, error) {
	entries, _ := stem.Entries(stem.Etc)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, entries, stem.Foreign()))), nil
}

// Fold keeps nothing: an undo goes by the genome alone.
func (driver) Fold([]jsontext.Value) (jsontext.Value, error) { return nil, nil }

// share returns those of some settings whose sources the part turns on, or those whose sources it turns off.
func share(part *host.Plan, all stem.Settings, on bool) stem.Settings {
	some := stem.Settings{}
	for _, change := range part.Facts.Sources {
		if change.On == on {
			some[change.Name] = all[change.Name]
		}
	}
	return some
}

func (d driver) Stage(ctx context.Context, part *host.Plan, report host.Report) error {
	work, err := decode[detail](part)
	coming := share(part, work.To, true)
	if err != nil || len(coming) == 0 {
		return err
	}
	if work.AddsI386 {
		err = d.root.Do(ctx, &stem.Architecture{On: true}, nil, report)
	}
	var unreached stem.Unreached
	if err == nil {
		err = d.root.Do(ctx, &stem.Set{Settings: coming, Fetch: true}, &unreached, report)
	}
	for _, change := range part.Facts.Sources {
		if why := unreached[change.Name]; err == nil && why != "" && change.Unreached == "" {
			err = fault.Failed("cannot fetch the lists of %s: %s", change.Name, why).Then("Try again in a while.")
		}
	}
	return err
}

func (d driver) Unstage(ctx context.Context, part *host.Plan) error {
	return d.putBack(ctx, part, false, host.Quiet)
}

func (d driver) Activate(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, err error) {
	work, err := decode[detail](part)
	if going := share(part, work.To, false); err == nil && len(going) > 0 {
		err = d.root.Do(ctx, &stem.Set{Settings: going}, nil, report)
	}
	return effects, err
}

func (d driver) Rollback(ctx context.Context, part *host.Plan, report host.Report) (host.Effects, error) {
	return host.Effects{}, d.putBack(ctx, part, true, report)
}

func (d driver) putBack(ctx context.Context, part *host.Plan, activated bool, report host.Report) error {
	work, err := decode[detail](part)
	if err != nil || len(work.From) == 0 {
		return err
	}
	err = d.root.Do(ctx, &stem.Set{Settings: work.From, Fetch: activated && len(share(part, work.From, false)) > 0}, nil, report)
	if work.AddsI386 {
		err = errors.Join(err, d.root.Do(ctx, &stem.Architecture{}, nil, report))
	}
	return err
}

func (d driver) Inspect(_ context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status := &host.Status{}
	if len(inquiry.Genome.PackageSources) == 0 {
		return status, nil
	}
	m, err := stem.Read(d.cache)
	say := func(format string, args ...any) { status.Drift = append(status.Drift, fmt.Sprintf(format, args...)) }
	if err != nil && os.Geteuid() != 0 {
		return status, nil // only root can read them all
	}
	for _, name := range sets.Keys(inquiry.Genome.PackageSources) {
		off, now := inquiry.Genome.PackageSources[name].Off, m.Setting(name).State
		switch {
		case name == action.Flathub:
		case off && (len(m.Called(name)) > 0 || name == action.I386 && m.InUse(name)):
			say("The source %s is on again, though reeve switched it off. `reeve sync` does that again.", name)
		case off:
		case now != stem.On && !ownersHas(m, name):
			say("The source %s is no longer on. `reeve sync` turns it on again.", name)
		case now == stem.On && m.Flaw(name) != "":
			say("The source %s is not as reeve set it: %s. `reeve sync` puts that right.", name, m.Flaw(name))
		}
	}
	return status, nil
}

// ownersHas reports whether a source is in use without reeve.
func ownersHas(m *stem.Machine, name action.SourceName) bool {
	if name.Official() {
		return m.InUse(name)
	}
	v, err := m.Vendor(name)
	return len(m.Called(name)) > 0 || err == nil && len(m.Rivals(v.Entry)) > 0
}

// Absent returns the driver for a host that has no apt. What a genome brings is kept, for the next machine that it goes to.
func Absent() host.Driver { return absent{} }

type absent struct{ host.Recorder }

func (a absent) Plan(ctx context.Context, r host.Request, report host.Report) (*host.Plan, error) {
	for name, s := range asked(r.Action) {
		return nil, cannot(name, s.Off, fault.Usage("that is a source of apt's, and NixOS takes its packages from nixpkgs").
			Then("Ask for the package itself. One that is not free needs only your consent."))
	}
	if len(concerned(r)) == 0 {
		return nil, nil
	}
	return a.Recorder.Plan(ctx, r, report)
}
