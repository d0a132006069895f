package power

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyTheMachinesOwnDrainingBatteryCounts(t *testing.T) {
	for files, want := range map[string]bool{
		"": false,
		"BAT0/type=Battery BAT0/status=Discharging AC/type=Mains AC/online=0":                  true,
		"BAT0/type=Battery BAT0/status=Discharging AC/type=Mains AC/online=1":                  false,
		"BAT0/type=Battery BAT0/status=Charging":                                               false,
		"BAT0/type=Battery BAT0/status=Discharging BAT1/type=Battery BAT1/status=Full":         true,
		"BAT0/type=Battery BAT0/status=Discharging BAT0/present=0":                             false,
		"mouse/type=Battery mouse/status=Discharging mouse/scope=Device":                       false,
		"BAT0/type=Battery BAT0/status=Discharging usb/type=USB usb/online=1 usb/scope=System": true,
	} {
		dir := t.TempDir()
		for _, file := range strings.Fields(files) {
			name, value, _ := strings.Cut(file, "=")
			os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755)
			os.WriteFile(filepath.Join(dir, name), []byte(value+"\n"), 0o644)
		}
		if got := OnBattery(dir); got != want {
			t.Errorf("with %s: on battery is %v", files, got)
		}
	}
}
