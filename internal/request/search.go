package request

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/catalogue"
	"reeve/internal/origin"
)

// othersShown is how many places a full list of results gives up to the other origins.
const othersShown = 3

// withOtherOrigins adds to a search's results what the other origins have. One of the very name that was sought comes
// first, unless the machine's own sources have that too.
func (s *Session) withOtherOrigins(ctx context.Context, query string, own []catalogue.Entry, limit int) []catalogue.Entry {
	finder := s.origins(ctx)
	if finder == nil {
		return own
	}
	name := strings.ToLower(query)
	if len(own) == 0 || own[0].Name != name && strings.HasPrefix(own[0].Name, name+"-") { // as unrar-free stands in for unrar
		finder.LookFurther(ctx)
	}
	found := finder.Search(ctx, query)
	if len(found) == 0 {
		return own
	}
	var first, last []catalogue.Entry
	exact := finder.Offers(ctx, query)
	leads := !finder.Catalogue.Resolve(query, catalogue.Any).Exact && !finder.Catalogue.IsKnownPurpose(query)
	for _, o := range found {
		entry := catalogue.Entry{Name: o.Package, Version: o.Version, Summary: o.Summary, Origin: string(o.Source)}
		if leads && slices.ContainsFunc(exact, func(e origin.Offer) bool { return e.Package == o.Package }) {
			first = append(first, entry)
		} else {
			last = append(last, entry)
		}
	}
	own = own[:min(len(own), max(limit-len(first)-min(len(last), othersShown, limit/3), 0))]
	all := slices.Concat(first, own, last)
	return all[:min(len(all), limit)]
}
