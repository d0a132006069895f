package calendar

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"reeve/internal/core/action"
	dt "reeve/test/desktoptest"
	"reeve/test/product"
)

func TestAClockChangeRefusesOrAsks(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	dt.Must(t, err)
	_, err = resolve("2027-03-28T02:30", berlin, &dt.Person{})
	dt.Fails(t, err, "skip 02:30")
	for choice, want := range []string{"00:30", "01:30"} {
		if got, err := resolve("2027-10-31T02:30", berlin, &dt.Person{Choice: choice}); err != nil || got.UTC().Format("15:04") != want {
			t.Errorf("choice %d gave %v, %v; want %s UTC", choice, got, err, want)
		}
	}
}

func TestTheDefaultApplicationGetsAPrivateFileThatAnotherParserReads(t *testing.T) {
	product.Need(t, "xdg-open")
	if exec.Command("/usr/bin/python3", "-c", "import icalendar").Run() != nil {
		product.Skip(t, "python3-icalendar is not installed")
	}
	dir := dt.Session(t, "X-Generic")
	event := action.Calendar{Title: `Tea; cake, a\b END:VEVENT ` + strings.Repeat("é☕", 30), Start: "2027-03-10T15:00", Minutes: 90}
	_, err := Prepare(t.Context(), event, &dt.Person{})
	dt.Fails(t, err, "no desktop session")

	t.Setenv("WAYLAND_DISPLAY", "none")
	dt.Must(t, os.Mkdir(dir+"/applications", 0o700))
	dt.Must(t, os.WriteFile(dir+"/applications/diary.desktop", []byte("[Desktop Entry]\nType=Application\nName=Diary\nExec=cp -p %f "+dir+"/got\n"), 0o600))
	dt.Must(t, os.WriteFile(dir+"/mimeapps.list", []byte("[Default Applications]\ntext/calendar=diary.desktop\n"), 0o600))
	task, err := Prepare(t.Context(), event, &dt.Person{})
	dt.Must(t, err)
	_, err = task.Do(t.Context())
	dt.Must(t, err)
	dt.Eventually(t, func() bool {
		got, _ := os.ReadFile(dir + "/got")
		return strings.HasSuffix(string(got), "END:VCALENDAR\r\n")
	})
	for name, want := range map[string]os.FileMode{"got": 0o600, "reeve-calendar": 0o700} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Fatalf("%s: %v, %v; want mode %o", name, info, err, want)
		}
	}
	const read = `import icalendar, sys
e, = icalendar.Calendar.from_ical(open(sys.argv[1], "rb").read()).walk("VEVENT")
print(e["SUMMARY"], e["DTSTART"].dt.astimezone().strftime("%FT%H:%M"), e["DTEND"].dt - e["DTSTART"].dt)`
	product.Run(t, exec.Command("/usr/bin/python3", "-X", "utf8", "-c", read, dir+"/got")).Exits(0).Says(event.Title + " 2027-03-10T15:00 1:30:00")
}
