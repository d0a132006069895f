package action

import (
	"errors"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
)

// Undo takes a change back. With no field set, that is the last of reeve's that still stands.
// The fields after Change choose among everyone's changes, those of plain apt too.
type Undo struct {
	Change int `json:"change,omitzero"`
	// Run is another program's change, by the mark that the history shows for it.
	Run string `json:"run,omitzero" model:"-"`
	// Package takes back what the last change to move it did to it, and leaves the rest of that change.
	Package Package `json:"package,omitzero" model:"-"`
	// Of chooses the last change of one sort or, with Since, the first.
	Of Deed `json:"of,omitzero" model:"-"`
	// Since is a time in RFC 3339. Alone, it takes back every change from then on.
	Since string `json:"since,omitzero" model:"-"`
	// By, with Since alone, keeps to the standing changes of one principal, such as "agent".
	By string `json:"by,omitzero" model:"-"`
}

// A Deed is a sort of change.
type Deed string

// The deeds.
const (
	AnInstall Deed = "install"
	AnUpgrade Deed = "upgrade"
	ARemoval  Deed = "removal"
	AnUndo    Deed = "undo"
	Another   Deed = "other" // any that another program made
)

// Values lists the deeds.
func (Deed) Values() []string { return []string{"install", "upgrade", "removal", "undo", "other"} }

// IsRun reports whether a word is the mark of another program's change: "@" and six hexadecimal digits.
func IsRun(word string) bool {
	digits, marked := strings.CutPrefix(word, "@")
	return marked && len(digits) == 6 && plain.MadeOf(digits, "0123456789abcdef")
}

func (Undo) Kind() Kind { return "undo" }

// Searches reports whether the change is chosen by more than a number.
func (a Undo) Searches() bool { return a != Undo{Change: a.Change} }

// Time is Since, and the zero time where there is none.
func (a Undo) Time() time.Time {
	t, _ := time.Parse(time.RFC3339, a.Since)
	return t
}

func (a Undo) check() error {
	switch {
	case a.Change < 0 || a.Change > 1<<30:
		return errors.New("changes are numbered from 1")
	case a.Change != 0 && a != (Undo{Change: a.Change}), a.Run != "" && a != (Undo{Run: a.Run}):
		return errors.New("it names a change in two ways")
	case a.Run != "" && !IsRun(a.Run):
		return errors.New("another program's change has a mark such as @3f9a1c, which `reeve history --all` shows")
	case a.Since != "" && a.Time().IsZero():
		return errors.New("its time is not of the form 2027-03-10T09:00:00Z")
	case a.By != "" && (a.Since == "" || a != Undo{Since: a.Since, By: a.By} || checkText("by", a.By, 128) != nil):
		return errors.New("a principal's changes are chosen by its name and a time, and nothing else")
	case a.Of != "":
		return ident.CheckEnum("sort of change", a.Of)
	}
	return nil
}

// ownersAlone holds for every undo that may reach what no option root was asked about.
func (a Undo) ownersAlone() string {
	if a.Searches() {
		return "it takes back an undo, or may reach what other programs did"
	}
	return ""
}
