package cli

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
	"reeve/internal/core/review"
)

func (a *app) showReview(r review.Review) {
	if r.Nothing {
		a.printf("%s", r.Summary)
	} else {
		a.write(a.out, bold, "%s", r.Title)
		a.showLines(r.Lines)
		if r.Summary != "" {
			a.printf("\n%s", indent(r.Summary))
		}
	}
	for _, warning := range r.Warnings {
		a.write(a.out, yellow, "  ! %s", warning)
	}
}

func (a *app) showLines(lines []review.Line) {
	column := 0
	for _, line := range lines {
		if n := utf8.RuneCountInString(line.Name); n <= 40 && line.Detail != "" {
			column = max(column, n)
		}
	}
	if len(lines) > 0 {
		a.printf("")
	}
	colours := map[string]style{"+": green, "-": red, "~": yellow}
	for _, line := range lines {
		text := strings.TrimRight(fmt.Sprintf("%s %-*s  %s", line.Mark, column, line.Name, line.Detail), " ")
		a.write(a.out, colours[line.Mark], "  %s", text)
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// showChange says how a change ended, apart from the fault that a failure also returns.
func (a *app) showChange(c *protocol.Change) {
	a.printf("")
	for _, note := range c.Notes {
		a.printf("%s", note)
	}
	a.showRollback(c.Rollback, "")
	switch c.Outcome {
	case protocol.Applied:
		a.write(a.out, green, "Done: change %d.", c.ID)
	case protocol.OnTrial:
		a.write(a.out, yellow, "Change %d is on trial. It is reverted at %s unless you run `reeve keep`.", c.ID, c.Until.Local().Format(time.TimeOnly))
	}
}

func (a *app) showRollback(r *protocol.Rollback, margin string) {
	if r == nil {
		return
	}
	for _, part := range []struct {
		heading string
		lines   []string
	}{{"System state restored", r.System}, {"Data restored", r.Data}, {"Outside effects not undone", r.Outside}} {
		if len(part.lines) == 0 {
			a.printf("%s%s: none.", margin, part.heading)
			continue
		}
		a.printf("%s%s:", margin, part.heading)
		for _, line := range part.lines {
			a.printf("%s  %s", margin, line)
		}
	}
}

// showFound lists the results of a search, a line each.
func (a *app) showFound(found []catalogue.Entry) error {
	if a.json {
		return a.printJSON(found)
	}
	if len(found) == 0 {
		a.notef("Nothing matches.")
	}
	names, versions := 0, 0
	for _, entry := range found {
		names, versions = max(names, len(entry.Name)), max(versions, min(len(entry.Version), 20))
	}
	columns := width(a.out)
	for _, entry := range found {
		head, summary := fmt.Sprintf("%-*s  %-*s", names, entry.Name, versions, plain.Clip(entry.Version, 20)), plain.Line(entry.Summary)
		if room := columns - names - versions - 4; room >= 20 {
			summary = plain.Clip(summary, room)
		}
		a.printf("%s  %s", head, summary)
	}
	return nil
}
