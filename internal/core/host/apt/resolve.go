package apt

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	stem "reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/grant"
)

// learn reads the entries of releases: from the sources or, failing that, from
// an archive on disk. Those that cannot be had stay unknown.
func (d *draft) learn(ctx context.Context, releases []release) error {
	releases = slices.DeleteFunc(slices.Clone(releases), func(r release) bool { _, asked := d.known[r]; return asked })
	entries, err := d.entries(ctx, releases)
	if err != nil {
		return err
	}
	for _, r := range releases {
		if p := entries[r]; p == nil || !d.fromFile(p) {
			d.known[r] = p
		} else {
			d.known[r] = nil
		}
	}
	return nil
}

// resolve has apt work out what the packages to install need, and what they displace.
func (d *draft) resolve(ctx context.Context) error {
	if len(d.install) == 0 {
		return nil
	}
	solver := d.withFiles() // a copy, since asking may change its options
	args, err := d.recommending(ctx, &solver)
	if err != nil {
		return err
	}
	args = append([]string{"install"}, args...)
	for _, id := range sorted(d.install) {
		args = append(args, d.spell(id))
	}
	for _, id := range sorted(d.remove) {
		args = append(args, d.db.Exact(id)+"-")
	}
	solution, err := d.solveAndRead(ctx, &solver, args)
	for _, id := range sorted(d.install) {
		if err == nil && solution[id] != d.install[id] {
			err = fault.Failed("apt finds no way to install %s %s", id, d.install[id]).WithCode(stem.CodeUnmet)
		}
	}
	if fault.Has(err, stem.CodeUnmet) && len(d.remove) > 0 && d.Undoing == nil {
		if _, other := solver.solve(ctx, args[:len(args)-len(d.remove)]...); other == nil {
			return atOdds("what would be installed needs what would be removed: %w", err)
		}
	}
	if err != nil {
		return d.blamePins(ctx, err, args)
	}
	return d.accept(ctx, solution)
}

// spell names a release that is asked for as apt is to find it: in the sources or, where they lack it, on disk.
func (d *draft) spell(id string) string {
	if p := d.known[release{id, d.install[id]}]; p != nil && p.SHA256 == "" {
		return p.OnDisk()
	}
	return d.db.Exact(id) + "=" + d.install[id]
}

func atOdds(format string, args ...any) error {
	return fault.Failed(format, args...).WithCode(stem.CodeUnmet).Then("Ask for the one or the other.").Unchanged()
}

// glance is how long a plan waits, at the least, to see what the archives that are on disk hold.
const glance = 300 * time.Millisecond

// solveAndRead uses the time that apt takes to solve: it learns the packages that were
// asked for, looks into those on disk, and stops apt if the install proves to be direct.
func (d *draft) solveAndRead(ctx context.Context, solver *advisor, args []string) (solution map[string]string, err error) {
	began := time.Now()
	solving, stopSolving := context.WithCancel(ctx)
	defer stopSolving()
	var solve, read sync.WaitGroup
	solve.Go(func() { solution, err = d.solveWithin(solving, solver, args) })

	var releases []release
	for _, id := range sorted(d.install) {
		releases = append(releases, release{id, d.install[id]})
	}
	unlearnt := d.learn(ctx, releases)
	var asked []*stem.Package
	for _, r := range releases {
		if p := d.known[r]; p != nil && d.files[r.id] == nil {
			asked = append(asked, p)
		}
	}
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	read.Go(func() { d.readAhead(reading, asked) })

	direct := d.solveDirect(ctx)
	if direct != nil {
		stopSolving()
	}
	solve.Wait()
	enough := time.AfterFunc(glance-time.Since(began), stopReading)
	read.Wait()
	enough.Stop()
	if direct != nil {
		return direct, nil
	}
	return solution, cmp.Or(err, unlearnt)
}

// readAhead looks into the archives that are on disk, until ctx ends.
func (d *draft) readAhead(ctx context.Context, packages []*stem.Package) {
	for _, p := range packages {
		if ctx.Err() != nil {
			return
		} else if archive := p.Intact(); archive != "" {
			if load, err := brings(ctx, archive, d.db.Installed[p.ID]); err == nil {
				d.examined[p.ID] = load
			}
		}
	}
}

// accept takes a solution of apt's into the draft.
func (d *draft) accept(ctx context.Context, solution map[string]string) error {
	var releases []release
	for id, version := range solution {
		if version != "" {
			releases = append(releases, release{id, version})
		}
		if old := d.db.Version(id); old != "" {
			releases = append(releases, release{id, old})
		}
	}
	if err := d.learn(ctx, releases); err != nil {
		return err
	}
	for id, version := range solution {
		if version == "" {
			d.leaving[id] = true
		} else if d.arriving[id] = d.known[release{id, version}]; d.arriving[id] == nil {
			return fault.Failed("the source of %s %s gives no SHA-256 hash to check it by", id, version)
		}
	}
	return nil
}

// sweep works out all that leaves: what was asked to, what cannot stay without
// that, and what reeve brought for its sake alone.
func (d *draft) sweep(context.Context) error {
	if d.Undoing != nil {
		if _, adoption := d.Undoing.Action.(action.Adopt); adoption {
			return nil // its undo only forgets
		}
	}
	maps.Copy(d.leaving, d.remove)
	before := wantedBy(d.db, d.Before)
	var world stem.Graph
	if len(d.leaving) > 0 {
		world = d.world()
		d.leaving = broken(world, d.leaving)
	}
	if err := d.checkUndo(); err != nil {
		return err
	}
	d.disown()
	d.wanted = wantedBy(d.db, d.After)
	for _, id := range d.detail.Chose {
		d.wanted[id] = d.wanted[id] || !d.leaving[id]
	}

	seeds := slices.Concat(sorted(d.leaving), sorted(d.loose))
	for _, id := range sorted(before) {
		if d.wanted[id] || d.db.Installed[id] == nil {
			continue
		}
		seeds = append(seeds, id)
		// If it stays, it does so as it was before it was wanted.
		if was := d.record.Packages[id]; was.Brought || was.Promoted {
			d.marks[id] = true
		}
	}
	if d.Undoing != nil {
		seeds = append(seeds, sorted(d.arriving)...)
	}
	if len(seeds) == 0 {
		return nil
	}
	candidates := reachable(stem.NewGraph(d.db.Native, d.db.Installed), seeds, func(id string, _ bool) bool { return d.free(id) })
	maps.Copy(candidates, d.loose)
	var spared []string
	for _, id := range sorted(candidates) {
		p := d.db.Installed[id]
		if p.Held() || stem.Vital(p, d.record.Packages[id].Brought) != "" {
			spared = append(spared, id)
		}
		if slices.Contains(spared, id) || d.wanted[id] || d.arriving[id] != nil {
			delete(candidates, id)
		}
	}
	if world == nil {
		world = d.world()
	}
	d.unneeded = world.Unneeded(candidates, d.leaving, func(id, user string) bool {
		return slices.Contains(d.record.Packages[id].Despite, user)
	})
	maps.Copy(d.leaving, d.unneeded)
	if spared = slices.DeleteFunc(spared, func(id string) bool { return d.leaving[id] }); len(spared) > 0 {
		d.warn("reeve never removes what is held or what the system rests on, so it leaves %s.", some(spared))
	}
	var stay []string
	for _, id := range sorted(before) {
		if candidates[id] && !d.leaving[id] {
			stay = append(stay, id)
		}
	}
	if len(stay) > 0 {
		d.warn("Other packages need %s, which will go with the last of them.", some(stay))
	}
	return nil
}

// free reports whether reeve brought an installed package, and the genome does not want it.
func (d *draft) free(id string) bool {
	return d.db.Installed[id] != nil && d.record.Packages[id].Brought && !d.wanted[id]
}

// world is the graph of what is installed and what arrives.
func (d *draft) world() stem.Graph {
	packages := maps.Clone(d.db.Installed)
	maps.Copy(packages, d.arriving)
	return stem.NewGraph(d.db.Native, packages)
}

// disown keeps the genome true: it stops wanting what leaves, and stops barring what arrives.
func (d *draft) disown() {
	for id := range d.arriving {
		if d.After.Packages[key(id)].Absent && !d.syncing() {
			delete(d.After.Packages, key(id))
		}
	}
	if d.syncing() {
		return
	}
	for id := range d.leaving {
		if d.After.Wants(key(id)) {
			delete(d.After.Packages, key(id))
		}
	}
	for _, c := range slices.Sorted(maps.Keys(d.After.Capabilities)) {
		for _, choice := range c.Row().Debian.Packages {
			if id := pick(d.db, choice); d.leaving[id] {
				delete(d.After.Capabilities, c)
				d.warn("This turns off %s, which needs %s.", c, id)
				break
			}
		}
	}
}

// guard refuses a draft that would take something vital, or move what is held.
func (d *draft) guard(context.Context) error {
	asked := plain.Either(len(d.remove) > 0, "it needs what would be removed", "it conflicts with what would be installed")
	for _, id := range slices.Concat(sorted(d.remove), sorted(d.leaving)) {
		if why := stem.Vital(d.db.Installed[id], d.record.Packages[id].Brought); why != "" && d.remove[id] {
			return fault.Refused("%s is never removed: %s", id, why).Unchanged()
		} else if why != "" {
			return fault.Refused("%s would have to go too, and it is never removed: %s", id, why).Unchanged()
		}
		if d.asked[id] || slices.Contains(namedBy[action.Hold](d.Action), id) {
			return atOdds("%s is asked for, but %s", id, plain.Either(d.remove[id], "so is its removal", asked))
		}
		if d.syncing() && d.wanted[id] {
			return fault.Failed("the genome wants %s, but %s", id, asked).Then("Edit the genome so that it agrees with itself.")
		}
	}
	for _, id := range slices.Concat(sorted(d.leaving), sorted(d.arriving)) {
		if d.syncing() && d.arriving[id] != nil && d.After.Packages[key(id)].Absent {
			return fault.Failed("the genome bars %s, but wants something that needs it", id).Then("Edit the genome so that it agrees with itself.")
		}
		if d.db.Installed[id].Held() && !slices.Contains(d.detail.Work.Settings, grant.Toggle{Item: holdOn(id)}) {
			if later := d.later[id]; later != 0 {
				return d.dependedOn(later, "holds "+id)
			}
			return fault.Refused("%s is held at version %s", id, d.db.Version(id)).
				Then("To let it move, run `reeve release %s`.", id).Unchanged()
		}
	}
	return nil
}
