package nixos

import (
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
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
