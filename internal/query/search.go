package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/search"
)

// Search finds packages. The value of its view is a []catalogue.Entry.
type Search struct {
	Query string `json:"query"`
	Limit int    `json:"-"` // ten when zero
}

func (q Search) Deed() string { return fmt.Sprintf("search packages for %q", q.Query) }

// Label counts a package's summary as a fact: it comes from the sources that the owner trusts with root.
func (Search) Label() provenance.Label { return fact(policy.Request) }

func (q Search) Check() error {
	switch {
	case len(q.Query) > catalogue.MaxQuery:
		return fault.Usage("cannot search: the words are longer than the limit of %d bytes", catalogue.MaxQuery)
	case strings.TrimSpace(q.Query) == "":
		return fault.Usage("cannot search: there are no words").Then("Try `reeve search markdown editor`.")
	}
	return nil
}

func (q Search) answer(ctx context.Context, a Asker) (View, error) {
	if err := action.Validate(action.Search{Query: q.Query}); err != nil && a.Audience != Person {
		return View{}, usage(err)
	}
	c, err := a.Index.Catalogue(ctx)
	if err != nil {
		return View{}, err
	}
	found, notes := a.Index.Search(ctx, q.Query, cmp.Or(q.Limit, search.Shown))
	v := Found(found)
	switch {
	case a.Audience == Person:
		notes = slices.Concat(c.Warnings, []string{c.Note(q.Query)}, notes, v.Notes)
	case a.Audience == Agent && len(notes) > 0: // their own words may name a private source
		notes = []string{"some of the package lists are missing, so there may be more"}
	}
	v.Notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	return v, c.Err()
}

// Found is the view of a search that has been made.
func Found(entries []catalogue.Entry) View {
	v := View{Value: entries}
	if len(entries) == 0 {
		v.Notes = []string{"Nothing matches."}
		return v
	}
	v.Sections = []Section{{Brief: true, Rows: each(entries, func(e catalogue.Entry) Row { return row(search.Cells(e)...) })}}
	return v
}
