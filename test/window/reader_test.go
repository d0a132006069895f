package window

import (
	"strings"

	"github.com/godbus/dbus/v5"
)

// The desk's one bus, for its session and for accessibility. The test joins it from outside.
const (
	busSocket = "/tmp/screen/bus"
	busConfig = `<busconfig><listen>unix:path=` + busSocket + `</listen><policy context="default">
<allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`
)

func (d desk) startBus() *dbus.Conn {
	d.Write("/srv/bus.conf", busConfig)
	d.start("dbus-daemon", "--config-file=/srv/bus.conf")
	var bus *dbus.Conn
	d.Eventually("the accessibility bus is up", func() bool {
		bus, _ = dbus.Connect("unix:path=" + d.Path(busSocket))
		return bus != nil
	})
	d.t.Cleanup(func() { bus.Close() })
	d.start("/usr/libexec/at-spi2-registryd")
	d.Eventually("its registry is up", func() (up bool) {
		bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, "org.a11y.atspi.Registry").Store(&up)
		return up
	})
	return bus
}

// labels visits the window's labels as a screen reader gets them, each with the widget that holds it. It opens all that is folded.
func (d desk) labels(visit func(text string, parent dbus.BusObject)) {
	const accessible = "org.a11y.atspi.Accessible."
	var walk func(widget, parent dbus.BusObject)
	walk = func(widget, parent dbus.BusObject) {
		var role, name string
		var children []struct {
			Owner string
			Path  dbus.ObjectPath
		}
		widget.Call(accessible+"GetRoleName", 0).Store(&role)
		if widget.StoreProperty(accessible+"Name", &name); role == "label" {
			visit(name, parent)
		}
		var states []uint32
		const expandable, expanded = 1 << 9, 1 << 10
		if widget.Call(accessible+"GetState", 0).Store(&states); len(states) > 0 && states[0]&(expandable|expanded) == expandable && role != "combo box" {
			activate(widget)
		}
		widget.Call(accessible+"GetChildren", 0).Store(&children)
		for _, child := range children {
			walk(d.bus.Object(child.Owner, child.Path), widget)
		}
	}
	walk(d.bus.Object("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"), nil)
}

func activate(widget dbus.BusObject) { widget.Call("org.a11y.atspi.Action.DoAction", 0, int32(0)) }

// read is the labels of all three pages, one a line.
func (d desk) read() string {
	var labels []string
	d.labels(func(text string, _ dbus.BusObject) { labels = append(labels, text) })
	return strings.Join(labels, "\n")
}

func (d desk) click(label string) {
	d.labels(func(text string, button dbus.BusObject) {
		if text == label {
			activate(button)
		}
	})
}

func (d desk) says(texts ...string) {
	d.t.Helper()
	page := d.read()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			d.t.Fatalf("the window does not say %q:\n%s", text, page)
		}
	}
}
