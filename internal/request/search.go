package request

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/catalogue"
	"reeve/internal/catalogue/words"
	"reeve/internal/origin/known"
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
	var first, last []catalogue.Entry
	for _, o := range finder.Search(ctx, query) {
		entry := catalogue.Entry{Name: o.Package, Version: o.Version, Summary: o.Summary, Origin: string(o.Source)}
		named := words.Fold(o.Package) == words.Fold(query) || known.Named(query).IsCalled(o.Package)
		if named && !finder.Catalogue.Resolve(query, catalogue.Any).Exact {
			first = append(first, entry)
		} else {
			last = append(last, entry)
		}
	}
	own = own[:min(len(own), max(limit-len(first)-min(len(last), othersShown, limit/3), 0))]
	all := slices.Concat(first, own, last)
	return all[:min(len(all), limit)]
}
