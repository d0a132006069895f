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
	for rest := item.Sections; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].Joined {
			end++
		}
		if end > 1 {
			parts = append(parts, v.finding(rest[:end]))
		} else {
			parts = append(parts, v.label(rest[0].Title, "heading"), v.section(rest[0]), v.offers(rest[0].Offers))
		}
		rest = rest[end:]
	}
	return v.column(12, append(parts, v.label(item.Text, "dim-label"))...)
}

// finding is one card for sections that are joined: a cause, what bears it out, and the way on.
func (v *view) finding(sections []query.Section) gtk.Object {
	var parts []gtk.Object
	for i, section := range sections {
		parts = append(parts, v.label(section.Title, "heading"))
		for _, row := range section.Rows {
			last := len(row.Cells) - 1
			origin := v.label(strings.TrimSpace(strings.Join(row.Cells[:last], " ")), "caption", "dim-label")
			class := style(row.Tone)
			if i == 0 {
				class = "heading"
			} else if last > 0 {
				class = "monospace"
			}
			parts = append(parts, v.column(0, origin, v.label(quoted(row, row.Cells[last]), class), v.details(row)))
		}
		parts = append(parts, v.offers(section.Offers))
	}
	tone := sections[0].Rows[0].Tone
	icon := v.icon(map[bool]string{true: "dialog-error-symbolic", false: "dialog-warning-symbolic"}[tone == query.Bad], style(tone))
	return v.across(12, icon.Set("valign", alignStart), v.column(9, parts...).Set("hexpand", true)).Style("card", "padded")
}

// offers has a button for each, one below the other, since a label may be long.
func (v *view) offers(offers []query.Offer) gtk.Object {
	box := v.column(6).Set("visible", len(offers) > 0)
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

// quoted marks a program's output as the terminal does, so that it cannot pass for reeve's words.
func quoted(row query.Row, text string) string {
	if row.Tone == query.Quote {
		return "| " + text
	}
	return strings.TrimSpace(text)
}

// section gives each row a widget or, for a program's output or a long list, a line of text.
func (v *view) section(section query.Section) gtk.Object {
	if len(section.Rows) <= maxRows && !slices.ContainsFunc(section.Rows, func(row query.Row) bool { return row.Tone == query.Quote }) {
		var rows []gtk.Object
		widths := narrowed(section.Widths())
		for _, row := range section.Rows {
			rows = append(rows, v.told(row, widths))
		}
		return v.list(rows, nil)
	}
	var lines []toned
	for i, line := range section.Columns() {
		row := section.Rows[i]
		lines = append(lines, toned{line[0] + quoted(row, line[1]), style(row.Tone)})
		for _, more := range row.More {
			lines = append(lines, toned{"  " + quoted(more, more.Text("  ")), style(more.Tone)})
		}
	}
	return v.listing(lines)
}

// narrowed cuts the widest columns, until they leave room for a row's last cell in the narrowest window.
func narrowed(widths map[int]int) map[int]int {
	const room, gap = 36, 2 // in characters
	for widest := 20; ; widest-- {
		total := 0
		for i := range widths {
			widths[i] = min(widths[i], widest)
			total += widths[i] + gap
		}
		if total <= room || widest == 1 {
			return widths
		}
	}
}

// told shows a row as the terminal does: its cells side by side, and its details beneath the last.
func (v *view) told(row query.Row, widths map[int]int) gtk.Object {
	var cells []gtk.Object
	last, along := len(row.Cells)-1, alignCentre
	if len(row.More) > 0 {
		along = alignStart
	}
	for i, cell := range row.Cells[:last] {
		label := v.label(strings.TrimSpace(cell)).Set("visible", true).Set("valign", along)
		cells = append(cells, label.Set("width-chars", widths[i]).Set("max-width-chars", widths[i]))
	}
	text := v.column(3, v.label(strings.TrimSpace(row.Cells[last])), v.details(row))
	return v.across(12, append(cells, text.Set("hexpand", true).Set("valign", along))...).Style("entry-of-list", style(row.Tone))
}

func (v *view) details(row query.Row) gtk.Object {
	return v.label(details(row), "caption", "dim-label")
}

func details(row query.Row) string {
	var lines []string
	for _, more := range row.More {
		lines = append(lines, quoted(more, more.Text("  ")))
	}
	return strings.Join(lines, "\n")
}
