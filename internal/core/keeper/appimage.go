package keeper

import (
	"maps"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/policy/policyfile"
)

// targetAppImage puts a release in the target genome, or takes one out. The
// caller found the release, so the record is checked like any other input.
func (k *Keeper) targetAppImage(request *host.Request, a action.AppImage, image *genome.AppImage) error {
	// GitHub's names do not heed case.
	maps.DeleteFunc(request.After.AppImages, func(r action.Repository, _ genome.AppImage) bool {
		return strings.EqualFold(r.String(), a.Repository.String())
	})
	if a.Remove {
		return nil
	}
	if image == nil {
		return fault.Usage("the request names no release of %s", a.Repository)
	}
	if err := image.Validate(a.Repository); err != nil {
		return fault.Usage("%w", err)
	}
	request.After.AppImages[a.Repository] = *image
	return k.approveAppImage(a.Repository, *image)
}

// approveAppImages checks each AppImage that a proposal brings against the
// owner's rule as it stands now. A removal needs no approval.
func (k *Keeper) approveAppImages(p *proposal) error {
	for _, d := range p.diff {
		if d.Section != "appimages" || len(d.After) == 0 {
			continue
		}
		repository, _ := action.ParseRepository(d.Name)
		if err := k.approveAppImage(repository, p.plan.Genome.AppImages[repository]); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) approveAppImage(repository action.Repository, image genome.AppImage) error {
	if image.Architecture != genome.Architecture() {
		return fault.Refused("the AppImage of %s is for %s, which this machine is not", repository, image.Architecture)
	}
	rule, err := policyfile.LoadAppImages(k.Policy)
	if err != nil {
		return err
	}
	return rule.Allow(repository.String(), image.Hash)
}
