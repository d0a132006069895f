package nixos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/base/fault"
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

func TestInvariant9NoSwitchTakesTheKeeperAway(t *testing.T) {
	const name = "reeve-keeper.service"
	unit := stem.StorePath(stem.Store + strings.Repeat("a", stem.HashLength) + "-unit-" + name)
	running := stem.StorePath(t.TempDir())
	os.MkdirAll(running.File(unitFolder), 0o755)
	if err := os.Symlink(unit.File(name), running.File(unitFolder+name)); err != nil {
		t.Fatal(err)
	}
	for next, refused := range map[stem.StorePath]bool{unit: false, "": true, unit + "-disabled": true} {
		if err := keepsReeve(running, map[string]stem.StorePath{name: next}); fault.Has(err, "nixos-keeperless") != refused {
			t.Errorf("to %q: %v", next, err)
		}
	}
}
