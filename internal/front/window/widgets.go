package window

import (
	"strings"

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
	overflowHidden                    = 1
	formatRGBA                        = 5 // eight bits each, not premultiplied
)

// label shows text as it is, and takes no room for none.
func (v *view) label(text string, classes ...string) gtk.Object {
	return v.Call("gtk_label_new", text).Style(classes...).Set("visible", text != "").
		Set("xalign", 0.0).Set("wrap", true).Set("wrap-mode", wrapWordOrChar)
}

func (v *view) icon(name string, classes ...string) gtk.Object {
	return v.Call("gtk_image_new_from_icon_name", name).Style(classes...)
}

// column sets widgets one below the other.
func (v *view) column(spacing int, children ...gtk.Object) gtk.Object {
	box := v.Call("gtk_box_new", vertical, spacing)
	for _, child := range children {
		box.Call("gtk_box_append", child)
	}
	return box
}

// across sets widgets side by side. A GtkBox would search for the width that gives each its
// height, which takes seconds for a few long texts.
func (v *view) across(spacing int, children ...gtk.Object) gtk.Object {
	grid := v.Call("gtk_grid_new").Set("column-spacing", spacing)
	for i, child := range children {
		grid.Call("gtk_grid_attach", child, i, 0, 1, 1)
	}
	return grid
}

func (v *view) button(label string, f func()) gtk.Object {
	return v.Call("gtk_button_new_with_label", label).Set("valign", alignCentre).On("clicked", f)
}

// row is a title above a subtitle, and then any other widgets.
func (v *view) row(title, subtitle string, after ...gtk.Object) gtk.Object {
	text := v.column(3, v.label(title), v.label(subtitle, "caption", "dim-label")).Set("hexpand", true).Set("valign", alignCentre)
	return v.across(12, append([]gtk.Object{text}, after...)...).Style("entry-of-list")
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

func (v *view) warnings(sentences []string) gtk.Object {
	var rows []gtk.Object
	for _, text := range sentences {
		rows = append(rows, v.across(9, v.icon("dialog-warning-symbolic", "warning").Set("valign", alignStart), v.label(text).Set("hexpand", true)))
	}
	return v.column(9, rows...).Set("visible", len(rows) > 0)
}

// colour is the style of a line of a review or a diff.
func colour(mark string) string {
	return map[string]string{"+": "success", "-": "error", "~": "warning", "@": "dim-label"}[mark]
}

// maxRows is how many rows are quick to lay out.
const maxRows = 40

// A toned is a line of text, and its style.
type toned struct{ text, class string }

// listing makes one label of each run of lines in the same style.
func (v *view) listing(lines []toned) gtk.Object {
	box := v.column(0).Style("card", "padded", "monospace").Set("visible", len(lines) > 0)
	var run []string
	for i, line := range lines {
		if run = append(run, line.text); i+1 == len(lines) || lines[i+1].class != line.class {
			// Without a least width, GTK measures the text at one character a line.
			label := v.label(strings.Join(run, "\n"), line.class).Set("visible", true).Set("width-chars", 28)
			box.Call("gtk_box_append", label.Set("selectable", true).Set("focusable", false))
			run = nil
		}
	}
	return box
}

func (v *view) diff(text string) gtk.Object {
	var lines []toned
	for line := range strings.Lines(text) {
		lines = append(lines, toned{strings.TrimSuffix(line, "\n"), colour(line[:1])})
	}
	return v.listing(lines)
}

func (v *view) item(item flow.Item) gtk.Object {
	switch item.Kind {
	case flow.Said:
		return v.label(item.Text, "said").Set("halign", alignEnd)
	case flow.Answer:
		// The heading keeps a model's words from passing for reeve's.
		text := v.label(strings.TrimSpace(item.Text)).Set("selectable", true)
		return v.column(6, v.label("The model", "caption-heading", "dim-label"), text).Style("card", "padded")
	case flow.Call:
		return v.across(9, v.icon("system-run-symbolic"), v.label(item.Text, "caption", "monospace")).Style("dim-label")
	case flow.Review:
		return v.review(item)
	case flow.Asked:
		return v.column(12, v.label(item.Title, "title-3"), v.label(item.Text), v.warnings(item.Warnings), v.diff(item.Diff))
	case flow.Told:
		return v.answer(item)
	case flow.Done, flow.Problem:
		icon, tone := "object-select-symbolic", "success"
		if item.Kind == flow.Problem {
			icon, tone = "dialog-error-symbolic", "error"
		}
		text := v.column(6, v.label(item.Title, "heading"), v.label(item.Text).Set("selectable", true), v.warnings(item.Warnings),
			v.label(strings.Join(item.Output, "\n"), "caption", "monospace", "dim-label").Set("selectable", true))
		return v.across(12, v.icon(icon, tone).Set("valign", alignStart), text).Style("card", "padded")
	}
	return v.label(item.Text)
}
