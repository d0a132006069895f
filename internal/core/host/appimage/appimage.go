// Package appimage adds AppImages to the apt host: each is a verified file with
// a launcher entry. NixOS has them as fixed-output fetches in its module instead.
package appimage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/action"
	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// Wrap returns a host that carries out the AppImages of a genome, and gives all the rest to inner.
func Wrap(inner host.Host, stem host.Stem) host.Host { return &wrapped{inner, stem} }

type wrapped struct {
	host.Host
	stem host.Stem
}

type images = map[action.Repository]genome.AppImage

const format = 1

// A part is what a plan does about AppImages.
type part struct {
	Format int    `json:"format"`
	Before images `json:"before"`
	After  images `json:"after"`
	Alone  bool   `json:"alone,omitzero"` // the inner host has nothing to do
}

// partOf returns the zero part for a plan that leaves AppImages alone.
func partOf(plan *host.Plan) (p part, err error) {
	if plan == nil || len(plan.AppImages) == 0 {
		return p, nil
	}
	err = json.Unmarshal(plan.AppImages, &p) // the format comes first, so it is read even if the rest is not
	if err = cmp.Or(durable.Readable(p.Format, format), err); err != nil {
		return part{}, fmt.Errorf("cannot read the record of a change to AppImages: %w", err)
	}
	return p, nil
}

func (w *wrapped) Plan(ctx context.Context, request host.Request, report host.Report) (plan *host.Plan, err error) {
	p := part{Format: format, Before: request.Before.AppImages, After: request.After.AppImages}
	concern := request.Action
	if request.Undoing != nil {
		if _, err := partOf(request.Undoing.Plan); err != nil {
			return nil, err
		}
		concern = request.Undoing.Action
	}
	asked, alone := concern.(action.AppImage)
	if p.Alone = alone; alone {
		plan = &host.Plan{Genome: request.After, Record: request.Record}
	} else if plan, err = w.Host.Plan(ctx, request, report); err != nil {
		return nil, err
	}
	changed := false
	for _, repository := range sorted(p.After) {
		image := p.After[repository]
		// One that someone has deleted comes back only by name, or with a sync.
		if image == p.Before[repository] && (present(repository, image) || request.Action != nil && asked.Repository != repository) {
			continue
		}
		changed = true
		plan.Facts.Add = append(plan.Facts.Add, host.Package{Name: repository.String(), Version: image.Version})
		plan.Facts.DownloadBytes += image.Size
		plan.Facts.DiskBytes += image.Size
	}
	if _, runnable := plan.Genome.Capabilities["appimage"]; changed && !runnable {
		plan.Facts.Warnings = append(plan.Facts.Warnings, "Most AppImages need FUSE to run: `reeve set up appimage` brings it.")
	}
	for _, repository := range sorted(p.Before) {
		if image := p.Before[repository]; image != p.After[repository] {
			changed = true
			plan.Facts.Remove = append(plan.Facts.Remove, host.Package{Name: repository.String(), Version: image.Version})
			plan.Facts.DiskBytes -= image.Size
		}
	}
	if changed || p.Alone {
		plan.AppImages, err = json.Marshal(p)
	}
	return plan, err
}

func sorted(set images) []action.Repository {
	return slices.SortedFunc(maps.Keys(set), func(a, b action.Repository) int { return strings.Compare(a.String(), b.String()) })
}

func present(repository action.Repository, image genome.AppImage) bool {
	_, noFile := os.Stat(file(image))
	_, noLauncher := os.Stat(launcher(repository))
	return noFile == nil && noLauncher == nil
}

// step has the stem do a plan's part, if it has one, and reports whether the inner host has a part too.
func (w *wrapped) step(ctx context.Context, plan *host.Plan, report host.Report, operation func(part) host.Operation) (inner bool, err error) {
	p, err := partOf(plan)
	if err != nil || p.Format == 0 {
		return err == nil, err
	}
	return !p.Alone, w.stem.Do(ctx, operation(p), nil, report)
}

func quiet(host.Progress) {}

func (w *wrapped) Stage(ctx context.Context, plan *host.Plan, report host.Report) error {
	inner, err := w.step(ctx, plan, report, func(p part) host.Operation {
		maps.DeleteFunc(p.After, func(r action.Repository, _ genome.AppImage) bool {
			return !slices.ContainsFunc(plan.Facts.Add, func(line host.Package) bool { return line.Name == r.String() })
		})
		return &Fetch{p.After}
	})
	if err != nil || !inner {
		return err
	}
	return w.Host.Stage(ctx, plan, report)
}

func (w *wrapped) Unstage(ctx context.Context, plan *host.Plan) error {
	inner, err := w.step(ctx, plan, quiet, func(p part) host.Operation { return &Show{p.Before, true} })
	if inner {
		err = errors.Join(err, w.Host.Unstage(ctx, plan))
	}
	return err
}

func (w *wrapped) Activate(ctx context.Context, plan *host.Plan, report host.Report) (host.Effects, error) {
	inner, err := w.step(ctx, plan, report, func(p part) host.Operation { return &Show{p.After, false} })
	if err != nil {
		// Unstage puts the launchers back, and the inner host has not begun.
		return host.Effects{}, fault.From(err).WithCode(host.Untouched)
	} else if !inner {
		return host.Effects{}, nil
	}
	return w.Host.Activate(ctx, plan, report)
}

func (w *wrapped) Settle(ctx context.Context, plan *host.Plan) (effects host.Effects, err error) {
	p, err := partOf(plan)
	if err == nil && !p.Alone {
		effects, err = w.Host.Settle(ctx, plan)
	}
	if err != nil {
		return effects, err
	}
	// The old files go last: a rollback would need them.
	_, err = w.step(ctx, plan, quiet, func(p part) host.Operation { return &Show{p.After, true} })
	return effects, err
}

func (w *wrapped) Rollback(ctx context.Context, plan *host.Plan, report host.Report) (effects host.Effects, err error) {
	inner, err := w.step(ctx, plan, report, func(p part) host.Operation { return &Show{p.Before, true} })
	if inner {
		var innerErr error
		effects, innerErr = w.Host.Rollback(ctx, plan, report)
		err = errors.Join(innerErr, err)
	}
	return effects, err
}

func (w *wrapped) Inspect(ctx context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status, err := w.Host.Inspect(ctx, inquiry)
	if err != nil {
		return nil, err
	}
	for _, repository := range sorted(inquiry.Genome.AppImages) {
		if !present(repository, inquiry.Genome.AppImages[repository]) {
			status.Drift = append(status.Drift, fmt.Sprintf("The AppImage of %s is no longer installed.", repository))
		}
	}
	return status, nil
}
