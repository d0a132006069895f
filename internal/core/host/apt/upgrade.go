package apt

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
)

func (d *draft) askUpgrade(ctx context.Context, a action.Upgrade) (err error) {
	if err := d.needInstalled(a.Packages); err != nil {
		return err
	}
	var blind error // why "nothing to upgrade" would be a guess
	if os.Geteuid() == 0 {
		blind, err = d.freshen(ctx, a.Security)
	} else {
		err = d.needLists(ctx)
		d.warn("Only root refreshes the package lists, so there may be newer updates than these.")
	}
	if err != nil {
		return err
	}
	scope := action.Names(a.Packages)
	if len(scope) == 0 {
		scope = sorted(d.db.installed)
	}
	updates, err := d.updates(ctx, scope, a)
	if err != nil {
		return err
	}
	d.detail.Work.Upgrade = true
	for _, update := range updates {
		if update.Why != "" {
			d.facts.KeptBack = append(d.facts.KeptBack, update)
		} else {
			d.install[update.Name] = update.Version
		}
	}
	switch {
	case len(d.install) == 0:
	case len(a.Packages) == 0:
		err = d.upgradeAll(ctx, updates, a.Security)
	case a.Security:
		d.install, err = d.withNeeds(ctx, &d.oracle, d.install)
	}
	if err == nil && len(d.install)+len(d.arriving) == 0 {
		return blind
	}
	return err
}

// upgradeAll takes those of the updates that remove nothing and break no hold, and says why the others wait.
func (d *draft) upgradeAll(ctx context.Context, updates []host.Package, fixesOnly bool) error {
	solve := func(o *oracle) (map[string]string, error) {
		if fixesOnly {
			return d.solveFixes(ctx, o)
		}
		return o.solve(ctx, "upgrade", "--with-new-pkgs") // apt also knows which updates are phased
	}
	solution, err := solve(&d.oracle)
	if err != nil {
		return err
	}
	waiting := slices.DeleteFunc(slices.Clone(updates), func(u host.Package) bool { return u.Why != "" || solution[u.Name] != "" })
	if len(waiting) > 0 {
		pinned := d.blame(ctx, func(o *oracle) set {
			freed := set{}
			solution, _ := solve(o)
			for _, update := range waiting {
				if solution[update.Name] != "" {
					freed[update.Name] = true
				}
			}
			return freed
		})
		for _, update := range waiting {
			update.Why = cmp.Or(pinned[update.Name], "apt, for what it needs or for a phased release")
			d.facts.KeptBack = append(d.facts.KeptBack, update)
		}
		d.warn("To see what %s would take, run `reeve upgrade %[1]s`.", waiting[0].Name)
	}
	clear(d.install)
	return d.accept(ctx, solution)
}

// solveFixes finds a way to install as many of the fixes as can be. One that cannot does not stop the others.
func (d *draft) solveFixes(ctx context.Context, o *oracle) (map[string]string, error) {
	attempt := func(fixes map[string]string) (map[string]string, error) {
		fixes, err := d.withNeeds(ctx, o, fixes)
		if err != nil {
			return nil, err
		}
		args := []string{"install"}
		for _, id := range sorted(fixes) {
			args = append(args, d.db.exact(id)+"="+fixes[id])
		}
		solution, err := o.solve(ctx, args...)
		if fault.Has(err, codeUnmet) {
			return nil, nil
		}
		for id, version := range solution {
			if version == "" || d.db.installed[id].held() {
				return nil, nil
			}
		}
		return solution, err
	}
	best, err := attempt(d.install)
	if best != nil || err != nil {
		return best, err
	}
	// The packages of one source have one version, and often can only move together.
	taken := map[string]string{}
	for _, version := range slices.Compact(slices.Sorted(maps.Values(d.install))) {
		fixes := maps.Clone(d.install)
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
func (d *draft) withNeeds(ctx context.Context, o *oracle, fixes map[string]string) (map[string]string, error) {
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
			offer, now := offers[wanted.Name], d.db.version(wanted.Name)
			versions := slices.Concat(offer.security, []string{offer.candidate}, offer.versions)
			at := slices.IndexFunc(versions, func(v string) bool {
				return newer(v, now) && !newer(v, offer.candidate) && fits(wanted, v) && !slices.Contains(offer.barred, v)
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
func (d *draft) unmetBy(p *pkg, chosen map[string]string) (needs []dependency.Possibility) {
	if p == nil {
		return nil
	}
	idOf := func(wanted dependency.Possibility) string {
		if q := d.db.installed[wanted.Name]; q != nil && (q.multiArch == "foreign" || wanted.Arch != nil) {
			return q.id
		}
		return d.db.id(deb{Name: wanted.Name, Arch: p.Arch})
	}
	met := func(wanted dependency.Possibility) bool {
		if version := cmp.Or(chosen[idOf(wanted)], d.db.version(idOf(wanted))); version != "" {
			return fits(wanted, version)
		}
		for _, q := range d.db.installed {
			if q.Name != wanted.Name && q.answers(wanted) {
				return true
			}
		}
		return false
	}
	for _, relation := range relations(p.depends) {
		if choices := relation.Possibilities; len(choices) > 0 && !slices.ContainsFunc(choices, met) {
			// An alternative that is installed is upgraded, rather than another brought.
			need := choices[max(0, slices.IndexFunc(choices, func(c dependency.Possibility) bool { return d.db.installed[idOf(c)] != nil }))]
			need.Name = idOf(need)
			needs = append(needs, need)
		}
	}
	return needs
}

// updates lists the newer version of each package that has one: the candidate or, for fixes
// only, the newest from a security suite. Those that a hold or a pin keeps back have a Why.
func (o *oracle) updates(ctx context.Context, ids []string, a action.Upgrade) ([]host.Package, error) {
	offers, err := o.offers(ctx, ids)
	if err != nil {
		return nil, err
	}
	var updates, passed []host.Package
	reached := map[string]string{} // where the upgrade leaves each package that has a still newer version
	for _, id := range ids {
		p, offer := o.db.installed[id], offers[id]
		line := host.Package{Name: id, Version: offer.candidate, From: p.Version, Summary: p.summary}
		fix, end := offer.fix(p.Version, offer.candidate), p.Version
		if a.Security {
			line.Version = either(slices.Contains(offer.barred, fix), "", fix)
		}
		if newer(line.Version, p.Version) {
			end, line.Security, line.Why = line.Version, fix != "", either(p.held(), "a hold", "")
			updates = append(updates, line)
		}
		// A pin on a whole source keeps back much, on purpose. Of that, only a fix is worth a line.
		line.Version = offer.ownFix(end)
		line.Security = line.Version != ""
		worth := line.Security || !a.Security && (offer.singled || len(a.Packages) > 0)
		if worth && len(offer.versions) > 0 && newer(offer.versions[0], end) {
			reached[id], passed = end, append(passed, line)
		}
	}
	if len(passed) == 0 {
		return updates, nil
	}
	var unpinned map[string]offer
	why := o.blame(ctx, func(o *oracle) set {
		offers, _ := o.offers(ctx, sorted(reached))
		if unpinned == nil { // blame asks first with no pins
			unpinned = offers
		}
		free := set{}
		for _, line := range passed {
			offer, goal := offers[line.Name], cmp.Or(line.Version, unpinned[line.Name].candidate)
			if newer(goal, reached[line.Name]) && !newer(goal, offer.candidate) && !slices.Contains(offer.barred, goal) {
				free[line.Name] = true
			}
		}
		return free
	})
	for _, line := range passed {
		if line.Version, line.Why = cmp.Or(line.Version, unpinned[line.Name].candidate), why[line.Name]; line.Why != "" {
			updates = append(updates, line)
		}
	}
	return updates, ctx.Err()
}

// ownFix returns the newest security fix after a version, or nothing. It leaves out the
// fixes of a later release of the distribution, whose own version is passed over too.
func (o offer) ownFix(after string) (newest string) {
	for suite, versions := range o.suites {
		base, security := strings.CutSuffix(suite, "-security")
		later := slices.ContainsFunc(o.suites[base], func(v string) bool { return newer(v, after) })
		if security && (!later || !o.others(base)) && newer(versions[0], cmp.Or(newest, after)) {
			newest = versions[0]
		}
	}
	return newest
}

// others reports whether a suite of another release than base has the package too.
func (o offer) others(base string) bool {
	return slices.ContainsFunc(sorted(o.suites), func(suite string) bool { return !strings.HasPrefix(suite, base) })
}

// newer compares two versions, of which an empty one is none. To dpkg that would come after 0~1.
func newer(a, b string) bool { return a != "" && (b == "" || compareVersions(a, b) > 0) }
