// Package source reads and changes apt's sources: the parts of the distribution's archive, the vendors in Debian's list
// of them, and the entries that the owner has. Package host/source plans with it.
//
// An operation is told only names. Addresses come from the machine's own sources or from that list, which also has the keys.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/apt/lists"
)

// Etc is the folder of apt's configuration.
const Etc = "/etc/apt"

// The names of reeve's files: one for all that it adds from the distribution's archive, and some for each vendor.
const (
	archiveFile = "reeve.sources"
	ownPrefix   = "reeve-"
)

const written = "# Written by reeve. Change it with `reeve enable source NAME` and `reeve disable source NAME`.\n"

// A State says what reeve has done to a source.
type State string

// The states.
const (
	Left State = ""    // nothing: it is as the owner has it
	On   State = "on"  // reeve's own file has it
	Off  State = "off" // the owner has it, and reeve has switched it off
)

// A Setting is all that reeve decides about one source.
type Setting struct {
	State    State    `json:"state,omitempty"`
	Packages []string `json:"packages,omitempty"` // asked for from a vendor, sorted
}

// Settings are by name.
type Settings map[ident.SourceName]Setting

// maxSettings is the limit on the sources of one operation.
const maxSettings = 256

// Validate checks every name.
func (all Settings) Validate() (err error) {
	if len(all) > maxSettings {
		return errors.New("it names too many sources")
	}
	for name, s := range all {
		if err = errors.Join(err, name.Check(), apt.CheckAll(s.Packages, checkPackage)); s.State != Left && s.State != On && s.State != Off {
			return fmt.Errorf("%.20q is not a state", s.State)
		}
	}
	return err
}

func checkPackage(name string) error {
	if p, err := ident.ParsePackage(name); err != nil || !p.IsDebian() {
		return fmt.Errorf("%.60q is not the name of a Debian package", name)
	}
	return nil
}

// A Machine is apt's sources as they were last read: the real ones, or a copy that is being tried.
type Machine struct {
	Root    string // of the system's own files, such as /etc/os-release
	Etc     string
	Lists   string
	Cache   string // reeve's
	Entries []Entry
}

// Read reads the machine's sources. It needs no root, unless a file of them does.
func Read(cache string) (*Machine, error) {
	m := &Machine{Root: "/", Etc: Etc, Lists: cmp.Or(apt.ListsDir(cache), lists.System), Cache: cache}
	return m, m.Reread()
}

// Reread reads the entries again.
func (m *Machine) Reread() (err error) {
	m.Entries, err = Entries(m.Etc)
	return err
}

func (m *Machine) where(keep func(Entry) bool) []Entry {
	return slices.DeleteFunc(slices.Clone(m.Entries), func(e Entry) bool { return !keep(e) })
}

// owners returns the entries in use that are not reeve's.
func (m *Machine) owners() []Entry {
	return m.where(func(e Entry) bool { return e.Enabled && !e.Reeves() })
}

// Switched returns the entries that reeve has switched off under a name.
func (m *Machine) Switched(name ident.SourceName) []Entry {
	return m.where(func(e Entry) bool { return e.Switched && e.Name == name })
}

// Called returns the owner's entries in use that go by a name: their own, their file's, or that which extrepo gave them.
func (m *Machine) Called(name ident.SourceName) []Entry {
	official := m.Official()
	return slices.DeleteFunc(m.owners(), func(e Entry) bool {
		if e.Name == name || !slices.ContainsFunc(official, e.repeats) && (slug(stemOf(e.File)) == name || e.Name == "extrepo_"+name) {
			return false
		}
		return name != ident.Backports || slices.ContainsFunc(e.Suites, func(suite string) bool { return !isBackports(suite) }) ||
			!slices.ContainsFunc(official, e.repeats)
	})
}

// Setting says what reeve has done to a source.
func (m *Machine) Setting(name ident.SourceName) Setting {
	switch {
	case slices.Contains(noted(m.archivePath(), "On"), string(name)):
		return Setting{State: On}
	case !name.Official() && (durable.Exists(m.vendorPath(name)) || durable.Exists(m.pinPath(name))):
		return Setting{State: On, Packages: noted(m.vendorPath(name), "Asked for")}
	case len(m.Switched(name)) > 0, slices.Contains(noted(m.archivePath(), "Off"), string(name)):
		return Setting{State: Off}
	}
	return Setting{}
}

// noted returns the words of a comment "# LABEL: WORDS" in one of reeve's files.
func noted(path, label string) []string {
	data, _ := durable.Read(path, maxFile)
	for line := range strings.Lines(string(data)) {
		if words, found := strings.CutPrefix(line, "# "+label+":"); found {
			return strings.Fields(words)
		}
	}
	return nil
}

func note(label string, words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "# " + label + ": " + strings.Join(words, " ") + "\n"
}

// write gives the sources their settings, in files alone. It is safe to repeat.
func (m *Machine) write(all Settings) error {
	states := map[State][]string{On: noted(m.archivePath(), "On"), Off: noted(m.archivePath(), "Off")}
	for _, name := range sets.Keys(all) {
		s := all[name]
		for state, names := range states {
			states[state] = sets.Without(names, []string{string(name)})
		}
		if name == ident.I386 || name.Official() && s.State == On {
			states[s.State] = sets.Sorted(append(states[s.State], string(name)))
		}
		var err error
		switch {
		case s.State == Off:
			err = flipAll(m.Called(name), name)
		case s.State == Left || name.Official():
			err = flipAll(m.Switched(name), "")
		}
		if err == nil && !name.Official() && s.State == On {
			err = m.addVendor(name, s.Packages)
		} else if err == nil && !name.Official() {
			err = m.removeVendor(name)
		}
		if err = cmp.Or(err, m.Reread()); err != nil {
			return err
		}
	}
	return cmp.Or(m.writeArchive(states[On], states[Off]), m.Reread())
}

func flipAll(entries []Entry, name ident.SourceName) (err error) {
	for _, e := range entries {
		err = errors.Join(err, e.flip(name))
	}
	return err
}

// put writes a file, unless it has that text already. With no text, it deletes the file.
func put(path, text string, mode os.FileMode) error {
	if old, err := durable.Read(path, maxFile); text == "" && errors.Is(err, os.ErrNotExist) || text != "" && string(old) == text {
		return nil
	} else if text == "" {
		return durable.Remove(path)
	}
	return cmp.Or(durable.Mkdir(filepath.Dir(path), 0o755), durable.Write(path, []byte(text), mode))
}

// release returns the first fields of a suite's Release file as it was last fetched, or nil.
func (m *Machine) release(prefix string) map[string]string {
	file, err := os.Open(filepath.Join(m.Lists, prefix+"InRelease"))
	if err != nil {
		if file, err = os.Open(filepath.Join(m.Lists, prefix+"Release")); err != nil {
			return nil
		}
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 8<<10)) // the hashes that follow are most of it
	fields := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "-----BEGIN PGP SIGNATURE") {
			break
		} else if name, value, found := strings.Cut(line, ":"); found && line[0] != ' ' && fields[name] == "" {
			fields[name] = strings.TrimSpace(value)
		}
	}
	return fields
}

// system returns a field of os-release(5).
func (m *Machine) system(field string) string {
	data, _ := os.ReadFile(filepath.Join(m.Root, "etc/os-release"))
	_, rest, _ := strings.Cut("\n"+string(data), "\n"+field+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(value, "\"'\r")
}

// Ubuntu reports whether the machine takes its packages from Ubuntu's archive.
func (m *Machine) Ubuntu() bool {
	return m.system("UBUNTU_CODENAME") != "" || m.system("ID") == "ubuntu"
}

// Distribution names who makes the machine's archive.
func (m *Machine) Distribution() string {
	if m.Ubuntu() {
		return "Ubuntu"
	}
	return "Debian"
}

func (m *Machine) codename() string {
	return cmp.Or(m.system("UBUNTU_CODENAME"), m.system("DEBIAN_CODENAME"), m.system("VERSION_CODENAME"))
}

// Foreign returns the architectures that dpkg takes besides its own.
func Foreign() []string {
	list, _ := os.ReadFile(apt.DpkgDir + "/arch")
	return sets.Without(strings.Fields(string(list)), []string{Native()})
}

// Native is Debian's name for this machine's architecture.
func Native() string {
	return cmp.Or(map[string]string{"386": "i386", "arm": "armhf", "ppc64le": "ppc64el"}[runtime.GOARCH], runtime.GOARCH)
}
