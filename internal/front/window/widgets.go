package window

import (
	"fmt"
	"strings"

	"reeve/internal/core/review"
	"reeve/internal/front/window/flow"
	"reeve/internal/front/window/gtk"
)

// Values of GTK's and Pango's enums.
const (
	horizontal, vertical              = 0, 1
	alignStart, alignEnd, alignCentre = 1, 2, 3
	wrapWordOrChar                    = 2
	selectNone                        = 0
	tabForward                        = 0
)

// label shows text as it is, and takes no room for none.
func (v *view) label(text string, classes ...string) gtk.Object {
	return v.Call("gtk_label_new", text).Style(classes...).Set("visible", text != "").
		Set("xalign", 0.0).Set("wrap", true).Set("wrap-mode", wrapWordOrChar)
}

func (v *view) icon(name string, classes ...string) gtk.Object {
	return v.Call("gtk_image_new_from_icon_name", name).Style(classes...)
}

func (v *view) box(orientation, spacing int, children ...gtk.Object) gtk.Object {
	box := v.Call("gtk_box_new", orientation, spacing)
	for _, child := range children {
		box.Call("gtk_box_append", child)
	}
	return box
}

func (v *view) button(label string, f func()) gtk.Object {
	return v.Call("gtk_button_new_with_label", label).Set("valign", alignCentre).On("clicked", f)
}

// row is a title above a subtitle, and then any other widgets.
func (v *view) row(title, subtitle string, after ...gtk.Object) gtk.Object {
	text := v.box(vertical, 3, v.label(title), v.label(subtitle, "caption", "dim-label")).Set("hexpand", true).Set("valign", alignCentre)
	return v.box(horizontal, 12, append([]gtk.Object{text}, after...)...).Style("entry-of-list")
}

// list holds rows. Where chosen is not nil, it is called with the one that the person picks.
func (v *view) list(rows []gtk.Object, chosen func(int)) gtk.Object {
	list := v.Call("gtk_list_box_new").Set("selection-mode", selectNone).Set("visible", len(rows) > 0).Style("boxed-list", "bare")
	for i, content := range rows {
		row := v.Call("gtk_list_box_row_new").Set("activatable", false).Set("focusable", false)
		if chosen != nil {
			content = v.Call("gtk_button_new").Style("flat", "whole-row").On("clicked", func() { chosen(i) })
			content.Call("gtk_button_set_child", rows[i])
		}
		row.Call("gtk_list_box_row_set_child", content)
		list.Call("gtk_list_box_append", row)
	}
	return list
}

// fill replaces what is in one of window.ui's boxes, which takes no room when empty.
func (v *view) fill(name string, children ...gtk.Object) {
	box := v.get(name).Set("visible", len(children) > 0)
	for child := box.Call("gtk_widget_get_first_child"); !child.Nil(); child = box.Call("gtk_widget_get_first_child") {
		box.Call("gtk_box_remove", child)
	}
	for _, child := range children {
		box.Call("gtk_box_append", child)
	}
}

func (v *view) warnings(sentences []string) (rows []gtk.Object) {
	for _, text := range sentences {
		rows = append(rows, v.box(horizontal, 9, v.icon("dialog-warning-symbolic", "warning").Set("valign", alignStart), v.label(text)))
	}
	return rows
}

// colour is the style of a line of a review or a diff.
func colour(mark string) string {
	return map[string]string{"+": "success", "-": "error", "~": "warning", "@": "dim-label"}[mark]
}

func (v *view) line(line review.Line) gtk.Object {
	mark := v.label(line.Mark, "mark", colour(line.Mark))
	detail := v.label(line.Detail, "dim-label", "numeric").Set("hexpand", true).Set("xalign", 1.0)
	return v.box(horizontal, 12, mark, v.label(line.Name), detail).Style("entry-of-list")
}

// maxRows is how many rows are quick to lay out.
const maxRows = 40

// lines gives each line a row or, for a review so long that rows would be slow to lay out, a line of text.
func (v *view) lines(lines []review.Line) gtk.Object {
	if len(lines) > maxRows {
		var text strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&text, "%1s %-28s  %s\n", line.Mark, line.Name, line.Detail)
		}
		return v.diff(text.String())
	}
	var rows []gtk.Object
	for _, line := range lines {
		rows = append(rows, v.line(line))
	}
	return v.list(rows, nil)
}

// diff makes one label of each run of lines with the same mark.
func (v *view) diff(text string) gtk.Object {
	box := v.box(vertical, 0).Style("card", "padded", "monospace").Set("visible", text != "")
	var run strings.Builder
	flush := func() {
		if lines := run.String(); lines != "" {
			// Without a least width, GTK measures the text at one character a line.
			box.Call("gtk_box_append", v.label(strings.TrimSuffix(lines, "\n"), colour(lines[:1])).Set("width-chars", 36))
			run.Reset()
		}
	}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(run.String(), line[:1]) {
			flush()
		}
		run.WriteString(line)
	}
	flush()
	return box
}

func (v *view) item(item flow.Item) gtk.Object {
	switch item.Kind {
	case flow.Said:
		return v.label(item.Text, "said").Set("halign", alignEnd)
	case flow.Answer:
		// The heading keeps a model's words from passing for reeve's.
		text := v.label(strings.TrimSpace(item.Text)).Set("selectable", true)
		return v.box(vertical, 6, v.label("The model", "caption-heading", "dim-label"), text).Style("card", "padded")
	case flow.Call:
		return v.box(horizontal, 9, v.icon("system-run-symbolic"), v.label(item.Text, "caption", "monospace")).Style("dim-label")
	case flow.Review:
		parts := append([]gtk.Object{v.label(item.Title, "title-3"), v.label(item.Text)}, v.warnings(item.Warnings)...)
		return v.box(vertical, 12, append(parts, v.lines(item.Lines), v.diff(item.Diff))...)
	case flow.Told:
		return v.answer(item)
	case flow.Done, flow.Problem:
		icon, tone := "object-select-symbolic", "success"
		if item.Kind == flow.Problem {
			icon, tone = "dialog-error-symbolic", "error"
		}
		text := append([]gtk.Object{v.label(item.Title, "heading"), v.label(item.Text).Set("selectable", true)}, v.warnings(item.Warnings)...)
		return v.box(horizontal, 12, v.icon(icon, tone).Set("valign", alignStart), v.box(vertical, 6, text...)).Style("card", "padded")
	}
	return v.label(item.Text)
}
