package language

import (
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// searchResults is how many matches a search in words returns.
const searchResults = 10

func (r *reader) query(s match.Span, c clause) filling {
	s = r.w("query.tail").TrimEnd(r.w("query.lead").TrimStart(s))
	if m, ok := r.w("thing.like").Match(s); ok {
		if f := r.rivalled(m.Slot("x"), c); f.worth > 0 {
			f.worth = searched
			return f
		}
	}
	if len(s) > 1 {
		s = r.purposeOf(s)
	}
	query := plain.Clip(s.Words(), 60)
	f := filled(query, searched)
	if c, ok := r.catalogue(); ok {
		f.Results = c.Search(query, searchResults)
	}
	return f
}

// provided searches for the packages that ship a command or a file.
func (r *reader) provided(s match.Span, c clause) filling {
	f := r.query(s, c)
	t := newThings()
	if r.addCommand(&t, s, nil); len(t.packages) > 0 {
		first, _ := r.opened.Lookup(t.packages[0].String())
		f.Results, f.worth = []catalogue.Entry{first}, named
		for _, g := range t.Guesses {
			f.Results = append(f.Results, g.Rivals...)
		}
	}
	return f
}

// rivalled searches for what does the work of a program.
func (r *reader) rivalled(s match.Span, _ clause) filling {
	c, ok := r.catalogue()
	if !ok {
		return filling{}
	}
	f := filled(plain.Clip(s.Words(), 60), named)
	if f.Results = c.Alternatives(s.Words(), searchResults); len(f.Results) == 0 {
		return filling{}
	}
	return f
}

// nearest is the answer to words that fit no rule. Where they describe a package well enough, it is a search.
func (r *reader) nearest(s match.Span) Reading {
	s = r.newClause(s).Span
	if s.Count() < 2 || s.Count() > 8 || r.w("nearest.never").In(s) {
		return r.notUnderstood()
	}
	c, ok := r.catalogue()
	if !ok {
		r.err = nil // the words would be unclear with a catalogue too, most likely
		return r.notUnderstood()
	}
	query := plain.Clip(r.purposeOf(s).Words(), 60)
	telling := slices.DeleteFunc(slices.Clone(s), r.w("common").Is).Count() > 1
	if members, _ := c.Set(query); len(members) > 0 || c.IsKnownPurpose(query) || telling && len(c.Candidates(query, 1)) > 0 {
		results := slices.Concat(members, c.Search(query, searchResults))
		return Reading{Action: action.Search{Query: query}, Results: results[:min(len(results), searchResults)]}
	}
	return r.notUnderstood()
}

// Subject returns the words that may say which package is wanted: "reading comics", of "I'd like something for
// reading comics".
func Subject(words string) string {
	r := newReader(load(), Context{})
	s := r.Words.Split(strings.ToValidUTF8(words, " "))
	if len(s.Bare()) == 0 || len(s) > maxTokens {
		return words
	}
	return r.purposeOf(r.w("subject.lead").TrimStart(r.newClause(s).Span)).Words()
}
