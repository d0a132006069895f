package keeper

import (
	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

func (k *Keeper) targetAppImage(*host.Request, action.AppImage, *genome.AppImage) error {
	return fault.Failed("this release cannot install AppImages")
}

// approveAppImages checks the AppImages that a proposal adds against the owner's AppImage policy.
func (k *Keeper) approveAppImages(p *proposal) error {
	for _, d := range p.diff {
		if d.Section == "appimages" && len(d.After) > 0 {
			return fault.Failed("this release cannot install AppImages")
		}
	}
	return nil
}
