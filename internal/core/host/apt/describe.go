package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

// describe gives the facts of a review.
func (d *draft) describe(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		d.describeMoves, d.describeFiles, d.describeReinstall, d.describePurge, d.describeUndo, d.describeErasure, d.describeUnits, d.describeClean,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	for _, t := range d.detail.Work.Settings {
		if d.facts.Marks = append(d.facts.Marks, host.HoldMark(t.Name, t.On)); !t.On {
			d.facts.Released = append(d.facts.Released, t.Name)
		}
	}
	d.detail.Work.Grows = d.facts.DiskBytes
	return stem.Room("/usr", d.facts.DiskBytes)
}

func (d *draft) describeMoves(ctx context.Context) error {
	moves := d.detail.Work.Moves
	offers, err := d.offers(ctx, stem.IDs(stem.Where(moves, stem.Move.Replaces)))
	if err != nil {
		return err
	}
	var expected forecast
	if len(d.arriving) > 0 {
		expected = d.forecast(ctx, slices.ContainsFunc(moves, stem.Move.Adds), d.report)
	}
	moved, harmless, unseen := false, true, false
	for _, m := range moves {
		old, entry := d.db.Installed[m.ID], d.arriving[m.ID]
		load, examined := d.examined[m.ID]
		if !examined && entry != nil {
			load, unseen = expected.of(entry, old), unseen || expected.blind && m.Adds()
		}
		if !m.Adds() && !m.Removes() && m.From.Auto != m.To.Auto {
			d.facts.Marks = append(d.facts.Marks, fmt.Sprintf("mark %s as %s", m.ID, plain.Either(m.To.Auto, "installed automatically", "chosen by hand")))
		}
		switch {
		case m.Marks():
			continue
		case m.Removes():
			// Being in the genome does not count: an adoption would then be a way round the question.
			foreign := !d.detail.Forgot[m.ID].Brought
			d.facts.Remove = append(d.facts.Remove, host.Package{
				Name: m.ID, Version: old.Version, Summary: old.Summary, Foreign: foreign, Chosen: !m.From.Auto || !d.unneeded[m.ID],
			})
			if slices.Contains([]string{"openssh-server", "network-manager", "ifupdown", "netplan.io"}, m.ID) {
				d.warn("Without %s, you may no longer reach this machine over the network.", m.ID)
			}
		case m.Adds():
			line := host.Package{Name: m.ID, Version: entry.Version, Summary: entry.Summary}
			load.describe(&line)
			d.facts.Add = append(d.facts.Add, line)
			d.consent(entry)
		default:
			line := host.Package{Name: m.ID, Version: entry.Version, From: old.Version, Summary: entry.Summary}
			line.Security = offers[m.ID].fix(old.Version, entry.Version) != ""
			load.describe(&line)
			d.facts.Upgrade = append(d.facts.Upgrade, line)
		}
		moved = true
		harmless = harmless && (old == nil || !lingers(old, m.Removes())) &&
			(entry == nil || !load.boots() && !mayBoot(entry, examined || !expected.blank()))
		if old != nil {
			d.facts.DiskBytes -= old.DiskBytes
		}
		if entry != nil {
			d.facts.DiskBytes += entry.DiskBytes
			if d.noteSnap(entry, old); m.To.OnDisk() == "" && d.files[m.ID] == nil {
				d.facts.DownloadBytes += m.To.Size
			}
			d.noteReboot(m)
		}
	}
	if unseen {
		d.warn("Without the sources' lists of files (Contents), this review may miss a service or a right that a package brings.")
	}
	d.facts.NoReboot = moved && harmless && d.facts.Reboot == ""
	return nil
}

// consent asks for one where a new package is from a component for unfree software, and keeps it in the genome.
func (d *draft) consent(p *stem.Package) {
	component, _, _ := strings.Cut(p.Section, "/")
	_, returning := d.undone.Forgot[p.ID]
	if returning || !slices.Contains([]string{"non-free", "non-free-firmware", "multiverse", "restricted"}, component) {
		return
	}
	given := false
	for _, want := range d.Before.Packages {
		given = given || slices.Contains(want.Unfree, p.Name)
	}
	if !given {
		d.facts.Unfree = append(d.facts.Unfree, p.Name)
	}
	for _, id := range d.detail.Chose {
		if want, direct := d.After.Packages[key(id)]; direct && !d.syncing() && d.arriving[id] != nil && !slices.Contains(want.Unfree, p.Name) {
			want.Unfree = slices.Sorted(slices.Values(append(slices.Clone(want.Unfree), p.Name)))
			d.After.Packages[key(id)] = want
		}
	}
}

// describeUndo says what an undo would have to do without, and counts the
// present versions that are downloaded for its sake.
func (d *draft) describeUndo(ctx context.Context) error {
	moves := d.detail.Work.Moves
	lost := stem.Where(moves, func(m stem.Move) bool {
		return !m.Adds() && !m.Marks() && !m.Again && m.From.SHA256 == "" && m.From.OnDisk() == ""
	})
	stuck := stem.Where(lost, stem.Move.Replaces)
	_, cleaning := d.Action.(action.Clean)
	var spare int64
	for i, m := range moves {
		if m.Again {
			continue
		} else if cleaning || m.Replaces() && len(stuck) > 0 {
			moves[i].From.SHA256, moves[i].From.Size = "", 0 // not worth keeping
		} else if !m.Adds() && !m.Marks() && m.From.OnDisk() == "" {
			spare += m.From.Size
		}
	}
	if d.facts.DownloadBytes += spare; spare > 0 {
		d.warn("The download includes %s of the present versions, which are kept so that the change can be taken back.", humanize.Bytes(uint64(spare)))
	}
	if d.Undoing != nil && !d.rewinding() {
		return nil
	}
	versions := func(moves []stem.Move) string {
		var names []string
		for _, m := range moves {
			names = append(names, m.ID+" "+m.From.Version)
		}
		return some(names)
	}
	lost = stem.Where(lost, stem.Move.Removes)
	offers, err := d.offers(ctx, stem.IDs(lost))
	gone := stem.Where(lost, func(m stem.Move) bool { return len(offers[m.ID].versions) == 0 })
	switch {
	case len(stuck) > 0 && d.detail.Work.Upgrade:
		d.facts.Irreversible = versions(stuck) + " can no longer be had"
	case len(gone) > 0:
		d.facts.Irreversible = versions(gone) + " can no longer be had"
	case len(stuck) > 0:
		d.warn("An undo would leave the upgrades in place: %s can no longer be had.", versions(stuck))
	case len(lost) > 0:
		d.warn("An undo would bring back a newer version: %s can no longer be had.", versions(lost))
	}
	return err
}
