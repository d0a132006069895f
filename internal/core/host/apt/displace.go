package apt

import (
	"context"
	"slices"

	"pault.ag/go/debian/dependency"

	stem "reeve/internal/core/stem/apt"
)

// noteDisplaced names what someone chose, and apt would remove to make way. It
// runs before the sweep, while all that leaves is what apt has asked for.
func (d *draft) noteDisplaced(context.Context) error {
	if len(d.leaving) == 0 || d.Undoing != nil { // an undo takes only what reeve brought
		return nil
	}
	asked := broken(stem.NewGraph(d.db.Native, d.db.Installed), d.remove)
	before, after := wantedBy(d.db, d.Before), wantedBy(d.db, d.After)
	for _, id := range sorted(d.leaving) {
		dropped := before[id] && !after[id] && d.record.Packages[id].Brought
		if p := d.db.Installed[id]; (!p.Auto || before[id]) && !asked[id] && !dropped && !d.replaced(p) {
			d.facts.Displaced = append(d.facts.Displaced, id)
		}
	}
	return nil
}

// replaced reports whether something that arrives declares that it takes the place of a package.
// By Debian's policy (7.6) that takes a conflict too: Replaces alone is only about some files.
func (d *draft) replaced(old *stem.Package) bool {
	for _, p := range d.arriving {
		if covers(p.Replaces, old) && (covers(p.Conflicts, old) || covers(old.Conflicts, p)) {
			return true
		}
	}
	return false
}

// covers reports whether a field such as Conflicts applies to a package, by its own name or one that it provides.
func covers(field string, p *stem.Package) bool {
	for _, relation := range stem.Relations(field) {
		if slices.ContainsFunc(relation.Possibilities, func(wanted dependency.Possibility) bool { return answersTo(p, wanted) }) {
			return true
		}
	}
	return false
}
