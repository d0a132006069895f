package appimage

import (
	"context"
	"maps"
	"slices"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/appimage"
)

// fetches is a stem that only notes what it is asked to download.
type fetches []action.Repository

func (f *fetches) Do(_ context.Context, operation host.Operation, _ any, _ host.Report) error {
	*f = stem.Repositories(operation.(*stem.Fetch).Images)
	return nil
}

func TestADeletedAppImageComesBackOnlyWhenItIsAskedFor(t *testing.T) {
	deleted, _ := action.ParseRepository("example/deleted")
	other, _ := action.ParseRepository("example/other")
	before := genome.Genome{AppImages: stem.Images{deleted: {Version: "1"}, other: {Version: "1"}}}
	for asked, want := range map[action.AppImage]fetches{
		{Repository: other, Remove: true}: nil,
		{Repository: other}:               {other},
		{Repository: deleted}:             {deleted},
	} {
		var got fetches
		h, after := New(&got), before.Clone()
		if asked.Remove {
			delete(after.AppImages, asked.Repository)
		}
		plan, err := h.Plan(t.Context(), host.Request{Action: asked, Before: before, After: after}, host.Quiet)
		if err == nil {
			err = h.Stage(t.Context(), plan, host.Quiet)
		}
		if err != nil || !slices.Equal(got, want) || len(plan.Facts.Add) != len(want) {
			t.Errorf("%+v: it fetches %v, want %v (%v)", asked, got, want, err)
		}
	}
}

func TestAPlanOfFormat1KeepsItsImages(t *testing.T) {
	plan, err := change.Load("../../../../test/formats/testdata/1/apt/plans/9.json")
	if err != nil {
		t.Fatal(err)
	}
	if p, err := partOf(plan.View(change.AppImages)); err != nil || len(p.Before) != 0 || len(p.After) != 1 || !maps.Equal(p.After, plan.Genome.AppImages) {
		t.Errorf("got %+v, %v", p, err)
	}
}
