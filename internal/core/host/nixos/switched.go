package nixos

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	stem "reeve/internal/core/stem/nixos"
)

const unitFolder = "etc/systemd/system/"

// A unitFile is a unit of a built system with its drop-ins, as switch-to-configuration compares it.
type unitFile struct {
	text string            // without what makes no difference to a running service
	keys map[string]string // the last value of each
}

func unitIn(system stem.StorePath, name string) unitFile {
	idle := strings.Fields(`X-Reload-Triggers ExecReload Description Documentation OnFailure OnSuccess OnFailureJobMode IgnoreOnIsolate
		StopWhenUnneeded RefuseManualStart RefuseManualStop AllowIsolate CollectMode SourcePath`)
	u := unitFile{keys: map[string]string{}}
	files := []string{system.File(unitFolder + name)}
	dropIns, _ := os.ReadDir(files[0] + ".d")
	for _, entry := range dropIns {
		files = append(files, filepath.Join(files[0]+".d", entry.Name()))
	}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			if key, value, assigns := strings.Cut(strings.TrimSpace(line), "="); assigns && !strings.HasPrefix(key, "#") {
				if u.keys[key] = value; !slices.Contains(idle, key) {
					u.text += line
				}
			}
		}
	}
	return u
}

func (u unitFile) is(key string, otherwise bool) bool {
	if value, set := u.keys[key]; set {
		return slices.Contains([]string{"1", "yes", "true", "on"}, value)
	}
	return otherwise
}

// verbFor says what the switch does to a running unit, or "".
func verbFor(name string, now, next unitFile) action.Verb {
	switch {
	case len(next.keys) == 0:
		if now.is("X-StopOnRemoval", true) {
			return action.Stop
		}
	case !strings.HasSuffix(name, ".service"):
	case now.text == next.text:
		if now.keys["X-Reload-Triggers"] != next.keys["X-Reload-Triggers"] || next.keys["ExecReload"] != "" && now.keys["ExecReload"] != next.keys["ExecReload"] {
			return action.Reload
		}
	case next.is("X-ReloadIfChanged", false):
		return action.Reload
	case next.is("X-RestartIfChanged", true) && !next.is("RefuseManualStop", false) && !next.is("X-OnlyManualStart", false):
		return action.Restart
	}
	return ""
}

// switched lists what the switch between two built systems does to units. The switch's
// own dry run is not used, as it would run the next system's scripts as root before the review.
func switched(ctx context.Context, from, to stem.StorePath) (changes []host.UnitChange, err error) {
	wanted, _ := filepath.Glob(to.File(unitFolder + "multi-user.target.wants/*.service"))
	for _, link := range wanted {
		if name := filepath.Base(link); len(unitIn(from, name).keys) == 0 && len(unitIn(to, name).keys) > 0 {
			changes = append(changes, host.UnitChange{Unit: name, Verb: action.Start})
		}
	}
	verbs := map[string]action.Verb{}
	entries, _ := os.ReadDir(from.File(unitFolder))
	for _, entry := range entries {
		name := entry.Name()
		if now := unitIn(from, name); len(now.keys) > 0 && !strings.Contains(name, "@.") {
			if verb := verbFor(name, now, unitIn(to, name)); verb != "" {
				verbs[name] = verb
			}
		}
	}
	running, err := ofRunning(ctx, verbs)
	return append(changes, running...), err
}

// ofRunning returns the changes to those of the units that run.
func ofRunning(ctx context.Context, verbs map[string]action.Verb) (changes []host.UnitChange, err error) {
	if !systemd.Running() {
		return nil, nil
	}
	units, err := systemd.Show(ctx, sets.Keys(verbs)...)
	for _, unit := range units {
		if verb, named := verbs[unit.Name]; named && unit.Up() {
			changes = append(changes, host.UnitChange{Unit: unit.Name, Verb: verb, Sensitive: verb == action.Stop && unit.Protects()})
		}
	}
	return changes, err
}

// keepsReeve refuses a system that would take away the service which has to check the switch, and to take it back.
func keepsReeve(running stem.StorePath, next map[string]stem.StorePath) error {
	has := func(unit stem.StorePath) bool { return unit != "" && !strings.HasSuffix(unit.Name(), "-disabled") }
	now := unitsIn(running)
	for _, name := range []string{"reeve-keeper.service", "reeve-keeper.socket", "reeve-stem.service"} {
		if has(now[name]) && !has(next[name]) {
			return fault.Failed("cannot switch to a system without reeve's service: nothing would be left to check it, or to take it back").
				WithCode("nixos-keeperless").Then("Keep services.reeve.enable = true. To take reeve away, use `sudo nixos-rebuild switch`.")
		}
	}
	return nil
}
