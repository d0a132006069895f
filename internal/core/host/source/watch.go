package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/stem/apt"
	stem "reeve/internal/core/stem/source"
)

// Watch returns the driver that comes after that of the packages. It does what has to wait for them: it looks after what a
// vendor's package has written, and takes away an architecture once its last package has gone.
func Watch(root host.Stem, cache string) host.Driver { return watcher{root: root, cache: cache} }

type watcher struct {
	host.Passive
	root  host.Stem
	cache string
}

type watch struct {
	Tidy        *stem.Tidy  `json:"tidy,omitzero"`
	Sweep       *stem.Sweep `json:"sweep,omitzero"`
	RemovesI386 bool        `json:"removes_i386,omitzero"`
}

func (w watcher) Plan(_ context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	part := &host.Plan{Genome: r.After}
	work := watch{Tidy: w.tidy(r)}
	if r.Undoing != nil && len(r.Planned.Remove) > 0 {
		work.Sweep = stem.SweepAfter(host.Names(r.Planned.Remove))
	}
	if slices.ContainsFunc(r.Planned.Sources, func(c host.SourceChange) bool { return c.Name == action.I386 && !c.On }) {
		db, err := apt.ReadDatabase()
		if err != nil {
			return nil, err
		}
		staying := slices.DeleteFunc(sets.Keys(db.Installed), func(id string) bool {
			return !strings.HasSuffix(id, ":i386") || slices.ContainsFunc(r.Planned.Remove, func(p host.Package) bool { return p.Name == id })
		})
		if work.RemovesI386 = len(staying) == 0; !work.RemovesI386 && asked(r.Action)[action.I386].Off {
			return nil, cannot(action.I386, true, fault.Failed("it is needed by %s", plain.Some(staying, 5)).Then("Remove those first."))
		} else if !work.RemovesI386 {
			part.Facts.Warnings = []string{fmt.Sprintf("dpkg keeps the architecture i386, which is needed by %s.", plain.Some(staying, 5))}
		}
	}
	if work == (watch{}) && len(part.Facts.Warnings) == 0 {
		return nil, nil
	}
	var err error
	part.Detail, err = json.Marshal(work)
	return part, err
}

// Fold keeps nothing: an undo is watched afresh.
func (watcher) Fold([]jsontext.Value) (jsontext.Value, error) { return nil, nil }

// tidy returns the operation that is due after the planned packages have moved, or nil.
func (w watcher) tidy(r host.Request) *stem.Tidy {
	var vendors []action.SourceName
	for _, name := range sets.Keys(r.After.PackageSources) {
		if !name.Official() && name != action.Flathub && !r.After.PackageSources[name].Off {
			vendors = append(vendors, name)
		}
	}
	moving := slices.Concat(r.Planned.Add, r.Planned.Upgrade)
	if len(vendors) == 0 || len(moving) == 0 {
		return nil
	}
	supplies, tidy := stem.Supplied(w.cache, r.Planned.AddsSource()), &stem.Tidy{}
	for _, p := range moving {
		name, _, _ := strings.Cut(p.Name, ":")
		if i := slices.IndexFunc(vendors, func(v action.SourceName) bool { return slices.Contains(supplies[v], name) }); i >= 0 {
			tidy.Vendor = vendors[i]
		} else if apt.CheckID(p.Name) == nil {
			tidy.Others = append(tidy.Others, p.Name)
		}
	}
	if tidy.Vendor == "" && len(r.Planned.Upgrade) == 0 { // an upgrade has fetched lists, which may have new names
		return nil
	} else if tidy.Vendor == "" {
		tidy.Others = nil
	}
	return tidy
}

func (w watcher) Stage(ctx context.Context, part *host.Plan, report host.Report) error {
	work, err := decode[watch](part)
	if err != nil || work.Tidy == nil || work.Tidy.Vendor == "" {
		return err
	}
	return w.root.Do(ctx, &stem.Census{}, nil, report)
}

func (w watcher) Activate(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, err error) {
	work, err := decode[watch](part)
	if err == nil && work.Tidy != nil {
		err = w.root.Do(ctx, work.Tidy, &effects, report)
	}
	if err == nil && work.RemovesI386 {
		err = w.root.Do(ctx, &stem.Architecture{}, nil, report)
	}
	return effects, err
}

// Settle comes after the purge of what an undo has removed.
func (w watcher) Settle(ctx context.Context, part *host.Plan) (host.Effects, error) {
	work, err := decode[watch](part)
	return sweep(ctx, w.root, work.Sweep), err
}

// Sweeper returns what does the same after a rollback, which has to wait until the packages have gone.
func Sweeper(root host.Stem, idOf func(*host.Plan) string) func(context.Context, *host.Plan) host.Effects {
	return func(ctx context.Context, packages *host.Plan) host.Effects {
		return sweep(ctx, root, stem.SweepOf(idOf(packages)))
	}
}

// sweep only tells of its failure: what that leaves is no reason for the undo or the rollback to fail.
func sweep(ctx context.Context, root host.Stem, op *stem.Sweep) (effects host.Effects) {
	if op == nil {
		return effects
	} else if err := root.Do(ctx, op, &effects, host.Quiet); err != nil {
		effects.Notes = append(effects.Notes, fmt.Sprintf("A source or a key that the install wrote may be left: %v.", err))
	}
	return effects
}

// Rollback tidies too: a script may have written its source before it failed.
func (w watcher) Rollback(ctx context.Context, part *host.Plan, report host.Report) (effects host.Effects, err error) {
	work, err := decode[watch](part)
	if work.Tidy != nil && work.Tidy.Vendor != "" {
		err = w.root.Do(ctx, work.Tidy, &effects, report)
	}
	if work.RemovesI386 {
		err = errors.Join(err, w.root.Do(ctx, &stem.Architecture{On: true}, nil, report))
	}
	return effects, err
}
