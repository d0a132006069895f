package apt

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	stem "reeve/internal/core/stem/apt"
)

// describePurge says what is known of the fate of the configuration of the
// packages that go. What their scripts would delete is measured only when they have gone.
func (d *draft) describePurge(context.Context) error {
	var purged, unmeasured []string
	for i, m := range d.detail.Work.Moves {
		if !m.Removes() || !m.Purge {
			continue
		}
		p := d.db.Installed[m.ID]
		leaves := p.Conffiles != "" || stem.LookAt(p.Info("postrm")) != nil
		if d.detail.Work.Moves[i].Purge = d.detail.Forgot[m.ID].Measured; leaves && d.detail.Forgot[m.ID].Measured {
			purged = append(purged, m.ID)
		} else if leaves {
			unmeasured = append(unmeasured, m.ID)
		}
	}
	if len(unmeasured) > 0 {
		d.warn("The configuration of %s stays: reeve has no record of what the install made.", some(unmeasured))
	}
	if len(purged) == 0 {
		return nil
	}
	d.warn("What the install of %s made, and nobody has touched, is saved and then deleted, "+
		"where the purge can be tried first and is seen to lose nothing. Other files and data stay.", some(purged))
	// Only root can read the ledger. Without it, the sentence above is all that is known.
	if l, err := stem.ReadLedger(); err == nil {
		if changed := changedSince(l, purged); len(changed) > 0 {
			d.warn("Changed or new since the install, and so kept: %s.", stem.SomePaths(changed))
		}
	}
	return nil
}

// changedSince lists the files that the installs of packages made in /etc and
// that have changed, and those that have appeared in the folders that they made.
func changedSince(l *stem.Ledger, ids []string) []string {
	changed, seen := set{}, set{}
	for _, root := range sorted(l.Made) {
		if seen[root] || !slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(l.Packages[id], l.Made[root].By) }) {
			continue
		}
		filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if seen[path] = true; stem.PlaceOf(path) != stem.ConfigurationPlace {
				return nil
			}
			entry, made := l.Made[path]
			if it := stem.ReadItem(path, stem.MaxMeasured); it != nil && it.Mode.IsRegular() && (!made || !it.Unread && it.Sum() != entry.Sum) {
				changed[path] = true
			}
			return nil
		})
	}
	return sorted(changed)
}
