package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/review"
	"reeve/internal/front/outline"
	"reeve/internal/query"
	"reeve/internal/request"
)

// showReview has first what was asked for and what goes, then the warnings, and then the dependencies.
func (a *app) showReview(f *os.File, r review.Review) {
	o := outline.Of(r)
	warn := func() {
		for _, warning := range o.Warnings {
			a.prosef(f, yellow, "  ! %s", warning)
		}
	}
	if r.Nothing {
		a.prosef(f, "", "%s", o.Summary)
		warn()
		return
	}
	a.prosef(f, bold, "%s", o.Title)
	a.showLines(f, o.Lines)
	rows, warned := len(o.Lines)+len(o.Warnings), len(o.Groups) > 0
	if warned {
		if len(o.Warnings) > 0 {
			a.write(f, "", "")
		}
		warn()
	}
	for _, group := range o.Groups {
		rows += a.showGroup(f, group)
	}
	if screen := height(f); screen > 0 && rows+8 > screen { // the title has scrolled away, and any warning with it
		a.prosef(f, bold, "\n%s\n  %s", o.Title, tally(r.Lines))
		warned = false
	}
	if o.Summary != "" && len(o.Lines) == 0 {
		a.write(f, "", "\n%s", indent(o.Summary)) // it may be a diff
	} else if o.Summary != "" {
		a.prosef(f, "", "\n%s", indent(o.Summary))
	}
	if !warned {
		warn()
	}
}

// showGroup returns the number of rows that it took.
func (a *app) showGroup(f *os.File, group outline.Group) (rows int) {
	table := columns(each(group.Lines, func(line review.Line) string { return line.Name }), cmp.Or(width(f), 80)-4)
	a.write(f, "", "\n  %s:", group.Title)
	a.write(f, plain.Either(group.Lines[0].Mark == "-", red, dim), "%s", indent(indent(strings.Join(table, "\n"))))
	return len(table) + 2
}

// columns sets names down the columns of the fewest rows that fit in a width.
func columns(names []string, width int) (rows []string) {
	const gap = 2
	for height := 1; ; height++ {
		rows = make([]string, height)
		for column := range slices.Chunk(names, height) {
			widest := len(slices.MaxFunc(column, func(a, b string) int { return len(a) - len(b) }))
			for i, name := range column {
				rows[i] += fmt.Sprintf("%-*s", widest+gap, name)
			}
			if len(rows[0])-gap > width && height < len(names) {
				rows = nil
				break
			}
		}
		if rows != nil {
			return each(rows, func(row string) string { return strings.TrimRight(row, " ") })
		}
	}
}

// tally counts the lines of a review by their marks.
func tally(lines []review.Line) string {
	counts := map[string]int{}
	for _, line := range lines {
		counts[line.Mark]++
	}
	var parts []string
	for _, kind := range [][2]string{{"+", "to add"}, {"~", "to change"}, {"-", "to remove"}, {"=", "kept back"}} {
		if n := counts[kind[0]]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", kind[1]))
		}
	}
	return "Listed above: " + plain.List(parts) + "."
}

func (a *app) showLines(f *os.File, lines []review.Line) {
	column := 0
	for _, line := range lines {
		if n := utf8.RuneCountInString(line.Name); n <= 40 && line.Detail != "" {
			column = max(column, n)
		}
	}
	if len(lines) > 0 {
		a.write(f, "", "")
	}
	colours := map[string]style{"+": green, "-": red, "~": yellow}
	for _, line := range lines {
		text := strings.TrimRight(fmt.Sprintf("%s %-*s  %s", line.Mark, column, line.Name, line.Detail), " ")
		a.prosef(f, colours[line.Mark], "  %s", text)
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// showChange says how a change ended, apart from the fault that a failure also returns.
func (a *app) showChange(c *protocol.Change) {
	a.gap()
	for _, line := range query.Aftermath(*c) {
		a.prosef(a.out, "", "%s", line)
	}
	if request.Failure(c) == nil {
		a.showOutput(a.out, "", c.Output)
	}
	switch c.Outcome {
	case protocol.Applied:
		a.write(a.out, green, "Done: change %d.", c.ID)
	case protocol.OnTrial:
		a.prosef(a.out, yellow, "Change %d is on trial. It is reverted at %s unless you run `reeve keep`%s.",
			c.ID, c.Until.Local().Format(time.TimeOnly), map[bool]string{true: " from a new connection"}[c.Remote != ""])
	}
}

func (a *app) showOutput(f *os.File, margin string, output []string) {
	for _, line := range query.Quoted(output) {
		a.write(f, dim, "%s%s", margin, line)
	}
}
