// Package flatpak reads the system's Flatpak installation, and holds the stem's operations on it. They run the
// real flatpak with a home of its own that is thrown away, so no person's data is within their reach.
package flatpak

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
)

// System is the folder of the system's installation.
const System = "/var/lib/flatpak"

// Flathub is the one remote that reeve can add. The file at FlathubFile gives its address and its key.
const (
	Flathub     = "flathub"
	FlathubFile = "https://dl.flathub.org/repo/flathub.flatpakrepo"
)

// A Ref is KIND/ID/ARCHITECTURE/BRANCH, where the kind is "app" or "runtime".
type Ref string

func (r Ref) part(i int) string {
	if parts := strings.Split(string(r), "/"); len(parts) == 4 {
		return parts[i]
	}
	return ""
}

func (r Ref) IsApp() bool    { return r.part(0) == "app" }
func (r Ref) ID() string     { return r.part(1) }
func (r Ref) Arch() string   { return r.part(2) }
func (r Ref) Branch() string { return r.part(3) }

// Name is how a review shows it. A machine often has several branches of one runtime.
func (r Ref) Name() string {
	if r.IsApp() {
		return r.ID()
	}
	return r.ID() + "//" + r.Branch()
}

// Check accepts a ref that is safe as an argument and as a path.
func (r Ref) Check() error {
	if !r.IsApp() && r.part(0) != "runtime" {
		return fmt.Errorf("%.80q is not a Flatpak ref", r)
	}
	return cmp.Or(ident.CheckFlatpakID(r.ID()), ident.CheckFlatpakWord(r.Arch()), ident.CheckFlatpakWord(r.Branch()))
}

// Covers returns the first of Flatpak's masks or pins that covers the ref, or "".
// In a pattern, the kind may be left out, and an empty part stands for any.
func (r Ref) Covers(patterns []string) string {
	for _, pattern := range patterns {
		parts := strings.Split(pattern, "/")
		if parts[0] != "app" && parts[0] != "runtime" {
			parts = append([]string{""}, parts...)
		}
		fits := pattern != "" && len(parts) <= 4
		for i := 0; i < len(parts) && fits; i++ {
			fits, _ = path.Match(cmp.Or(parts[i], "*"), r.part(i))
		}
		if fits {
			return pattern
		}
	}
	return ""
}

// A Deployment is one exact commit of a ref.
type Deployment struct {
	Ref    Ref    `json:"ref"`
	Remote string `json:"remote"`
	Commit string `json:"commit"`
	// Languages are the folders that are taken of a set of translations. With none, all is taken.
	Languages []string `json:"languages,omitempty"`
}

func isCommit(s string) bool { return len(s) == 64 && plain.MadeOf(s, "0123456789abcdef") }

func (d Deployment) check() error {
	if !isCommit(d.Commit) {
		return fmt.Errorf("%.80q is not a commit", d.Commit)
	}
	return cmp.Or(d.Ref.Check(), ident.CheckFlatpakWord(d.Remote), checkAll(d.Languages, ident.CheckFlatpakWord))
}

func checkAll[T any](all []T, check func(T) error) (err error) {
	for _, one := range all {
		err = cmp.Or(err, check(one))
	}
	return err
}

// A Build is a deployment, and what is known of it.
type Build struct {
	Deployment
	Name     string   `json:"name,omitempty"` // these three are from AppStream
	Summary  string   `json:"summary,omitempty"`
	Version  string   `json:"version,omitempty"`
	Download int64    `json:"download,omitzero"` // these two are a remote's figures for the whole of it
	Size     int64    `json:"size,omitzero"`
	Retired  bool     `json:"retired,omitzero"` // its remote marks it as at the end of its life
	Metadata Metadata `json:"metadata,omitempty"`
}

// A State is how a remote stands.
type State string

// The states.
const (
	Absent State = "absent"
	On     State = "on"
	Off    State = "off"
)

// A Move takes a ref from one commit to another. A side on which it is not installed is nil.
type Move struct {
	From *Deployment `json:"from,omitzero"`
	To   *Deployment `json:"to,omitzero"`
	// Back says that To need not be the newest. Otherwise Flatpak refuses a commit that is older than the one it has.
	Back bool `json:"back,omitzero"`
}

// Ref is what moves.
func (m Move) Ref() Ref { return cmp.Or(m.To, m.From).Ref }

// Work is a change to the installation.
type Work struct {
	Moves []Move `json:"moves,omitempty"`
	// Masks has true for each application that comes to be held, and false for each that is released.
	Masks map[string]bool `json:"masks,omitempty"`
	// Flathub has its state before and after, where that changes.
	Flathub [2]State `json:"flathub,omitzero"`
}

// Empty reports whether there is nothing to do.
func (w Work) Empty() bool { return len(w.Moves)+len(w.Masks) == 0 && w.Flathub[0] == w.Flathub[1] }

// Reverse returns the work that takes w back.
func (w Work) Reverse() Work {
	back := Work{Masks: map[string]bool{}, Flathub: [2]State{w.Flathub[1], w.Flathub[0]}}
	for _, m := range w.Moves {
		back.Moves = append(back.Moves, Move{From: m.To, To: m.From, Back: true})
	}
	for id, on := range w.Masks {
		back.Masks[id] = !on
	}
	return back
}

// Validate checks every field.
func (w Work) Validate() error {
	for id := range w.Masks {
		if err := ident.CheckFlatpakID(id); err != nil {
			return err
		}
	}
	for _, state := range w.Flathub {
		if !slices.Contains([]State{"", Absent, On, Off}, state) {
			return fmt.Errorf("%.40q is not a state of a remote", state)
		}
	}
	return checkAll(w.Moves, func(m Move) error {
		if m.From == nil && m.To == nil || m.From != nil && m.From.Ref != m.Ref() {
			return errors.New("a move must concern one ref")
		}
		return cmp.Or(cmp.Or(m.From, m.To).check(), cmp.Or(m.To, m.From).check())
	})
}
