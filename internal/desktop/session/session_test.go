package session

import (
	"os"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	dt "reeve/test/desktoptest"
)

func TestOnlyAnApplicationGetsThePersonsLanguageAndNothingGetsTheRest(t *testing.T) {
	dir := dt.Session(t, "KDE")
	for name, value := range map[string]string{"LANG": "de_DE.UTF-8", "LANGUAGE": "de", "LC_ALL": "", "API_TOKEN": "hidden"} {
		t.Setenv(name, value)
	}
	s := Find(t.Context())
	out, err := s.Command("env").Output(t.Context())
	dt.Must(t, err)
	if tool := string(out); !strings.Contains(tool, "LC_ALL=C\n") || strings.Contains(tool, "LANG") || strings.Contains(tool, "hidden") {
		t.Errorf("a tool gets:\n%s", tool)
	}
	dt.Must(t, s.Launch("cp", "/proc/self/environ", dir+"/got"))
	dt.Eventually(t, func() bool { out, _ = os.ReadFile(dir + "/got"); return len(out) > 0 })
	if app := string(out); !strings.Contains(app, "LANGUAGE=de\x00") || strings.Contains(app, "LC_ALL=C") || strings.Contains(app, "hidden") {
		t.Errorf("an application gets %q", app)
	}
}

func TestWhatTheEnvironmentLacksComesFromTheServiceManager(t *testing.T) {
	dt.Session(t, "")
	dt.Must(t, dt.Own(t, "org.freedesktop.systemd1").ExportMethodTable(map[string]any{
		"Get": func(_, _ string) (dbus.Variant, *dbus.Error) {
			return dbus.MakeVariant([]string{"XDG_CURRENT_DESKTOP=ubuntu:GNOME", "WAYLAND_DISPLAY=wayland-0", "API_TOKEN=hidden"}), nil
		},
	}, "/org/freedesktop/systemd1", properties))
	if s := Find(t.Context()); !s.Runs("GNOME") || !s.Graphical() || s["API_TOKEN"] != "" {
		t.Errorf("got %v", s)
	}
}
