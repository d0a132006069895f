package apt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	stem "reeve/internal/core/stem/apt"
)

// askUndo asks for a change's moves, backwards.
func (d *draft) askUndo(ctx context.Context) (err error) {
	if d.Undoing == nil {
		return fault.Failed("there is nothing to undo")
	}
	if d.undone, err = decode[detail](d.Undoing.Plan.Detail); err != nil {
		return err
	}
	if d.rewinding() {
		return d.askRewind(ctx)
	} else if err := d.readLater(); err != nil {
		return err
	}
	_, tried := d.Undoing.Action.(action.Try)
	wanted := wantedBy(d.db, d.After)
	var returning []stem.Move
	for _, m := range d.undone.Work.Moves {
		now := d.db.Version(m.ID)
		// Whatever a later change did to the package, its own undo must still find it so.
		if later := d.later[m.ID]; later != 0 && now != m.To.Version && !m.Marks() && !m.Removes() && (now == "" || m.Replaces()) {
			return d.dependedOn(later, plain.Either(now == "", "removed ", "changed the version of ")+m.ID)
		}
		switch {
		case m.Adds():
			if !d.record.Packages[m.ID].Brought || wanted[m.ID] {
				continue
			}
			if d.loose[m.ID] = true; slices.Contains(d.undone.Chose, m.ID) && !tried {
				d.remove[m.ID] = true
			}
		case m.Removes():
			if now == "" {
				returning = append(returning, m)
			}
			// A package that has come back meanwhile by the person's own hand is theirs.
			if now == "" || d.record.Packages[m.ID].Brought {
				d.marks[m.ID], d.record.Packages[m.ID] = m.From.Auto && !wanted[m.ID], d.undone.Forgot[m.ID]
			}
		case m.Replaces() && now != "" && now != m.From.Version && !d.tryIsOver():
			returning = append(returning, m)
		case m.Marks() && now != "" && !wanted[m.ID] && m.From.Auto:
			d.marks[m.ID] = true
		}
	}
	return d.bringBack(ctx, returning)
}

// tryIsOver reports whether the undo is the end of a try, which nobody reviews
// and which therefore leaves what the try upgraded.
func (d *draft) tryIsOver() bool {
	return slices.ContainsFunc(d.undone.Chose, func(id string) bool {
		until := d.Before.Packages[key(id)].Until
		return !until.IsZero() && !until.After(time.Now())
	})
}

// withoutRecommends keeps apt from bringing what a package that comes back had done without.
func (d *draft) withoutRecommends() {
	d.options = append(d.options, stem.Options("APT::Install-Recommends=false", "APT::Install-Suggests=false")...)
}

// obtain learns the versions that moves started from: from the sources or, failing that, from an archive on disk.
func (d *draft) obtain(ctx context.Context, moves []stem.Move) error {
	var releases []release
	for _, m := range moves {
		releases = append(releases, release{m.ID, m.From.Version})
	}
	if slices.ContainsFunc(moves, func(m stem.Move) bool { return m.From.OnDisk() == "" }) {
		if err := d.needLists(ctx); err != nil {
			return err
		}
	}
	d.withoutRecommends()
	if err := d.learn(ctx, releases); err != nil {
		return err
	}
	for i, m := range moves {
		_, foreign, _ := strings.Cut(m.ID, ":")
		for _, arch := range []string{cmp.Or(m.From.Arch, foreign, d.db.Native), "all"} { // a log does not tell which
			if m.From.Arch = arch; d.known[releases[i]] != nil {
				break
			} else if archive := m.From.Intact(); archive != "" {
				p, err := readControl(ctx, archive)
				if err != nil {
					return err
				}
				p.ID, p.Deb = m.ID, stem.Deb{Name: p.Name, Arch: p.Arch, Version: p.Version}
				d.known[releases[i]] = p
			}
		}
	}
	return nil
}

// bringBack asks for the versions that moves started from.
func (d *draft) bringBack(ctx context.Context, moves []stem.Move) error {
	if err := d.obtain(ctx, moves); err != nil {
		return err
	}
	lost := stem.Where(moves, func(m stem.Move) bool { return d.known[release{m.ID, m.From.Version}] == nil })
	stuck := stem.IDs(stem.Where(lost, stem.Move.Replaces))
	if len(stuck) > 0 && d.undone.Work.Upgrade {
		return fault.Refused("the earlier version of %s can no longer be had", some(stuck)).WithCode("irreversible").Unchanged()
	}
	if len(stuck) > 0 { // versions go back together or not at all
		d.warn("The upgrade of %s stays: the earlier version of %s can no longer be had.", some(stem.IDs(stem.Where(moves, stem.Move.Replaces))), some(stuck))
		moves = stem.Where(moves, stem.Move.Removes)
	}
	for _, m := range moves {
		d.install[m.ID] = m.From.Version
	}
	lost = stem.Where(lost, stem.Move.Removes)
	offers, err := d.offers(ctx, stem.IDs(lost))
	for _, m := range lost {
		if d.install[m.ID] = offers[m.ID].candidate; err == nil && d.install[m.ID] == "" {
			return fault.Refused("%s can no longer be had", m.ID).WithCode("irreversible").Unchanged()
		}
		d.warn("%s comes back as %s: %s can no longer be had.", m.ID, d.install[m.ID], m.From.Version)
	}
	return err
}

// checkUndo refuses an undo that would take along anything but what reeve
// brought for that change, or for an earlier one, and that nothing wants.
func (d *draft) checkUndo() error {
	if d.Undoing == nil {
		return nil
	}
	wanted := wantedBy(d.db, d.After)
	var outside []string
	for _, id := range sorted(d.leaving) {
		if d.remove[id] || d.loose[id] {
			continue
		}
		if later := d.later[id]; later != 0 {
			return d.dependedOn(later, "has "+id+", which needs what this would take away")
		}
		if wanted[id] || !d.record.Packages[id].Brought {
			outside = append(outside, id)
		}
	}
	if len(outside) > 0 {
		what := plain.Either(d.Undoing.ID == 0, "that", fmt.Sprint("change ", d.Undoing.ID))
		return fault.Refused("cannot undo %s alone: %s would have to go too", what, some(outside)).WithCode("depended-on").
			Then("To let that go, run `reeve remove %s` first.", outside[0]).Unchanged()
	}
	return nil
}

// readLater notes what the changes after the one being undone did.
func (d *draft) readLater() error {
	d.later = map[string]int{}
	for _, past := range d.Standing {
		if past.ID <= d.Undoing.ID || past.Plan == nil {
			continue
		}
		did, err := decode[detail](past.Plan.Detail)
		if err != nil {
			return err
		}
		for _, id := range append(stem.IDs(did.Work.Moves), did.Chose...) {
			d.later[id] = past.ID
		}
		for _, f := range did.Work.Settings {
			if f.Kind == stem.Held && f.On && d.db.Installed[f.Name].Held() {
				d.later[f.Name] = past.ID
			}
		}
	}
	return nil
}

func (d *draft) dependedOn(later int, how string) error {
	return fault.Refused("cannot undo change %d alone: change %d %s", d.Undoing.ID, later, how).WithCode("depended-on").
		Then("Undo that one first, with `reeve undo %d`.", later).Unchanged()
}
