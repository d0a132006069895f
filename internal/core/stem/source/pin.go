package source

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/apt"
)

// The priorities of a vendor's packages, by apt_preferences(5). The archive's have 500, and what is installed has 100.
const (
	askedPriority = 990 // it wins
	solePriority  = 100 // it upgrades itself, and gives way to any other source
	restPriority  = 1   // it comes only where no other version exists, installed or offered
)

const soleLabel = "Only it has"

// pinPath ends in .pref, since apt passes over any other name with a dot in it.
func (m *Machine) pinPath(name ident.SourceName) string {
	return m.Etc + "/preferences.d/" + ownPrefix + string(name) + ".pref"
}

// supplies returns the packages that the vendors which reeve has turned on may supply and upgrade, by vendor.
func (m *Machine) supplies() map[ident.SourceName][]string {
	all := map[ident.SourceName][]string{}
	for _, v := range m.vendors() {
		all[v.Name] = slices.Concat(m.Setting(v.Name).Packages, noted(m.pinPath(v.Name), soleLabel))
	}
	return all
}

// selector returns the words by which a pin tells a vendor's packages, and the other entries that those would catch too.
// Another vendor's count, since apt keeps the first pin that fits a version.
//
// It is the server, which a vendor cannot choose. Where another source is on that server, it is the names in the vendor's
// Release file, which apt does not let it change unasked.
func (m *Machine) selector(vendor Entry) (words string, caught []Entry) {
	others := m.where(func(e Entry) bool { return e.Enabled && e.Binary && !e.repeats(vendor) })
	server := site(vendor.Addresses[0])
	sharing := slices.DeleteFunc(slices.Clone(others), func(e Entry) bool {
		return !slices.ContainsFunc(e.Addresses, func(address string) bool { return site(address) == server })
	})
	var terms []string
	alike := slices.Clone(others)
	for _, field := range [][2]string{{"o", "Origin"}, {"l", "Label"}, {"n", "Codename"}} {
		values := func(e Entry) (all []string) {
			for _, prefix := range e.prefixes() {
				all = sets.Distinct(all, []string{strings.ToLower(m.release(prefix)[field[1]])})
			}
			return all
		}
		// apt takes other characters for a pattern, and heeds no letter case.
		if own := values(vendor); len(sharing) > 0 && len(own) == 1 && plain.MadeOf(own[0], lower+digits+" ._-:/+") && own[0][0] != '/' {
			terms = append(terms, field[0]+"="+own[0])
			alike = slices.DeleteFunc(alike, func(e Entry) bool { return !slices.Contains(values(e), own[0]) })
		}
	}
	if len(terms) > 0 && len(alike) == 0 {
		return "release " + strings.Join(terms, ","), nil
	}
	return fmt.Sprintf("origin %q", server), sharing
}

func (m *Machine) writePin(vendor Entry, asked, sole []string) error {
	selector, _ := m.selector(vendor)
	sole = sets.Without(sole, asked)
	text := written + note(soleLabel, sole)
	record := func(packages string, priority int) {
		text += fmt.Sprintf("\nPackage: %s\nPin: %s\nPin-Priority: %d\n", packages, selector, priority)
	}
	if len(asked) > 0 {
		record(strings.Join(asked, ":any ")+":any", askedPriority)
	}
	if len(sole) > 0 {
		record(strings.Join(sole, ":any ")+":any", solePriority)
	}
	// A record for "*" loses to a default release, to -t, and to an earlier one of the owner's such as "release a=stable",
	// and a vendor can give its suite any name. A pattern outranks all of those.
	record("*", restPriority)
	record("*:any", restPriority)
	return put(m.pinPath(vendor.Name), text, 0o644)
}

// pin brings each vendor's pin up to date with the lists that apt has under those options.
func (m *Machine) pin(ctx context.Context, options []string) error {
	db, err := apt.ReadDatabase()
	if err != nil {
		return err
	}
	for _, v := range m.vendors() {
		sole, err := m.sole(ctx, v, db, options)
		if err == nil {
			err = m.writePin(v, m.Setting(v.Name).Packages, sole)
		}
		if err != nil {
			return fmt.Errorf("cannot pin %s: %w", v.Name, err)
		}
	}
	return nil
}

// only returns the options that leave apt knowing one file of sources, and nothing of what is installed.
func only(file string) []string {
	return append(apt.Uncached(),
		apt.Options("Dir::Etc::sourcelist="+file, "Dir::Etc::sourceparts=/dev/null", "Dir::State::status=/dev/null", "APT::Default-Release=")...)
}

// sole returns the packages that only a vendor has. One that is installed counts only if it is the vendor's own.
func (m *Machine) sole(ctx context.Context, vendor Entry, db *apt.Database, options []string) (sole []string, err error) {
	ask := func(args ...string) (string, error) {
		out, err := process.Command{
			Program: "apt-cache", Args: slices.Concat(options, args), Timeout: 10 * time.Minute, MaxOutput: 64 << 20,
		}.Output(ctx)
		return string(out), apt.Explain(err, string(out))
	}
	out, err := ask(append(only(vendor.File), "pkgnames")...)
	before := noted(m.pinPath(vendor.Name), soleLabel)
	names := slices.DeleteFunc(sets.Sorted(strings.Fields(out)), func(name string) bool { return checkPackage(name) != nil })
	if err != nil || len(names) == 0 {
		return before, err
	}
	shared, versions := map[string]bool{}, map[string][]string{}
	for some := range slices.Chunk(names, 4000) {
		if out, err = ask(append([]string{"madison"}, some...)...); err != nil {
			return nil, err
		}
		for line := range strings.Lines(out) { // NAME | VERSION | ADDRESS SUITE ARCHITECTURE Packages
			if words := strings.Fields(line); len(words) > 5 && words[len(words)-1] == "Packages" {
				name, _, _ := strings.Cut(words[0], ":")
				shared[name] = shared[name] || ListPrefix(words[4], "") != ListPrefix(vendor.Addresses[0], "")
				versions[name] = append(versions[name], words[2])
			}
		}
	}
	for _, p := range db.Installed {
		own := slices.Contains(before, p.Name) || slices.Contains(versions[p.Name], p.Version) && apt.Vital(p, false) == "" && p.MultiArch != "same"
		shared[p.Name] = shared[p.Name] || !own
	}
	return slices.DeleteFunc(names, func(name string) bool { return shared[name] }), nil
}
