package keeper

import (
	"os"

	"reeve/internal/base/fault"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// targetUpdate aims a request at a manifest's sources. The keeper has only the
// caller's word for them, and merely planning fetches and evaluates the revision.
// So it comes before any plan, and wants a caller with all of the keeper's own rights.
func (k *Keeper) targetUpdate(request *change.Request, p *proposal, u protocol.Update) error {
	switch {
	case p.principal != policy.Owner:
		return fault.Refused("cannot update for %s: it moves a source, which only the owner may ask for", p.principal).WithCode("policy")
	case p.uid != uint32(os.Geteuid()):
		return fault.Refused("cannot update the system's sources without root").WithCode(protocol.NeedsRoot).
			Then("Run `sudo reeve update`.").Unchanged()
	case !k.Machine.Takes(change.Update):
		return fault.Usage("cannot update nixpkgs or its cache keys: this machine does not run NixOS")
	}
	keys, err := genome.ParseCacheKeys(u.CacheKeys)
	if err == nil && u.Nixpkgs != "" {
		err = genome.CheckRevision(u.Nixpkgs)
	}
	if err != nil {
		return fault.Usage("cannot update: %w", err)
	}
	if request.After.CacheKeys, request.Revision = keys, u.Nixpkgs; u.Nixpkgs != "" {
		request.After.Sources[genome.Nixpkgs] = genome.Source{Revision: u.Nixpkgs}
	}
	return nil
}
