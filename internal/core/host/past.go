package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/plain"
)

// A Folder is a driver that can take back several of its parts in one change.
type Folder interface {
	// Fold returns one Detail that stands for these, which are oldest first, as far as an undo reads it.
	Fold(details []jsontext.Value) (jsontext.Value, error)
}

// Unfoldable is Fold's error for a change that can only be undone alone.
type Unfoldable struct {
	Index int    // among the details
	Why   string // what that change did: "replaced the whole system"
}

func (u Unfoldable) Error() string { return "one of the changes " + u.Why }

// A Chronicler is a driver that knows what other programs have done to its packages, and can take that back.
// It can also take back one package's share of a change, which an action.Undo then names.
type Chronicler interface {
	// Runs returns all that the host's own logs say was done, oldest first, and an error for each log that it could not read.
	Runs(ctx context.Context) ([]Run, []error)
	// Recall returns the Detail that a run would have, had it been a change of reeve's.
	Recall(run Run) (jsontext.Value, error)
}

// A Run is one use of a package manager.
type Run struct {
	Time    time.Time
	By      string // "apt", "dpkg", "unattended-upgrades", …
	Account string // who asked, where the log says
	Command string
	Failed  bool
	Own     bool // reeve made it
	// Unattributed says that the log does not tell whose it is, so some of its moves may be reeve's.
	Unattributed bool
	Moves        []Move
}

// A Move is one package's step. From is empty for an install, and To for a removal.
type Move struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Automatic says that it came along with another.
	Automatic bool `json:"automatic,omitzero"`
	Down      bool `json:"downgrade,omitzero"`
	// Purged says that its configuration went too, and Residue that only that was left to go.
	Purged  bool      `json:"purged,omitzero"`
	Residue bool      `json:"-"`
	Time    time.Time `json:"-"` // in a run
}

// Mark names a run that has moves. It stays the same as logs are rotated, and in any time zone.
func (r Run) Mark() string {
	first := r.Moves[0]
	return fmt.Sprintf("@%.3x", sha256.Sum256(fmt.Appendln(nil, first.Time.Format(time.DateTime), first.Name, first.From, first.To)))
}

// Verb says what the move does.
func (m Move) Verb() string {
	switch {
	case m.From == "":
		return "install"
	case m.To == "":
		return "remove"
	case m.From == m.To:
		return "reinstall"
	case m.Down:
		return "downgrade"
	}
	return "upgrade"
}

// Concerns reports whether the move is of a package, in any architecture.
func (m Move) Concerns(name string) bool {
	return m.Name == name || strings.HasPrefix(m.Name, name+":")
}

// Title says what a run did, with the packages that were asked for first.
func (r Run) Title() string {
	names := map[string][]string{}
	for _, automatic := range []bool{false, true} {
		for _, m := range r.Moves {
			if m.Automatic == automatic {
				names[m.Verb()] = append(names[m.Verb()], m.Name)
			}
		}
	}
	var parts []string
	for _, verb := range []string{"install", "upgrade", "downgrade", "reinstall", "remove"} {
		if len(names[verb]) > 0 {
			parts = append(parts, verb+" "+plain.Some(slices.Compact(names[verb]), 4))
		}
	}
	return plain.Capital(strings.Join(parts, "; "))
}
