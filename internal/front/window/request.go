package window

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/front/window/flow"
	"reeve/internal/front/window/gtk"
)

func (v *view) connectRequest() {
	v.on("prompt", "changed", func() { v.flow.Typed(v.get("prompt").Text()) })
	v.on("prompt", "activate", v.flow.Submit)
	v.on("ask", "toggled", func() {
		v.flow.SetAsking(v.get("ask").Call("gtk_toggle_button_get_active").Bool())
		v.turnTo("request")
	})
	v.on("licences", "toggled", v.invalidate)
	v.on("agree", "clicked", v.agree)
	v.on("password", "activate", func() {
		if q := v.shown.Question; q != nil && q.Secret {
			v.agree()
		}
	})
	v.on("cancel", "clicked", v.flow.Cancel)
	v.get("scroll").On("changed", func() { v.Post(v.follow) })
}

// follow brings a new item into sight, once it has been laid out: the end of a model's words, and the
// top of anything else, with a little of what came before it. After that, the page is the person's to scroll.
func (v *view) follow() {
	if v.closed || !v.fresh || len(v.items) == 0 {
		return
	}
	const context = 3 // a third of the height
	last := len(v.items) - 1
	bounds := v.items[last].Bounds(v.get("page"))
	if bounds.Empty() {
		return
	}
	top := bounds.Min.Y - v.get("scrolled").Call("gtk_widget_get_height").Int()/context
	if v.fresh = false; v.shown.Items[last].Kind == flow.Answer {
		top = math.MaxInt32
	}
	v.get("scroll").Set("value", float64(top))
}

// agree answers the question that is on the screen, which may no longer be the controller's.
func (v *view) agree() {
	v.flow.Reply(v.shown.Question, flow.Reply{Agreed: true, Licences: v.licensed(), Secret: []byte(v.get("password").Text())})
}

func (v *view) licensed() bool { return v.get("licences").Call("gtk_check_button_get_active").Bool() }

func (v *view) drawRequest(s flow.State) {
	prompt := v.get("prompt").Set("editable", !s.Committed)
	if prompt.Text() != s.Prompt {
		prompt.Set("text", s.Prompt).Call("gtk_editable_set_position", -1)
	}
	prompt.Set("placeholder-text", map[bool]string{false: "Say what you want", true: "Ask about this machine or your files"}[s.Asking])
	v.get("ask").Set("active", s.Asking).Set("sensitive", !s.Committed)
	v.get("badge").Set("label", s.Badge).Set("visible", s.Badge != "")

	quiet := len(s.Items) == 0 && s.Progress == nil
	typing := strings.TrimSpace(s.Prompt) != "" && !s.Asking
	v.get("welcome").Set("visible", quiet && !typing && !s.Asking)
	v.get("welcome-to-ask").Set("visible", quiet && s.Asking)
	v.get("hint").Set("visible", quiet && typing)
	v.get("searching").Set("label", s.Searching).Set("visible", quiet && s.Searching != "")
	if !reflect.DeepEqual(s.Found, v.shown.Found) {
		v.drawFound(s)
	}
	v.drawItems(s.Items)
	if s.Question != v.shown.Question {
		v.drawQuestion(s)
	}
	q := s.Question
	v.get("agree").Set("sensitive", q != nil && (len(q.Licences) == 0 || v.licensed()))
	v.get("bar").Set("visible", s.Progress != nil)
	v.get("progress").Set("visible", q == nil)
	v.get("spinner").Set("spinning", s.Progress != nil && q == nil)
	if p := s.Progress; p != nil {
		v.get("step").Set("label", plain.Line(p.Step+" "+p.Detail))
		v.get("fraction").Set("visible", p.Percent >= 0).Set("fraction", float64(min(max(p.Percent, 0), 100))/100)
	}
}

func (v *view) drawFound(s flow.State) {
	var rows []gtk.Object
	for _, entry := range s.Found {
		version, summary, next := plain.Clip(entry.Version, 20), plain.Clip(entry.Summary, 120), v.icon("go-next-symbolic")
		if entry.App.Name != "" {
			app := v.application(entry.App, entry.Name, version, v.label(summary, "caption", "dim-label"))
			rows = append(rows, v.across(12, app, next).Style("entry-of-list"))
		} else {
			about := strings.TrimSpace(summary + "\n" + entry.App.Origin)
			rows = append(rows, v.row(entry.Name, about, v.label(version, "dim-label", "numeric").Set("wrap", false), next))
		}
	}
	if len(rows) == 0 {
		v.fill("found")
		return
	}
	v.fill("found", v.list(rows, func(i int) {
		v.flow.Install(s.Found[i].Name)
		v.turnTo("request")
	}))
}

// drawItems keeps the widgets of the items that have not changed.
func (v *view) drawItems(items []flow.Item) {
	box, same := v.get("items").Set("visible", len(items) > 0), 0
	for same < min(len(items), len(v.items)) && reflect.DeepEqual(items[same], v.shown.Items[same]) {
		same++
	}
	for _, widget := range v.items[same:] {
		box.Call("gtk_box_remove", widget)
	}
	v.items = v.items[:same]
	for _, item := range items[same:] {
		widget := v.item(item)
		box.Call("gtk_box_append", widget)
		v.items, v.fresh = append(v.items, widget), true
	}
}

// drawQuestion never puts the focus on the button that agrees, where a stray key would press it.
// The bar does not scroll, so all in it is short. The item has the whole.
func (v *view) drawQuestion(s flow.State) {
	var q flow.Question
	if s.Question != nil {
		q = *s.Question
	}
	if v.showing("request") {
		v.turnTo("request")
	}
	// The page may have scrolled past the title.
	v.get("about").Set("label", plain.Clip(q.Title, 200)).Set("visible", s.Question != nil && len(s.Items) > 1 && !q.Secret)
	if v.fill("notes"); len(q.Doubts) > 0 {
		v.fill("notes", v.warnings(q.Doubts))
	}
	v.get("warned").Set("visible", q.Warnings > 0)
	v.get("warnings").Set("label", fmt.Sprint(q.Warnings, plain.Either(q.Warnings == 1, " warning", " warnings")))
	var options []gtk.Object
	for _, option := range q.Options {
		options = append(options, v.row(option, "", v.icon("go-next-symbolic")))
	}
	if v.fill("options"); len(options) > 0 {
		v.fill("options", v.list(options, func(i int) { v.flow.Reply(s.Question, flow.Reply{Agreed: true, Option: i}) }))
	}
	v.get("licences").Set("active", false).Set("visible", len(q.Licences) > 0)
	v.get("licensed").Set("label", "Not free: "+plain.Some(q.Licences, 4)).Set("visible", len(q.Licences) > 0)
	v.get("agree").Set("visible", q.Verb != "").Set("label", mnemonic(q.Verb))
	password := v.get("password").Set("text", "").Set("visible", q.Secret)
	if q.Secret {
		v.turnTo("request")
		password.Call("gtk_widget_grab_focus")
	}
}

// mnemonic underlines a verb's first letter or, where Cancel has that, its second.
func mnemonic(verb string) string {
	if rest, taken := strings.CutPrefix(verb, "C"); taken {
		return "C_" + rest
	}
	return "_" + verb
}
