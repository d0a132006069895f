package kind

import (
	"maps"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
)

// appImages are third parties' releases, each pinned by its hash.
type appImages struct{}

func (appImages) Actions() []action.Kind         { return []action.Kind{"appimage"} }
func (appImages) Sections() []string             { return []string{"appimages"} }
func (appImages) Root(action.Action) policy.Root { return "packages" }

// Edit checks the release like any other input, since the caller found it.
func (appImages) Edit(asked action.Action, g *genome.Genome, by Caller) error {
	a := asked.(action.AppImage)
	// GitHub's names do not heed case.
	maps.DeleteFunc(g.AppImages, func(r action.Repository, _ genome.AppImage) bool {
		return strings.EqualFold(r.String(), a.Repository.String())
	})
	if a.Remove {
		return nil
	}
	if by.Release == nil {
		return fault.Usage("the request names no release of %s", a.Repository)
	}
	if err := by.Release.Validate(a.Repository); err != nil {
		return fault.Usage("%w", err)
	}
	g.AppImages[a.Repository] = *by.Release
	return approve(a.Repository.String(), *by.Release, by)
}

func approve(repository string, image genome.AppImage, by Caller) error {
	if image.Architecture != genome.Architecture() {
		return fault.Refused("the AppImage of %s is for %s, which this machine is not", repository, image.Architecture)
	}
	return by.Approve(repository, image.Hash)
}

func (appImages) Word(asked action.Action, _ Plan) Wording {
	a := asked.(action.AppImage)
	if a.Remove {
		return Wording{Name: "Remove the AppImage of " + a.Repository.String()}
	}
	return Wording{Name: "Install the AppImage of " + a.Repository.String()}
}

func (appImages) Describe(d genome.Difference, _ Plan) Description {
	if d.Goes() {
		return Description{Mark: "-", Name: "AppImage of " + d.Name, Always: true}
	}
	image := entry[genome.AppImage](d.After)
	return Description{"+", image.URL, image.Hash, true, "The hash pins this exact file. It does not vouch for the publisher."}
}

// Judge holds what comes to the owner's rule as it stands now. A removal needs no approval.
func (appImages) Judge(d genome.Difference, by Caller) (policy.Effect, error) {
	if !d.Goes() {
		if err := approve(d.Name, entry[genome.AppImage](d.After), by); err != nil {
			return policy.Effect{}, err
		}
	}
	return granted(d, map[string]bool{"it installs a third party's AppImage": !d.Goes()})
}
