package apt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
)

// updates lists the newer version of each package that has one: the candidate or, for fixes
// only, the newest from a security suite. Those that a hold or a pin keeps back have a Why.
func (o *advisor) updates(ctx context.Context, ids []string, a action.Upgrade, held func(id string) bool) ([]host.Package, error) {
	offers, err := o.offers(ctx, ids)
	if err != nil {
		return nil, err
	}
	var updates, passed []host.Package
	reached := map[string]string{} // where the upgrade leaves each package that has a still newer version
	for _, id := range ids {
		p, offer := o.db.Installed[id], offers[id]
		line := host.Package{Name: id, Version: offer.candidate, From: p.Version, Summary: p.Summary}
		fix, end := offer.fix(p.Version, offer.candidate), p.Version
		if a.Security {
			line.Version = plain.Either(slices.Contains(offer.barred, fix), "", fix)
		}
		if newer(line.Version, p.Version) {
			end, line.Security, line.Why = line.Version, fix != "", plain.Either(held(id), "a hold", "")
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
	why := o.blame(ctx, func(o *advisor) set {
		offers, failure := o.offers(ctx, sorted(reached))
		err = cmp.Or(err, failure)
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
	return updates, cmp.Or(ctx.Err(), err)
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
