package apt

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/core/stem/operation"
)

// pendingDir holds the copy that a measure begins with, until the measure has ended.
const pendingDir = stateDir + "/measuring"

// MaxMeasured is the limit, in bytes, on a file in /etc of which a measure takes a copy.
const MaxMeasured = 16 << 20

// A measure sees what one run of dpkg does to files: to all of /etc, and to
// those elsewhere that are at risk. It saves what is overwritten or deleted,
// keeps the ledger and, in an undo or a rollback, puts back what is not the packages' to take.
type measure struct {
	change  string
	moves   []Move
	back    bool // it is of an undo or a rollback
	file    string
	ledger  *Ledger
	before  items
	began   time.Time
	ended   time.Time // set for one that was cut short
	resumed bool
	untried error // why a removal's scripts could not be tried to their end

	diversions []diversion // as it found them
}

// measureOf returns the measure of the work or, with rollback, that of taking it back.
func (w Work) measureOf(rollback bool) (m *measure, err error) {
	m = &measure{change: w.ID, moves: w.Moves, back: w.Undo || rollback, file: pendingDir + "/" + w.ID + plain.Either(rollback, "-back.tar", ".tar")}
	if rollback {
		m.moves = backwards(w.Moves)
	}
	m.moves = Where(m.moves, func(m Move) bool { return !m.Marks() })
	m.ledger, err = ReadLedger()
	return m, err
}

// resume takes up a measure that was cut short, and reports whether there is one.
func (m *measure) resume() bool {
	before, err := readItems(m.file)
	if err != nil {
		return false
	}
	m.diversions = diversionsIn(before[diversionsFile])
	delete(before, diversionsFile)
	m.before, m.began, m.resumed = before, durable.Modified(m.file), true
	// Who wrote a file after dpkg's last sign of life is not known.
	m.ended = slices.MaxFunc([]time.Time{m.began, durable.Modified(DpkgDir + "/status"), durable.Modified(DpkgDir + "/updates")}, time.Time.Compare)
	return true
}

// begin takes the copy. With makesRoom, one in memory will do where the disk is full.
func (m *measure) begin(ctx context.Context, db *Database, makesRoom bool) error {
	if len(m.moves) == 0 {
		return nil
	}
	m.before = readEtc(nil)
	if err := m.watchElsewhere(ctx, db); err != nil {
		return err
	}
	stored := maps.Clone(m.before)
	if table := ReadItem(diversionsFile, maxSaved); table != nil {
		stored[diversionsFile], m.diversions = table, diversionsIn(table)
	}
	os.RemoveAll(pendingDir)
	if err := stored.write(m.file); err != nil && !makesRoom {
		return err
	}
	var now unix.Timespec
	unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // the clock that stamps files
	m.began = time.Unix(now.Unix())
	return nil
}

// readEtc takes from earlier what has not changed since.
func readEtc(earlier items) items {
	all, left := items{}, int64(maxSaved)
	filepath.WalkDir("/etc/", func(path string, entry fs.DirEntry, err error) error {
		if path = filepath.Clean(path); err != nil || PlaceOf(path) != ConfigurationPlace {
			if err == nil && entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		it := earlier[path]
		if it == nil || !it.stillAt(path) {
			it = readPinned(path, min(MaxMeasured, left))
		}
		if it != nil {
			all[path], left = it, left-int64(len(it.data))
		}
		return nil
	})
	return all
}

// owned reports whether something is the own file of a package that moves.
func (m *measure) owned(path string, it *item) bool {
	return slices.ContainsFunc(m.moves, func(move Move) bool { return m.ledger.owns(move.ID, path, it) })
}

// end compares the files with the copy. What goes wrong here is no reason to fail the change, so it is told.
func (m *measure) end() (effects operation.Effects) {
	if m.before == nil {
		return effects
	}
	say := func(format string, args ...any) { effects.Notes = append(effects.Notes, fmt.Sprintf(format, args...)) }
	db, err := ReadDatabase()
	if err != nil {
		say("What happened to the files could not be measured: %v. The copy from before is %s.", err, m.file)
		return effects
	}
	if m.untried != nil {
		say("Whatever the removal deleted outside /etc may not have been saved: %v.", m.untried)
	}
	moved, returned := m.followDiversions()
	if len(moved) > 0 {
		say("Moved aside under another name (diverted), to make way for a package's own: %s.", SomePaths(moved))
	}
	back, err := m.putBack(db, returned)
	if slices.ContainsFunc(sorted(back), concernsUnits) {
		reloadUnits(context.Background())
	}
	if err != nil {
		say("Not every file could be put back: %v.", err)
	}
	if len(back) > 0 {
		say("Put back, after being deleted or overwritten: %s.", SomePaths(sorted(back)))
	}
	after := readEtc(m.before)
	for path := range m.before {
		if PlaceOf(path) != ConfigurationPlace {
			after[path] = ReadItem(path, maxSaved)
		}
	}
	saved := m.record(after)
	var lost, unsaved []string
	for _, path := range sorted(saved) {
		switch was := saved[path]; {
		case was.Unread:
			unsaved = append(unsaved, path)
			delete(saved, path)
		case slices.Contains(moved, path):
		case back[path]:
			effects.Saved = true // in case it was someone else who changed it while dpkg ran
		case !was.shipped && !m.ledger.original(path, after[path]) && loses(was, after[path]):
			lost = append(lost, path)
		}
	}
	if err := addToSnapshot(m.change, saved.withFolders(m.before)); err != nil {
		unsaved, lost, effects.Saved = append(unsaved, lost...), nil, false
	}
	if len(lost) > 0 {
		effects.Saved = true
		say("Deleted or overwritten during the change, and saved first: %s.", SomePaths(lost))
	}
	if len(unsaved) > 0 {
		say("Deleted or overwritten during the change, and no copy could be saved: %s.", SomePaths(unsaved))
	}
	for _, path := range m.alternates(db, after) {
		say("%s stays as it was. The package's version is beside it, as %s.", plain.Line(strings.TrimSuffix(path, filepath.Ext(path))), plain.Line(path))
	}
	if err := m.ledger.save(db, m.change); err != nil {
		say("What happened to the files is not on record, so an undo will leave the configuration: %v.", err)
	} else if len(unsaved) == 0 {
		os.Remove(m.file)
	}
	return effects
}

// loses reports whether something of a file is no longer in what has taken its place. Added lines lose nothing.
func loses(was, now *item) bool {
	if now == nil || now.Mode != was.Mode || now.uid != was.uid || now.gid != was.gid {
		return true
	}
	lines := set{}
	for line := range bytes.Lines(now.data) {
		lines[string(bytes.TrimSpace(line))] = true
	}
	for line := range bytes.Lines(was.data) {
		if !lines[string(bytes.TrimSpace(line))] {
			return true
		}
	}
	return false
}

// alternates returns the packages' versions of configuration files that dpkg and ucf have left beside the person's.
func (m *measure) alternates(db *Database, after items) []string {
	suffixes, found := []string{".dpkg-dist", ".dpkg-new", ".ucf-dist", ".ucf-new"}, set{}
	for path, now := range after {
		if now != nil && slices.Contains(suffixes, filepath.Ext(path)) && !now.is(m.before[path]) {
			found[path] = true
		}
	}
	for _, move := range m.moves {
		if p := db.Installed[move.ID]; p != nil {
			for path := range p.Configuration() {
				for _, suffix := range suffixes {
					if it := LookAt(path + suffix); it != nil && !it.changed.Before(m.began) {
						found[path+suffix] = true
					}
				}
			}
		}
	}
	return sorted(found)
}
