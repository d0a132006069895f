package window

import (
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
			rows = append(rows, v.told(row, section.Widths()))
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

// told shows a row as the terminal does: its cells side by side, and its details beneath the last.
func (v *view) told(row query.Row, widths map[int]int) gtk.Object {
	const widest = 16 // so that three cells leave room for the last
	var cells []gtk.Object
	last, along := len(row.Cells)-1, alignCentre
	if len(row.More) > 0 {
		along = alignStart
	}
	for i, cell := range row.Cells[:last] {
		label := v.label(strings.TrimSpace(cell)).Set("visible", true).Set("valign", along)
		cells = append(cells, label.Set("width-chars", min(widths[i], widest)).Set("max-width-chars", widest))
	}
	text := v.box(vertical, 3, v.label(row.Cells[last]), v.label(details(row), "caption", "dim-label"))
	tone := map[query.Tone]string{query.Aside: "dim-label", query.Caution: "warning", query.Bad: "error"}[row.Tone]
	return v.box(horizontal, 12, append(cells, text.Set("hexpand", true).Set("valign", along))...).Style("entry-of-list", tone)
}

func details(row query.Row) string {
	var lines []string
	for _, more := range row.More {
		lines = append(lines, more.Text("  "))
	}
	return strings.Join(lines, "\n")
}
