package apt

import (
	"context"
	"maps"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

// unobtainable adds to the failure of a sync the entries of its genome that cannot be had, each tried by itself.
func (d *draft) unobtainable(ctx context.Context, failure error) error {
	if !d.syncing() || d.db == nil || fault.Has(failure, fault.Cancelled) {
		return failure
	}
	why := map[string]string{} // by package, or by a capability's alternatives
	var missing, names []string
	for _, choice := range sorted(wantedBy(d.db, d.After)) {
		if alternatives := strings.Split(choice, "|"); stem.CheckAll(alternatives, stem.CheckID) != nil {
			why[choice] = "no Debian package can have that name"
		} else if d.db.Installed[choice] == nil {
			missing, names = append(missing, choice), append(names, alternatives...)
		}
	}
	if len(names) > 0 && d.needLists(ctx) == nil {
		offers, err := d.offers(ctx, names)
		if err != nil {
			return failure
		}
		for _, choice := range missing {
			if err := d.alone(ctx, choice, offers, fault.Has(failure, stem.CodeUnmet)); ctx.Err() != nil {
				return failure
			} else if err != nil {
				why[choice] = err.Error()
			}
		}
	}
	lacks := &host.Unobtainable{Err: failure, Entries: map[genome.Key]string{}, Wanted: map[string]string{}}
	before := wantedBy(d.db, d.Before)
	for _, choice := range sorted(why) {
		if before[choice] {
			lacks.Wanted[choice] = why[choice]
			continue
		}
		if d.After.Wants(key(choice)) {
			lacks.Entries[genome.Key{Section: "packages", Name: choice}] = why[choice]
		}
		for c := range d.After.Capabilities {
			if slices.Contains(c.Row().Debian.Packages, choice) {
				lacks.Entries[genome.Key{Section: "capabilities", Name: string(c)}] = why[choice]
			}
		}
	}
	if len(lacks.Entries)+len(lacks.Wanted) == 0 {
		return failure
	}
	return lacks
}

// alone says why one package could not be installed, were it the only one. Solving takes a run of apt's for each.
func (d *draft) alone(ctx context.Context, choice string, offers map[string]offer, solve bool) error {
	one := *d
	one.After, one.install, one.marks, one.facts, one.detail = d.After.Clone(), map[string]string{}, maps.Clone(d.marks), host.Facts{}, detail{}
	if err := one.find(ctx, choice, offers); err != nil || !solve {
		return err
	}
	for id, version := range one.install {
		solver := d.advisor
		if _, err := solver.solve(ctx, "install", d.db.Exact(id)+"="+version); fault.Has(err, stem.CodeUnmet) {
			return err
		}
	}
	return nil
}
