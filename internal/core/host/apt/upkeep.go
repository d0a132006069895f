package apt

import (
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	stem "reeve/internal/core/stem/apt"
)

func (d *draft) needInstalled(packages []action.Package) error {
	for _, p := range packages {
		if d.db.Installed[p.String()] == nil {
			return notInstalled(p.String())
		}
	}
	return nil
}

func notInstalled(id string) error {
	return fault.Failed("%s is not installed", id).Then("To have it, run `reeve install %s`.", id).Unchanged()
}

// askAdopt only edits the genome. With no names it takes the holds, and the
// packages marked as chosen by hand, less the base system and the kernels:
// installers mark those too, and every machine has its own.
func (d *draft) askAdopt(a action.Adopt) error {
	if err := d.needInstalled(a.Packages); err != nil {
		return err
	}
	adopted := action.Names(a.Packages)
	if len(adopted) == 0 {
		var roots []string
		for id, p := range d.db.Installed {
			if p.Essential || p.Priority == "required" || p.Priority == "important" {
				roots = append(roots, id)
			}
		}
		base := reachable(stem.NewGraph(d.db.Native, d.db.Installed), roots, func(_ string, weak bool) bool { return !weak })
		wanted := wantedBy(d.db, d.Before)
		for id, p := range d.db.Installed {
			if id != p.Name {
				continue // a genome has no architectures
			}
			if _, known := d.After.Holds[key(id)]; p.Held() && !known {
				d.After.Holds[key(id)] = genome.Hold{Version: p.Version}
			}
			if (!p.Auto || p.Held()) && !base[id] && !wanted[id] && id != "reeve" && stem.KernelRelease(id) == "" {
				adopted = append(adopted, id)
			}
		}
	}
	for _, id := range slices.Sorted(slices.Values(adopted)) {
		if !d.After.Wants(key(id)) {
			d.After.Packages[key(id)] = genome.Want{}
		}
	}
	return nil
}
