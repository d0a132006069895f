// Package search finds packages in the catalogue and in the other origins. It links little, since `reeve` answers from it
// without starting the rest of the command line.
package search

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/host"
	"reeve/internal/origin"
)

// Shown is how many results a search has, unless it asks for another number.
const Shown = 10

// A Search is some words, and where to look for them.
type Search struct {
	Words     string
	Limit     int
	Catalogue *catalogue.Catalogue
	Others    *origin.Finder // nil where the catalogue is not this machine's
}

// AtHand returns what Find would, where that takes no fetch and no other program, and has no caveat. Otherwise it returns nil.
func (s Search) AtHand(ctx context.Context) []catalogue.Entry {
	c := s.Catalogue
	own := c.Search(s.Words, s.Limit)
	if s.lacked(own) || c.Unindexed(s.Words) || c.MayLackPackages() || len(c.Caveats(s.name())) > 0 {
		return nil
	}
	return s.WithOthers(ctx, own)
}

// Find returns the results, best first, and a sentence for each gap that may have spoiled them. It asks apt before it finds nothing.
func (s Search) Find(ctx context.Context, report host.Report) (found []catalogue.Entry, caveats []string) {
	c := s.Catalogue
	found = c.Search(s.Words, s.Limit)
	if c.Unindexed(s.Words) {
		report(host.Progress{Step: "Looking through every package's files", Percent: -1})
		if owners, err := c.Scan(ctx, s.Words, s.Limit); err != nil {
			return found, []string{plain.Sentence(err.Error())}
		} else if len(owners) > 0 {
			found = owners
		}
	}
	var missing []string
	if len(found) == 0 {
		missing = []string{s.name()}
	}
	if c.Consult(ctx, missing, []string{s.name()}) {
		found = c.Search(s.Words, s.Limit)
	} else {
		caveats = c.Caveats(s.name())
	}
	return s.WithOthers(ctx, found), caveats
}

func (s Search) name() string { return strings.ToLower(s.Words) }

// lacked reports whether the machine's own sources have nothing, or only what stands in for the thing, as unrar-free does for unrar.
func (s Search) lacked(own []catalogue.Entry) bool {
	return len(own) == 0 || strings.HasPrefix(own[0].Name, s.name()+"-")
}

// othersShown is how many places a full list of results gives up to the other origins.
const othersShown = 3

// WithOthers adds what the other origins have. One of the very name that was sought comes first, unless the machine's own
// sources have that too.
func (s Search) WithOthers(ctx context.Context, own []catalogue.Entry) []catalogue.Entry {
	if s.Others == nil {
		return own
	} else if s.lacked(own) {
		s.Others.LookFurther(ctx)
	}
	found := s.Others.Search(ctx, s.Words)
	if len(found) == 0 {
		return own
	}
	var first, last []catalogue.Entry
	exact := s.Others.Offers(ctx, s.Words)
	leads := !s.Catalogue.Resolve(s.Words, catalogue.Any).Exact && !s.Catalogue.IsKnownPurpose(s.Words)
	for _, o := range found {
		entry := catalogue.Entry{Name: o.Package, Version: o.Version, Summary: o.Summary, Origin: string(o.Source)}
		if leads && slices.ContainsFunc(exact, func(e origin.Offer) bool { return e.Package == o.Package }) {
			first = append(first, entry)
		} else {
			last = append(last, entry)
		}
	}
	own = own[:min(len(own), max(s.Limit-len(first)-min(len(last), othersShown, s.Limit/3), 0))]
	all := slices.Concat(first, own, last)
	return all[:min(len(all), s.Limit)]
}

// Cells returns a result as a row of a table.
func Cells(e catalogue.Entry) []string {
	summary := plain.Line(e.Summary)
	if e.Origin != "" {
		summary = "[" + e.Origin + "] " + summary
	}
	return []string{e.Name, plain.Clip(e.Version, 20), summary}
}
