package keeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/internal/core/keeper/history"

	"github.com/google/go-cmp/cmp"

	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
)

const samples = "../../../test/formats/testdata/1/nix"

// contents returns the text of each file that a pattern names under dir.
func contents(dir string, patterns ...string) map[string]string {
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			files[strings.TrimPrefix(path, dir)] = string(data)
		}
	}
	return files
}

func TestRecordsOfFormat1LoseNothingWhenReadAndWritten(t *testing.T) {
	old, again := history.Store{Dir: samples + "/state"}, history.Store{Dir: t.TempDir()}
	now, err := old.Applied()
	changes, allErr := old.All()
	err = errors.Join(err, allErr, again.SetApplied(now))
	var told []string
	for _, c := range changes {
		plan, planErr := old.Plan(c.ID)
		err = errors.Join(err, planErr, again.Save(c), again.SavePlan(c.ID, plan))
		told = append(told, fmt.Sprint(c.Action, " ", c.Outcome))
	}
	const want = "install applied, setup applied, install applied, undo applied, install failed, install rolled-back, update applied, sync applied"
	if err != nil || strings.Join(told, ", ") != want {
		t.Fatal(told, err)
	}
	stored := []string{"applied.json", "changes/*", "plans/*"}
	if diff := cmp.Diff(contents(old.Dir, stored...), contents(again.Dir, stored...)); diff != "" {
		t.Error(diff)
	}
}

func TestRecordsOfALaterFormatAreRefusedAndLeftAlone(t *testing.T) {
	for _, name := range []string{"applied.json", "changes/8.json", "plans/8.json", "owner.json", "genome/packages.toml"} {
		dir := t.TempDir()
		state := filepath.Join(dir, "state")
		if err := errors.Join(os.CopyFS(state, os.DirFS(samples+"/state")), os.CopyFS(state+"/genome", os.DirFS(samples+"/export/genome"))); err != nil {
			t.Fatal(err)
		}
		later := strings.NewReplacer("\n \"format\": 1", "\n \"format\": 9", "format = 1", "format = 9").Replace(contents(state, name)["/"+name])
		os.WriteFile(filepath.Join(state, name), []byte(later), 0o644)
		was := contents(state, "*.json", "*/*.json", "genome/*.toml")
		r := rigAt(t, dir, &machine{installed: map[string]bool{}})
		var p protocol.Proposal
		if err := r.call("Propose", byAgent(asking(action.Undo{})), &p); err == nil || !strings.Contains(err.Error(), "format 9") {
			t.Errorf("%s: got %v", name, err)
		}
		if diff := cmp.Diff(was, contents(state, "*.json", "*/*.json", "genome/*.toml")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
