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
	for rest := item.Sections; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].Joined {
			end++
		}
		parts = append(parts, v.label(rest[0].Title, "heading"))
		if end > 1 {
			parts = append(parts, v.finding(rest[:end]))
		} else {
			parts = append(parts, v.section(rest[0]), v.offers(rest[0].Offers))
		}
		rest = rest[end:]
	}
	return v.box(vertical, 12, append(parts, v.label(item.Text, "dim-label"))...)
}

// finding is one card for sections that are joined: a cause, what bears it out, and the way on.
func (v *view) finding(sections []query.Section) gtk.Object {
	cause := sections[0].Rows[0]
	parts := []gtk.Object{v.label(cause.Text(" "), "heading")}
	for _, section := range sections[1:] {
		for _, row := range section.Rows {
			text := v.label(strings.TrimSpace(row.Cells[len(row.Cells)-1]), style(row.Tone))
			if len(row.Cells) > 1 {
				text = v.box(vertical, 0, v.label(strings.TrimSpace(row.Cells[0]), "caption", "dim-label"), text.Style("monospace"))
			}
			parts = append(parts, text)
		}
		parts = append(parts, v.offers(section.Offers))
	}
	icon := v.icon(map[bool]string{true: "dialog-error-symbolic", false: "dialog-warning-symbolic"}[cause.Tone == query.Bad], style(cause.Tone))
	return v.box(horizontal, 12, icon.Set("valign", alignStart), v.box(vertical, 9, parts...).Set("hexpand", true)).Style("card", "padded")
}

// offers has a button for each, one below the other, since a label may be long.
func (v *view) offers(offers []query.Offer) gtk.Object {
	box := v.box(vertical, 6).Set("visible", len(offers) > 0)
	for _, offer := range offers {
		button := v.Call("gtk_button_new").Set("halign", alignStart).On("clicked", func() {
			v.flow.Take(offer)
			v.turnTo("request")
		})
		button.Call("gtk_button_set_child", v.label(offer.Label))
		box.Call("gtk_box_append", v.label(offer.Question))
		box.Call("gtk_box_append", button.Style("text-button"))
	}
	return box
}

func style(tone query.Tone) string {
	return map[query.Tone]string{query.Aside: "dim-label", query.Caution: "warning", query.Bad: "error"}[tone]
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
	text := v.box(vertical, 3, v.label(strings.TrimSpace(row.Cells[last])), v.label(details(row), "caption", "dim-label"))
	return v.box(horizontal, 12, append(cells, text.Set("hexpand", true).Set("valign", along))...).Style("entry-of-list", style(row.Tone))
}

func details(row query.Row) string {
	var lines []string
	for _, more := range row.More {
		lines = append(lines, more.Text("  "))
	}
	return strings.Join(lines, "\n")
}
