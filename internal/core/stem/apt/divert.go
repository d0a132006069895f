package apt

import (
	"slices"
	"strings"
)

// A diversion has dpkg keep a file under another name, so that a package can put its own in that place.
type diversion struct{ path, aside string }

const diversionsFile = DpkgDir + "/diversions"

// diversionsIn reads dpkg's table of them, which may be nil.
func diversionsIn(table *item) (all []diversion) {
	if table == nil {
		return nil
	}
	resolve := realPaths()
	for lines := range slices.Chunk(strings.Split(string(table.data), "\n"), 3) { // the two names, and who diverts
		if len(lines) == 3 {
			all = append(all, diversion{resolve(lines[0]), resolve(lines[1])})
		}
	}
	return all
}

// followDiversions gives each file that a diversion has moved aside or back unharmed its new name in the copy,
// and returns the paths of those that were moved aside. These keep the old name too, and so are saved:
// an undo must put them back if the package's removal does not. Those that it did are returned: an upgrade
// may have replaced them while they were aside, so the saved one must not go over them.
func (m *measure) followDiversions() (moved []string, returned set) {
	went := func(from, to string) bool {
		was := m.before[from]
		return was != nil && !was.folder() && was.is(ReadItem(to, maxSaved)) && !was.is(ReadItem(from, maxSaved))
	}
	now := diversionsIn(ReadItem(diversionsFile, maxSaved))
	for _, d := range now {
		if m.before[d.aside] == nil && went(d.path, d.aside) {
			m.before[d.aside], moved = m.before[d.path], append(moved, d.path)
		}
	}
	returned = set{}
	for _, d := range m.diversions {
		if slices.Contains(now, d) {
			continue
		}
		there := ReadItem(d.path, maxSaved)
		returned[d.path] = there != nil && !there.is(m.before[d.path]) && LookAt(d.aside) == nil
		if went(d.aside, d.path) {
			// What stood in its place has gone, which is a loss only if someone had edited it.
			if was := m.before[d.path]; was == nil || was.shipped || m.owned(d.path, was) {
				m.before[d.path] = m.before[d.aside]
				delete(m.ledger.Made, d.path)
			}
			delete(m.before, d.aside)
		}
	}
	slices.Sort(moved)
	return moved, returned
}
