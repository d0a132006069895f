// Package scribe is the only writer in a person's home. A write is planned,
// which changes nothing and gives a diff to review; then applied, behind a
// snapshot; and can be undone.
package scribe

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/fence"
)

// MaxBytes is the limit on the new content of one write, and on the old
// content that its snapshot can hold.
const MaxBytes = 32 << 20

// A Scribe writes for one person.
type Scribe struct {
	fence   *fence.Fence
	history History
	running *fence.List
}

// New returns a scribe that holds the write fence, and keeps its snapshots in history.
func New(f *fence.Fence, history History) *Scribe {
	return &Scribe{f, history, fence.NewList(f.Home(), selfRunning())}
}

// A Kind is what stands at a path.
type Kind string

// The kinds.
const (
	Absent Kind = "absent"
	File   Kind = "file"
	Folder Kind = "folder"
)

// A State is all that the scribe keeps of a path.
type State struct {
	Kind Kind        `json:"kind"`
	Mode fs.FileMode `json:"mode,omitzero"` // permissions only
	Data []byte      `json:"data,omitempty"`
	Sum  string      `json:"sha256,omitempty"` // of the content, even where Data is left out
}

// Content is the state of a file. With a mode of 0, an edit keeps the mode that the file has.
func Content(data []byte, mode fs.FileMode) State {
	return State{File, mode.Perm(), data, fmt.Sprintf("%x", sha256.Sum256(data))}
}

// Same reports whether s and t have one kind, mode and content. A folder's mode does not count.
func (s State) Same(t State) bool {
	return s.Kind == t.Kind && (s.Kind != File || s.Mode == t.Mode && s.Sum == t.Sum)
}

// An Edit asks that an absolute path come to a state.
type Edit struct {
	Path string
	To   State
	// From, if set, is the state from which To was worked out. The edit fails if the path has left it.
	From *State
}

// A change is an edit of a real path, and what it replaces.
type change struct {
	Path   string `json:"path"`
	Before State  `json:"before"`
	After  State  `json:"after"`
}

// A Write is a planned set of changes.
type Write struct {
	changes []change // a folder comes before what it holds
	short   func(string) string
	asks    []string
	unsaved string // why there can be no snapshot
}

// Plan judges the edits, reads what they would replace, and adds the folders
// that they need. A file that is given the content that it has is written like
// any other, or the outcome would confirm a guess at a file that may not be read.
func (s *Scribe) Plan(edits ...Edit) (*Write, error) {
	w := &Write{short: s.fence.Short}
	planned := map[string]bool{}
	var added, kept int
	for _, edit := range edits {
		real, err := s.fence.Resolve(edit.Path, fence.Write)
		if err != nil {
			return nil, err
		}
		before, err := Inspect(real)
		switch {
		case err != nil:
		case edit.From != nil && !edit.From.Same(before):
			err = errEdited
		case before.Kind != Absent && edit.To.Kind != Absent && before.Kind != edit.To.Kind:
			err = fmt.Errorf("it is a %s", before.Kind)
		}
		if err != nil {
			return nil, w.failure(edit.Path, err)
		}
		after := edit.To
		if after.Mode = after.Mode.Perm(); after.Kind == File && after.Mode == 0 {
			if after.Mode = 0o644; before.Kind == File {
				after.Mode = before.Mode
			}
		}
		if before.Same(after) && after.Kind != File || planned[real] {
			continue
		}
		planned[real] = true
		w.changes = append(w.changes, change{real, before, after})
		if added += len(after.Data); added > MaxBytes {
			return nil, w.failure(edit.Path, fmt.Errorf("one write may hold %d MiB at most", MaxBytes>>20))
		}
		if kept += len(before.Data); kept > MaxBytes || before.Kind == File && before.Data == nil {
			w.unsaved = fmt.Sprintf("it replaces more than %d MiB", MaxBytes>>20)
		}
		w.classify(s.running, edit.Path, real)
	}
	w.addFolders(planned)
	if err := s.check(w); err != nil {
		return nil, err
	}
	if err := s.history.ready(w); err != nil {
		w.unsaved = cmp.Or(w.unsaved, err.Error())
	}
	return w, nil
}

// addFolders plans the missing folders above each new path, and puts the changes in order.
func (w *Write) addFolders(planned map[string]bool) {
	for _, c := range w.changes {
		for dir := filepath.Dir(c.Path); c.Before.Kind == Absent && !planned[dir]; dir = filepath.Dir(dir) {
			if _, err := os.Lstat(dir); err == nil {
				break
			}
			planned[dir] = true
			w.changes = append(w.changes, change{dir, State{Kind: Absent}, State{Kind: Folder}})
		}
	}
	slices.SortFunc(w.changes, func(a, b change) int { return strings.Compare(a.Path, b.Path) })
}

func (s *Scribe) check(w *Write) error {
	for _, c := range w.changes {
		if err := s.fence.Check(c.Path, fence.Write); err != nil {
			return err
		}
	}
	return nil
}

// Inspect returns the state of a real path, and follows no link. Of a file
// larger than MaxBytes it returns no Data, and a Sum that only tells a change.
func Inspect(real string) (State, error) {
	f, err := fence.OpenReal(real)
	if errors.Is(err, fs.ErrNotExist) {
		return State{Kind: Absent}, nil
	} else if err != nil {
		return State{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return State{}, err
	} else if info.IsDir() {
		return State{Kind: Folder, Mode: info.Mode().Perm()}, nil
	}
	if stat := info.Sys().(*syscall.Stat_t); info.Size() > MaxBytes { // a disk image would take minutes to read
		return State{Kind: File, Mode: info.Mode().Perm(), Sum: fmt.Sprint("unread ", stat.Ino, stat.Size, stat.Ctim)}, nil
	}
	data, err := durable.ReadAll(f, MaxBytes)
	return Content(data, info.Mode()), err
}

// Empty reports whether the write would change nothing.
func (w *Write) Empty() bool { return len(w.changes) == 0 }

// Effect is the write as the policy sees it.
func (w *Write) Effect() policy.Effect {
	if w.unsaved != "" {
		return policy.Effect{Reach: policy.Permanent, Asks: w.asks}
	}
	return policy.Effect{Reach: policy.Own, Asks: w.asks}
}

// Unsaved says why the write can have no snapshot. It is empty if it can be undone.
func (w *Write) Unsaved() string { return w.unsaved }

// Apply takes the snapshot, unless the plan said that there would be none, and
// makes the changes. It fails if a path is no longer as it was reviewed. On
// any failure it puts back what it had changed.
func (s *Scribe) Apply(w *Write, who policy.Principal) error {
	if err := s.check(w); err != nil {
		return err
	}
	if w.unsaved != "" || w.Empty() {
		return w.apply()
	}
	snapshot, err := s.history.save(w, who)
	if err != nil {
		return fault.Failed("cannot take a snapshot: %w", err).Then("Nothing was written.")
	}
	if err = w.apply(); err != nil && !fault.Has(err, partial) {
		os.Remove(snapshot)
	}
	return err
}
