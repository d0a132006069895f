// Package memory keeps the notes that the agent makes for later conversations.
package memory

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

// Limits on memory.
const (
	MaxText  = 1000 // bytes in a note, before scrubbing
	MaxNotes = 500
)

const format = 1

// A Note is one thing remembered.
type Note struct {
	ID   int       `json:"id"`
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	// Tainted names the untrusted content that had been read when the note was
	// written. Such a note taints whoever recalls it.
	Tainted string `json:"tainted,omitempty"`
}

type stored struct {
	Last  int    `json:"last"` // the highest ID ever given
	Notes []Note `json:"notes"`
}

func path(person account.Account) string { return filepath.Join(person.StateDir(), "memory.json") }

func load(person account.Account) (s stored, err error) {
	if err := durable.Load(path(person), format, &s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return stored{}, fault.Failed("%w", err).Then("`reeve memory forget` starts afresh, and deletes every note for good.")
	}
	return s, nil
}

// List returns the person's notes, oldest first.
func List(person account.Account) ([]Note, error) {
	s, err := load(person)
	return s.Notes, err
}

// Add keeps a note. The caller has scrubbed it.
func Add(person account.Account, text, tainted string) error {
	return update(person, func(s *stored) error {
		if len(s.Notes) >= MaxNotes {
			return fault.Failed("cannot keep the note: there are %d already", MaxNotes).
				Then("Delete some with `reeve memory forget NUMBER`. With no number, it deletes them all.")
		}
		s.Last++
		s.Notes = append(s.Notes, Note{s.Last, time.Now().Truncate(time.Second), text, tainted})
		return nil
	})
}

// Forget removes the notes with those IDs: all of them or, if one is missing, none.
func Forget(person account.Account, ids ...int) error {
	return update(person, func(s *stored) error {
		for _, id := range ids {
			if !slices.ContainsFunc(s.Notes, func(n Note) bool { return n.ID == id }) {
				return fault.Usage("cannot forget note %d: there is none", id).Then("See `reeve memory list`.")
			}
		}
		s.Notes = slices.DeleteFunc(s.Notes, func(n Note) bool { return slices.Contains(ids, n.ID) })
		return nil
	})
}

// Clear removes every note, even from a file that cannot be read.
func Clear(person account.Account) error { return durable.Remove(path(person)) }

func update(person account.Account, edit func(*stored) error) error {
	if err := durable.Mkdir(person.StateDir(), 0o700); err != nil {
		return fault.Failed("cannot write to memory: %w", err)
	}
	unlock, err := durable.Lock(filepath.Join(person.StateDir(), "memory.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	s, err := load(person)
	if err == nil {
		err = edit(&s)
	}
	if err != nil {
		return err
	}
	return durable.Save(path(person), format, s, 0o600)
}
