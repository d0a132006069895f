package apt

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/stem/apt/lists"
)

// A Package is one version of a package: dpkg's entry for it, or a source's.
type Package struct {
	Deb
	ID string // as apt prints it: the name, with ":ARCH" for a foreign architecture

	selection, flag, State string // dpkg's three words, such as "install ok installed"

	source string // NAME or NAME (VERSION), where they are not the package's own

	Summary, Section, Priority, MultiArch string
	Depends, Recommends, Provides         string
	Replaces, Conflicts                   string
	Conffiles                             string
	Essential                             bool // or Protected
	DiskBytes                             int64
}

func ParsePackages(text []byte) ([]*Package, error) {
	var all []*Package
	err := lists.Stanzas(bytes.NewReader(text), func(stanza lists.Stanza) {
		p := &Package{}
		for name, value := range stanza.Fields() {
			p.set(name, value)
		}
		if p.Name != "" {
			all = append(all, p)
		}
	})
	return all, err
}

func (p *Package) set(name, value []byte) {
	switch string(name) {
	case "Package":
		p.Name = string(value)
	case "Architecture":
		p.Arch = string(value)
	case "Version":
		p.Version = string(value)
	case "Status":
		if words := strings.Fields(string(value)); len(words) == 3 {
			p.selection, p.flag, p.State = words[0], words[1], words[2]
		}
	case "Auto-Installed":
		p.Auto = string(value) == "1"
	case "Description-md5":
	case "Source":
		p.source = string(value)
	case "Section":
		p.Section = string(value)
	case "Priority":
		p.Priority = string(value)
	case "Multi-Arch":
		p.MultiArch = string(value)
	case "Depends", "Pre-Depends":
		p.Depends = strings.TrimPrefix(p.Depends+", "+string(value), ", ")
	case "Recommends":
		p.Recommends = string(value)
	case "Provides":
		p.Provides = string(value)
	case "Replaces":
		p.Replaces = string(value)
	case "Conflicts", "Breaks":
		p.Conflicts = strings.TrimPrefix(p.Conflicts+", "+string(value), ", ")
	case "Conffiles":
		p.Conffiles = string(value)
	case "Essential", "Protected", "Important":
		p.Essential = p.Essential || string(value) == "yes"
	case "Installed-Size":
		kib, _ := strconv.ParseUint(string(value), 10, 40)
		p.DiskBytes = int64(kib) << 10
	case "Size":
		size, _ := strconv.ParseUint(string(value), 10, 47)
		p.Size = int64(size)
	case "SHA256":
		p.SHA256 = strings.ToLower(string(value))
	default:
		// apt adds the language in which it is set to show descriptions: Description-de.
		if bytes.HasPrefix(name, []byte("Description")) {
			line, _, _ := bytes.Cut(value, []byte("\n"))
			p.Summary = string(line)
		}
	}
}

// Source returns the name and the version of the source package that it was built from.
func (p *Package) Source() (name, version string) {
	name, version, _ = strings.Cut(p.source, " ")
	return cmp.Or(name, p.Name), cmp.Or(strings.Trim(version, " ()"), p.Version)
}

func (p *Package) Held() bool { return p != nil && p.selection == "hold" }

// Sound reports whether dpkg finished with the package. Triggers run by themselves.
func (p *Package) Sound() bool {
	return p.flag == "ok" && (p.State == "installed" || strings.HasPrefix(p.State, "triggers-"))
}

// Info is the path of one of dpkg's files about an installed package.
func (p *Package) Info(suffix string) string {
	if p.MultiArch == "same" {
		return DpkgDir + "/info/" + p.Name + ":" + p.Arch + "." + suffix
	}
	return DpkgDir + "/info/" + p.Name + "." + suffix
}

// Files lists the paths that an installed package owns, folders included.
func (p *Package) Files() []string {
	list, _ := os.ReadFile(p.Info("list"))
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' })
}

// A Database is dpkg's state, with apt's marks.
type Database struct {
	Native      string
	Installed   map[string]*Package // wholly or in part
	Residue     map[string]*Package // removed, but for their configuration
	Interrupted bool                // dpkg's journal has entries that the status file lacks
}

func ReadDatabase() (*Database, error) {
	status, err := os.ReadFile(DpkgDir + "/status")
	if err != nil {
		return nil, fmt.Errorf("cannot read dpkg's database: %w", err)
	}
	marks, err := os.ReadFile(MarksFile)
	if err != nil && !os.IsNotExist(err) {
		return nil, fmt.Errorf("cannot read apt's marks: %w", err)
	}
	// The journal has the entries that dpkg has yet to write to the status file, in their order.
	journal, _ := filepath.Glob(DpkgDir + "/updates/[0-9]*")
	for _, path := range journal {
		entry, _ := os.ReadFile(path) // a dpkg that is at work may just have taken it away
		status = append(append(status, "\n\n"...), entry...)
	}
	db, err := ParseDatabase(status, marks)
	if err != nil {
		return nil, fmt.Errorf("cannot read dpkg's database: %w", err)
	}
	db.Interrupted = len(journal) > 0
	return db, nil
}

func ParseDatabase(status, marks []byte) (*Database, error) {
	all, err := ParsePackages(status)
	if err != nil {
		return nil, err
	}
	db := &Database{Installed: map[string]*Package{}, Residue: map[string]*Package{}}
	for _, p := range all {
		if p.Name == "dpkg" && p.State != "config-files" {
			db.Native = p.Arch
		}
	}
	for _, p := range all {
		p.ID = db.ID(p.Deb)
		delete(db.Installed, p.ID) // the last entry counts
		delete(db.Residue, p.ID)
		switch p.State {
		case "not-installed":
		case "config-files":
			db.Residue[p.ID] = p
		default:
			db.Installed[p.ID] = p
		}
	}
	marked, err := ParsePackages(marks)
	for _, mark := range marked {
		if p := db.Installed[db.ID(mark.Deb)]; p != nil {
			p.Auto = mark.Auto
		}
	}
	return db, err
}

func (db *Database) ID(d Deb) string {
	if d.Arch == db.Native || d.Arch == "all" || d.Arch == "" {
		return d.Name
	}
	return d.Name + ":" + d.Arch
}

// Exact spells a package so that apt can read it as nothing else. A bare name
// that ends in "+" or "-" could also be an order to install or remove another.
func (db *Database) Exact(id string) string {
	if strings.Contains(id, ":") {
		return id
	}
	return id + ":" + db.Native
}

// Version is the installed version, or empty.
func (db *Database) Version(id string) string {
	if p := db.Installed[id]; p != nil {
		return p.Version
	}
	return ""
}

// Sum identifies the set of installed packages and their versions.
func (db *Database) Sum() string {
	sum := sha256.New()
	for _, id := range sorted(db.Installed) {
		fmt.Fprintln(sum, id, db.Installed[id].Version)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Unsound lists the packages that dpkg has left half done.
func (db *Database) Unsound() (ids []string) {
	for id, p := range db.Installed {
		if !p.Sound() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (db *Database) awaitsTriggers() bool {
	return slices.ContainsFunc(sorted(db.Installed), func(id string) bool { return db.Installed[id].State == "triggers-pending" })
}

// Unfinished fails unless dpkg finished all that it began, the packages given apart.
func (db *Database) Unfinished(apart ...string) error {
	unfinished := slices.DeleteFunc(db.Unsound(), func(id string) bool { return slices.Contains(apart, id) })
	if !db.Interrupted && len(unfinished) == 0 {
		return nil
	}
	cause := "dpkg was interrupted"
	remedy := "`reeve repair` finishes its work, and first shows what that takes."
	if len(unfinished) > 0 {
		cause = plain.Either(db.Interrupted, cause+", and", "dpkg") + " has not finished with " + some(unfinished)
		remedy += fmt.Sprintf(" If that fails, `reeve remove %s` takes the package away.", unfinished[0])
	}
	return fault.Failed("%s", cause).WithCode(CodeInterrupted).Then("%s", remedy)
}

type set = map[string]bool

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// some lists names in a sentence, and counts those past the first few.
func some(names []string) string { return plain.Some(names, 7) }
