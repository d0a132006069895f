// Package appimage is the driver of AppImages on Debian: each is a verified file with
// a launcher entry. NixOS has them as fixed-output fetches in its module instead.
package appimage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/appimage"
)

// New returns the driver.
func New(stem host.Stem) host.Driver { return driver{stem: stem} }

type driver struct {
	host.Passive
	stem host.Stem
}

const format = 1

// A part is what a plan does about AppImages.
type part struct {
	Format int         `json:"format"`
	Before stem.Images `json:"before"`
	After  stem.Images `json:"after"`
}

func partOf(plan *host.Plan) (p part, err error) {
	err = json.Unmarshal(plan.Detail, &p) // the format comes first, so it is read even if the rest is not
	if err = cmp.Or(durable.Readable(p.Format, format), err); err != nil {
		return part{}, fmt.Errorf("cannot read the record of a change to AppImages: %w", err)
	}
	return p, nil
}

func (driver) Plan(_ context.Context, request host.Request, _ host.Report) (plan *host.Plan, err error) {
	p := part{Format: format, Before: request.Before.AppImages, After: request.After.AppImages}
	if request.Undoing != nil && len(request.Undoing.Plan.Detail) > 0 {
		if _, err := partOf(request.Undoing.Plan); err != nil {
			return nil, err
		}
	}
	asked, _ := request.Action.(action.AppImage)
	plan, changed := &host.Plan{Genome: request.After, Facts: host.Facts{NoReboot: true}}, false
	for _, repository := range stem.Repositories(p.After) {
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
	for _, repository := range stem.Repositories(p.Before) {
		if image := p.Before[repository]; image != p.After[repository] {
			changed = true
			plan.Facts.Remove = append(plan.Facts.Remove, host.Package{Name: repository.String(), Version: image.Version})
			plan.Facts.DiskBytes -= image.Size
		}
	}
	if !changed {
		return nil, nil
	}
	plan.Detail, err = json.Marshal(p)
	return plan, err
}

func present(repository action.Repository, image genome.AppImage) bool {
	_, noFile := os.Stat(stem.File(image))
	_, noLauncher := os.Stat(stem.Launcher(repository))
	return noFile == nil && noLauncher == nil
}

// step has the stem do something about a part.
func (d driver) step(ctx context.Context, plan *host.Plan, report host.Report, operation func(part) host.Operation) error {
	p, err := partOf(plan)
	if err != nil {
		return err
	}
	return d.stem.Do(ctx, operation(p), nil, report)
}

func (d driver) Stage(ctx context.Context, plan *host.Plan, report host.Report) error {
	return d.step(ctx, plan, report, func(p part) host.Operation {
		maps.DeleteFunc(p.After, func(r action.Repository, _ genome.AppImage) bool {
			return !slices.ContainsFunc(plan.Facts.Add, func(line host.Package) bool { return line.Name == r.String() })
		})
		return &stem.Fetch{Images: p.After}
	})
}

func (d driver) Unstage(ctx context.Context, plan *host.Plan) error {
	return d.step(ctx, plan, host.Quiet, func(p part) host.Operation { return &stem.Show{Images: p.Before, Prune: true} })
}

func (d driver) Activate(ctx context.Context, plan *host.Plan, report host.Report) (host.Effects, error) {
	return host.Effects{}, d.step(ctx, plan, report, func(p part) host.Operation { return &stem.Show{Images: p.After, Prune: false} })
}

// Settle deletes the old files, which a rollback would have needed.
func (d driver) Settle(ctx context.Context, plan *host.Plan) (host.Effects, error) {
	return host.Effects{}, d.step(ctx, plan, host.Quiet, func(p part) host.Operation { return &stem.Show{Images: p.After, Prune: true} })
}

func (d driver) Rollback(ctx context.Context, plan *host.Plan, _ host.Report) (host.Effects, error) {
	return host.Effects{}, d.Unstage(ctx, plan)
}

func (driver) Inspect(_ context.Context, inquiry host.Inquiry) (*host.Status, error) {
	status := &host.Status{}
	for _, repository := range stem.Repositories(inquiry.Genome.AppImages) {
		if !present(repository, inquiry.Genome.AppImages[repository]) {
			status.Drift = append(status.Drift, fmt.Sprintf("The AppImage of %s is no longer installed. `reeve sync` brings it back.", repository))
		}
	}
	return status, nil
}
