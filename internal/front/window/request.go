package window

import (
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
	v.get("scroll").On("changed", func() {
		// A long review is read from its top. Anything else that comes is at the end.
		if items := v.shown.Items; v.shown.Asking || len(items) > 1 && len(items[len(items)-1].Lines)+len(items[len(items)-1].Sections) == 0 {
			v.Post(v.scrollToEnd)
		}
	})
}

func (v *view) scrollToEnd() {
	if !v.closed {
		v.get("scroll").Set("value", 1e9)
	}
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
		version := v.label(plain.Clip(entry.Version, 20), "dim-label", "numeric").Set("wrap", false)
		rows = append(rows, v.row(entry.Name, plain.Clip(entry.Summary, 120), version, v.icon("go-next-symbolic")))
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
		v.items = append(v.items, widget)
	}
}

// drawQuestion never puts the focus on the button that agrees, where a stray key would press it.
func (v *view) drawQuestion(s flow.State) {
	var q flow.Question
	if s.Question != nil {
		q = *s.Question
	}
	if v.showing("request") {
		v.turnTo("request")
	}
	notes := v.warnings(q.Warnings)
	if s.Question != nil && len(s.Items) > 1 && !q.Secret { // the page may have scrolled past the title
		notes = append([]gtk.Object{v.label(plain.Clip(q.Title, 200), "heading")}, notes...)
	}
	v.fill("notes", notes...)
	var options []gtk.Object
	for _, option := range q.Options {
		options = append(options, v.row(option, "", v.icon("go-next-symbolic")))
	}
	if v.fill("options"); len(options) > 0 {
		v.fill("options", v.list(options, func(i int) { v.flow.Reply(s.Question, flow.Reply{Agreed: true, Option: i}) }))
	}
	v.get("licences").Set("active", false).Set("visible", len(q.Licences) > 0)
	v.get("licensed").Set("label", "Not free: "+plain.List(q.Licences)).Set("visible", len(q.Licences) > 0)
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
