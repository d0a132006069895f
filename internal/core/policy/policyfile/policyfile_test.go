package policyfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"reeve/internal/core/policy"
)

func load(t *testing.T, text string, mode os.FileMode) (policy.Policy, error) {
	path := filepath.Join(t.TempDir(), "policy.toml")
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	os.Chmod(path, mode)
	return Load(path)
}

func TestAMissingFileMeansTheDefaults(t *testing.T) {
	if p, err := Load(filepath.Join(t.TempDir(), "none")); err != nil || !reflect.DeepEqual(p, policy.Default()) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAFileGivesOneResultHoweverItWasSaved(t *testing.T) {
	const clean = "autonomy = 3\noption_roots = [\"dev\"]\ncloud_classes = []\n\n[budgets]\negress_mib_per_day = 1\n"
	want := policy.Default()
	want.Autonomy, want.OptionRoots, want.CloudClasses, want.Budgets.EgressMiBPerDay = 3, []policy.Root{"dev"}, []policy.Class{}, 1
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", " \r\n"), strings.ReplaceAll(strings.TrimSpace(clean), " = ", "\t=")} {
		if got, err := load(t, text, 0o644); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestAFileThatCannotBeTrustedOrUnderstoodIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"autonomy = 1\nprotectd_paths = []": `line 2: unknown key "protectd_paths"`,
		"[budgets]\negress_mb = 1":          `line 2: unknown key "budgets.egress_mb"`,
		"\n\nautonomy = \"high\"":           "line 3",
		"autonomy = 1\nautonomy = 4":        "autonomy",
		"autonomy = 5":                      "from 0 to 4",
		`option_roots = ["policy"]`:         `"policy" is not one of`,
		`protected_paths = ["private"]`:     "must start with",
		`cloud_classes = ["all"]`:           `"all" is not one of`,
		"# " + strings.Repeat("x", maxSize): "limit",
	} {
		if _, err := load(t, text, 0o644); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: want %q, got %v", text, want, err)
		}
	}
	if _, err := load(t, "autonomy = 4", 0o666); err == nil {
		t.Error("a file that anyone can write was used")
	}
}

func TestALinkThatLeadsNowhereIsNotTheDefaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.toml")
	os.Symlink("moved.toml", path)
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "moved.toml, which is missing") {
		t.Errorf("got %v", err)
	}
}
