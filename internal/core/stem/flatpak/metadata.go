package flatpak

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Metadata is a key file, by group and key: what flatpak-metadata(5) describes, or a repository's configuration.
type Metadata map[string]map[string]string

// maxMetadata is the limit on one, in bytes.
const maxMetadata = 1 << 20

// ParseMetadata reads a key file as GLib does: a group may be opened again, and the last value of a key counts.
func ParseMetadata(text string) Metadata {
	const space = " \t\n\f\r" // GLib's, which has no vertical tab. Any other makes another key, which must not replace this one.
	m := Metadata{}
	var group map[string]string
	for line := range strings.Lines(strings.ToValidUTF8(text, "?")) {
		line = strings.TrimLeft(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), space)
		key, value, isPair := strings.Cut(line, "=")
		header := strings.TrimRight(line, " \t")
		switch {
		case strings.HasPrefix(line, "#"):
		case strings.HasPrefix(header, "[") && strings.IndexByte(header, ']') == len(header)-1:
			name := header[1 : len(header)-1]
			if m[name] == nil {
				m[name] = map[string]string{}
			}
			group = m[name]
		case isPair && group != nil:
			group[strings.TrimRight(key, space)] = strings.TrimLeft(value, space)
		}
	}
	return m
}

// List returns a value's items. A semicolon after a backslash is part of its item.
func (m Metadata) List(group, key string) []string {
	const semicolon = "\xff" // which valid text lacks
	items := strings.Split(strings.NewReplacer(`\\`, `\`, `\;`, semicolon, `\s`, " ").Replace(m[group][key]), ";")
	for i, item := range items {
		items[i] = strings.ReplaceAll(item, semicolon, ";")
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func (m Metadata) is(group, key string) bool { return m[group][key] == "true" || m[group][key] == "1" }

// FetchesMore reports whether its install downloads files from an address of the publisher's.
func (m Metadata) FetchesMore() bool { return m["Extra Data"] != nil }

// Runtime returns the runtime without which the build cannot be installed, or "".
func (b Build) Runtime() Ref {
	name := b.Metadata["Application"]["runtime"]
	if !b.Ref.IsApp() && b.Metadata.FetchesMore() && !b.Metadata.is("Extra Data", "NoRuntime") {
		name = b.Metadata["ExtensionOf"]["runtime"]
	}
	if name == "" {
		return ""
	}
	return Ref("runtime/" + strings.TrimPrefix(name, "runtime/"))
}

// An Extension is a runtime that a build takes in where it is installed.
type Extension struct {
	Ref       Ref
	Automatic bool     // it comes along, unless there are Conditions
	When      []string // the conditions, of which any one brings it
	Own       bool     // it goes with the build
	Language  bool     // it holds translations
	Driver    bool     // it is of no use unless it is the graphics driver in use
}

// Extensions returns those among some refs that extend the build.
func (b Build) Extensions(among []Ref) (all []Extension) {
	m := b.Metadata
	for _, group := range slices.Sorted(maps.Keys(m)) {
		point, is := strings.CutPrefix(group, "Extension ")
		if !is {
			continue
		}
		point, _, _ = strings.Cut(point, "@")
		branches := m.List(group, "versions")
		if len(branches) == 0 {
			branches = []string{cmp.Or(m[group]["version"], b.Ref.Branch())}
		}
		debug := strings.HasSuffix(point, ".Debug")
		e := Extension{Language: m.is(group, "locale-subset") || strings.HasSuffix(point, ".Locale")}
		e.Own, e.Driver = e.Language || debug || m.is(group, "autodelete"), m[group]["autoprune-unless"] == "active-gl-driver"
		if !debug {
			e.Automatic, e.When = !m.is(group, "no-autodownload"), m.List(group, "download-if")
		}
		for _, ref := range among {
			if !strings.Contains(string(ref), point) { // most are not, and there are thousands
				continue
			}
			named := ref.ID() == point || m.is(group, "subdirectories") && strings.HasPrefix(ref.ID(), point+".")
			if e.Ref = ref; named && !ref.IsApp() && ref.Arch() == b.Ref.Arch() && slices.Contains(branches, ref.Branch()) {
				all = append(all, e)
			}
		}
	}
	return all
}

// Uses returns those among some refs that the build keeps in use, given the graphics drivers that are.
func (b Build) Uses(among []Ref, drivers []string) []Ref {
	uses := []Ref{b.Runtime(), Ref("runtime/" + cmp.Or(b.Metadata["Application"]["sdk"], b.Metadata["Runtime"]["sdk"]))}
	for _, e := range b.Extensions(among) {
		if !e.Driver || len(drivers) == 0 || slices.Contains(drivers, lastPart(e.Ref.ID())) {
			uses = append(uses, e.Ref)
		}
	}
	return slices.DeleteFunc(uses, func(ref Ref) bool { return !slices.Contains(among, ref) })
}

func lastPart(id string) string { return id[strings.LastIndexByte(id, '.')+1:] }
