// Package flatpak is the driver of the system's Flatpak applications, on every host. A plan names
// exact commits, and the ones that it replaces are kept for an undo.
package flatpak

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/flatpak"
)

// Format is the format of its packages, as host.Package and host.Installed name it.
const Format = "flatpak"

// Missing is the code of a fault that setting up the capability flatpak would mend.
const Missing = "flatpak-missing"

// New returns the driver. Its row is Early, so that it has done its work before Flatpak itself is removed or upgraded.
func New(stem host.Stem) host.Driver { return driver{stem: stem} }

type driver struct {
	host.Passive
	stem host.Stem
}

const format = 1

// A part is a plan's Detail.
type part struct {
	Format int       `json:"format"`
	Work   stem.Work `json:"work"`
	// Left are the builds that the moves leave, as an undo will describe them.
	Left   []stem.Build `json:"left,omitempty"`
	Keep   bool         `json:"keep,omitzero"` // they are kept for it
	Forget []stem.Ref   `json:"forget,omitempty"`
}

// A record is what reeve brought, and so what a sync may take away again: applications, and Flathub.
type record struct {
	Format  int      `json:"format"`
	Brought []string `json:"brought,omitempty"`
}

func decode[T part | record](data jsontext.Value) (value T, err error) {
	if len(data) == 0 {
		return value, nil
	}
	var head record
	json.Unmarshal(data, &head) // the format comes first, so it is read even if the rest is not
	if err := cmp.Or(durable.Readable(head.Format, format), json.Unmarshal(data, &value)); err != nil {
		return value, fmt.Errorf("cannot read the record of a change to Flatpak's applications: %w", err)
	}
	return value, nil
}

// Prepare has a sync bring Flatpak itself where the applications of its genome need that.
func (driver) Prepare(before genome.Genome, after *genome.Genome) {
	_, setUp := before.Capabilities["flatpak"]
	source, listed := after.FlatpakSources[stem.Flathub]
	if (len(after.Flatpaks) > 0 || listed && !source.Off) && (setUp || !stem.Present()) {
		after.Capabilities["flatpak"] = genome.Grant{}
	}
}

func (driver) Fingerprint(context.Context) (string, error) {
	in, err := stem.Read(stem.System)
	if err != nil {
		return "", err
	}
	summary := fmt.Sprint(in.Remotes, in.Masks, in.Pins, stem.Kept())
	for _, ref := range in.Refs() {
		summary += fmt.Sprint(in.Builds[ref].Deployment)
	}
	return summary, nil
}

// do has the stem perform an operation on a part, unless that has nothing to do.
func (d driver) do(ctx context.Context, plan *host.Plan, report host.Report, operation func(part) host.Operation) (e host.Effects, err error) {
	p, err := decode[part](plan.Detail)
	if err != nil || p.Work.Empty() && len(p.Forget) == 0 {
		return e, err
	}
	op := operation(p)
	if _, tells := op.(*stem.Tidy); tells {
		err = d.stem.Do(ctx, op, &e, report)
		return e, err
	}
	return e, d.stem.Do(ctx, op, nil, report)
}

func (d driver) Stage(ctx context.Context, plan *host.Plan, report host.Report) error {
	_, err := d.do(ctx, plan, report, func(p part) host.Operation { return &stem.Fetch{Work: p.Work} })
	return err
}

func (d driver) Unstage(ctx context.Context, plan *host.Plan) error {
	_, err := d.back(ctx, plan, host.Quiet, func(w stem.Work) stem.Work { return stem.Work{Flathub: w.Reverse().Flathub} })
	return err
}

func (d driver) Activate(ctx context.Context, plan *host.Plan, report host.Report) (host.Effects, error) {
	return d.do(ctx, plan, report, func(p part) host.Operation { return &stem.Apply{Work: p.Work} })
}

func (d driver) Settle(ctx context.Context, plan *host.Plan) (host.Effects, error) {
	return d.do(ctx, plan, host.Quiet, func(p part) host.Operation { return &stem.Tidy{Moves: p.Work.Moves, Keep: p.Keep, Forget: p.Forget} })
}

func (d driver) Rollback(ctx context.Context, plan *host.Plan, report host.Report) (host.Effects, error) {
	return d.back(ctx, plan, report, stem.Work.Reverse)
}

func (d driver) back(ctx context.Context, plan *host.Plan, report host.Report, reverse func(stem.Work) stem.Work) (host.Effects, error) {
	if e, err := d.do(ctx, plan, report, func(p part) host.Operation { return &stem.Apply{Work: reverse(p.Work)} }); err != nil {
		return e, err
	}
	return d.do(ctx, plan, report, func(p part) host.Operation { return &stem.Tidy{Moves: p.Work.Moves} })
}

func (driver) Inspect(_ context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status, g := &host.Status{}, inquiry.Genome
	drift := func(format string, args ...any) { status.Drift = append(status.Drift, fmt.Sprintf(format, args...)) }
	in, err := stem.Read(stem.System)
	if err != nil {
		drift("reeve %v.", err)
		return status, nil
	}
	state := func(name string, apps []stem.Build) host.Installed {
		p := host.Installed{Name: name, Format: Format, ID: name}
		if len(apps) > 0 {
			p.ID, p.Installed, p.Version = apps[0].Ref.ID(), true, apps[0].Version
		}
		_, p.Managed = g.Flatpaks[p.ID]
		return p
	}
	for _, name := range inquiry.Packages {
		if apps := stem.Called(name.String(), in.Apps("")); len(apps) > 0 {
			status.Packages = append(status.Packages, state(name.String(), apps))
		}
	}
	for _, id := range sorted(g.Flatpaks) {
		if len(inquiry.Packages) == 0 {
			status.Packages = append(status.Packages, state(id, in.Apps(id)))
		}
		if len(in.Apps(id)) == 0 {
			drift("The Flatpak application %s is missing. `reeve sync` installs it if its source has it, and `reeve remove %[1]s` gives it up.", id)
		}
	}
	for _, app := range in.Apps("") {
		id := app.Ref.ID()
		if _, managed := g.FlatpakHolds[id]; app.Ref.Covers(in.Masks) != "" {
			hold := state(id, []stem.Build{app})
			hold.Managed = managed
			status.Holds = append(status.Holds, hold)
		} else if managed {
			drift("%s is no longer held. `reeve sync` holds it again.", id)
		}
	}
	if source, listed := g.FlatpakSources[stem.Flathub]; listed && source.Off == (in.State(stem.Flathub) == stem.On) {
		drift("Flathub is %s, which is not as reeve left it. `reeve sync` puts that back.", in.State(stem.Flathub))
	}
	return status, nil
}

func sorted[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
