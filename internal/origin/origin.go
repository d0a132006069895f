// Package origin finds where a thing can be had: one table, from the origin that asks the least trust to the one that
// asks the most. It is trusted with nothing. The keeper plans each source and package again.
package origin

import (
	"context"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/layout"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue"
	"reeve/internal/catalogue/flatpak"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/stem/source"
	"reeve/internal/origin/known"
)

// An Offer is one way to have a thing.
type Offer struct {
	Source  action.SourceName // empty for the machine's own sources
	Package string
	Version string // empty where no list of the source is at hand
	Summary string
	Place   string // finishes "it comes from …", and says who vouches for it

	// Needs are the sources that have to be turned on first.
	Needs []action.SourceName
	// Adds says that the install itself adds the source.
	Adds bool
	// Pinned says that the source is a vendor's, which supplies the package only if it is told to.
	Pinned bool
	// Chosen says that the install has to name the source.
	Chosen bool
	// Flatpak says that it is an application of Flatpak's, and no package.
	Flatpak bool
	// With are the packages that it is of no use without, though it does not depend on them.
	With []string
}

// maxFound is the limit on what a search finds in one origin.
const maxFound = 10

// A row is one origin.
type row struct {
	// named returns what it has of exactly that name.
	named func(*Finder, context.Context, string) []Offer
	// search, which may be nil, returns what fits some words, where the catalogue does not cover it.
	search func(*Finder, context.Context, string) []Offer
}

func table() []row {
	return []row{
		{named: (*Finder).own},
		{named: (*Finder).off, search: (*Finder).searchOff},
		{named: (*Finder).flatpaks, search: (*Finder).searchFlatpaks},
		{named: (*Finder).vendors, search: (*Finder).searchVendors},
		{named: (*Finder).flathub, search: (*Finder).flathub},
	}
}

// A Finder looks through the origins of one machine.
type Finder struct {
	Catalogue *catalogue.Catalogue
	Cache     string // the caller's own
	Report    host.Report

	flatpak flatpak.Index
	machine *source.Machine
	index   string // of the parts of the archive that are off
	indexed bool
}

// New returns a finder for the account whose cache that is. Root has the system's.
func New(c *catalogue.Catalogue, cache string, report host.Report) *Finder {
	if os.Geteuid() == 0 {
		cache = layout.Cache
	}
	return &Finder{Catalogue: c, Cache: cache, Report: report, flatpak: flatpak.System(cache)}
}

// Machine returns apt's sources, as far as the caller can read them, or nil on a host without apt.
func (f *Finder) Machine() *source.Machine {
	if f.machine == nil && f.Catalogue.Host() == catalogue.Apt {
		f.machine, _ = source.Read(layout.Cache)
	}
	return f.machine
}

// Offers returns the ways to have the thing of that name, best first. It fetches nothing.
func (f *Finder) Offers(ctx context.Context, name string) (all []Offer) {
	for _, r := range table() {
		all = append(all, r.named(f, ctx, name)...)
	}
	return all
}

// Search returns what fits some words outside the machine's own sources. It fetches nothing.
func (f *Finder) Search(ctx context.Context, query string) (all []Offer) {
	for _, r := range table() {
		if r.search != nil {
			all = append(all, r.search(f, ctx, query)...)
		}
	}
	return slices.DeleteFunc(all, func(o Offer) bool { return !o.Flatpak && f.Has(o.Package) })
}

// Has reports whether the machine's own sources have a package.
func (f *Finder) Has(name string) bool { return f.Catalogue.Has(name) }

func (f *Finder) own(_ context.Context, name string) []Offer {
	p := known.Named(name)
	if i := slices.IndexFunc(p.Places, func(place known.Place) bool { return f.Has(place.Package) }); i >= 0 && !f.Has(name) {
		name = p.Places[i].Package
	} else if !f.Has(name) {
		return nil
	}
	entry, _ := f.Catalogue.Lookup(name)
	offer := Offer{Package: name, Version: entry.Version, Summary: entry.Summary, Place: "this machine's own sources"}
	if slices.ContainsFunc(p.Places, func(place known.Place) bool { return place.Package == name }) {
		offer.Needs = f.Lacking(p.Also...)
	}
	return []Offer{offer}
}

// Lacking returns those of some parts of the archive that are off.
func (f *Finder) Lacking(parts ...action.SourceName) []action.SourceName {
	if len(parts) == 0 || f.Machine() == nil {
		return nil
	}
	return slices.DeleteFunc(sets.Distinct(parts), func(part action.SourceName) bool {
		return f.machine.InUse(part) || part.Component() && len(f.machine.Lacking(string(part))) == 0
	})
}

// Usual says how a thing is had where no origin has it, in whole sentences, or nothing.
func (f *Finder) Usual(name string) string {
	if f.Machine() == nil {
		return ""
	}
	p := known.Named(name)
	if p.Usual == "" {
		return ""
	} else if strings.Contains(p.Usual, ".deb") {
		p.Usual += " Once you have downloaded that, `reeve install ./FILE.deb` reviews and installs it."
	}
	return "No source that reeve can add has a package of " + p.Names[0] + ". " + p.Usual
}

// Otherwise is Usual for a thing that nobody has heard of.
const Otherwise = "Software that no source has is usually had from its maker: `reeve install ./FILE.deb` takes a downloaded package, " +
	"and `reeve show sources vendors` lists the makers whose own sources reeve can add."
