package apt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/grant"
	"reeve/internal/core/stem/operation"
)

// A Work is all that the stem is told of a change.
type Work struct {
	ID       string               `json:"id,omitempty"` // names its snapshot; Stage sets it
	Base     string               `json:"base"`         // the sum of the database that it was planned on
	Moves    []Move               `json:"moves,omitempty"`
	Settings []grant.Toggle       `json:"settings,omitempty"`
	Delete   []operation.Deletion `json:"delete,omitempty"`
	Grows    int64                `json:"grows,omitzero"` // bytes of disk
	// Upgrade says that the new versions are the point of the change, not a side effect.
	Upgrade bool `json:"upgrade,omitzero"`
	// Undo says that it takes a change back, and so puts back the files that the change replaced.
	Undo bool `json:"undo,omitzero"`
	// Unfinished names the packages that dpkg had left half done, in a repair or in a removal of one of them.
	Unfinished []string `json:"unfinished,omitempty"`
	Repair     *Repair  `json:"repair,omitzero"`
}

// A Move takes a package from one version and mark to another. The zero deb
// stands for not installed.
type Move struct {
	ID   string `json:"id"`
	From Deb    `json:"from,omitzero"`
	To   Deb    `json:"to,omitzero"`
	// Purge says that, when the package goes, its untouched configuration may go too:
	// on settling a removal, or on rolling back an addition.
	Purge bool `json:"purge,omitzero"`
	// Covers says that its archive may overwrite a file outside /etc that is not the package's.
	Covers bool `json:"covers,omitzero"`
	// Again says that the version which is installed is unpacked and configured once more.
	Again bool `json:"again,omitzero"`
}

func (m Move) Adds() bool     { return m.From.Version == "" }
func (m Move) Removes() bool  { return m.To.Version == "" }
func (m Move) Replaces() bool { return !m.Adds() && !m.Removes() && !m.Marks() }
func (m Move) Marks() bool    { return m.From.Version == m.To.Version && !m.Again }

// RestoresConffiles reports whether moves bring back configuration files that have been deleted, as a reinstall does.
// dpkg has one switch for all that it is given, and an upgrade must leave such files deleted.
func RestoresConffiles(moves []Move) bool {
	replaced := Where(moves, Move.Replaces)
	return len(replaced) > 0 && !slices.ContainsFunc(replaced, func(m Move) bool { return !m.Again })
}

func (m Move) reversed() Move {
	m.From, m.To = m.To, m.From
	return m
}

// Where returns the moves that pass a test.
func Where(moves []Move, test func(Move) bool) []Move {
	return slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return !test(m) })
}

func IDs(moves []Move) []string {
	names := make([]string, len(moves))
	for i, m := range moves {
		names[i] = m.ID
	}
	return names
}

const (
	Digits  = "0123456789"
	Lower   = "abcdefghijklmnopqrstuvwxyz"
	Upper   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	hex     = Digits + "abcdef"
	maxWork = 20000 // of each kind of item
)

// MadeOf reports whether s is not empty, not long, and has only bytes of set.
func MadeOf(s, set string) bool { return len(s) <= 255 && plain.MadeOf(s, set) }

func CheckID(id string) error {
	name, arch, foreign := strings.Cut(id, ":")
	if p, err := ident.ParsePackage(name); err != nil || !p.IsDebian() || foreign && !MadeOf(arch, Lower+Digits+"-") {
		return fmt.Errorf("%.60q is not the name of a Debian package", id)
	}
	return nil
}

func (m Move) check() error {
	if m.Adds() && m.Removes() {
		return fmt.Errorf("%.60q has no version", m.ID)
	}
	for _, d := range []Deb{m.From, m.To} {
		if d == (Deb{}) {
			continue
		}
		if err := d.check(); err != nil {
			return err
		}
		if m.ID != d.Name && m.ID != d.Name+":"+d.Arch {
			return fmt.Errorf("%.60q is not %s", m.ID, d.Name)
		}
	}
	return nil
}

func (w Work) check() error {
	if !MadeOf(w.ID, Upper+Digits) || !MadeOf(w.Base, hex) {
		return errors.New("the change was not staged")
	}
	if max(len(w.Moves), len(w.Settings), len(w.Delete), len(w.Unfinished)) > maxWork {
		return fmt.Errorf("a change holds at most %d items of a kind", maxWork)
	}
	return errors.Join(CheckAll(w.Moves, Move.check), CheckAll(w.Settings, checkToggle), CheckAll(w.Delete, CheckDeletion),
		CheckAll(w.Unfinished, CheckID), w.Repair.check())
}

func CheckAll[T any](items []T, check func(T) error) error {
	for _, item := range items {
		if err := check(item); err != nil {
			return err
		}
	}
	return nil
}

func (w Work) Empty() bool { return len(w.Moves)+len(w.Settings)+len(w.Delete) == 0 && w.Repair == nil }
