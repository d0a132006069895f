// Package window draws a flow.State with GTK, and hands what the person does to
// the flow.Controller. It decides nothing.
//
// Text that is not fixed goes only into a GtkLabel or a GtkEditable, which show
// it as it is. The rows, groups, toasts and status pages of libadwaita read
// markup, so they hold only the words in window.ui.
package window

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/front/window/flow"
	"reeve/internal/front/window/gtk"
)

// id names the application, its desktop entry and its icon.
const id = "org.reeve.Window"

var (
	//go:embed window.ui
	widgets string
	//go:embed window.css
	styles string
)

// Main shows the window until it is closed, and returns the exit code.
func Main(args []string) int {
	err := run(args)
	if err != nil {
		f := fault.From(err)
		fmt.Fprintln(os.Stderr, plain.Text("reeve-window: "+f.Message+"\n"+f.Remedy))
	}
	return fault.ExitCode(err)
}

func run(args []string) error {
	review := slices.Equal(args, []string{"--review"})
	if len(args) > 0 && !review {
		return fault.Usage("it takes no arguments but --review").Then("Type the request in the window, or give it to `reeve`.")
	}
	person, err := account.Person()
	if err != nil {
		return err
	} else if person.UID != uint32(os.Geteuid()) {
		return fault.Usage("cannot open the window under sudo").Then("Run it as yourself: it asks for a password when a change needs one.")
	}
	runtime.LockOSThread()
	library, err := gtk.Load(gtk.Adwaita)
	if err != nil {
		return err
	}
	library.Call("g_set_prgname", id) // X11 desktops find the entry by this
	if !library.Call("gtk_init_check").Bool() {
		return fault.Failed("cannot open the window: there is no display").Then("Run it on a desktop, or use `reeve` in this terminal.")
	}
	v := &view{Library: library, app: library.Call("adw_application_new", id, 0)}
	v.flow = flow.New(person, v.invalidate)
	v.app.On("startup", v.build).On("activate", func() { v.get("window").Call("gtk_window_present") })

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer context.AfterFunc(ctx, func() {
		stop() // a second signal ends the process at once
		v.Post(func() { v.app.Call("g_application_quit") })
	})()
	if review && v.app.Call("g_application_register", nil, nil).Bool() { // this reaches a window that is open already, too
		v.app.Call("g_action_group_activate_action", "review", nil)
	}
	status := v.app.Call("g_application_run", 0, nil).Int()
	v.flow.Close()
	v.Call("gdk_display_get_default").Call("gdk_display_flush")
	v.flow.Wait()
	if status != 0 {
		return fault.Failed("cannot open the window: GTK ended with status %d", status)
	}
	return nil
}

// A view is the window. Only invalidate may be called off the main loop.
type view struct {
	*gtk.Library
	app, builder gtk.Object
	flow         *flow.Controller

	stale           atomic.Bool
	drawing, closed bool
	shown           flow.State
	items           []gtk.Object // the widget of each of shown.Items
	fresh           bool         // the last of them has not been brought into sight
}

// get returns a widget of window.ui.
func (v *view) get(name string) gtk.Object { return v.builder.Call("gtk_builder_get_object", name) }

// on calls f for a signal that the person caused, and not for one that drawing did.
func (v *view) on(name, signal string, f func()) {
	v.get(name).On(signal, func() {
		if !v.drawing && !v.closed {
			f()
		}
	})
}

func (v *view) build() {
	const applicationPriority = 600
	css := v.Call("gtk_css_provider_new")
	css.Call("gtk_css_provider_load_from_data", styles, -1)
	v.Call("gtk_style_context_add_provider_for_display", v.Call("gdk_display_get_default"), css, applicationPriority)
	v.builder = v.Call("gtk_builder_new_from_string", widgets, -1)
	v.get("window").Call("gtk_window_set_application", v.app)

	// window.ui gives these their keys.
	for name, f := range map[string]func(){
		"request":  func() { v.turnTo("request") },
		"history":  func() { v.turnTo("history") },
		"settings": func() { v.turnTo("settings") },
		"close":    func() { v.get("window").Call("gtk_window_close") },
		"review": func() { // but for this, which `reeve-window --review` activates
			v.turnTo(map[bool]string{true: "request", false: "history"}[v.flow.ConsiderFirst()])
		},
		"back": func() {
			if v.showing("request") {
				v.flow.Cancel()
			}
			v.turnTo("request")
		},
	} {
		v.app.Call("g_action_map_add_action", v.Call("g_simple_action_new", name, nil).On("activate", f))
	}
	v.on("window", "close-request", func() {
		v.closed = true
		v.flow.Close()
	})
	v.on("pages", "notify::visible-child", v.flow.Refresh)
	v.connectRequest()
	v.connectSettings()
	v.draw()
	v.turnTo("request")
	v.flow.Refresh()
}

func (v *view) showing(page string) bool {
	return v.get("pages").Call("adw_view_stack_get_visible_child") == v.get(page)
}

func (v *view) turnTo(page string) {
	v.get("pages").Call("adw_view_stack_set_visible_child", v.get(page))
	switch page {
	case "request":
		v.get("prompt").Call("gtk_entry_grab_focus_without_selecting")
	case "settings":
		v.get("kind").Call("gtk_widget_grab_focus")
	default:
		v.get(page).Call("gtk_widget_child_focus", tabForward)
	}
}

// invalidate has the window drawn once more, however often it is called meanwhile.
func (v *view) invalidate() {
	if !v.stale.Swap(true) {
		v.Post(v.draw)
	}
}

func (v *view) draw() {
	if v.stale.Store(false); v.closed {
		return
	}
	v.show(v.flow.State())
}

func (v *view) show(s flow.State) {
	v.drawing = true
	v.drawRequest(s)
	if !reflect.DeepEqual(s.Record, v.shown.Record) {
		v.drawHistory(s.Record)
	}
	v.drawSettings(s)
	v.get("window").Set("title", v.title(s))
	v.remeasure()
	v.shown, v.drawing = s, false
}

// remeasure has GTK forget what it knows of the boxes that are filled, and of all around them. Of a widget that was hidden
// and empty, GTK 4.8 goes on believing that its height does not depend on its width, and gives one line to a text of any
// length. It forgets only at a resize, and heeds that only of a widget that has been measured since the last.
func (v *view) remeasure() {
	for _, name := range []string{"items", "found", "options", "notes", "changes", "notice"} {
		for w := v.get(name); !w.Nil() && w.Call("gtk_widget_get_visible").Bool(); w = w.Call("gtk_widget_get_parent") {
			w.Call("gtk_widget_measure", horizontal, -1, nil, nil, nil, nil)
			w.Call("gtk_widget_queue_resize")
		}
	}
}

// title tells a window switcher or a screen reader where things stand.
func (v *view) title(s flow.State) string {
	about := ""
	switch last := len(s.Items) - 1; {
	case v.showing("history"):
		about = fmt.Sprintf("History (%d)", len(s.Record.Changes))
	case v.showing("settings") && s.Notice.Title != "":
		about = s.Notice.Title
	case v.showing("settings"):
		about = "Settings: " + cmp.Or(s.Settings.Provider.Model, "no model")
	case s.Question != nil:
		about = "Waiting for you: " + s.Question.Title
	case s.Progress != nil:
		about = s.Progress.Step
	case len(s.Found) > 0:
		about = "Found " + s.Found[0].Name
	case last >= 0 && s.Items[last].Kind == flow.Answer:
		about = "Answered"
	case last >= 0 && s.Items[last].Kind == flow.Note:
		about = s.Items[last].Text
	case last >= 0:
		about = s.Items[last].Title
	}
	if about == "" {
		return "reeve"
	}
	return plain.Clip(about, 80) + " – reeve"
}
