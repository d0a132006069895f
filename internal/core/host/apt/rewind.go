package apt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

// rewinding reports whether the undo is of another program's change, of several, of a package's
// share in one, or of an undo. It then goes by the moves alone, whoever brought the packages.
func (d *draft) rewinding() bool {
	if d.Undoing == nil {
		return false
	}
	_, is := d.Undoing.Action.(action.Undo)
	return is
}

// A retreat is one package's way back to an earlier version.
type retreat struct {
	stem.Move
	now, old *stem.Package // old is nil if it cannot be had
	needs    []*retreat    // it cannot go back without these
}

// askRewind asks for each package as it was before the moves, as far as that can be had.
func (d *draft) askRewind(ctx context.Context) error {
	asked, _ := d.Action.(action.Undo)
	name, wanted := asked.Package.String(), wantedBy(d.db, d.After)
	meant := func(id string) bool { return name == "" || id == name || strings.HasPrefix(id, name+":") }
	var back []*retreat
	var added []stem.Move
	for _, m := range d.undone.Work.Moves {
		// One that went and came again was there before, and is not reeve's to take away for having brought it back.
		if was, went := d.undone.Forgot[m.ID]; went && !m.Adds() && !m.Removes() && meant(m.ID) {
			d.record.Packages[m.ID] = was
		}
		switch now := d.db.Installed[m.ID]; {
		case m.Adds() && now != nil:
			added = append(added, m)
		case m.Removes() && now == nil, m.Replaces() && now != nil && now.Version != m.From.Version:
			back = append(back, &retreat{Move: m, now: now})
		case m.Marks() && now != nil && m.From.Auto && !wanted[m.ID] && meant(m.ID):
			d.marks[m.ID] = true
		}
	}
	if err := d.findEarlier(ctx, back); err != nil {
		return err
	}
	d.tie(back)
	moving, lost := set{}, set{}
	for _, r := range back {
		// A package that was displaced by the one that is meant comes back in its place.
		displaced := r.Removes() && r.old != nil && slices.ContainsFunc(added, func(m stem.Move) bool {
			return meant(m.ID) && conflict(r.old, d.db.Installed[m.ID])
		})
		if !meant(r.ID) && !displaced {
			continue
		}
		group := r.group()
		missing := slices.DeleteFunc(slices.Clone(group), func(r *retreat) bool { return r.old != nil })
		if len(missing) > 0 {
			lost[r.ID] = true
			continue
		}
		for _, r := range group {
			moving[r.ID] = true
		}
	}
	for _, r := range back {
		if !moving[r.ID] {
			continue
		}
		if d.install[r.ID] = r.old.Version; r.old.Version != r.From.Version {
			d.warn("%s comes back as %s: %s can no longer be had.", r.ID, r.old.Version, r.From.Version)
		}
		if d.detail.Work.Upgrade = d.detail.Work.Upgrade || r.now != nil; r.now == nil {
			d.marks[r.ID], d.record.Packages[r.ID] = r.From.Auto && !wanted[r.ID], d.undone.Forgot[r.ID]
		}
	}
	d.dismiss(added, wanted, meant, asked.Since != "" && asked.Of == "")
	if purged := slices.DeleteFunc(slices.Clone(d.undone.Lost), func(id string) bool { return !meant(id) && !moving[id] }); len(purged) > 0 {
		d.warn("The configuration and data that the purge of %s deleted cannot be had again.", some(slices.Compact(slices.Sorted(slices.Values(purged)))))
	}
	return d.nameLost(back, lost)
}

// findEarlier looks for each earlier version in the sources, and then on disk. For a
// package that was removed, the version on offer will do.
func (d *draft) findEarlier(ctx context.Context, back []*retreat) error {
	if len(back) == 0 {
		return nil
	}
	var moves []stem.Move
	for _, r := range back {
		moves = append(moves, r.Move)
	}
	if err := d.obtain(ctx, moves); err != nil {
		return err
	}
	gone := stem.Where(moves, func(m stem.Move) bool { return m.Removes() && d.known[release{m.ID, m.From.Version}] == nil })
	offers, err := d.offers(ctx, stem.IDs(gone))
	var others []release
	for _, m := range gone {
		if version := offers[m.ID].candidate; version != "" {
			others = append(others, release{m.ID, version})
		}
	}
	err = cmp.Or(err, d.learn(ctx, others))
	for _, r := range back {
		r.old = cmp.Or(d.known[release{r.ID, r.From.Version}], d.known[release{r.ID, offers[r.ID].candidate}])
	}
	return err
}

// tie works out which packages can only go back together.
func (d *draft) tie(back []*retreat) {
	for _, r := range back {
		if r.old == nil {
			continue
		}
		for _, relation := range stem.Relations(r.old.Depends) {
			if d.met(relation) {
				continue
			}
			for _, other := range back {
				named := slices.ContainsFunc(relation.Possibilities, func(p dependency.Possibility) bool { return p.Name == other.From.Name })
				if other.old == nil && named || other.old != nil && meets(other.old, relation) {
					r.needs = append(r.needs, other)
					break
				}
			}
		}
	}
	for _, other := range back {
		if other.now == nil {
			continue
		}
		needed := stem.Relations(other.now.Depends)
		for _, r := range back {
			if r == other || r.old == nil {
				continue
			}
			letsDown := r.now != nil && slices.ContainsFunc(needed, func(relation dependency.Relation) bool {
				return meets(r.now, relation) && !meets(r.old, relation)
			})
			// Two architectures of a package are always at one version.
			if letsDown || r.old.Name == other.now.Name || conflict(r.old, other.now) {
				r.needs = append(r.needs, other)
			}
		}
	}
}

func meets(p *stem.Package, relation dependency.Relation) bool {
	return slices.ContainsFunc(relation.Possibilities, func(wanted dependency.Possibility) bool { return answersTo(p, wanted) })
}

// met reports whether what is installed meets a dependency.
func (d *draft) met(relation dependency.Relation) bool {
	for _, wanted := range relation.Possibilities {
		if p := d.db.Installed[wanted.Name]; p != nil && answersTo(p, wanted) {
			return true
		}
	}
	for _, p := range d.db.Installed {
		if meets(p, relation) {
			return true
		}
	}
	return false
}

func conflict(a, b *stem.Package) bool {
	bars := func(a, b *stem.Package) bool {
		return a.Conflicts != "" && (b.Provides != "" || strings.Contains(a.Conflicts, b.Name)) && covers(a.Conflicts, b)
	}
	return bars(a, b) || bars(b, a)
}

// group returns the retreat, and all that it cannot go without.
func (r *retreat) group() []*retreat {
	all := []*retreat{r}
	for i := 0; i < len(all); i++ {
		for _, other := range all[i].needs {
			if !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all
}

// dismiss lets go what the moves added. What came along goes unless something needs it; so does
// everything where leniently is set, and otherwise what was asked for must go.
func (d *draft) dismiss(added []stem.Move, wanted set, meant func(string) bool, leniently bool) {
	from, along := sorted(d.install), set{}
	var kept []string
	for _, m := range added {
		if along[m.ID] = m.To.Auto && !wanted[m.ID]; meant(m.ID) {
			from = append(from, m.ID)
		}
	}
	along = reachable(stem.NewGraph(d.db.Native, d.db.Installed), from, func(id string, _ bool) bool { return along[id] })
	for _, m := range added {
		switch {
		case !meant(m.ID) && !along[m.ID]:
		case wanted[m.ID], m.To.Auto && !d.db.Installed[m.ID].Auto && !leniently:
			kept = append(kept, m.ID)
		default:
			if d.loose[m.ID] = true; !m.To.Auto && !leniently {
				d.remove[m.ID] = true
			}
			if _, recorded := d.record.Packages[m.ID]; !recorded {
				d.record.Packages[m.ID] = origin{Despite: d.recommenders(d.db.Installed[m.ID])}
			}
		}
	}
	if len(kept) > 0 {
		d.warn("Asked for since then, and so left in place: %s.", some(kept))
	}
}

// recommenders returns the installed packages that recommend one.
func (d *draft) recommenders(p *stem.Package) (users []string) {
	for id, user := range d.db.Installed {
		if (p.Provides != "" || strings.Contains(user.Recommends, p.Name)) && user.Recommends != "" && covers(user.Recommends, p) {
			users = append(users, id)
		}
	}
	slices.Sort(users)
	return users
}

// nameLost names all that stays for want of an archive, and refuses where that is all there was to do.
func (d *draft) nameLost(back []*retreat, lost set) error {
	var missing, tied []string
	for _, r := range back {
		if !lost[r.ID] {
			continue
		} else if r.old != nil {
			tied = append(tied, r.ID)
		}
		for _, r := range r.group() {
			if version := r.ID + " " + r.From.Version; r.old == nil && !slices.Contains(missing, version) {
				missing = append(missing, version)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	} else if len(d.install)+len(d.remove) == 0 && d.Before.Digest() == d.After.Digest() && len(d.loose) == 0 {
		return fault.Refused("%s can no longer be had: it is in no source, and not on disk", some(missing)).WithCode("irreversible").Unchanged()
	}
	// Unlike most lists, this one is whole: no line of the review shows these.
	d.warn("In no source and not on disk, and so not brought back: %s.", strings.Join(missing, ", "))
	if len(tied) > 0 {
		d.warn("These cannot go back without that, and stay as they are: %s.", strings.Join(tied, ", "))
	}
	return nil
}

// describeRewind names what a rewind leaves of what was added, and says of any undo what it means to have earlier versions.
func (d *draft) describeRewind(ctx context.Context) error {
	if d.Undoing == nil {
		return nil
	}
	stay := slices.DeleteFunc(sorted(d.loose), func(id string) bool {
		p := d.db.Installed[id]
		return !d.rewinding() || d.leaving[id] || p.Held() || stem.Vital(p, d.record.Packages[id].Brought) != ""
	})
	if len(stay) > 0 {
		d.warn("Needed by other packages, and so left in place: %s.", some(stay))
	}
	older := slices.DeleteFunc(sorted(d.arriving), func(id string) bool {
		return d.db.Installed[id] == nil || !newer(d.db.Version(id), d.arriving[id].Version)
	})
	// The lists lose a fix that has been superseded, so the change's own review counts too. Unreadable lists stop no undo.
	offers, _ := d.offers(ctx, older)
	fixed := slices.DeleteFunc(slices.Clone(older), func(id string) bool {
		return offers[id].fix(d.arriving[id].Version, d.db.Version(id)) == "" &&
			!slices.ContainsFunc(d.Undoing.Plan.Facts.Upgrade, func(p host.Package) bool { return p.Name == id && p.Security })
	})
	if len(fixed) > 0 {
		d.warn("This takes back security fixes of %s.", some(fixed))
	}
	if len(older) > 0 && d.rewinding() || len(fixed) > 0 {
		d.warn("The next upgrade, an automatic one too, brings the newer versions again. `reeve hold %s` prevents that.", strings.Join(older[:min(len(older), 7)], " "))
	}
	return nil
}
