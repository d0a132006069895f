package apt

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
)

// reverted returns the changes that replaced files and share a package with
// this undo or rollback, newest first.
func (m *measure) reverted() (changes []string) {
	for change, t := range m.ledger.Changes {
		shares := slices.ContainsFunc(m.moves, func(move Move) bool { from, moved := t.From[move.ID]; return moved && from == move.To.Version })
		if m.back && shares {
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b string) int { return m.ledger.Changes[b].Began.Compare(m.ledger.Changes[a].Began) })
	return changes
}

// putBack returns the paths that it has restored, in an undo or a rollback:
// those that the changes now taken back had replaced, if nobody had touched
// them since, and those of the person's that a removal has just deleted. It leaves those that have returned.
func (m *measure) putBack(db *Database, returned set) (back set, err error) {
	due := items{}
	if m.back && slices.ContainsFunc(m.moves, func(move Move) bool { return move.Removes() && m.ledger.installOf(move.ID) != nil }) {
		for path, was := range m.before {
			_, made := m.ledger.Made[path]
			own := was.shipped && !was.folder() || was.Unread || was.folder() && (made || PlaceOf(path) != ConfigurationPlace)
			if !own && LookAt(path) == nil && !m.owned(path, was) && !dangles(path, was) {
				due[path] = was
			}
		}
	}
	for _, change := range m.reverted() {
		originals, readErr := readItems(snapshotFile(change))
		err = errors.Join(err, readErr)
		t := m.ledger.Changes[change]
		whole := !slices.ContainsFunc(sorted(t.From), func(id string) bool { return db.Version(id) != t.From[id] })
		for path, r := range t.Replaced {
			// While some of its packages stay, an edit may be theirs. What those that went have taken along is not.
			was, now := cmp.Or(due[path], m.before[path]), LookAt(path)
			taken := was != nil && (now == nil || now.link() != was.link() || was.link() && dangles(path, ReadItem(path, 0)))
			if it := originals[path]; it != nil && !returned[path] && !(it.shipped && dangles(path, it)) && was.Sum() == r.Left && (whole || taken) {
				due[path] = originals[path]
			}
		}
		due.withFolders(originals)
	}
	back = set{}
	for _, path := range sorted(due.withFolders(m.before)) {
		it, now := due[path], ReadItem(path, maxSaved)
		// Since a measure was cut short, anyone may have written the file.
		aside := m.resumed && now != nil && !now.folder() && !now.is(m.before[path])
		if it.folder() && now != nil || it.is(now) {
			continue
		} else if putErr := put(path, it, aside); putErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", plain.Line(path), putErr))
		} else if !it.folder() {
			back[path] = true
		}
	}
	return back, err
}

// dangles reports whether an item is a link that would now lead nowhere.
func dangles(path string, it *item) bool {
	if !it.link() {
		return false
	}
	target := string(it.data)
	return !durable.Exists(plain.Either(filepath.IsAbs(target), target, filepath.Dir(path)+"/"+target))
}
