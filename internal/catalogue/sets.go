package catalogue

import (
	"slices"
	"strings"

	"reeve/internal/catalogue/knowledge"
	"reeve/internal/catalogue/words"
)

// Set returns the packages of the well-known set that the words name, such as "a LAMP stack", and the names of
// those that this catalogue lacks.
func (c *Catalogue) Set(text string) (found []Entry, lacking []string) {
	key := func(phrase string) []string {
		terms := words.Terms(phrase)
		for i, term := range terms {
			terms[i] = ask(c, func(x index) string { return x.synonyms(term)[0] })
		}
		return slices.Sorted(slices.Values(terms))
	}
	wanted := key(text)
	for row := range knowledge.Sets(c.Host()) {
		// Filler counts where it is all that sets a phrase apart: "build tools" is not "build".
		if !slices.ContainsFunc(row.Words, func(phrase string) bool {
			return words.Fold(phrase) == words.Fold(text) || len(wanted) > 1 && slices.Equal(key(phrase), wanted)
		}) {
			continue
		}
		for _, choice := range row.Packages {
			names := strings.Split(choice, "|")
			if i := slices.IndexFunc(names, func(name string) bool { _, ok := c.Lookup(name); return ok }); i >= 0 {
				entry, _ := c.Lookup(names[i])
				found = append(found, entry)
			} else {
				lacking = append(lacking, names[0])
			}
		}
		break
	}
	return found, lacking
}

// Alternatives returns the packages that do what the named program does, best first, whether or not the catalogue
// has that program. It returns none for a name that it does not know.
func (c *Catalogue) Alternatives(name string, limit int) []Entry {
	var names []string
	for row := range knowledge.Products(c.Host()) {
		if slices.ContainsFunc(row.Words, func(word string) bool { return words.Fold(word) == words.Fold(name) }) {
			names = row.Instead
		}
	}
	self := c.Resolve(name, Any)
	if !self.Exact && self.How != BySpelling {
		self = Match{}
	}
	// The purpose at which it, or its usual stand-in, is most often chosen.
	like, place := slices.Concat([]string{self.Name}, names), MaxResults
	var peers []string
	for row := range knowledge.Purposes(c.Host()) {
		if i := slices.IndexFunc(row.Packages, func(p string) bool { return slices.Contains(like, p) }); i >= 0 && i < place && len(row.Packages) > 1 {
			peers, place = row.Packages, i
		}
	}
	return ask(c, func(x index) []Entry {
		var ids []id
		for _, name := range slices.Concat(names, peers) {
			ids = append(ids, x.named(name)...)
		}
		if self.Found && len(peers) == 0 {
			for _, h := range x.rank(x.query(self.Summary).needs, limit+1) {
				if h.covered >= 0.5 && !strings.Contains(x.entry(h.id).Name, self.Name) {
					ids = append(ids, h.id)
				}
			}
		}
		return x.entries(slices.DeleteFunc(distinct(ids), func(i id) bool { return x.entry(i).Name == self.Name }), limit)
	})
}
