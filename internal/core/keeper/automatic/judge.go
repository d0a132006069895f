// Package automatic has the rules of updates that nobody reviews: how far they may go, what is not tried again,
// and how the update that does harm is told from those that came with it. It does no I/O.
package automatic

import (
	"fmt"
	"slices"

	"pault.ag/go/debian/version"

	"reeve/internal/base/plain"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// Beyond says how a plan goes beyond an upgrade, as a clause, or returns "". It is asked again once the packages
// are in hand. New packages that an upgrade needs, such as a kernel's, are part of it, and so on NixOS is the move of
// the channel or the lock file.
func Beyond(plan *change.Plan, diff []genome.Difference) string {
	f := plan.Facts
	switch {
	case len(f.Pending) > 0:
		return "it would activate your own pending edits of the configuration"
	case len(f.Remove) > 0:
		return "it would remove " + plain.Some(host.Names(f.Remove), 4)
	case len(f.Unfree) > 0:
		return fmt.Sprintf("it would bring %s, whose licence is not free", plain.Some(f.Unfree, 4))
	case len(f.Released) > 0:
		return "it would release the hold on " + plain.Some(f.Released, 4)
	}
	for _, p := range slices.Concat(f.Add, f.Upgrade) {
		if !f.MovesSource && lowered(p) { // a pin can make apt do that
			return "it would take " + p.Name + " to an earlier version"
		}
		for _, grant := range p.Grants {
			if grant == host.GrantSource || grant == host.GrantKey {
				return fmt.Sprintf("%s would bring %s", p.Name, grant.Noun())
			}
		}
	}
	for _, d := range diff {
		if d.Section != "sources" || !f.MovesSource || d.Goes() {
			return "it would change " + d.Name
		}
	}
	// What is allowed is named, so that a kind of fact which comes later is refused.
	f.Add, f.Upgrade, f.Units, f.Build = nil, nil, nil, nil
	if f.MovesSource {
		f.Marks = nil
	}
	if !f.Empty() || slices.ContainsFunc(plan.Parts, func(p change.Part) bool { return !p.Watches && p.Driver != change.Packages }) {
		return "it would do more than upgrade"
	}
	return ""
}

func lowered(p host.Package) bool {
	to, _ := version.Parse(p.Version)
	from, err := version.Parse(p.From)
	return err == nil && version.Compare(to, from) < 0
}
