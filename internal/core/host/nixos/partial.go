package nixos

import (
	"slices"

	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// foreign names the entries of a sync's genome that have no meaning on NixOS, as those of a Debian machine may not.
func foreign(g genome.Genome, failure error) error {
	lacks := &host.Unobtainable{Err: failure, Entries: map[genome.Key]string{}}
	for name := range g.Packages {
		if !name.IsNix() {
			lacks.Entries[genome.Key{Section: "packages", Name: name.String()}] = "no package of nixpkgs can have that name"
		}
	}
	for name := range g.Capabilities {
		if row := name.Row().NixOS; len(row.Options)+len(row.Packages)+len(row.Groups) == 0 {
			lacks.Entries[genome.Key{Section: "capabilities", Name: string(name)}] = "NixOS has no such capability"
		}
	}
	return lacks
}

// refused names the entries that need an attribute which nixpkgs will not give.
func refused(g genome.Genome, r stem.Refusal) error {
	lacks := &host.Unobtainable{Err: r.Fault, Entries: map[genome.Key]string{}}
	for name := range g.Packages {
		if name.String() == r.Attribute {
			lacks.Entries[genome.Key{Section: "packages", Name: r.Attribute}] = r.Why
		}
	}
	for name := range g.Capabilities {
		if slices.Contains(name.Row().NixOS.Packages, r.Attribute) {
			lacks.Entries[genome.Key{Section: "capabilities", Name: string(name)}] = r.Fault.Message
		}
	}
	return lacks
}
