package language

import (
	"cmp"
	"slices"
	"strings"

	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language/match"
	"reeve/internal/origin/known"
)

// elsewhere returns the package that another origin has for words, where the catalogue has only a guess or a stand-in.
func (r *reader) elsewhere(text string, own catalogue.Match) (catalogue.Match, bool) {
	if r.Elsewhere == nil || own.Exact && (own.Name == text || !known.InArchive(text)) {
		return catalogue.Match{}, false
	}
	entry, ok := r.Elsewhere(text)
	return catalogue.Match{Entry: entry, Found: true, Exact: true, How: catalogue.ByAlias}, ok
}

// part takes the name of a part of the distribution's archive.
func (r *reader) part(s match.Span, _ clause) filling {
	if m, ok := r.w("source.part").Match(s); ok {
		i := slices.IndexFunc(m.Slots, func(slot match.Slot) bool { return slot.Name == "part" })
		return filled(cmp.Or(m.Slots[i].Value, m.Slots[i].Words.Words()), listed)
	}
	return filling{}
}

// parts takes one or more, which need no commas between them.
func (r *reader) parts(s match.Span, c clause) filling {
	if f := r.part(s, c); f.worth > 0 {
		return f
	} else if f := r.each(s, c, r.part); f.worth > 0 {
		return f
	}
	c.pasted = true
	return r.each(s, c, r.part)
}

// source takes the name of any source, where the words around it say that it is one.
func (r *reader) source(s match.Span, c clause) filling {
	if f := r.part(s, c); f.worth > 0 || r.w("source.never").In(s) {
		return f
	}
	name := action.SourceName(strings.TrimSuffix(strings.TrimSuffix(strings.ReplaceAll(s.Words(), " ", "-"), ".list"), ".sources"))
	vendor := known.Named(s.Words()).Vendor()
	switch {
	case name.Check() == nil && (r.IsSource != nil && r.IsSource(name) || known.From(name).Vendor() != ""):
		return filled(string(name), named)
	case vendor != "":
		return filled(string(vendor), named)
	case name.Check() != nil || len(s) > 1 || r.w("common").In(s) || r.w("source.vague").In(s):
		return filling{}
	}
	return filled(string(name), free)
}

func (r *reader) sources(s match.Span, c clause) filling {
	if f := r.source(s, c); f.worth > 0 {
		return f
	}
	return r.each(s, c, r.source)
}

// knownSource takes only a name that is known to be a source's.
func (r *reader) knownSource(s match.Span, c clause) filling {
	if f := r.source(s, c); f.worth >= named {
		return f
	}
	return filling{}
}

// bareSource is knownSource after a verb that more often has a service or a capability as its object.
func (r *reader) bareSource(s match.Span, c clause) filling {
	f := r.knownSource(s, c)
	if f.worth != named || r.isPackage(s.Words()) {
		return filling{}
	}
	f.worth = guessed
	return f
}

// offered takes the packages of a source that may be off, so that the catalogue need not have them.
func (r *reader) offered(s match.Span, c clause) filling {
	var names []string
	for _, part := range r.listed(s) {
		each := slices.Collect(slices.Chunk(part, 1))
		if len(known.Named(part.Words()).Places) > 0 {
			each = []match.Span{part}
		}
		for _, one := range each {
			name := one.Words()
			if places := known.Named(name).Places; len(places) > 0 && !slices.ContainsFunc(places, func(p known.Place) bool { return p.Package == name }) {
				name = places[0].Package
			} else if p, err := action.ParsePackage(name); err != nil || !p.IsDebian() || r.w("nameless").In(one) || r.w("a").In(one) {
				return filling{}
			}
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return filling{}
	}
	return filled(unique(names), named)
}

func (r *reader) exactPackage(s match.Span, _ clause) filling {
	if found := r.match(s, catalogue.Any, nil); found.Exact {
		return filled([]string{found.Name}, named)
	}
	return filling{}
}
