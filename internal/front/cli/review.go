package cli

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/review"
	"reeve/internal/query"
	"reeve/internal/request"
)

func (a *app) showReview(f *os.File, r review.Review) {
	if r.Nothing {
		a.prosef(f, "", "%s", r.Summary)
	} else {
		a.prosef(f, bold, "%s", r.Title)
		a.showLines(f, r.Lines)
		if rows := height(f); rows > 0 && len(r.Lines)+len(r.Warnings)+8 > rows { // the title has scrolled away
			a.prosef(f, bold, "\n%s\n  %s", r.Title, tally(r.Lines))
		}
		if r.Summary != "" && len(r.Lines) == 0 {
			a.write(f, "", "\n%s", indent(r.Summary)) // it may be a diff
		} else if r.Summary != "" {
			a.prosef(f, "", "\n%s", indent(r.Summary))
		}
	}
	for _, warning := range r.Warnings {
		a.prosef(f, yellow, "  ! %s", warning)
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
		a.write(f, colours[line.Mark], "  %s", text)
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// showChange says how a change ended, apart from the fault that a failure also returns.
func (a *app) showChange(c *protocol.Change) {
	a.printf("")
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
		a.prosef(a.out, yellow, "Change %d is on trial. It is reverted at %s unless you run `reeve keep`.", c.ID, c.Until.Local().Format(time.TimeOnly))
	}
}

func (a *app) showOutput(f *os.File, margin string, output []string) {
	for _, line := range query.Quoted(output) {
		a.write(f, dim, "%s%s", margin, line)
	}
}
