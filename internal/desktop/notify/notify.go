// Package notify shows a notification on the person's desktop.
package notify

import (
	"context"
	"errors"
	"html"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/plain"
	"reeve/internal/desktop/session"
)

const (
	service = "org.freedesktop.Notifications"
	path    = "/org/freedesktop/Notifications"
	entry   = "org.reeve.Window"
)

// A Note is one notification. Its text is shown as text.
type Note struct {
	Title, Body string
	Urgent      bool
	// Open, if set, is called when the person clicks on it, for as long as the context of Send lasts.
	Open func()
}

// Send returns once the desktop has taken the note. The process must run as the person.
func Send(ctx context.Context, n Note) error {
	address := session.Find(ctx)["DBUS_SESSION_BUS_ADDRESS"]
	if address == "" {
		return errors.New("there is no desktop session")
	}
	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	id, err := show(ctx, conn, n)
	if err != nil || n.Open == nil {
		conn.Close()
		return err
	}
	go func() {
		defer conn.Close()
		for signal := range signals {
			switch ours := len(signal.Body) > 0 && signal.Body[0] == id; {
			case ours && signal.Name == service+".ActionInvoked":
				n.Open()
				return
			case ours && signal.Name == service+".NotificationClosed":
				return
			}
		}
	}()
	return nil
}

func show(ctx context.Context, conn *dbus.Conn, n Note) (id uint32, err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	server := conn.Object(service, path)
	var capabilities, actions []string
	if err := server.CallWithContext(ctx, service+".GetCapabilities", 0).Store(&capabilities); err != nil {
		return 0, err
	}
	body := plain.Text(n.Body)
	if slices.Contains(capabilities, "body-markup") {
		body = html.EscapeString(body)
	}
	if n.Open != nil {
		actions = []string{"default", "Review"}
		if err := conn.AddMatchSignalContext(ctx, dbus.WithMatchSender(service), dbus.WithMatchInterface(service)); err != nil {
			return 0, err
		}
	}
	urgency := map[bool]byte{false: 1, true: 2}[n.Urgent]
	hints := map[string]dbus.Variant{"desktop-entry": dbus.MakeVariant(entry), "urgency": dbus.MakeVariant(urgency)}
	const replaces, serversTimeout = uint32(0), int32(-1)
	err = server.CallWithContext(ctx, service+".Notify", 0, "reeve", replaces, entry, plain.Line(n.Title), body, actions, hints, serversTimeout).Store(&id)
	return id, err
}
