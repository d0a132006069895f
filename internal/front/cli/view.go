package cli

import (
	"cmp"
	"context"
	"strings"

	"reeve/internal/base/tabular"
	"reeve/internal/query"
	"reeve/internal/request"
)

// tell answers a query.
func (a *app) tell(ctx context.Context, s *request.Session, q query.Query) error {
	v, err := s.Ask(ctx, query.Person, q)
	if err != nil {
		return err
	}
	return a.showView(v)
}

// showView lays an answer out, and passes its fault on.
func (a *app) showView(v query.View) (err error) {
	stream := a.out
	if a.json {
		stream, err, v.Sections = a.errOut, a.printJSON(v.Value), nil
	}
	for i, section := range v.Sections {
		if i > 0 {
			a.printf("")
		}
		a.showSection(section)
	}
	for _, note := range v.Notes {
		a.notef("%s", note)
	}
	if v.Footer != "" {
		a.write(stream, "", "%s", v.Footer)
	}
	return cmp.Or(err, v.Fault)
}

func (a *app) showSection(section query.Section) {
	margin := ""
	if section.Title != "" {
		margin = "  "
		a.write(a.out, bold, "%s", section.Title)
	}
	screen := width(a.out)
	for i, line := range section.Columns() {
		row, lead, last := section.Rows[i], margin+line[0], line[1]
		if section.Brief && screen > 0 {
			a.printf("%s", tabular.Fit(lead, last, screen))
		} else {
			a.showRow(row.Tone, lead, last)
		}
		for _, more := range row.More {
			a.showRow(more.Tone, margin+"     ", more.Text("  "))
		}
	}
}

func (a *app) showRow(tone query.Tone, lead, text string) {
	if tone == query.Quote {
		a.write(a.out, dim, "%s| %s", lead, text)
		return
	}
	colours := map[query.Tone]style{query.Aside: dim, query.Caution: yellow, query.Bad: red}
	a.prosef(a.out, colours[tone], "%s", strings.TrimRight(lead+text, " "))
}
