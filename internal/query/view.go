package query

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/plain"
	"reeve/internal/base/tabular"
)

// A View is an answer, in words and as a value. A front end lays it out, and adds no word to it.
type View struct {
	Title    string // for a front end whose answers have one
	Sections []Section
	// Notes are sentences about the answer, such as what could not be seen.
	Notes []string
	// Footer is said last, and also beside the Value.
	Footer string
	Value  any
	// Fault, if set, is what the answer has shown to be wrong. It comes after the answer.
	Fault error

	unseen []string
}

// miss notes something that could not be seen.
func (v *View) miss(format string, args ...any) {
	sentence := fmt.Sprintf(format, args...)
	v.Notes, v.unseen = append(v.Notes, sentence), append(v.unseen, sentence)
}

// A Section is rows that belong together.
type Section struct {
	Title string
	Rows  []Row
	Brief bool // a row's last cell may be cut to fit
	// Joined says that it goes on from the one before, as a finding's evidence does from its cause.
	Joined bool
	Offers []Offer // for a front end that has buttons
}

// A Row is a sentence, or cells that line up with those of the other rows.
type Row struct {
	Cells []string
	Tone  Tone
	More  []Row // details, to stand beneath it
}

// A Tone says how a row is meant.
type Tone int

// The tones.
const (
	Aside   Tone = iota + 1 // it matters less
	Caution                 // it needs attention
	Bad                     // it is wrong
	Quote                   // it is a program's output, to be shown as it is
)

func row(cells ...string) Row { return Row{Cells: cells} }

func say(format string, args ...any) Row { return row(fmt.Sprintf(format, args...)) }

func (r Row) in(tone Tone) Row {
	r.Tone = tone
	return r
}

// sentences makes a row of each line.
func sentences(tone Tone, lines ...string) []Row {
	return each(lines, func(line string) Row { return row(line).in(tone) })
}

func each[T, U any](items []T, f func(T) U) (out []U) {
	for _, item := range items {
		out = append(out, f(item))
	}
	return out
}

// add appends a section, unless it has no rows.
func (v *View) add(title string, rows ...Row) {
	if len(rows) > 0 {
		v.Sections = append(v.Sections, Section{Title: title, Rows: rows})
	}
}

// Text is the row's cells on one line, with nothing between them but gap.
func (r Row) Text(gap string) string { return strings.Join(r.Cells, gap) }

func (s Section) cells() [][]string { return each(s.Rows, func(r Row) []string { return r.Cells }) }

// Widths returns the width of each column, in characters. A row's last cell is in none.
func (s Section) Widths() map[int]int { return tabular.Widths(s.cells()) }

// Columns returns each row as the cells that lead it, lined up, and its last cell.
func (s Section) Columns() [][2]string { return tabular.Lines(s.cells()) }

// Text is the view in few characters, for a model. A view without words is its value.
func (v View) Text() string {
	var out strings.Builder
	if data, err := json.Marshal(v.Value, json.Deterministic(true)); len(v.Sections) == 0 && v.Value != nil && err == nil {
		fmt.Fprintf(&out, "%s\n", data)
	}
	for _, s := range v.Sections {
		if s.Title != "" {
			fmt.Fprintf(&out, "%s:\n", s.Title)
		}
		for _, r := range s.Rows {
			fmt.Fprintln(&out, cmp.Or(plain.Line(r.Text(" ")), "-"))
			for _, more := range r.More {
				fmt.Fprintln(&out, "  "+plain.Line(more.Text(" ")))
			}
		}
	}
	for _, note := range v.Notes {
		fmt.Fprintf(&out, "[%s]\n", note)
	}
	return out.String()
}
