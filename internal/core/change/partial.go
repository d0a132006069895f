package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// PlanSync is Plan for a whole genome. It leaves out each entry that cannot be had, and names it. Where nothing else
// is left to do, that is a failure.
func (m Machine) PlanSync(ctx context.Context, r Request, report host.Report) (*Plan, error) {
	var left host.Facts
	var first error
	for asked := r.After; ; {
		r.After = asked.Clone()
		for _, row := range m.Rows {
			if preparer, is := row.Driver.(host.Preparer); is {
				preparer.Prepare(r.Before, &r.After)
			}
		}
		plan, err := m.Plan(ctx, r, report)
		lacks, partial := errors.AsType[*host.Unobtainable](err)
		switch {
		case err == nil && first != nil && plan.Facts.Empty() && len(genome.Diff(r.Before, plan.Genome)) == 0:
			return nil, first
		case err == nil && first != nil:
			// The facts of a plan are made again from those of its parts.
			plan.Parts = append(plan.Parts, Part{Driver: "left-out", Facts: left, Watches: true})
			plan.gather()
			return plan, nil
		case !partial:
			return plan, err
		}
		var without []genome.Difference
		for _, key := range sets.Keys(lacks.Entries) {
			without = append(without, genome.Difference{Key: key}, genome.Difference{Key: genome.Key{Section: holds(key.Section), Name: key.Name}})
			left.LeftOut = append(left.LeftOut, key.Name)
			left.Warnings = append(left.Warnings, fmt.Sprintf("%s is left out: %s.", key.Name, strings.TrimSuffix(lacks.Entries[key], ".")))
		}
		less, failure := asked.Revert(without)
		if failure != nil || less.Digest() == asked.Digest() {
			return nil, cmp.Or(failure, err)
		}
		asked, first = less, cmp.Or(first, err)
	}
}

// holds names the section with the holds on another's entries, or the same.
func holds(section string) string {
	return cmp.Or(map[string]string{"packages": "holds", "flatpaks": "flatpak_holds"}[section], section)
}

// besides adds to what the package manager has told the packages of other formats. One takes the place of a package
// of its name that is not installed.
func besides(all *host.Status, more host.Status) {
	all.Holds = append(all.Holds, more.Holds...)
	for _, p := range more.Packages {
		if i := slices.IndexFunc(all.Packages, func(q host.Installed) bool { return q.Name == p.Name }); i < 0 {
			all.Packages = append(all.Packages, p)
		} else if !all.Packages[i].Installed {
			all.Packages[i] = p
		}
	}
}
