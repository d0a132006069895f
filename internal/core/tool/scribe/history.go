package scribe

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
)

const (
	snapshotFormat = 1
	snapshotsKept  = 100
	// snapshotLife is the least that one lasts, or a run of small writes could make an earlier one permanent.
	snapshotLife = 7 * 24 * time.Hour
	maxSnapshots = 1 << 30 // bytes, of all together
)

// A History is one person's snapshots: a numbered file for each write that stands.
type History struct{ person account.Account }

// HistoryOf returns the person's history. It touches nothing.
func HistoryOf(person account.Account) History { return History{person} }

func (h History) dir() string { return filepath.Join(h.person.StateDir(), "snapshots") }

// A Snapshot is a write that can be undone.
type Snapshot struct {
	Time      time.Time
	Principal policy.Principal
	Summary   string // what the write did: "create ~/projects/site/Makefile"

	history History
	path    string
	changes []change
}

// stored is a snapshot's file.
type stored struct {
	Time      time.Time        `json:"time"`
	Principal policy.Principal `json:"principal"`
	Changes   []change         `json:"changes"` // with no Data in After
}

// ready returns why there can be no snapshot of w, or nil.
func (h History) ready(w *Write) error {
	err := durable.Mkdir(h.dir(), 0o700)
	if err == nil {
		err = unix.Access(h.dir(), unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written", h.dir())
	}
	size, err := w.storedSize()
	if err != nil {
		return err
	}
	paths, _, _ := h.files() // save reports what is wrong with the folder
	_, err = makeRoom(paths, size)
	return err
}

// storedSize is the most that w's snapshot takes.
func (w *Write) storedSize() (size int64, err error) {
	const fields = 400 // bytes of a change, beside its path and data
	for _, c := range w.changes {
		path, err := jsontext.AppendQuote(nil, c.Path)
		if err != nil {
			return 0, errors.New("a name in it is not UTF-8")
		}
		size += int64(fields + len(path) + base64.StdEncoding.EncodedLen(len(c.Before.Data)))
	}
	if size > 2*MaxBytes-fields { // or it could not be loaded
		return 0, errors.New("it changes too many files")
	}
	return size, nil
}

// makeRoom returns the snapshots that must go for one more of that size. It
// fails where only one that is younger than snapshotLife would make room.
func makeRoom(paths []string, size int64) (stale []string, err error) {
	infos := make([]fs.FileInfo, len(paths))
	for i, path := range paths {
		if infos[i], err = os.Lstat(path); err == nil {
			size += infos[i].Size()
		}
	}
	for i, info := range infos {
		if info != nil && time.Since(info.ModTime()) > snapshotLife && (size > maxSnapshots || len(paths)-i >= snapshotsKept) {
			stale, size = append(stale, paths[i]), size-info.Size()
		}
	}
	if size > maxSnapshots {
		return nil, fmt.Errorf("the last week's snapshots in %s have reached %d GiB", filepath.Dir(paths[0]), maxSnapshots>>30)
	}
	return stale, nil
}

// files returns the snapshots' paths, oldest first, and the highest number.
func (h History) files() (paths []string, highest int, err error) {
	entries, err := os.ReadDir(h.dir())
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			paths, highest = append(paths, filepath.Join(h.dir(), entry.Name())), max(highest, number)
		}
	}
	return paths, highest, err
}

func (h History) save(w *Write, who policy.Principal) (string, error) {
	unlock, err := durable.Lock(filepath.Join(h.dir(), "lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	paths, highest, err := h.files()
	if err != nil {
		return "", err
	}
	size, _ := w.storedSize() // the plan has checked it
	stale, err := makeRoom(paths, size)
	if err != nil {
		return "", err
	}
	record := stored{time.Now(), who, slices.Clone(w.changes)}
	for i := range record.Changes {
		record.Changes[i].After.Data = nil
	}
	path := filepath.Join(h.dir(), fmt.Sprintf("%09d.json", highest+1))
	if err := durable.Save(path, snapshotFormat, record, 0o600); err != nil {
		return "", err
	}
	for _, old := range stale {
		os.Remove(old)
	}
	return path, nil
}

// Last returns the latest write that has not been undone, or nil. Root may call it for the person.
func (h History) Last() (*Snapshot, error) {
	paths, _, err := h.files()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Failed("cannot read the snapshots: %w", err)
	} else if len(paths) == 0 {
		return nil, nil
	}
	path := paths[len(paths)-1]
	var record stored
	if err := durable.Load(path, snapshotFormat, &record); err != nil {
		return nil, fault.Failed("%w", err).Then("Move that file away to undo the writes before it. The write that it records can then not be undone.")
	}
	did := Write{changes: record.Changes, short: h.short}
	return &Snapshot{record.Time, record.Principal, did.Summary(), h, path, record.Changes}, nil
}

func (h History) short(path string) string { return fence.Short(path, h.person.HomeDir()) }

// An Undo is the planned way back from a snapshot. Its Summary and Diff are its review.
type Undo struct {
	Write
	// Edited names the files that were changed after the write. Restoring them
	// loses those edits, so it takes a confirmation of its own, which --yes is not.
	Edited []string

	snapshot string
}

// Undo plans the way back, and changes nothing. The process must run as the
// person, since a snapshot is a file of theirs and names any path it likes.
func (s *Snapshot) Undo() (*Undo, error) {
	if s.history.person.UID != uint32(os.Geteuid()) {
		return nil, fault.Refused("cannot restore %s's files from another account", s.history.person.Name)
	}
	u := &Undo{Write: Write{short: s.history.short}, snapshot: s.path}
	for _, c := range s.changes {
		now, err := Inspect(c.Path)
		if err == nil && now.Kind != Absent && c.Before.Kind != Absent && now.Kind != c.Before.Kind {
			err = fmt.Errorf("it is now a %s", now.Kind)
		}
		if err != nil {
			return nil, u.failure(c.Path, err).Then("Move it away and undo again, or remove %s to give up that snapshot.", s.path)
		}
		if now.Same(c.Before) {
			continue
		}
		if !now.Same(c.After) {
			u.Edited = append(u.Edited, plain.Line(u.short(c.Path)))
		}
		u.changes = append(u.changes, change{c.Path, now, c.Before})
	}
	// Folders that have gone since are made again.
	planned := map[string]bool{}
	for _, c := range u.changes {
		planned[c.Path] = true
	}
	u.addFolders(planned)
	return u, nil
}

// Apply restores the files, and drops the snapshot. If any was edited, it
// declines unless overEdits is set. It fails if one has changed since the plan.
func (u *Undo) Apply(overEdits bool) error {
	if len(u.Edited) > 0 && !overEdits {
		return fault.Declined("cannot undo the write: %s changed after it", plain.List(u.Edited)).
			Then("Run `reeve undo` on a terminal to restore it anyway, and lose the later edits.").Unchanged()
	}
	if err := u.apply(); err != nil {
		return err
	}
	return durable.Remove(u.snapshot)
}
