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
		known := len(left.Warnings)
		leave := func(name, why string) {
			left.LeftOut = append(left.LeftOut, name)
			left.Warnings = append(left.Warnings, fmt.Sprintf("%s is left out: %s.", name, strings.TrimSuffix(why, ".")))
		}
		for _, name := range sets.Without(sets.Keys(lacks.Wanted), r.Lacking) {
			r.Lacking = append(r.Lacking, name)
			leave(name, lacks.Wanted[name])
		}
		// Each entry goes back to what the machine has, and so does its hold.
		var without []genome.Difference
		for _, d := range genome.Diff(r.Before, asked) {
			why, lacked := lacks.Entries[d.Key]
			if _, held := lacks.Entries[genome.Key{Section: heldIn(d.Section), Name: d.Name}]; lacked || held {
				without = append(without, d)
			}
			if lacked {
				leave(d.Name, why)
			}
		}
		less, failure := asked.Revert(without)
		if failure != nil || len(left.Warnings) == known {
			return nil, cmp.Or(failure, err)
		}
		asked, first = less, cmp.Or(first, err)
	}
}

// heldIn names the section whose entries a section of holds concerns, or nothing.
func heldIn(section string) string {
	return map[string]string{"holds": "packages", "flatpak_holds": "flatpaks"}[section]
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
