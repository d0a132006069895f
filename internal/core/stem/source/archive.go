package source

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
)

func (m *Machine) archivePath() string { return m.Etc + "/sources.list.d/" + archiveFile }

func isBackports(suite string) bool { return strings.HasSuffix(suite, "-backports") }

// Official returns the owner's entries that are the distribution's archive, at whatever mirror, one for each suite.
// Vendors name their suites for the release too, so that is only the last resort.
func (m *Machine) Official() []Entry {
	var all []Entry
	for _, e := range m.owners() {
		for _, suite := range e.Suites {
			if e.Suites = []string{suite}; e.Binary && len(e.Components) > 0 && !strings.HasPrefix(e.Addresses[0], "cdrom:") {
				all = append(all, e)
			}
		}
	}
	known := slices.DeleteFunc(slices.Clone(all), func(e Entry) bool { return !m.saysOfficial(e) })
	if first := slices.IndexFunc(all, m.isBase); first >= 0 && !slices.ContainsFunc(known, m.isBase) {
		known = append(known, all[first])
	}
	return slices.DeleteFunc(all, func(e Entry) bool {
		return !slices.ContainsFunc(known, func(k Entry) bool {
			return k.Addresses[0] == e.Addresses[0] || e.Suites[0] == k.Suites[0]+"-security" && slices.Contains(e.Components, "main")
		})
	})
}

func (m *Machine) saysOfficial(e Entry) bool {
	if release := m.release(e.prefixes()[0]); release != nil {
		return slices.Contains([]string{"Debian", "Debian Backports", "Ubuntu"}, release["Origin"])
	}
	return tiedToArchive(e)
}

// tiedToArchive reports whether an entry names the distribution's key or one of its servers.
func tiedToArchive(e Entry) bool {
	key, server := e.Option("Signed-By"), site(e.Addresses[0])
	return strings.Contains(key, "/debian-archive-") || strings.Contains(key, "/ubuntu-archive-") ||
		strings.HasSuffix(server, ".debian.org") || strings.HasSuffix(server, "archive.ubuntu.com") || server == "ports.ubuntu.com"
}

// isBase reports whether an entry could be the release itself.
func (m *Machine) isBase(e Entry) bool {
	return slices.Contains(e.Components, "main") &&
		slices.Contains([]string{m.codename(), "stable", "oldstable", "testing", "unstable", "sid"}, e.Suites[0])
}

// publishes reports whether a suite has a component: by its Release file or, before that is fetched, by custom.
func (m *Machine) publishes(e Entry, component string) bool {
	release := m.release(e.prefixes()[0])
	if release == nil {
		return m.Ubuntu() == slices.Contains([]ident.SourceName{ident.Restricted, ident.Universe, ident.Multiverse}, ident.SourceName(component))
	}
	// Debian's security archive lists "updates/contrib".
	return slices.ContainsFunc(strings.Fields(release["Components"]), func(c string) bool { return c == component || c == "updates/"+component })
}

// Lacking returns the entries that would add some parts of the archive to what the owner has, and repeat none of that.
// Each has the address and the options of one of the owner's: apt refuses two ways to trust one suite.
func (m *Machine) Lacking(names ...string) (added []Entry) {
	official := m.Official()
	components := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !ident.SourceName(name).Component() })
	has := map[string][]string{}
	for _, e := range official {
		has[e.Suites[0]] = sets.Distinct(has[e.Suites[0]], e.Components)
	}
	for _, e := range official {
		suite := e.Suites[0]
		e.Components = slices.DeleteFunc(sets.Without(components, has[suite]), func(c string) bool { return !m.publishes(e, c) })
		if len(e.Components) > 0 {
			added, has[suite] = append(added, e), sets.Distinct(has[suite], e.Components)
		}
	}
	base := slices.IndexFunc(official, m.isBase)
	if base >= 0 && slices.Contains(names, string(ident.Backports)) && !slices.ContainsFunc(sets.Keys(has), isBackports) {
		e := official[base]
		e.Components, e.Suites = has[e.Suites[0]], []string{cmp.Or(m.release(e.prefixes()[0])["Codename"], e.Suites[0]) + "-backports"}
		added = append(added, e)
	}
	return added
}

// Providing returns the owner's entries that have a part of the archive.
func (m *Machine) Providing(name ident.SourceName) []Entry {
	return slices.DeleteFunc(m.Official(), func(e Entry) bool {
		return !slices.Contains(e.Components, string(name)) && (name != ident.Backports || !isBackports(e.Suites[0]))
	})
}

// InUse reports whether apt now takes packages from a part of the archive, whoever turned it on.
func (m *Machine) InUse(name ident.SourceName) bool {
	if name == ident.I386 {
		return slices.Contains(Foreign(), "i386") || Native() == "i386"
	}
	// Nearly all of a component is in the release itself, so its updates alone do not count.
	return m.Setting(name).State == On || slices.ContainsFunc(m.Providing(name), func(e Entry) bool {
		return name == ident.Backports || !strings.Contains(e.Suites[0], "-")
	})
}

// NoSuchPart is the fault for a part that the archive neither gives the machine nor could.
func (m *Machine) NoSuchPart(name ident.SourceName) error {
	if !slices.ContainsFunc(m.Official(), m.isBase) {
		return m.noMirror(string(name))
	} else if m.Ubuntu() {
		return fault.Usage("this machine's mirror has no %s", name).Then("Ubuntu's components are universe, restricted and multiverse.")
	}
	return fault.Usage("this machine's mirror has no %s", name).Then("Debian's components are contrib, non-free and non-free-firmware.")
}

func (m *Machine) noMirror(wanted string) error {
	return fault.Failed("none of apt's sources is %s's own archive, so there is no mirror to take %s from", m.Distribution(), wanted).
		Then("`reeve show sources` lists them, and `man sources.list` shows how to add it.")
}

func (m *Machine) archiveText(on, off []string) (text string, mode os.FileMode) {
	if len(on)+len(off) == 0 {
		return "", 0
	}
	text, mode = written+note("On", on)+note("Off", off), 0o644
	for _, e := range m.Lacking(on...) {
		if info, err := os.Stat(e.File); err == nil && info.Mode()&0o004 == 0 {
			mode = 0o600 // the address may hold a password
		}
		text += e.stanza()
	}
	return text, mode
}

func (m *Machine) writeArchive(on, off []string) error {
	text, mode := m.archiveText(on, off)
	return put(m.archivePath(), text, mode)
}

// Flaw says how a source that reeve has turned on is no longer as reeve would write it, or nothing.
func (m *Machine) Flaw(name ident.SourceName) string {
	switch {
	case name == ident.I386 && !m.InUse(name):
		return "dpkg no longer has that architecture"
	case name == ident.I386:
		return ""
	case name.Official():
		want, _ := m.archiveText(noted(m.archivePath(), "On"), noted(m.archivePath(), "Off"))
		if have, _ := durable.Read(m.archivePath(), maxFile); string(have) != want {
			return m.archivePath() + " no longer fits the machine's other sources"
		}
		return ""
	}
	return m.vendorFlaw(name)
}

// Drafted returns the text of a file of sources that has those parts of the archive which are off, and no others.
func (m *Machine) Drafted() (text string) {
	var off []string
	for _, name := range []ident.SourceName{
		ident.Contrib, ident.NonFree, ident.NonFreeFirmware, ident.Restricted, ident.Universe, ident.Multiverse, ident.Backports,
	} {
		if !m.InUse(name) {
			off = append(off, string(name))
		}
	}
	for _, e := range m.Lacking(off...) {
		// What the suites of updates have, the release has too.
		if m.isBase(Entry{Suites: e.Suites, Components: []string{"main"}}) || isBackports(e.Suites[0]) {
			text += e.stanza()
		}
	}
	return text
}
