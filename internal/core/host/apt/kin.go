package apt

import (
	"context"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"

	stem "reeve/internal/core/stem/apt"
)

// addKin asks for the versions that must go with one that apt would not choose: vim 9.0 needs vim-common 9.0, and
// an installed vim-gtk3 needs that too. apt tries only its own choice of each, and then fails or removes them.
func (d *draft) addKin(ctx context.Context, id, suite string) error {
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		r := release{queue[0], d.install[queue[0]]}
		if err := d.learn(ctx, []release{r}); err != nil {
			return err
		}
		p := d.known[r]
		if p == nil {
			continue
		}
		needs, upset := d.unmetBy(p, d.install), d.upsetBy(p)
		ids := slices.Clone(upset)
		for _, wanted := range needs {
			ids = append(ids, wanted.Name)
		}
		offers, err := d.offers(ctx, ids)
		if err != nil {
			return err
		}
		// take asks for the first version that fits. One that apt would choose is left to apt, with all that it needs.
		take := func(id string, fits func(version string) bool) error {
			o := offers[id]
			versions := slices.Concat([]string{o.candidate}, o.suites[suite], o.versions)
			if !slices.ContainsFunc(versions, fits) && d.db.Installed[id] != nil {
				kept, err := d.learnKept(ctx, id)
				if err != nil {
					return err
				}
				versions = kept
			}
			at := slices.IndexFunc(versions, func(v string) bool {
				return v != "" && v != d.db.Version(id) && fits(v) && !slices.Contains(o.barred, v)
			})
			if at >= 0 && d.install[id] == "" && !d.remove[id] && (versions[at] != o.candidate || slices.Contains(o.suites[suite], o.candidate)) {
				d.install[id], queue = versions[at], append(queue, id)
			}
			return nil
		}
		for _, wanted := range needs {
			if err := take(wanted.Name, func(v string) bool { return stem.Fits(wanted, v) }); err != nil {
				return err
			}
		}
		for _, id := range upset {
			if err := take(id, func(v string) bool { return v == p.Version || slices.Contains(offers[id].suites[suite], v) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// upsetBy returns the installed packages that cannot stay as they are beside a release.
func (d *draft) upsetBy(p *stem.Package) (ids []string) {
	old := d.db.Installed[p.ID]
	lost := func(relation dependency.Relation) bool {
		meets := func(q *stem.Package) bool {
			return slices.ContainsFunc(relation.Possibilities, func(wanted dependency.Possibility) bool { return answersTo(q, wanted) })
		}
		return meets(old) && !meets(p)
	}
	for _, id := range sorted(d.db.Installed) {
		switch q := d.db.Installed[id]; {
		case id == p.ID:
		case q.Name == p.Name, // the architectures of one package have one version
			old != nil && mentions(q.Depends, p.Name) && slices.ContainsFunc(stem.Relations(q.Depends), lost),
			strings.Contains(p.Conflicts, q.Name) && covers(p.Conflicts, q),
			strings.Contains(q.Conflicts, p.Name) && covers(q.Conflicts, p):
			ids = append(ids, id)
		}
	}
	return ids
}
