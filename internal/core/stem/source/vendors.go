package source

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
)

// Debian's list of vendors is a package, so the archive's signature covers its addresses and keys.
const (
	ListPackage = "extrepo-offline-data"
	listData    = "/usr/share/extrepo/offline-data/debian"
)

// A Vendor is one source in Debian's list.
type Vendor struct {
	Entry
	Description string
	Unfree      bool // some or all of its software is
	keyFile     string
	keySum      string
}

// ParseVendors reads the list's index.yaml. A program writes that file, with nothing of YAML in it but block mappings,
// lists of words and folded text, so each value is kept by its path, such as "source/uris". Vendor checks what it uses.
func ParseVendors(text string) map[ident.SourceName]map[string]string {
	type level struct {
		indent int
		key    string
	}
	all := map[ident.SourceName]map[string]string{}
	var open []level
	var fields map[string]string
	path, folding := "", -1 // of the last value, and the indent of its key
	for line := range strings.Lines(text) {
		words := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		key, value, _ := strings.Cut(words+" ", ": ")
		switch value = strings.TrimSpace(value); {
		case words == "" || words == "---" || words[0] == '#':
		case folding >= 0 && indent > folding:
			fields[path] += " " + words
		case indent == 0:
			fields, open, folding = map[string]string{}, nil, -1
			all[ident.SourceName(strings.Trim(key, `'"`))] = fields
		case fields != nil && words[0] != '-':
			open = append(slices.DeleteFunc(open, func(l level) bool { return l.indent >= indent }), level{indent, strings.ToLower(key)})
			path, folding = "", -1
			for _, l := range open {
				path = strings.TrimPrefix(path+"/"+l.key, "/")
			}
			if value != "" {
				fields[path], folding = value, indent
			}
		}
	}
	for _, fields := range all {
		for path, value := range fields {
			fields[path] = strings.Trim(value, `'"`)
		}
	}
	return all
}

// debian is the release of Debian whose vendors fit the machine. Ubuntu's debian_version names the one that it came from.
func (m *Machine) debian() string {
	if !m.Ubuntu() {
		return m.codename()
	}
	data, _ := os.ReadFile(filepath.Join(m.Root, "etc/debian_version"))
	name, _, _ := strings.Cut(strings.TrimSpace(string(data)), "/")
	return name
}

// Vendors returns the list's vendors for this release, or nothing where the list is not at hand.
func (m *Machine) Vendors() map[ident.SourceName]map[string]string {
	data, _ := durable.Read(m.listDir()+"/index.yaml", maxFile)
	return ParseVendors(string(data))
}

// CodeUnknown is the code of the fault for a name that is no source.
const CodeUnknown = "unknown-source"

// Vendor returns one source of the list, once it is known to fit the machine and to be safe to write down.
func (m *Machine) Vendor(name ident.SourceName) (Vendor, error) {
	all := m.Vendors()
	fields := all[name]
	if fields == nil {
		unknown := fault.Usage("Debian's list of vendors for %s has no %s", cmp.Or(m.debian(), "this release"), name).WithCode(CodeUnknown)
		if near := Near(name, sets.Keys(all)); len(near) > 0 {
			return Vendor{}, unknown.Then("Did you mean %s?", strings.Join(near, " or "))
		}
		return Vendor{}, unknown.Then("`reeve show sources vendors` lists them. reeve adds no source by its address.")
	}
	v := Vendor{Description: plain.Clip(fields["description"], 100), keyFile: fields["gpg-key-file"], keySum: fields["gpg-key-checksum/sha256"]}
	var classed []string
	for _, path := range sets.Keys(fields) {
		component, isClass := strings.CutPrefix(path, "policies/")
		if isClass {
			classed = append(classed, component)
		}
		v.Unfree = v.Unfree || (isClass || path == "policy") && fields[path] == "non-free"
	}
	v.Name, v.Binary, v.Enabled = name, true, true
	v.Addresses, v.Suites = strings.Fields(fields["source/uris"]), strings.Fields(fields["source/suites"])
	v.Components = strings.Fields(strings.ReplaceAll(fields["source/components"], "<COMPONENTS>", strings.Join(classed, " ")))
	architectures := strings.Fields(fields["source/architectures"])
	if err := v.check(architectures); err != nil {
		return v, fault.Failed("the entry for %s in Debian's list of vendors %w", name, err)
	}
	if len(architectures) > 0 {
		fitting := slices.DeleteFunc(slices.Clone(architectures), func(a string) bool {
			return a != Native() && a != "all" && (a != "i386" || Native() != "amd64")
		})
		if !slices.Contains(fitting, Native()) && !slices.Contains(fitting, "all") {
			return v, fault.Failed("%s has packages only for %s, and this machine is %s", name, plain.List(architectures), Native())
		}
		v.Options = []Option{{"Architectures", strings.Join(fitting, " ")}}
	}
	if m.Ubuntu() && strings.Contains(v.Where(), m.debian()) {
		return v, fault.Failed("Debian's list has the address of %s for Debian, and not for Ubuntu", name).
			Then("Its maker says how to add it there. reeve adds no source by its address.")
	}
	return v, nil
}

// check fails with the end of a sentence.
func (v Vendor) check(architectures []string) error {
	if len(v.Addresses) != 1 || len(v.Suites) == 0 || strings.HasSuffix(v.Suites[0], "/") != (len(v.Components) == 0) {
		return errors.New("is not one address with its suites and components")
	} else if u, err := url.Parse(v.Addresses[0]); err != nil || !slices.Contains([]string{"http", "https", "file", "copy"}, u.Scheme) {
		return errors.New("has an address that apt cannot fetch by itself")
	} else if !plain.MadeOf(v.keyFile, lower+upper+digits+"._-+") {
		return errors.New("names no key")
	}
	for _, word := range slices.Concat(v.Addresses, v.Suites, v.Components, architectures) {
		if !plain.MadeOf(word, lower+upper+digits+"._-+~:/%$()") {
			return fmt.Errorf("holds %.40q, which reeve does not write into a source", word)
		}
	}
	return nil
}

// Near returns a few names that someone may have meant.
func Near(said ident.SourceName, names []ident.SourceName) (near []string) {
	for _, name := range names {
		if len(near) < 4 && (strings.Contains(string(name), string(said)) || plain.OneSlip(string(name), string(said))) {
			near = sets.Distinct(near, []string{string(name)})
		}
	}
	return near
}

func (m *Machine) key(v Vendor) (string, error) {
	key, err := durable.Read(filepath.Join(m.listDir(), v.keyFile), maxFile)
	if err != nil {
		return "", fault.Failed("the key of %s cannot be read: %w", v.Name, err)
	}
	if fmt.Sprintf("%x", sha256.Sum256(key)) != v.keySum {
		return "", fault.Failed("the key of %s is not the one that Debian's list names", v.Name).Then("Reinstall %s.", ListPackage)
	}
	return string(key), nil
}

func (m *Machine) vendorPath(name ident.SourceName) string {
	return m.Etc + "/sources.list.d/" + ownPrefix + string(name) + ".sources"
}

// keyPath is not among the keys that apt trusts for every source.
func (m *Machine) keyPath(name ident.SourceName) string {
	return m.Etc + "/keyrings/" + ownPrefix + string(name) + ".asc"
}

// Rivals returns the owner's entries that are a vendor's source too.
func (m *Machine) Rivals(vendor Entry) []Entry {
	return slices.DeleteFunc(m.owners(), func(e Entry) bool { return !e.repeats(vendor) })
}

// vendors returns the entry of each vendor that reeve has turned on.
func (m *Machine) vendors() []Entry {
	return m.where(func(e Entry) bool { return e.Enabled && e.File == m.vendorPath(e.Name) })
}

// addVendor writes the source last, so that apt never has it without its pin.
func (m *Machine) addVendor(name ident.SourceName, asked []string) error {
	v, err := m.Vendor(name)
	if err != nil {
		return err
	}
	key, err := m.key(v)
	if err != nil {
		return err
	}
	v.Options = append(v.Options, Option{"Signed-By", m.keyPath(name)})
	if err := m.writePin(v.Entry, asked, noted(m.pinPath(name), soleLabel)); err != nil {
		return err
	} else if err := put(m.keyPath(name), key, 0o644); err != nil {
		return err
	} else if err := flipAll(m.Rivals(v.Entry), rivalName(name)); err != nil {
		return err
	}
	return put(m.vendorPath(name), written+note("Asked for", asked)+v.stanza(), 0o644)
}

// rivalName is the name under which a second entry for a vendor is switched off.
func rivalName(name ident.SourceName) ident.SourceName { return slug("second", string(name)) }

func (m *Machine) removeVendor(name ident.SourceName) error {
	if err := put(m.vendorPath(name), "", 0); err != nil {
		return err
	}
	return errors.Join(put(m.pinPath(name), "", 0), put(m.keyPath(name), "", 0), flipAll(m.Switched(rivalName(name)), ""))
}

func (m *Machine) vendorFlaw(name ident.SourceName) string {
	own := slices.DeleteFunc(m.vendors(), func(e Entry) bool { return e.Name != name })
	switch {
	case len(own) == 0:
		return m.vendorPath(name) + " no longer has it"
	case !durable.Exists(m.pinPath(name)):
		return "its pin is gone, so it could replace any package"
	case len(m.Rivals(own[0])) > 0:
		return m.Rivals(own[0])[0].File + " has it too"
	}
	have, err := durable.Read(m.keyPath(name), maxFile)
	if err != nil {
		return "its key is gone"
	} else if v, err := m.Vendor(name); err == nil && (v.Where() != own[0].Where() || v.keySum != fmt.Sprintf("%x", sha256.Sum256(have))) {
		return "Debian's list has another address or key for it"
	}
	return ""
}
