package apt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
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

// watchElsewhere adds the files outside /etc that the moves put at risk, and marks what packages shipped.
func (m *measure) watchElsewhere(ctx context.Context, db *Database) error {
	resolve, shipped, left := realPaths(), set{}, int64(maxSaved)
	watch := func(path string) error {
		if place := PlaceOf(path); m.before[path] != nil || place == registerPlace || place == accountsPlace {
			return nil
		}
		it := readPinned(path, left)
		if it != nil && it.Unread {
			return fault.Failed("it would delete or overwrite %s, and reeve cannot save that: it saves %d MiB at most", plain.Line(path), maxSaved>>20).
				Then("Move what you want to keep out of the way, and try again.")
		} else if it != nil {
			m.before[path], left = it, left-int64(len(it.data))
		}
		return nil
	}
	var risked, scripted, prerms []string
	for _, move := range m.moves {
		p := db.Installed[move.ID]
		if p == nil {
			continue
		}
		edited := p.edited()
		for path, sum := range p.Configuration() {
			if shipped[resolve(path)] = true; md5Of(path) != sum {
				edited = append(edited, path)
			}
		}
		for _, path := range p.Files() {
			shipped[resolve(path)] = true
		}
		for _, path := range edited {
			delete(shipped, resolve(path))
			risked = append(risked, resolve(path))
		}
		if move.Removes() && (durable.Exists(p.Info("prerm")) || durable.Exists(p.Info("postrm"))) {
			scripted, prerms = append(scripted, p.Name+":"+p.Arch), append(prerms, p.Info("prerm"))
		}
	}
	for path, it := range m.before {
		// What dpkg was unpacking when it was stopped is nobody's to get back.
		it.shipped = shipped[path] || slices.Contains([]string{".dpkg-new", ".dpkg-tmp"}, filepath.Ext(path))
	}
	for _, move := range Where(m.moves, func(m Move) bool { return m.Covers && !m.Removes() }) {
		covers := Covering(nil)
		Walk(ctx, move.To.kept(), func(name string, mode os.FileMode) {
			if covers(name, mode) && !shipped[resolve(name)] {
				risked = append(risked, resolve(name))
			}
		})
	}
	for _, change := range m.reverted() {
		risked = append(risked, sorted(m.ledger.Changes[change].Replaced)...)
	}
	if err := CheckAll(risked, watch); err != nil {
		return err
	}
	for _, change := range m.reverted() {
		for path, r := range m.ledger.Changes[change].Replaced {
			if it := m.before[path]; it != nil && shipped[path] && it.Sum() == r.Left {
				it.shipped = true
			}
		}
	}
	if len(scripted) == 0 {
		return nil
	}
	removal := append([]string{"--force-depends,remove-reinstreq,remove-protected", "--remove"}, scripted...)
	diff, err := rehearse(ctx, nil, removal...)
	if err != nil {
		// A prerm that needs its service fails only on the view, and dpkg then never comes to the postrm.
		var rest difference
		rest, m.untried = rehearse(ctx, prerms, removal...)
		diff.deleted = append(diff.deleted, rest.deleted...)
		maps.Copy(diff.written, rest.written)
	}
	data := func(path string, it *item) error {
		if place := PlaceOf(path); it == nil || place != dataPlace && place != logPlace || !it.folder() && (shipped[path] || m.owned(path, it)) {
			return nil
		} else if namesProcess(path) {
			return nil // it goes with its daemon, and put back it might keep the next one from starting
		}
		return watch(path)
	}
	return cmp.Or(diff.eachDeleted(data), CheckAll(sorted(diff.written), func(path string) error { return data(path, LookAt(path)) }))
}

// namesProcess reports whether a file is the PID file of a process that runs.
func namesProcess(path string) bool {
	if filepath.Ext(path) != ".pid" {
		return false
	}
	it := readPinned(path, 4096)
	if it == nil {
		return false
	}
	pid, _, _ := strings.Cut(string(it.data), "\n")
	return pid != "" && MadeOf(pid, Digits) && durable.Exists("/proc/"+pid)
}

// owned reports whether something is the own file of a package that moves.
func (m *measure) owned(path string, it *item) bool {
	return slices.ContainsFunc(m.moves, func(move Move) bool { return m.ledger.owns(move.ID, path, it) })
}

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
