package apt

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"
)

// record brings the ledger up to date, and returns what was overwritten or deleted and is no package's own.
func (m *measure) record(after items) (saved items) {
	l, ended := m.ledger, cmp.Or(m.ended, time.Now())
	t, again := l.Changes[m.change] // as in its rollback
	if !again {
		t = &trace{Began: m.began, Ended: ended, Replaced: map[string]replaced{}}
		l.Changes[m.change] = t
	}
	saved = items{}
	vanished := map[string]made{} // packages' own files, by their sums
	removal := !slices.ContainsFunc(m.moves, func(m Move) bool { return !m.Removes() })
	for path, was := range m.before {
		now := after[path]
		if was.is(now) {
			continue
		}
		own := was.shipped || m.owned(path, was)
		if entry, known := l.Made[path]; known && now == nil {
			vanished[entry.Sum] = entry
			delete(l.Made, path)
		} else if known && entry.Sum == was.Sum() && !now.changed.After(ended) {
			l.Made[path] = made{entry.By, now.Sum()}
		}
		// A link that went with its target is no loss. But another package may have
		// taken it, and then the one that comes back does not make it again.
		if now == nil && dangles(path, was) && !(own && removal) {
			was.shipped = true
		} else if own || was.folder() {
			continue
		}
		if saved[path] = was; !again && !was.Unread && utf8.ValidString(path) && (now == nil || !now.changed.After(ended)) {
			t.Replaced[path] = replaced{was.Sum(), now.Sum()}
		}
	}
	// What comes back with a package that reeve did not install is not the change's work.
	foreign := again && slices.ContainsFunc(m.moves, func(move Move) bool { return !move.Removes() && l.installOf(move.ID) == nil })
	for path, now := range after {
		if now == nil || m.before[path] != nil || !utf8.ValidString(path) || l.original(path, now) || now.changed.After(ended) {
			continue
		}
		// A file that appears while packages only leave is their last state, and not their configuration.
		if !foreign && (!removal || now.link()) {
			l.Made[path] = made{m.change, now.Sum()}
		} else if renamed, found := vanished[now.Sum()]; found {
			l.Made[path] = renamed
		}
	}
	if again {
		return saved
	}
	if len(t.Replaced) > 0 {
		t.From = map[string]string{}
	}
	for _, move := range m.moves {
		if t.From != nil {
			t.From[move.ID] = move.From.Version
		}
		if move.Adds() && move.Purge {
			l.Packages[move.ID] = []string{m.change}
		} else if len(l.Packages[move.ID]) > 0 {
			l.Packages[move.ID] = append(l.Packages[move.ID], m.change)
		}
	}
	return saved
}
