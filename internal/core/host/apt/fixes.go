package apt

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"pault.ag/go/debian/dependency"

	"reeve/internal/base/fault"
	stem "reeve/internal/core/stem/apt"
)

// solveFixes finds a way to install as many of the fixes as can be. One that cannot does not stop the others.
func (u upgrader) solveFixes(ctx context.Context, o *advisor, all map[string]string) (map[string]string, error) {
	attempt := func(fixes map[string]string) (map[string]string, error) {
		fixes, err := u.withNeeds(ctx, o, fixes)
		if err != nil {
			return nil, err
		}
		args := []string{"install"}
		for _, id := range sorted(fixes) {
			args = append(args, u.db.Exact(id)+"="+fixes[id])
		}
		solution, err := o.solve(ctx, args...)
		if fault.Has(err, stem.CodeUnmet) {
			return nil, nil
		}
		for id, version := range solution {
			if version == "" || u.held(id) {
				return nil, nil
			}
		}
		return solution, err
	}
	best, err := attempt(all)
	if best != nil || err != nil {
		return best, err
	}
	// The packages of one source have one version, and often can only move together.
	taken := map[string]string{}
	for _, version := range slices.Compact(slices.Sorted(maps.Values(all))) {
		fixes := maps.Clone(all)
		maps.DeleteFunc(fixes, func(id, v string) bool { return v != version && taken[id] == "" })
		solution, err := attempt(fixes)
		if err != nil {
			return nil, err
		}
		if solution != nil {
			best, taken = solution, fixes
		}
	}
	if best == nil {
		// Where nothing at all can be installed, the machine's own unmet dependencies may be the cause.
		_, err = o.solve(ctx, "install")
	}
	return best, err
}

// withNeeds adds to some fixes the versions that they need. By itself apt would try only
// the newest version of each, which may be too new for the fix, and is more than a fix.
func (d *draft) withNeeds(ctx context.Context, o *advisor, fixes map[string]string) (map[string]string, error) {
	chosen := maps.Clone(fixes)
	for fresh := sorted(fixes); len(fresh) > 0; {
		var releases []release
		for _, id := range fresh {
			releases = append(releases, release{id, chosen[id]})
		}
		if err := d.learn(ctx, releases); err != nil {
			return nil, err
		}
		var needs []dependency.Possibility
		var ids []string
		for _, r := range releases {
			for _, wanted := range d.unmetBy(d.known[r], chosen) {
				needs, ids = append(needs, wanted), append(ids, wanted.Name)
			}
		}
		offers, err := o.offers(ctx, ids)
		if err != nil {
			return nil, err
		}
		fresh = nil
		for _, wanted := range needs {
			offer, now := offers[wanted.Name], d.db.Version(wanted.Name)
			versions := slices.Concat(offer.security, []string{offer.candidate}, offer.versions)
			at := slices.IndexFunc(versions, func(v string) bool {
				return newer(v, now) && !newer(v, offer.candidate) && stem.Fits(wanted, v) && !slices.Contains(offer.barred, v)
			})
			if at >= 0 && chosen[wanted.Name] == "" {
				chosen[wanted.Name], fresh = versions[at], append(fresh, wanted.Name)
			}
		}
	}
	return chosen, nil
}

// unmetBy returns the first choice of each dependency of a package that neither the
// installed packages nor the chosen versions meet. Each has an ID for its name.
func (d *draft) unmetBy(p *stem.Package, chosen map[string]string) (needs []dependency.Possibility) {
	if p == nil {
		return nil
	}
	idOf := func(wanted dependency.Possibility) string {
		if q := d.db.Installed[wanted.Name]; q != nil && (q.MultiArch == "foreign" || wanted.Arch != nil) {
			return q.ID
		}
		return d.db.ID(stem.Deb{Name: wanted.Name, Arch: p.Arch})
	}
	met := func(wanted dependency.Possibility) bool {
		if version := cmp.Or(chosen[idOf(wanted)], d.db.Version(idOf(wanted))); version != "" {
			return stem.Fits(wanted, version)
		}
		for _, q := range d.db.Installed {
			if q.Name != wanted.Name && answersTo(q, wanted) {
				return true
			}
		}
		return false
	}
	for _, relation := range stem.Relations(p.Depends) {
		if choices := relation.Possibilities; len(choices) > 0 && !slices.ContainsFunc(choices, met) {
			// An alternative that is installed is upgraded, rather than another brought.
			need := choices[max(0, slices.IndexFunc(choices, func(c dependency.Possibility) bool { return d.db.Installed[idOf(c)] != nil }))]
			need.Name = idOf(need)
			needs = append(needs, need)
		}
	}
	return needs
}
