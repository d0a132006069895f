package source

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"pault.ag/go/debian/version"

	"reeve/internal/core/host/apt/lists"
)

// A deb is a package while its evidence is being gathered.
type deb struct {
	Package
	origin, section, priority, tags string
	depends, recommends, suggests   string
	orphaned, inTask, optIn         bool
	updated                         bool // more than one list has it: it gets fixes
	desktop                         bool
	languages                       int     // that its display name or summary is translated into
	wanted                          float64 // by other packages
}

// Apt reads apt's lists. It tells progress what share of their bytes it has read.
func Apt(ctx context.Context, files []lists.File, progress func(percent int)) (Set, error) {
	var (
		debs         = map[string]*deb{}
		descriptions = map[string]string{}
		commands     = map[string][]string{}
		desktop      = map[string]bool{}
		components   []component
		unreadable   []lists.File
	)
	readers := map[lists.Kind]func(lists.File, io.Reader) error{
		lists.Packages: func(f lists.File, r io.Reader) error {
			// apt takes from these suites only what it cannot get elsewhere.
			optIn := strings.Contains(f.Path, "-backports") || strings.Contains(f.Path, "_experimental_")
			return lists.Stanzas(r, func(s lists.Stanza) {
				if name, _, _ := bytes.Cut(bytes.TrimPrefix(s, []byte("Package: ")), []byte("\n")); !f.Older || debs[string(name)] == nil {
					addDeb(debs, s, optIn)
				}
			})
		},
		lists.Translation: func(_ lists.File, r io.Reader) error {
			return lists.Stanzas(r, func(s lists.Stanza) { addDescription(descriptions, s) })
		},
		lists.Contents: func(_ lists.File, r io.Reader) error {
			return lists.Shipped(r, func(file, pkg []byte) {
				cut := bytes.LastIndexByte(file, '/') + 1
				switch string(file[:cut]) {
				case "bin/", "sbin/", "usr/bin/", "usr/sbin/", "usr/games/":
					commands[string(pkg)] = append(commands[string(pkg)], string(file[cut:]))
				case "usr/share/applications/":
					desktop[string(pkg)] = true
				}
			})
		},
		lists.Components: func(_ lists.File, r io.Reader) error {
			return readComponents(r, func(c component) { components = append(components, c) })
		},
	}
	var total, done int64
	for _, f := range files {
		total += f.Size
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for kind, read := range readers { // each kind fills maps of its own
		group.Go(func() error {
			for _, f := range files {
				if f.Kind != kind {
					continue
				}
				err := f.Read(func(r io.Reader) error { return read(f, r) })
				if ctx.Err() != nil || err != nil && kind == lists.Packages {
					return cmp.Or(ctx.Err(), err)
				}
				mu.Lock()
				if err != nil {
					unreadable = append(unreadable, f)
				}
				done += f.Size
				progress(int(100 * done / max(total, 1)))
				mu.Unlock()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Set{}, err
	}

	for _, c := range components {
		if d := debs[c.pkg]; d != nil {
			d.describe(c)
		}
	}
	for name, d := range debs {
		d.Description = cmp.Or(d.Description, descriptions[name])
		d.Commands = slices.Compact(slices.Sorted(slices.Values(append(d.Commands, commands[name]...))))
		d.desktop = d.desktop || desktop[name] && len(d.Commands) > 0
		d.vote(debs)
	}
	set := Set{Packages: make([]Package, 0, len(debs)), Unreadable: unreadable}
	for name, d := range debs {
		delete(debs, name)
		d.Class, d.Popularity = d.class(len(commands) > 0), d.popularity()
		d.Keywords = append(d.Keywords, tagWords(d.tags)...)
		if successors := relations(d.depends); d.transitional() && len(successors) == 1 {
			d.Note = d.Name + " is a transitional package: it only brings " + successors[0] + "."
		}
		set.Packages = append(set.Packages, d.Package)
	}
	return set, nil
}

func addDeb(debs map[string]*deb, stanza lists.Stanza, optIn bool) {
	d := &deb{optIn: optIn}
	for name, value := range stanza.Fields() {
		switch string(name) {
		case "Package":
			d.Name = string(value)
		case "Version":
			d.Version = string(value)
		case "Description", "Description-en":
			summary, long, _ := bytes.Cut(value, []byte("\n"))
			d.Summary, d.Description = string(summary), opening(long)
		case "Source":
			d.origin, _, _ = strings.Cut(string(value), " ")
		case "Section":
			d.section = path.Base(string(value))
		case "Priority":
			d.priority = string(value)
		case "Tag":
			d.tags = string(value)
		case "Task":
			d.inTask = true
		case "Maintainer":
			d.orphaned = bytes.Contains(value, []byte("packages@qa.debian.org"))
		case "Depends":
			d.depends = string(value)
		case "Recommends":
			d.recommends = string(value)
		case "Suggests":
			d.suggests = string(value)
		case "Provides":
			d.Provides = relations(string(value))
		}
	}
	d.origin = cmp.Or(d.origin, d.Name)
	if other := debs[d.Name]; other != nil {
		if !d.supersedes(other) {
			d, other = other, d
		}
		// Security suites leave out tags and long descriptions.
		d.tags, d.Description = cmp.Or(d.tags, other.tags), cmp.Or(d.Description, other.Description)
		d.updated = true
	}
	if d.Name != "" {
		debs[d.Name] = d
	}
}

func (d *deb) supersedes(other *deb) bool {
	if d.optIn != other.optIn {
		return other.optIn
	}
	ours, _ := version.Parse(d.Version) // one that does not parse is the oldest
	theirs, _ := version.Parse(other.Version)
	return version.Compare(ours, theirs) > 0
}

func addDescription(descriptions map[string]string, stanza lists.Stanza) {
	var pkg string
	for name, value := range stanza.Fields() {
		switch string(name) {
		case "Package":
			pkg = string(value)
		case "Description-en":
			_, long, _ := bytes.Cut(value, []byte("\n"))
			descriptions[pkg] = opening(long)
		}
	}
}

// relations returns the names in a field such as Depends, alternatives included.
func relations(field string) (names []string) {
	for relation := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == ',' || r == '|' }) {
		relation = strings.TrimSpace(relation)
		if end := strings.IndexAny(relation, " (:\n"); end >= 0 {
			relation = relation[:end]
		}
		if relation != "" {
			names = append(names, relation)
		}
	}
	return names
}

// describe adds what AppStream says of an application that the package ships.
func (d *deb) describe(c component) {
	if c.kind != "desktop-application" && c.kind != "console-application" {
		return
	}
	d.desktop = d.desktop || c.kind == "desktop-application"
	d.languages = max(d.languages, c.languages)
	d.Titles, d.MediaTypes = append(d.Titles, c.name), append(d.MediaTypes, c.mediaTypes...)
	d.Keywords = append(append(d.Keywords, c.summary), c.keywords...)
}
