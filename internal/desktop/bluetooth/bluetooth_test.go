package bluetooth

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"

	dt "reeve/test/desktoptest"
)

// serve plays BlueZ, and returns the steps that devices have been through.
func serve(t *testing.T) *atomic.Value {
	type objects = map[dbus.ObjectPath]map[string]map[string]dbus.Variant
	conn, steps, agent := dt.Own(t, "org.bluez"), new(atomic.Value), new(atomic.Value)
	steps.Store("")
	note := func(step ...any) *dbus.Error { steps.Store(steps.Load().(string) + fmt.Sprint(step...)); return nil }
	all := objects{"/hci0": {"org.bluez.Adapter1": dt.Variants(map[string]any{"Powered": true})}}
	for i, d := range [][2]string{{"Buds", "AA:BB:CC:00:00:01"}, {"Buds", "AA:BB:CC:00:00:02"}, {"Odd", "AA:BB"}, {"Phone", "AA:BB:CC:00:00:03"}} {
		path := dbus.ObjectPath(fmt.Sprint("/hci0/dev", i))
		all[path] = map[string]map[string]dbus.Variant{"org.bluez.Device1": dt.Variants(map[string]any{"Name": d[0], "Address": d[1], "Adapter": dbus.ObjectPath("/hci0")})}
		conn.ExportMethodTable(map[string]any{
			"Pair": func(caller dbus.Sender) *dbus.Error {
				confirm := func(about dbus.ObjectPath) error {
					return conn.Object(string(caller), agent.Load().(dbus.ObjectPath)).Call("org.bluez.Agent1.RequestConfirmation", 0, about, uint32(4217)).Err
				}
				if confirm("/hci0/stranger") == nil {
					note("stranger ")
				}
				if confirm(path) != nil {
					return dbus.NewError("org.bluez.Error.AuthenticationFailed", []any{d[1]})
				}
				return note("pair ", i)
			},
			"Connect": func() *dbus.Error { return note(" connect") },
		}, path, "org.bluez.Device1")
		conn.ExportMethodTable(map[string]any{"Set": func(_, name string, v dbus.Variant) *dbus.Error { return note(" ", name, "=", v.Value()) }}, path, "org.freedesktop.DBus.Properties")
	}
	conn.ExportMethodTable(map[string]any{"GetManagedObjects": func() (objects, *dbus.Error) { return all, nil }}, "/", "org.freedesktop.DBus.ObjectManager")
	conn.ExportMethodTable(map[string]any{"StartDiscovery": func() *dbus.Error { return nil }}, "/hci0", "org.bluez.Adapter1")
	conn.ExportMethodTable(map[string]any{"RegisterAgent": func(path dbus.ObjectPath, _ string) *dbus.Error { agent.Store(path); return nil }}, "/org/bluez", "org.bluez.AgentManager1")
	return steps
}

func TestOnlyAConfirmedDeviceIsPairedTrustedAndConnected(t *testing.T) {
	for _, c := range []struct {
		name        string
		yes         bool
		says, steps string
	}{
		{"Phone", true, "show 004217?", "pair 3 Trusted=true connect"},
		{"Buds", true, "Which device?", "pair 1 Trusted=true connect"},
		{"Phone", false, "not confirmed", ""},
		{"Odd", true, "no device of that name", ""},
	} {
		t.Run(c.says, func(t *testing.T) {
			dt.Session(t, "none")
			steps, person, result := serve(t), &dt.Person{Yes: c.yes, Choice: 1}, ""
			task, err := search{}.prepare(t.Context(), c.name, person)
			if err == nil {
				defer task.Close()
				result, err = task.Do(t.Context())
			}
			outcome := fmt.Sprint(result, err)
			if !strings.Contains(outcome+person.Seen(), c.says) || steps.Load() != c.steps || strings.Contains(outcome, "AA:BB") {
				t.Errorf("steps %q, want %q; %s\n%s", steps.Load(), c.steps, outcome, person.Seen())
			}
		})
	}
}
