package wifi

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"

	"reeve/internal/core/action"
	dt "reeve/test/desktoptest"
)

const secret = "correct horse"

type point struct {
	ssid string
	rsn  uint32
}

// serve plays NetworkManager, with points strongest first. It returns what
// has become of the new profile.
func serve(t *testing.T, points ...point) *atomic.Value {
	type path = dbus.ObjectPath
	type dict = map[string]dbus.Variant
	const nm = "org.freedesktop.NetworkManager"
	conn, fate := dt.Own(t, nm), new(atomic.Value)
	fate.Store("")
	offer := func(at path, values map[string]any) {
		conn.ExportMethodTable(map[string]any{"GetAll": func(string) (dict, *dbus.Error) { return dt.Variants(values), nil }}, at, "org.freedesktop.DBus.Properties")
	}
	var paths []path
	for i, p := range points {
		paths = append(paths, path(fmt.Sprint("/ap", i)))
		offer(paths[i], map[string]any{"Ssid": []byte(p.ssid), "RsnFlags": p.rsn, "Mode": uint32(2), "Strength": byte(90 - i)})
	}
	offer(managerPath, map[string]any{"Devices": []path{"/wlan"}, "WirelessEnabled": true, "WirelessHardwareEnabled": true})
	offer("/wlan", map[string]any{"DeviceType": uint32(2), "State": uint32(30), "AccessPoints": paths,
		"AvailableConnections": []path{"/known", "/stale", "/airport", "/unplugged"}, "ActiveConnection": path("/active")})
	for name, keys := range map[string]string{"known": "wpa-psk", "stale": "wpa-psk", "airport": "owe", "unplugged": "wpa-psk"} {
		conn.ExportMethodTable(map[string]any{
			"GetSettings": func() (map[string]dict, *dbus.Error) {
				return map[string]dict{"802-11-wireless": {"ssid": dbus.MakeVariant([]byte(name))}, "802-11-wireless-security": {"key-mgmt": dbus.MakeVariant(keys)}}, nil
			},
			"Delete": func() *dbus.Error { fate.Store(fmt.Sprint(fate.Load(), " replaces ", name)); return nil },
		}, path("/"+name), nm+".Settings.Connection")
	}
	conn.ExportMethodTable(map[string]any{
		"ActivateConnection": func(saved, _, _ path) (path, *dbus.Error) {
			if saved == "/unplugged" {
				conn.Emit("/wlan", nm+".Device.StateChanged", uint32(10), uint32(30), uint32(36))
				return "/active", nil
			}
			last := map[path][2]uint32{"/known": {100, 0}, "/airport": {100, 0}, "/stale": {120, 7}}[saved]
			conn.Emit("/wlan", nm+".Device.StateChanged", uint32(40), uint32(30), uint32(0))
			conn.Emit("/wlan", nm+".Device.StateChanged", last[0], uint32(40), last[1])
			return "/active", nil
		},
		"GetPermissions": func() (map[string]string, *dbus.Error) { return map[string]string{}, nil },
		"AddAndActivateConnection2": func(s map[string]dict, _, ap path, options dict) (path, path, dict, *dbus.Error) {
			keys := s["802-11-wireless-security"]
			fate.Store(fmt.Sprint(ap, " ", cmp.Or(keys["key-mgmt"].Value(), "open"), " ", options["persist"].Value()))
			if id := s["connection"]["id"].Value(); id != nil {
				fate.Store(fmt.Sprint(fate.Load(), " as ", id))
			}
			last := [2]uint32{100, 0}
			if psk := keys["psk"].Value(); psk != nil && psk != secret {
				last = map[any][2]uint32{"wpa-psk": {60, 8}, "sae": {120, 53}}[keys["key-mgmt"].Value()]
			}
			for _, step := range [][2]uint32{{110, 60}, {30, 60}, {40, 0}, {50, 0}, {60, 0}, {40, 0}, {50, 0}, last} {
				conn.Emit("/wlan", nm+".Device.StateChanged", step[0], uint32(0), step[1])
			}
			return "/profile", "/active", dict{}, nil
		},
	}, managerPath, nm)
	conn.ExportMethodTable(map[string]any{
		"Delete": func() *dbus.Error { fate.Store("deleted"); return nil },
		"Update2": func(_ map[string]dict, flags uint32, _ dict) (dict, *dbus.Error) {
			fate.Store(fmt.Sprint(fate.Load(), " saved ", flags))
			return dict{}, nil
		},
	}, "/profile", nm+".Settings.Connection")
	return fate
}

func TestJoiningSavesOnlyAProfileThatWorked(t *testing.T) {
	for _, c := range []struct{ ssid, password, says, fate string }{
		{"Cafe\u0301: 2 ☕", secret, "Joined", "/ap0 wpa-psk volatile saved 1"},
		{"three", secret, "Joined", "/ap2 sae volatile saved 1"},
		{"free", "", "Joined", "/ap3 open volatile saved 1"},
		{"twin", secret, "Which network?", "/ap6 wpa-psk volatile saved 1"},
		{"three", "wrong horse", "the password is wrong, or", "deleted"},
		{"Café: 2 ☕", "2short", "8 to 63", ""},
		{"known", "", "Joined", ""},
		{"stale", secret, "Replace the saved profile", "/ap8 wpa-psk volatile as stale saved 1 replaces stale"},
		{"stale", "wrong horse", "the password is wrong", "deleted"},
		{"airport", "", "uses the saved profile", ""},
		{"unplugged", "", "turned off or taken away", ""},
		{"FREE", "", "Did you mean", ""},
		{"eduroam", "", "enterprise login", ""},
		{"elsewhere", "", "no network of that name", ""},
	} {
		t.Run(c.says, func(t *testing.T) {
			dt.Session(t, "none")
			fate := serve(t, point{"Café: 2 ☕", 0x188}, point{"Café: 2 ☕", 0x588}, point{"three", 0x488}, point{"free", 0},
				point{"eduroam", 0x288}, point{"twin", 0}, point{"twin", 0x188}, point{"known", 0x188}, point{"stale", 0x188},
				point{"airport", 0x1000}, point{"unplugged", 0x188})
			person, shown := &dt.Person{Secret: c.password, Choice: 1, Yes: c.ssid == "stale"}, ""
			task, err := Prepare(t.Context(), action.WiFi{SSID: c.ssid}, person)
			if err == nil {
				defer task.Close()
				if fate.Load() != "" {
					t.Error("Prepare made a profile")
				}
				shown, err = task.Do(t.Context())
				shown += fmt.Sprint(task.Title, task.Lines)
			}
			shown += fmt.Sprint(err, person.Seen())
			if !strings.Contains(shown, c.says) || fate.Load() != c.fate || c.password != "" && strings.Contains(shown, c.password) {
				t.Errorf("profile %q, want %q; shown: %s", fate.Load(), c.fate, shown)
			}
		})
	}
}

func TestAnAbsentServiceIsNamed(t *testing.T) {
	dt.Session(t, "none")
	_, err := Prepare(t.Context(), action.WiFi{SSID: "home"}, &dt.Person{})
	dt.Fails(t, err, "NetworkManager is not running")
}
