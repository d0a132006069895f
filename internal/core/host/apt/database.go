package apt

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pault.ag/go/debian/version"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/plain"
)

// A pkg is one version of a package: dpkg's entry for it, or a source's.
type pkg struct {
	deb
	id string // as apt prints it: the name, with ":ARCH" for a foreign architecture

	selection, flag, state string // dpkg's three words, such as "install ok installed"

	summary, section, priority, multiArch string
	depends, recommends, provides         string
	replaces, conflicts                   string
	conffiles                             string
	essential                             bool // or Protected
	diskBytes                             int64
}

func parsePackages(text []byte) ([]*pkg, error) {
	var all []*pkg
	err := lists.Stanzas(bytes.NewReader(text), func(stanza lists.Stanza) {
		p := &pkg{}
		for name, value := range stanza.Fields() {
			p.set(name, value)
		}
		if p.Name != "" {
			all = append(all, p)
		}
	})
	return all, err
}

func (p *pkg) set(name, value []byte) {
	switch string(name) {
	case "Package":
		p.Name = string(value)
	case "Architecture":
		p.Arch = string(value)
	case "Version":
		p.Version = string(value)
	case "Status":
		if words := strings.Fields(string(value)); len(words) == 3 {
			p.selection, p.flag, p.state = words[0], words[1], words[2]
		}
	case "Auto-Installed":
		p.Auto = string(value) == "1"
	case "Description-md5":
	case "Section":
		p.section = string(value)
	case "Priority":
		p.priority = string(value)
	case "Multi-Arch":
		p.multiArch = string(value)
	case "Depends", "Pre-Depends":
		p.depends = strings.TrimPrefix(p.depends+", "+string(value), ", ")
	case "Recommends":
		p.recommends = string(value)
	case "Provides":
		p.provides = string(value)
	case "Replaces":
		p.replaces = string(value)
	case "Conflicts", "Breaks":
		p.conflicts = strings.TrimPrefix(p.conflicts+", "+string(value), ", ")
	case "Conffiles":
		p.conffiles = string(value)
	case "Essential", "Protected", "Important":
		p.essential = p.essential || string(value) == "yes"
	case "Installed-Size":
		kib, _ := strconv.ParseUint(string(value), 10, 40)
		p.diskBytes = int64(kib) << 10
	case "Size":
		size, _ := strconv.ParseUint(string(value), 10, 47)
		p.Size = int64(size)
	case "SHA256":
		p.SHA256 = strings.ToLower(string(value))
	default:
		// apt adds the language in which it is set to show descriptions: Description-de.
		if bytes.HasPrefix(name, []byte("Description")) {
			line, _, _ := bytes.Cut(value, []byte("\n"))
			p.summary = string(line)
		}
	}
}

func (p *pkg) held() bool { return p != nil && p.selection == "hold" }

// sound reports whether dpkg finished with the package. Triggers run by themselves.
func (p *pkg) sound() bool {
	return p.flag == "ok" && (p.state == "installed" || strings.HasPrefix(p.state, "triggers-"))
}

// info is the path of one of dpkg's files about an installed package.
func (p *pkg) info(suffix string) string {
	if p.multiArch == "same" {
		return dpkgDir + "/info/" + p.Name + ":" + p.Arch + "." + suffix
	}
	return dpkgDir + "/info/" + p.Name + "." + suffix
}

// files lists the paths that an installed package owns, folders included.
func (p *pkg) files() []string {
	list, _ := os.ReadFile(p.info("list"))
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' })
}

// A database is dpkg's state, with apt's marks.
type database struct {
	native      string
	installed   map[string]*pkg // wholly or in part
	residue     map[string]*pkg // removed, but for their configuration
	interrupted bool            // dpkg's journal has entries that the status file lacks
}

func readDatabase() (*database, error) {
	status, err := os.ReadFile(dpkgDir + "/status")
	if err != nil {
		return nil, fmt.Errorf("cannot read dpkg's database: %w", err)
	}
	marks, err := os.ReadFile(marksFile)
	if err != nil && !os.IsNotExist(err) {
		return nil, fmt.Errorf("cannot read apt's marks: %w", err)
	}
	db, err := parseDatabase(status, marks)
	if err != nil {
		return nil, fmt.Errorf("cannot read dpkg's database: %w", err)
	}
	journal, _ := filepath.Glob(dpkgDir + "/updates/[0-9]*")
	db.interrupted = len(journal) > 0
	return db, nil
}

func parseDatabase(status, marks []byte) (*database, error) {
	all, err := parsePackages(status)
	if err != nil {
		return nil, err
	}
	db := &database{installed: map[string]*pkg{}, residue: map[string]*pkg{}}
	for _, p := range all {
		if p.Name == "dpkg" && p.state != "config-files" {
			db.native = p.Arch
		}
	}
	for _, p := range all {
		switch p.id = db.id(p.deb); p.state {
		case "not-installed":
		case "config-files":
			db.residue[p.id] = p
		default:
			db.installed[p.id] = p
		}
	}
	marked, err := parsePackages(marks)
	for _, mark := range marked {
		if p := db.installed[db.id(mark.deb)]; p != nil {
			p.Auto = mark.Auto
		}
	}
	return db, err
}

func (db *database) id(d deb) string {
	if d.Arch == db.native || d.Arch == "all" || d.Arch == "" {
		return d.Name
	}
	return d.Name + ":" + d.Arch
}

// exact spells a package so that apt can read it as nothing else. A bare name
// that ends in "+" or "-" could also be an order to install or remove another.
func (db *database) exact(id string) string {
	if strings.Contains(id, ":") {
		return id
	}
	return id + ":" + db.native
}

// version is the installed version, or empty.
func (db *database) version(id string) string {
	if p := db.installed[id]; p != nil {
		return p.Version
	}
	return ""
}

// sum identifies the set of installed packages and their versions.
func (db *database) sum() string {
	sum := sha256.New()
	for _, id := range sorted(db.installed) {
		fmt.Fprintln(sum, id, db.installed[id].Version)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// unsound lists the packages that dpkg has left half done.
func (db *database) unsound() (ids []string) {
	for id, p := range db.installed {
		if !p.sound() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (db *database) awaitsTriggers() bool {
	return slices.ContainsFunc(sorted(db.installed), func(id string) bool { return db.installed[id].state == "triggers-pending" })
}

// unfinished fails unless dpkg finished all that it began, the packages given apart.
func (db *database) unfinished(apart ...string) error {
	unfinished := slices.DeleteFunc(db.unsound(), func(id string) bool { return slices.Contains(apart, id) })
	if !db.interrupted && len(unfinished) == 0 {
		return nil
	}
	cause := "dpkg was interrupted"
	remedy := "Let it finish with `sudo dpkg --configure -a`, then `sudo apt-get -f install`, which may remove packages and asks first."
	if len(unfinished) > 0 {
		cause = either(db.interrupted, cause+", and", "dpkg") + " has not finished with " + some(unfinished)
		remedy += fmt.Sprintf(" If that fails, `reeve remove %s` takes the package away.", unfinished[0])
	}
	return fault.Failed("%s", cause).WithCode(codeInterrupted).Then("%s", remedy)
}

// readyFor is ready, but lets through a removal that names a package which dpkg has left half done.
func (db *database) readyFor(a action.Action) error {
	_, removal := a.(action.Remove)
	if removal && !db.interrupted && lockHolder() == "" &&
		slices.ContainsFunc(named(a), func(id string) bool { return slices.Contains(db.unsound(), id) }) {
		return nil
	}
	return db.ready()
}

// ready is unfinished for one who does not hold the lock: dpkg may still be at work.
func (db *database) ready() error {
	err := db.unfinished()
	if err != nil {
		if holder := lockHolder(); holder != "" {
			return inUse(holder)
		}
	}
	return err
}

// compareVersions orders two versions as dpkg does.
func compareVersions(a, b string) int {
	va, _ := version.Parse(a)
	vb, _ := version.Parse(b)
	return version.Compare(va, vb)
}

type set = map[string]bool

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// some lists names in a sentence, and counts those past the first few.
func some(names []string) string { return plain.Some(names, 7) }
