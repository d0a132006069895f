package window

import (
	"image"
	"slices"
	"strings"

	"reeve/internal/core/review"
	"reeve/internal/front/outline"
	"reeve/internal/front/window/apps"
	"reeve/internal/front/window/flow"
	"reeve/internal/front/window/gtk"
)

// review has what was asked for and what goes, then the warnings, and then the dependencies.
// Where the first would push the warnings off the first screen, those lead.
func (v *view) review(item flow.Item) gtk.Object {
	const screenful = 6
	o := item.Review
	summary := v.label(o.Summary)
	if strings.Contains(o.Summary, "\n") {
		summary = v.diff(o.Summary)
	}
	first, few := split(o.Lines, func(line review.Line) bool { return !line.Dependency || line.Mark == "-" })
	if len(first) == 0 {
		first, few = few, nil
	}
	body := []gtk.Object{v.lines(first, item.Apps), v.warnings(slices.Concat(o.Warnings, item.Warnings))}
	if len(first) > screenful {
		slices.Reverse(body)
	}
	body = append(body, v.lines(few, item.Apps))
	for _, group := range o.Groups {
		body = append(body, v.fold(group, item.Apps))
	}
	return v.column(12, append([]gtk.Object{v.label(o.Title, "title-3"), summary}, body...)...)
}

func split(lines []review.Line, leads func(review.Line) bool) (first, rest []review.Line) {
	return slices.DeleteFunc(slices.Clone(lines), func(line review.Line) bool { return !leads(line) }), slices.DeleteFunc(slices.Clone(lines), leads)
}

// fold begins closed, unless it holds removals.
func (v *view) fold(group outline.Group, known map[string]apps.App) gtk.Object {
	fold := v.Call("gtk_expander_new", nil).Set("expanded", group.Lines[0].Mark == "-")
	fold.Call("gtk_expander_set_label_widget", v.label(group.Title).Set("hexpand", true))
	fold.Call("gtk_expander_set_child", v.lines(group.Lines, known).Set("margin-top", 9))
	return fold
}

// lines gives each line a row. Of so many that rows would be slow to lay out, only applications
// and removals have one, and the others a line of text.
func (v *view) lines(lines []review.Line, known map[string]apps.App) gtk.Object {
	var rest []review.Line
	if len(lines) > maxRows {
		lines, rest = split(lines, func(line review.Line) bool { return line.Mark == "-" || known[line.Name].Name != "" })
		lines, rest = lines[:min(len(lines), maxRows)], slices.Concat(lines[min(len(lines), maxRows):], rest)
	}
	var rows []gtk.Object
	for _, line := range lines {
		rows = append(rows, v.line(line, known[line.Name]))
	}
	var text []toned
	for _, line := range rest {
		text = append(text, toned{line.Mark + " " + line.Name + "  " + line.Detail, colour(line.Mark)})
	}
	return v.column(12, v.list(rows, nil), v.listing(text)).Set("visible", len(rows)+len(text) > 0)
}

func (v *view) line(line review.Line, app apps.App) gtk.Object {
	mark := v.label(line.Mark, "mark", colour(line.Mark))
	if app.Name != "" {
		return v.across(12, mark, v.application(app, line.Name, line.Detail)).Style("entry-of-list")
	}
	detail := v.label(line.Detail, "dim-label", "numeric").Set("hexpand", true).Set("xalign", 1.0)
	return v.across(12, mark, v.label(line.Name), detail).Style("entry-of-list")
}

// application shows the package's own name under the one that AppStream gives it, which can draw nowhere but in its own line.
func (v *view) application(app apps.App, name, version string, more ...gtk.Object) gtk.Object {
	text := append([]gtk.Object{
		v.label(app.Name, "heading").Set("overflow", overflowHidden), v.label(name + "  " + version), v.label(app.Origin, "caption", "dim-label"),
	}, more...)
	return v.across(12, v.picture(app.Icon), v.column(2, text...).Set("hexpand", true).Set("valign", alignCentre))
}

// picture is an application's icon, or else the usual one for a program.
func (v *view) picture(icon *image.NRGBA) gtk.Object {
	picture := v.icon("application-x-executable").Set("pixel-size", 48).Set("valign", alignCentre)
	if icon != nil {
		pixels := v.Call("g_bytes_new", icon.Pix, len(icon.Pix))
		texture := v.Call("gdk_memory_texture_new", icon.Rect.Dx(), icon.Rect.Dy(), formatRGBA, pixels, icon.Stride)
		picture.Call("gtk_image_set_from_paintable", texture)
		texture.Call("g_object_unref")
		pixels.Call("g_bytes_unref")
	}
	return picture
}
