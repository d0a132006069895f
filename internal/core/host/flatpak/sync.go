package flatpak

import (
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/flatpak"
)

// sync brings the machine to a whole genome.
func (d *draft) sync() error {
	missing := slices.DeleteFunc(sorted(d.After.Flatpaks), func(id string) bool { return len(d.in.Apps(id)) > 0 })
	source, listed := d.After.FlatpakSources[stem.Flathub]
	if !stem.Present() {
		if d.facts.Later = missing; listed && !source.Off {
			d.facts.Later = append(missing, stem.Flathub)
		}
		if len(d.facts.Later) > 0 {
			d.warn("Only Flatpak can tell sizes and permissions, so a second review follows once it is set up: for %s.", plain.Some(d.facts.Later, 8))
		}
		return nil
	}
	for _, id := range sorted(d.Before.Flatpaks) {
		if _, wanted := d.After.Flatpaks[id]; !wanted && slices.Contains(d.record.Brought, id) {
			d.remove(id)
		}
	}
	// The machine that the genome comes from may have had Flathub without reeve.
	needed := slices.ContainsFunc(missing, func(id string) bool { return d.After.Flatpaks[id].Remote == stem.Flathub })
	if listed || needed {
		d.switchFlathub(!source.Off) // Flatpak is there, so it cannot fail
	}
	if err := d.syncApps(missing); err != nil {
		return err
	}
	if was, had := d.Before.FlatpakSources[stem.Flathub]; had && !was.Off && !listed && slices.Contains(d.record.Brought, stem.Flathub) {
		d.dropFlathub(stem.Absent)
	}
	for _, id := range append(sorted(d.Before.FlatpakHolds), sorted(d.After.FlatpakHolds)...) {
		_, on := d.After.FlatpakHolds[id]
		if err := d.hold(id, on); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) syncApps(ids []string) error {
	var wishes []stem.Wish
	for _, id := range ids {
		wishes = append(wishes, stem.Wish{Word: id, Remote: d.After.Flatpaks[id].Remote, Branch: d.After.Flatpaks[id].Branch})
	}
	if len(wishes) == 0 {
		return nil
	}
	found, err := d.survey(wishes...)
	if err != nil {
		return err
	}
	lacks := &host.Unobtainable{Entries: map[genome.Key]string{}}
	for i, answer := range found.Answers {
		if answer.Why == "" && answer.Ref.ID() != ids[i] {
			answer.Why = "its source spells that ID " + answer.Ref.ID()
		}
		switch {
		case answer.Unreachable: // the genome goes on wanting it
			d.warn("%s is left for a later `reeve sync`: %s.", ids[i], answer.Why)
			d.facts.LeftOut = append(d.facts.LeftOut, ids[i])
			if wishes[i].Remote == stem.Flathub {
				d.flathub = d.in.State(stem.Flathub)
			}
		case answer.Why != "" && d.Before.Flatpaks[ids[i]] == d.After.Flatpaks[ids[i]]:
			d.warn("%s is left out: %s.", ids[i], answer.Why)
			d.facts.LeftOut = append(d.facts.LeftOut, ids[i])
		case answer.Why != "":
			lacks.Err = fault.Failed("cannot install %s: %s", ids[i], answer.Why).Unchanged()
			lacks.Entries[genome.Key{Section: "flatpaks", Name: ids[i]}] = answer.Why
		default:
			d.take(answer.Builds)
		}
	}
	if lacks.Err != nil {
		return lacks
	}
	return nil
}

// dropFlathub takes back reeve's turning it on, unless something that stays came from it.
func (d *draft) dropFlathub(to stem.State) {
	users := d.staying(func(b stem.Build) bool { return b.Remote == stem.Flathub && b.Ref.IsApp() })
	if len(users) == 0 {
		users = d.staying(func(b stem.Build) bool { return b.Remote == stem.Flathub })
	}
	if len(users) == 0 && d.flathub != stem.Absent {
		d.flathub = to
	}
	if d.flathub != stem.On {
		return
	}
	if d.After.FlatpakSources[stem.Flathub] = (genome.FlatpakSource{}); d.Undoing != nil {
		d.warn("Flathub stays on, for the sake of %s.", plain.Some(users, 6))
	}
}
