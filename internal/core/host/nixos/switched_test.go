package nixos

import (
	"os"
	"path/filepath"
	"testing"

	"reeve/internal/core/action"
	stem "reeve/internal/core/stem/nixos"
)

func TestAUnitIsForeseenToMoveAsTheSwitchMovesIt(t *testing.T) {
	unit := func(dropIn string) unitFile {
		system := stem.StorePath(t.TempDir())
		if file := system.File(unitFolder + "a.service.d/overrides.conf"); dropIn != "" {
			os.MkdirAll(filepath.Dir(file), 0o755)
			os.WriteFile(file, []byte(dropIn+"\n"), 0o644)
		}
		return unitIn(system, "a.service")
	}
	for _, c := range []struct {
		now, next string
		want      action.Verb
	}{
		{"ExecStart=a", "ExecStart=b", action.Restart},
		{"ExecStart=a", "ExecStart=a\nDescription=new", ""},
		{"ExecStart=a", "ExecStart=a\nX-Reload-Triggers=b", action.Reload},
		{"ExecStart=a", "ExecStart=b\nX-ReloadIfChanged=true", action.Reload},
		{"ExecStart=a", "ExecStart=b\nX-RestartIfChanged=false", ""},
		{"ExecStart=a", "", action.Stop},
		{"ExecStart=a\nX-StopOnRemoval=false", "", ""},
	} {
		if got := verbFor("a.service", unit(c.now), unit(c.next)); got != c.want {
			t.Errorf("from %q to %q: %q", c.now, c.next, got)
		}
	}
}
