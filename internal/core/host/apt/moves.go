package apt

import (
	"context"
	"maps"
	"slices"
	"strings"

	stem "reeve/internal/core/stem/apt"
)

// writeMoves turns the draft into moves, and brings the record up to date with them.
func (d *draft) writeMoves(ctx context.Context) error {
	touched := maps.Clone(d.leaving)
	for id := range d.arriving {
		touched[id] = true
	}
	var present []release
	for id := range touched {
		if version := d.db.Version(id); version != "" {
			present = append(present, release{id, version})
		}
	}
	if err := d.learn(ctx, present); err != nil {
		return err
	}
	for id, auto := range d.marks {
		if p := d.db.Installed[id]; p != nil && p.Auto != auto {
			touched[id] = true
		}
	}
	d.detail.Work.Undo, d.detail.Work.Unfinished = d.Undoing != nil, d.db.Unsound()
	d.detail.Forgot = map[string]origin{}
	despite := d.doneWithout()
	for _, id := range sorted(touched) {
		m, p := stem.Move{ID: id}, d.db.Installed[id]
		was, recorded := d.record.Packages[id]
		if p != nil {
			m.From, m.To = p.Deb, p.Deb
			if entry := d.known[release{id, p.Version}]; entry != nil {
				m.From.SHA256, m.From.Size = entry.SHA256, entry.Size
			}
		}
		if entry := d.arriving[id]; entry != nil {
			m.To, m.Covers = entry.Deb, d.examined[id].covers
			m.To.Auto = p == nil || p.Auto
			if m.Again = d.again[id] && entry.Version == p.Version; m.Again {
				m.From = m.To // two archives of one version cannot both be kept
			}
		}
		if auto, marked := d.marks[id]; marked {
			m.To.Auto = auto
		}
		switch {
		case d.leaving[id]:
			m.To, m.Purge = stem.Deb{}, d.Undoing != nil && was.Brought && !was.Residue
			d.detail.Forgot[id] = was
			delete(d.record.Packages, id)
		case p == nil:
			m.Purge = d.db.Residue[id] == nil
			if !recorded { // an undo has put back what the record said before
				d.record.Packages[id] = origin{Brought: true, Residue: !m.Purge, Measured: true, Despite: despite[id]}
			}
		case m.From.Auto != m.To.Auto && !was.Brought:
			d.record.Packages[id] = origin{Promoted: m.From.Auto}
		}
		d.detail.Work.Moves = append(d.detail.Work.Moves, m)
	}
	maps.DeleteFunc(d.record.Packages, func(_ string, o origin) bool { return !o.Brought && !o.Promoted })
	return nil
}

// doneWithout returns, for each new package, the installed ones that recommend it and have done without it.
func (d *draft) doneWithout() map[string][]string {
	users := map[string][]string{}
	for id, p := range d.arriving {
		if d.db.Installed[id] != nil {
			continue
		}
		names := []string{p.Name}
		for _, provided := range p.Provisions() {
			names = append(names, provided.Name)
		}
		for _, user := range d.db.Installed {
			if slices.ContainsFunc(names, func(name string) bool { return mentions(user.Recommends, name) }) {
				users[id] = append(users[id], user.ID)
			}
		}
		slices.Sort(users[id])
	}
	return users
}

func mentions(field, name string) bool {
	return strings.Contains(field, name) && slices.Contains(strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(" \n,|(:", r) }), name)
}
