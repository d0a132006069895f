package bluetooth

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/fault"
	dt "reeve/test/desktoptest"
)

// serve plays BlueZ, and returns the steps that devices have been through. Connect fails with each of the refusals first.
func serve(t *testing.T, refusals ...*dbus.Error) *atomic.Value {
	var connects atomic.Int32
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
			"Connect": func() *dbus.Error {
				if n := int(connects.Add(1)); n <= len(refusals) {
					return refusals[n-1]
				}
				return note(" connect")
			},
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

// The names and phrases are those of BlueZ's src/error.c, in 5.66 and since.
func TestEachAnswerToConnectIsUnderstood(t *testing.T) {
	for _, c := range []struct{ name, phrase, says string }{
		{"InProgress", "br-connection-busy", "Connected"},
		{"Failed", "br-connection-already-connected", "Connected"},
		{"Failed", "br-connection-profile-unavailable", "PipeWire"},
		{"BREDR.ProfileUnavailable", "No more profiles to connect to", "PipeWire"},
		{"Failed", "br-connection-key-missing", "pair it again"},
		{"Failed", "br-connection-page-timeout", "bring it near"},
	} {
		dt.Session(t, "none")
		serve(t, dbus.NewError("org.bluez.Error."+c.name, []any{c.phrase}))
		task, err := search{}.prepare(t.Context(), "Phone", &dt.Person{Yes: true})
		dt.Must(t, err)
		result, err := task.Do(t.Context())
		if task.Close(); err != nil {
			result = fault.From(err).Remedy
		}
		if !strings.Contains(result, c.says) {
			t.Errorf("%s: got %q, %v", c.phrase, result, err)
		}
	}
}

// A typist types what the test sends.
type typist struct {
	dt.Person
	pin chan []byte
}

func (p *typist) Password(string) ([]byte, error) { return <-p.pin, nil }

func TestAPINIsAskedForOnlyWhileThePairingLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		person := &typist{pin: make(chan []byte)}
		a := &agent{owner: ":1.1", device: device{path: "/dev"}, person: person}
		go func() { person.pin <- []byte(" 0000\r") }()
		if pin, rejected := a.RequestPinCode(":1.1", "/dev"); pin != "0000" || rejected != nil {
			t.Errorf("got %q, %v", pin, rejected)
		}
		go func() { person.pin <- []byte("004 217") }()
		if passkey, rejected := a.RequestPasskey(":1.1", "/dev"); passkey != 4217 || rejected != nil {
			t.Errorf("got %d, %v", passkey, rejected)
		}
		a.finish()
		if _, rejected := a.RequestPinCode(":1.1", "/dev"); rejected == nil {
			t.Error("it answered after the pairing had ended")
		}
	})
}
