package apt

import (
	"context"
	"slices"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
)

// askUndo asks for a change's moves, backwards.
func (d *draft) askUndo(ctx context.Context) (err error) {
	if d.Undoing == nil {
		return fault.Failed("there is nothing to undo")
	}
	if d.undone, err = decode[detail](d.Undoing.Plan.Detail); err != nil {
		return err
	}
	if err := d.readLater(); err != nil {
		return err
	}
	_, tried := d.Undoing.Action.(action.Try)
	wanted := d.db.wants(d.After)
	var returning []move
	for _, m := range d.undone.Work.Moves {
		now := d.db.version(m.ID)
		// Whatever a later change did to the package, its own undo must still find it so.
		if later := d.later[m.ID]; later != 0 && now != m.To.Version && !m.marks() && !m.removes() && (now == "" || m.replaces()) {
			return d.dependedOn(later, either(now == "", "removed ", "changed the version of ")+m.ID)
		}
		switch {
		case m.adds():
			if !d.record.Packages[m.ID].Brought || wanted[m.ID] {
				continue
			}
			if d.loose[m.ID] = true; slices.Contains(d.undone.Chose, m.ID) && !tried {
				d.remove[m.ID] = true
			}
		case m.removes():
			if now == "" {
				returning = append(returning, m)
			}
			// A package that has come back meanwhile by the person's own hand is theirs.
			if now == "" || d.record.Packages[m.ID].Brought {
				d.marks[m.ID], d.record.Packages[m.ID] = m.From.Auto && !wanted[m.ID], d.undone.Forgot[m.ID]
			}
		case m.replaces() && now != "" && now != m.From.Version && !d.tryIsOver():
			returning = append(returning, m)
		case m.marks() && now != "" && !wanted[m.ID] && m.From.Auto:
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

// bringBack asks for the versions that moves started from.
func (d *draft) bringBack(ctx context.Context, moves []move) error {
	var releases []release
	for _, m := range moves {
		releases = append(releases, release{m.ID, m.From.Version})
	}
	if slices.ContainsFunc(moves, func(m move) bool { return m.From.onDisk() == "" }) {
		if err := d.needLists(ctx); err != nil {
			return err
		}
	}
	if err := d.learn(ctx, releases); err != nil {
		return err
	}
	var lost []move
	for i, m := range moves {
		if archive := m.From.intact(); d.known[releases[i]] == nil && archive != "" {
			p, err := readControl(ctx, archive)
			if err != nil {
				return err
			}
			p.id, p.deb = m.ID, deb{Name: p.Name, Arch: p.Arch, Version: p.Version}
			d.known[releases[i]] = p
		}
		if d.known[releases[i]] == nil {
			lost = append(lost, m)
		}
	}
	stuck := ids(where(lost, move.replaces))
	if len(stuck) > 0 && d.undone.Work.Upgrade {
		return fault.Refused("the earlier version of %s can no longer be had", some(stuck)).WithCode("irreversible").Then("Nothing was changed.")
	}
	if len(stuck) > 0 { // versions go back together or not at all
		d.warn("The upgrade of %s stays: the earlier version of %s can no longer be had.", some(ids(where(moves, move.replaces))), some(stuck))
		moves = where(moves, move.removes)
	}
	for _, m := range moves {
		d.install[m.ID] = m.From.Version
	}
	lost = where(lost, move.removes)
	offers, err := d.offers(ctx, ids(lost))
	for _, m := range lost {
		if d.install[m.ID] = offers[m.ID].candidate; err == nil && d.install[m.ID] == "" {
			return fault.Refused("%s can no longer be had", m.ID).WithCode("irreversible").Then("Nothing was changed.")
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
	wanted := d.db.wants(d.After)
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
		return fault.Refused("cannot undo change %d alone: %s would have to go too", d.Undoing.ID, some(outside)).WithCode("depended-on").
			Then("Nothing was changed. To let that go, run `reeve remove %s` first.", outside[0])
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
		for _, id := range append(ids(did.Work.Moves), did.Chose...) {
			d.later[id] = past.ID
		}
		for _, f := range did.Work.Settings {
			if f.Kind == held && f.On && d.db.installed[f.Name].held() {
				d.later[f.Name] = past.ID
			}
		}
	}
	return nil
}

func (d *draft) dependedOn(later int, how string) error {
	return fault.Refused("cannot undo change %d alone: change %d %s", d.Undoing.ID, later, how).WithCode("depended-on").
		Then("Nothing was changed. Undo that one first, with `reeve undo %d`.", later)
}
