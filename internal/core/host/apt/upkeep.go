package apt

import (
	"context"
	"os"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

func (d *draft) needInstalled(packages []action.Package) error {
	for _, p := range packages {
		if d.db.installed[p.String()] == nil {
			return fault.Failed("%s is not installed", p).Then("Nothing was changed. To have it, run `reeve install %s`.", p)
		}
	}
	return nil
}

func (d *draft) askUpgrade(ctx context.Context, a action.Upgrade) error {
	if err := d.needInstalled(a.Packages); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		// One source that fails is no reason to go without the others.
		if err := d.refresh(ctx, d.report); ctx.Err() != nil || err != nil && listsDir(d.cacheDir) == "" {
			return err
		} else if err != nil {
			d.warn("Not every package list could be refreshed, so updates may be missing: %v.", err)
		}
		d.options = sourced(d.cacheDir)
	} else if err := d.needLists(ctx); err != nil {
		return err
	} else {
		d.warn("Only root refreshes the package lists, so there may be newer updates than these.")
	}
	scope := action.Names(a.Packages)
	if len(scope) == 0 {
		scope = sorted(d.db.installed)
	}
	updates, err := d.updates(ctx, scope, a.Security)
	if err != nil {
		return err
	}
	d.detail.Work.Upgrade = true
	for _, update := range updates {
		if d.db.installed[update.Name].held() {
			d.facts.KeptBack = append(d.facts.KeptBack, update)
		} else {
			d.install[update.Name] = update.Version
		}
	}
	if len(d.install) == 0 || len(a.Packages) > 0 {
		return nil
	}
	// apt knows what can be upgraded with no removal and no hold broken, and which updates are phased.
	solution, err := d.solve(ctx, "upgrade", "--with-new-pkgs")
	if err != nil {
		return err
	}
	var waiting []string
	for _, id := range sorted(d.install) {
		if solution[id] == "" {
			waiting = append(waiting, id)
			delete(d.install, id)
		}
	}
	if len(waiting) > 0 {
		d.warn("apt keeps back %s, for a hold, a removal or a phased release. `reeve upgrade %s` shows what it would take.", some(waiting), waiting[0])
	}
	if a.Security {
		return nil
	}
	clear(d.install)
	return d.accept(ctx, solution)
}

// updates lists the newer version of each package that has one: the candidate
// or, with fixesOnly, the newest from a security suite.
func (o *oracle) updates(ctx context.Context, ids []string, fixesOnly bool) ([]host.Package, error) {
	offers, err := o.offers(ctx, ids)
	var updates []host.Package
	for _, id := range ids {
		p, version := o.db.installed[id], offers[id].candidate
		fix := offers[id].fix(p.Version, version)
		if fixesOnly {
			version = fix
		}
		if version != "" && compareVersions(version, p.Version) > 0 {
			updates = append(updates, host.Package{Name: id, Version: version, From: p.Version, Summary: p.summary, Security: fix != ""})
		}
	}
	return updates, err
}

func (d *draft) askHold(a action.Hold) error {
	for _, p := range a.Packages {
		d.After.Holds[p] = genome.Hold{Version: d.db.version(p.String())}
	}
	return d.needInstalled(a.Packages)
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
		for id, p := range d.db.installed {
			if p.essential || p.priority == "required" || p.priority == "important" {
				roots = append(roots, id)
			}
		}
		base := newGraph(d.db.native, d.db.installed).reach(roots, func(_ string, weak bool) bool { return !weak })
		wanted := d.db.wants(d.Before)
		for id, p := range d.db.installed {
			if id != p.Name {
				continue // a genome has no architectures
			}
			if _, known := d.After.Holds[key(id)]; p.held() && !known {
				d.After.Holds[key(id)] = genome.Hold{Version: p.Version}
			}
			if (!p.Auto || p.held()) && !base[id] && !wanted[id] && id != "reeve" && kernelRelease(id) == "" {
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
