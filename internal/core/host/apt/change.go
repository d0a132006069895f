package apt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/durable"
	"reeve/internal/core/host"
	"reeve/internal/core/plain"
)

// format is the version of a plan's Detail and Record.
const format = 1

// A detail is a plan's Detail: the work, and what an undo needs besides.
type detail struct {
	Format   int               `json:"format"`
	Work     work              `json:"work"`
	Examined []string          `json:"examined,omitempty"` // the packages whose facts came from their archives
	Chose    []string          `json:"chose,omitempty"`    // the packages that the genome came to want
	Forgot   map[string]origin `json:"forgot,omitempty"`   // what the record said of those removed
	Unmade   []setting         `json:"unmade,omitempty"`   // the settings that left the record
}

// A record is what reeve did to this machine, and so may take away again.
type record struct {
	Format   int               `json:"format"`
	Packages map[string]origin `json:"packages,omitempty"`
	Made     []setting         `json:"made,omitempty"` // each was off until reeve turned it on
}

// An origin says how a package stood before reeve touched it.
type origin struct {
	Brought  bool     `json:"brought,omitzero"`  // it was not installed
	Residue  bool     `json:"residue,omitzero"`  // but its configuration was there
	Measured bool     `json:"measured,omitzero"` // its install was measured, as the first release's were not
	Despite  []string `json:"despite,omitempty"` // these recommended it, and did without
	Promoted bool     `json:"promoted,omitzero"` // it was installed, and marked automatic
}

func decode[T detail | record](data jsontext.Value) (value T, err error) {
	if len(data) == 0 {
		return value, nil
	}
	var head struct {
		Format int `json:"format"`
	}
	if err = json.Unmarshal(data, &head); err == nil {
		err = cmp.Or(durable.Readable(head.Format, format), json.Unmarshal(data, &value))
	}
	if err != nil {
		return value, fmt.Errorf("cannot read the record of past changes: %w", err)
	}
	return value, nil
}

func encode(value any) (jsontext.Value, error) { return json.Marshal(value, json.Deterministic(true)) }

// A work is all that the stem is told of a change.
type work struct {
	ID       string          `json:"id,omitempty"` // names its snapshot; Stage sets it
	Base     string          `json:"base"`         // the sum of the database that it was planned on
	Moves    []move          `json:"moves,omitempty"`
	Settings []flip          `json:"settings,omitempty"`
	Delete   []host.Deletion `json:"delete,omitempty"`
	Grows    int64           `json:"grows,omitzero"` // bytes of disk
	// Upgrade says that the new versions are the point of the change, not a side effect.
	Upgrade bool `json:"upgrade,omitzero"`
	// Undo says that it takes a change back, and so puts back the files that the change replaced.
	Undo bool `json:"undo,omitzero"`
	// Unfinished names the packages that dpkg had left half done, in a removal of one of them.
	Unfinished []string `json:"unfinished,omitempty"`
}

// A move takes a package from one version and mark to another. The zero deb
// stands for not installed.
type move struct {
	ID   string `json:"id"`
	From deb    `json:"from,omitzero"`
	To   deb    `json:"to,omitzero"`
	// Purge says that, when the package goes, its untouched configuration may go too:
	// on settling a removal, or on rolling back an addition.
	Purge bool `json:"purge,omitzero"`
	// Covers says that its archive may overwrite a file outside /etc that is not the package's.
	Covers bool `json:"covers,omitzero"`
}

func (m move) adds() bool     { return m.From.Version == "" }
func (m move) removes() bool  { return m.To.Version == "" }
func (m move) replaces() bool { return !m.adds() && !m.removes() && !m.marks() }
func (m move) marks() bool    { return m.From.Version == m.To.Version }

func (m move) reversed() move {
	m.From, m.To = m.To, m.From
	return m
}

// where returns the moves that pass a test.
func where(moves []move, test func(move) bool) []move {
	return slices.DeleteFunc(slices.Clone(moves), func(m move) bool { return !test(m) })
}

func ids(moves []move) []string {
	names := make([]string, len(moves))
	for i, m := range moves {
		names[i] = m.ID
	}
	return names
}

const (
	digits  = "0123456789"
	lower   = "abcdefghijklmnopqrstuvwxyz"
	upper   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	hex     = digits + "abcdef"
	maxWork = 20000 // of each kind of item
)

// madeOf reports whether s is not empty, not long, and has only bytes of set.
func madeOf(s, set string) bool { return len(s) <= 255 && plain.MadeOf(s, set) }

func checkID(id string) error {
	name, arch, foreign := strings.Cut(id, ":")
	if p, err := action.ParsePackage(name); err != nil || !p.IsDebian() || foreign && !madeOf(arch, lower+digits+"-") {
		return fmt.Errorf("%.60q is not the name of a Debian package", id)
	}
	return nil
}

func (m move) check() error {
	if m.adds() && m.removes() {
		return fmt.Errorf("%.60q has no version", m.ID)
	}
	for _, d := range []deb{m.From, m.To} {
		if d == (deb{}) {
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

func (w work) check() error {
	if !madeOf(w.ID, upper+digits) || !madeOf(w.Base, hex) {
		return errors.New("the change was not staged")
	}
	if max(len(w.Moves), len(w.Settings), len(w.Delete), len(w.Unfinished)) > maxWork {
		return fmt.Errorf("a change holds at most %d items of a kind", maxWork)
	}
	return errors.Join(checkAll(w.Moves, move.check), checkAll(w.Settings, flip.check), checkAll(w.Delete, checkDeletion),
		checkAll(w.Unfinished, checkID))
}

func checkAll[T any](items []T, check func(T) error) error {
	for _, item := range items {
		if err := check(item); err != nil {
			return err
		}
	}
	return nil
}
