package request

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/policy"
	"reeve/internal/core/stem/source"
	"reeve/internal/language"
	"reeve/internal/origin"
	"reeve/internal/origin/known"
)

// origins returns a finder for one request, or nil where the catalogue is not this machine's or cannot be had.
func (s *Session) origins(ctx context.Context) *origin.Finder {
	if s.Options.Catalogue != "" {
		return nil
	}
	c, err := s.Catalogue(ctx)
	if err != nil {
		return nil
	}
	return origin.New(c, s.Person.CacheDir(), s.front.Progress)
}

// isSource reports whether the machine has a source of that name, or Debian's list has, where that is at hand.
func isSource(name action.SourceName) bool {
	m, _ := source.Read(layout.Cache)
	return slices.ContainsFunc(m.Entries, func(e source.Entry) bool { return e.Name == name }) || m.Vendors()[name] != nil
}

// readElsewhere reads words again, with the other origins' names, where they may ask for something that the machine's own
// sources lack. Where that is no better, it adds to the first reading how such a thing is usually had.
func (s *Session) readElsewhere(ctx context.Context, words string, c language.Context, first language.Reading) language.Reading {
	lacked := append(guessedFor(first), first.Missing...)
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		if known.InArchive(word) && !slices.Contains(action.Names(action.AllPackagesOf(first.Action)), word) {
			lacked = sets.Distinct(lacked, []string{word})
		}
	}
	_, unclear := first.Action.(action.Unclear)
	drivers := first.Action == action.Action(action.Diagnose{Area: "drivers"})
	if !drivers && (len(lacked)+len(first.Unread) == 0 || !unclear && !installs(first.Action)) {
		return first
	}
	finder := s.origins(ctx)
	if finder == nil {
		return first
	}
	found, sought := false, false
	besides := map[string][]string{} // by an application's ID, from which the route could not tell what else was meant
	c.Elsewhere = func(text string) (catalogue.Entry, bool) {
		if finder.Catalogue.IsKnownPurpose(text) && len(known.Named(text).Names) == 0 {
			return catalogue.Entry{}, false
		} else if slices.Contains(lacked, strings.ToLower(text)) && len(strings.Fields(text)) <= 3 {
			sought = true
			finder.LookFurther(ctx)
		}
		offers := finder.Offers(ctx, text)
		if len(offers) == 0 {
			return catalogue.Entry{}, false
		}
		if found = true; offers[0].Flatpak {
			besides[offers[0].Package] = others(offers[1:])
			if usual := finder.Usual(text); usual != "" && len(offers) == 1 && offers[0].Adds {
				besides[offers[0].Package] = []string{usual}
			}
		}
		return catalogue.Entry{Name: offers[0].Package, Version: offers[0].Version, Summary: offers[0].Summary}, true
	}
	second, err := language.Read(words, c)
	if err == nil && found && installs(second.Action) && (second.Exact || len(second.Guesses)+len(second.Missing) < len(lacked)) {
		for _, p := range action.AllPackagesOf(second.Action) {
			second.Notes = append(second.Notes, besides[p.String()]...)
		}
		first = second
	}
	for _, said := range append(guessedFor(first), first.Missing...) {
		if usual := finder.Usual(said); sought && usual != "" {
			first.Notes = append(first.Notes, usual)
		} else if said == first.Sought && finder.Machine() != nil {
			first.Notes = append(first.Notes, origin.Otherwise)
		}
	}
	return first
}

func installs(a action.Action) bool {
	return slices.ContainsFunc(action.Each(a), func(part action.Action) bool {
		return part.Kind() == action.Install{}.Kind() || part.Kind() == action.Setup{}.Kind()
	})
}

// A route is a request of the owner's, on its way to having the sources that it needs.
type route struct {
	*Session
	finder  func() *origin.Finder
	sources []action.Source
	rest    []action.Action
	named   []action.SourceName // by the request
	implied []action.SourceName // those that have to be added, named or not
	doubt   string
}

// route gives each thing that a job asks for the best origin, and says so. The sources that it takes become the first
// actions of the same change. One that the request did not name puts the job in doubt, so no standing yes confirms it.
func (s *Session) route(ctx context.Context, job *Job) {
	if job.Principal != policy.Owner || s.Options.Catalogue != "" {
		return
	}
	r := &route{Session: s, finder: sync.OnceValue(func() *origin.Finder { return s.origins(ctx) })}
	for _, part := range action.Each(job.Action.Action) {
		switch a := part.(type) {
		case action.Source:
			r.takeSource(a)
		case action.Install:
			r.takeInstall(ctx, a)
		case action.Setup:
			r.takeSetup(ctx, a)
		default:
			r.rest = append(r.rest, a)
		}
	}
	var all []action.Action
	for _, a := range r.sources {
		all = append(all, a)
	}
	job.Action = &action.Box{Action: action.Join(append(all, r.rest...)...)}
	if unnamed := sets.Without(r.implied, r.named); len(unnamed) > 0 {
		var names []string
		for _, name := range unnamed {
			names = append(names, string(name))
		}
		r.doubt = fmt.Sprintf("it turns on %s, which the request did not name (`reeve enable source %s` does)",
			plain.List(names), strings.Join(names, " and "))
	}
	job.Doubt = cmp.Or(job.Doubt, r.doubt)
}

func (r *route) takeSource(a action.Source) {
	m, _ := source.Read(layout.Cache)
	name, sure := origin.Meant(m, a.Source, a.Off)
	if !sure {
		r.doubt = fmt.Sprintf("%s is a guess for %s", name, a.Source)
	}
	a.Source, r.named = name, append(r.named, name)
	r.add(a)
}

func (r *route) add(a action.Source) {
	if i := slices.IndexFunc(r.sources, func(b action.Source) bool { return b.Source == a.Source && b.Off == a.Off }); i >= 0 {
		r.sources[i].Packages = sets.Distinct(r.sources[i].Packages, a.Packages)
	} else {
		r.sources = append(r.sources, a)
	}
}

func (r *route) need(names ...action.SourceName) {
	for _, name := range names {
		r.implied = sets.Distinct(r.implied, []action.SourceName{name})
		r.add(action.Source{Source: name})
	}
}

// takeSetup looks only for packages that are known to be outside the main archive, so that no other setup waits for a catalogue.
func (r *route) takeSetup(ctx context.Context, a action.Setup) {
	r.rest = append(r.rest, a)
	for _, name := range a.Capability.Row().Debian.Packages {
		if places := known.Named(name).Places; a.Off || len(places) == 0 || !places[0].Source.Official() || r.finder() == nil {
			continue
		} else if offers := r.finder().Offers(ctx, name); len(offers) > 0 && offers[0].Package == name {
			r.tell(offers[0], nil)
			r.need(offers[0].Needs...)
		}
	}
}

func (r *route) takeInstall(ctx context.Context, a action.Install) {
	if len(a.Files) > 0 || a.Suite != "" || origin.IsFlatpaks(a.From) || r.finder() == nil {
		r.rest = append(r.rest, a)
		return
	}
	r.named = append(r.named, a.From)
	var installs []action.Install // one for each source that has to be named
	var moves []action.Package
	for _, p := range a.Packages {
		name, architecture := p.Cut()
		if architecture == string(action.I386) {
			r.named = append(r.named, action.I386)
			r.need(r.finder().Lacking(action.I386)...)
		}
		offer := r.choose(ctx, name, a.From)
		if r.need(offer.Needs...); offer.Adds {
			r.implied = append(r.implied, offer.Source)
		}
		if pkg, err := action.ParsePackage(name); offer.Pinned && err == nil {
			if r.add(action.Source{Source: offer.Source, Packages: []action.Package{pkg}}); r.installed(ctx)(name) {
				moves = append(moves, p)
			}
		}
		one := a
		if one.Packages, one.Versions, one.From = nil, nil, ""; offer.Chosen {
			one.From = offer.Source
		}
		i := slices.IndexFunc(installs, func(other action.Install) bool { return other.From == one.From })
		if i < 0 {
			i, installs = len(installs), append(installs, one)
		}
		with, _ := action.ParsePackages(offer.With...)
		if installs[i].Packages = sets.Distinct(installs[i].Packages, []action.Package{p}, with); a.Versions[p] != "" {
			installs[i].Versions = merged(installs[i].Versions, p, a.Versions[p])
		}
	}
	for _, one := range installs {
		r.rest = append(r.rest, one)
	}
	if len(moves) > 0 && len(a.Versions) == 0 { // to the vendor's version
		r.rest = append(r.rest, action.Upgrade{Packages: moves})
	}
}

func merged(versions map[action.Package]action.Version, p action.Package, v action.Version) map[action.Package]action.Version {
	all := map[action.Package]action.Version{p: v}
	maps.Copy(all, versions)
	return all
}

// choose returns the offer of a package from a source or, with none, the best. The zero Offer leaves it to the keeper.
func (r *route) choose(ctx context.Context, name string, from action.SourceName) origin.Offer {
	f := r.finder()
	lacked := !f.Has(name) && (from == "" || from.Component())
	installed := lacked && r.installed(ctx)(name) // as from a file, and so in need of no source
	if lacked && !installed {
		f.LookFurther(ctx)
	}
	offers := slices.DeleteFunc(f.Offers(ctx, name), func(o origin.Offer) bool { return installed && !o.Flatpak })
	at := slices.IndexFunc(offers, func(o origin.Offer) bool { return o.Package == name && (from == "" || o.Source == from) })
	switch {
	case at >= 0 && from == "":
		r.tell(offers[at], slices.Delete(slices.Clone(offers), at, at+1))
		return offers[at]
	case at >= 0:
		return offers[at]
	case from == "":
		return origin.Offer{}
	case from == action.Backports:
		return origin.Offer{Source: from, Needs: f.Lacking(from), Chosen: true}
	case from.Official():
		r.need(from)
		return origin.Offer{}
	}
	return f.FromVendor(from, name)
}

// tell says where a thing comes from, unless the machine's own sources are its only origin, and how to have it from the others.
func (r *route) tell(best origin.Offer, rest []origin.Offer) {
	if best.Source == "" && len(rest) == 0 {
		return
	}
	r.front.Tell(strings.Join(append([]string{fmt.Sprintf("%s comes from %s.", best.Package, best.Place)}, others(rest)...), "\n"))
}

func others(offers []origin.Offer) (lines []string) {
	for _, o := range offers {
		if o.Source != "" {
			lines = append(lines, fmt.Sprintf("Another origin: `reeve install %s from %s`.", o.Package, o.Source))
		}
	}
	return lines
}
