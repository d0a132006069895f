package flatpak

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	stem "reeve/internal/core/stem/flatpak"
)

// undo takes back what a change did to the machine. The keeper has reverted the genome.
func (d *draft) undo() error {
	did, err := decode[part](d.Undoing.Plan.Detail)
	if err != nil || did.Work.Empty() {
		return err
	} else if err := d.checkLater(did); err != nil {
		return err
	}
	was, became := did.Work.Flathub[0], did.Work.Flathub[1]
	if was == stem.On {
		d.flathub = stem.On
	}
	var brought []stem.Ref
	for _, m := range did.Work.Moves {
		if _, installed := d.in.Builds[m.Ref()]; m.From == nil && installed && m.Ref().IsApp() {
			d.remove(m.Ref().ID())
		} else if m.From == nil && installed {
			brought = append(brought, m.Ref())
		}
	}
	if err := d.bringBack(did); err != nil {
		return err
	}
	if len(brought) > 0 {
		unused, err := d.unused()
		if err != nil {
			return err
		}
		for _, ref := range sets.Without(brought, sets.Without(brought, unused)) {
			d.moves[ref] = nil
		}
	}
	for id, on := range did.Work.Masks {
		if slices.Contains(d.in.Masks, id) == on {
			d.part.Work.Masks[id] = !on
		}
	}
	if was != became && was != stem.On {
		d.dropFlathub(was)
	}
	return nil
}

// checkLater refuses to pass over a later change that moved what this one upgraded or removed.
func (d *draft) checkLater(did part) error {
	for _, later := range d.Standing {
		since, err := decode[part](later.Plan.Detail)
		if err != nil {
			return err
		}
		for _, m := range since.Work.Moves {
			overlaps := slices.ContainsFunc(did.Left, func(b stem.Build) bool { return b.Ref == m.Ref() })
			if d.Undoing.ID != 0 && later.ID > d.Undoing.ID && since.Keep && overlaps {
				return fault.Refused("cannot undo change %d alone: change %d (%s) also concerns %s", d.Undoing.ID, later.ID, later.Title, m.Ref().Name()).
					WithCode("depended-on").Then("Undo that one first, with `reeve undo %d`.", later.ID).Unchanged()
			}
		}
	}
	return nil
}

// bringBack returns to the builds that a change left: from what was kept, and otherwise from their remotes.
func (d *draft) bringBack(did part) error {
	kept := stem.Kept()
	held := slices.DeleteFunc(slices.Clone(d.in.Masks), func(id string) bool { return did.Work.Masks[id] }) // those go too
	var wishes []stem.Wish
	for _, b := range did.Left {
		now, installed := d.in.Builds[b.Ref]
		replaced := slices.ContainsFunc(did.Work.Moves, func(m stem.Move) bool { return m.Ref() == b.Ref && m.To != nil })
		switch {
		case now.Commit == b.Commit || installed != replaced: // someone has since removed it, or installed it again
		case installed && b.Ref.Covers(held) != "":
			return fault.Refused("cannot take %s back: it is held", b.Ref.Name()).Then("To let it move, run `reeve release %s`.", b.Ref.ID()).Unchanged()
		case d.in.State(b.Remote) != stem.On && (b.Remote != stem.Flathub || d.flathub != stem.On):
			return fault.Failed("cannot bring %s back: its source %s is %s", b.Ref.Name(), b.Remote, d.in.State(b.Remote)).
				Then("Turn that on, and ask again.").Unchanged()
		case kept[b.Ref] == b.Commit:
			b.Download, b.Size = 0, 0
			d.moves[b.Ref] = &b
		case installed:
			wishes = append(wishes, stem.Wish{Ref: b.Ref, Commit: b.Commit})
		case b.Ref.IsApp(): // Flatpak installs only the newest, and its extensions come with it
			wishes = append(wishes, stem.Wish{Ref: b.Ref, Remote: b.Remote})
		}
	}
	world := d.world()
	for _, ref := range sorted(d.moves) {
		if b := d.moves[ref]; b != nil && b.Runtime() != "" && world[b.Runtime()].Ref == "" {
			wishes = append(wishes, stem.Wish{Ref: b.Runtime(), Remote: b.Remote})
		}
	}
	if len(wishes) == 0 {
		return nil
	}
	found, err := d.survey(wishes...)
	for _, answer := range found.Answers {
		if answer.Why != "" {
			return fault.Failed("cannot bring %s back: reeve no longer has it, and %s", answer.Ref.Name(), answer.Why).Unchanged()
		}
		d.take(answer.Builds)
	}
	for _, b := range did.Left {
		if to := d.moves[b.Ref]; to != nil && to.Commit == b.Commit {
			to.Version = b.Version
		} else if to != nil && b.Ref.IsApp() {
			d.warn("reeve no longer has %s %s, so the newest comes back.", b.Ref.Name(), version(b))
		}
	}
	return err
}

// Fold makes one part of several: each ref goes from where the first found it to where the last left it.
func (driver) Fold(details []jsontext.Value) (jsontext.Value, error) {
	all := part{Format: format, Work: stem.Work{Masks: map[string]bool{}}}
	for _, detail := range details {
		p, err := decode[part](detail)
		if err != nil {
			return nil, err
		}
		for _, m := range p.Work.Moves {
			if i := slices.IndexFunc(all.Work.Moves, func(first stem.Move) bool { return first.Ref() == m.Ref() }); i < 0 {
				all.Work.Moves = append(all.Work.Moves, m)
				all.Left = append(all.Left, slices.DeleteFunc(slices.Clone(p.Left), func(b stem.Build) bool { return b.Ref != m.Ref() })...)
			} else if all.Work.Moves[i].To = m.To; all.Work.Moves[i].From == nil && m.To == nil {
				all.Work.Moves = slices.Delete(all.Work.Moves, i, i+1)
			}
		}
		for id, on := range p.Work.Masks {
			if first, changed := all.Work.Masks[id]; changed && first != on {
				delete(all.Work.Masks, id)
			} else {
				all.Work.Masks[id] = on
			}
		}
		all.Work.Flathub = [2]stem.State{cmp.Or(all.Work.Flathub[0], p.Work.Flathub[0]), cmp.Or(p.Work.Flathub[1], all.Work.Flathub[1])}
	}
	return json.Marshal(all, json.Deterministic(true))
}
