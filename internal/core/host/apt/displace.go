package apt

import (
	"context"
	"slices"
)

// noteDisplaced names what someone chose, and apt would remove to make way. It
// runs before the sweep, while all that leaves is what apt has asked for.
func (d *draft) noteDisplaced(context.Context) error {
	if len(d.leaving) == 0 || d.Undoing != nil { // an undo takes only what reeve brought
		return nil
	}
	asked := newGraph(d.db.native, d.db.installed).breaks(d.remove)
	before, after := d.db.wants(d.Before), d.db.wants(d.After)
	for _, id := range sorted(d.leaving) {
		dropped := before[id] && !after[id] && d.record.Packages[id].Brought
		if p := d.db.installed[id]; (!p.Auto || before[id]) && !asked[id] && !dropped && !d.replaced(p) {
			d.facts.Displaced = append(d.facts.Displaced, id)
		}
	}
	return nil
}

// replaced reports whether something that arrives declares that it takes the place of a package.
// By Debian's policy (7.6) that takes a conflict too: Replaces alone is only about some files.
func (d *draft) replaced(old *pkg) bool {
	for _, p := range d.arriving {
		if covers(p.replaces, old) && (covers(p.conflicts, old) || covers(old.conflicts, p)) {
			return true
		}
	}
	return false
}

// covers reports whether a field such as Conflicts applies to a package, by its own name or one that it provides.
func covers(field string, p *pkg) bool {
	for _, relation := range relations(field) {
		if slices.ContainsFunc(relation.Possibilities, p.answers) {
			return true
		}
	}
	return false
}
