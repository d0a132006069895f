package window

import (
	"slices"
	"strings"

	"reeve/internal/front/window/flow"
	"reeve/internal/front/window/gtk"
	"reeve/internal/query"
)

// answer lays out the view of a query.
func (v *view) answer(item flow.Item) gtk.Object {
	parts := []gtk.Object{v.label(item.Title, "title-3")}
	for _, section := range item.Sections {
		parts = append(parts, v.label(section.Title, "heading"), v.section(section))
	}
	return v.box(vertical, 12, append(parts, v.label(item.Text, "dim-label"))...)
}

// section gives each row a widget or, for a program's output or a long list, a line of text.
func (v *view) section(section query.Section) gtk.Object {
	if len(section.Rows) <= maxRows && section.Rows[0].Tone != query.Quote {
		var rows []gtk.Object
		for _, row := range section.Rows {
			rows = append(rows, v.told(row, false))
		}
		return v.list(rows, nil)
	}
	var lines []string
	for i, line := range section.Columns() {
		lines = append(lines, line[0]+line[1])
		for _, more := range section.Rows[i].More {
			lines = append(lines, "  "+more.Text("  "))
		}
	}
	text := v.label(strings.Join(lines, "\n")).Set("width-chars", 36).Set("selectable", true)
	return v.box(vertical, 0, text).Style("card", "padded", "monospace")
}

// told shows a row's first cell, or else its last, above the others and its details.
func (v *view) told(row query.Row, lastFirst bool, after ...gtk.Object) gtk.Object {
	title, rest := row.Cells[0], row.Cells[1:]
	if lastFirst {
		title, rest = row.Cells[len(rest)], row.Cells[:len(rest)]
	}
	about := []string{strings.Join(slices.DeleteFunc(slices.Clone(rest), func(cell string) bool { return cell == "" }), " · ")}
	for _, more := range row.More {
		about = append(about, more.Text("  "))
	}
	tone := map[query.Tone]string{query.Aside: "dim-label", query.Caution: "warning", query.Bad: "error"}[row.Tone]
	return v.row(strings.TrimSpace(title), strings.TrimSpace(strings.Join(about, "\n")), after...).Style(tone)
}
