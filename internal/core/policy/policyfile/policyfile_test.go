package policyfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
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
		"# " + strings.Repeat("x", 256<<10): "limit",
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

func TestASlipInThePolicyIsNamedInItsWritersWords(t *testing.T) {
	for text, want := range map[string]string{
		"autonomy = 1\nAutonomy = 4":                         `line 2: "autonomy" and "Autonomy" are the same key`,
		"[budgets]\n[BUDGETS]":                               `line 2: "budgets" and "BUDGETS" are the same key`,
		"mcp.clients.a = {option_roots=[], Option_Roots=[]}": `"option_roots" and "Option_Roots"`,
		"[[commands]]\ntarget='a'\nTarget='b'":               `line 3: "target" and "Target"`,
		"autonomy = '2'":                                     "line 1: autonomy must be a whole number, without quotes",
		"autonomy = 2.0":                                     "autonomy must be a whole number",
		"autonomy = 2027-01-01":                              "autonomy must be a whole number",
		"autonomy = 99999999999999999999":                    "line 1: ",
		"autonomy.level = 2":                                 "autonomy must be a whole number",
		"[autonomy]":                                         "autonomy must be a whole number",
		"keep_traces = 1":                                    "keep_traces must be true or false",
		"option_roots = 'dev'":                               "option_roots must be a list",
		"option_roots = [1]":                                 "each item of option_roots must be text in quotes",
		"[[option_roots]]":                                   "option_roots must be",
		"budgets = 3":                                        "budgets must be a table",
		"[[budgets]]":                                        "budgets must be a table",
		"[commands]":                                         "each headed [[commands]]",
		"[mcp.servers.a]\ncommand = '/bin/a'":                "line 2: mcp.servers.a.command must be a list",
		"tpm = “/dev/tpm0”":                                  "U+201C '“' at start of value; use straight quotes",
		"tpm = \"/dev/tpm0”\n":                               "use straight quotes",
		"option_roots = [‘dev’]":                             "use straight quotes",
		"autonomy\u00a0= 1":                                  "use plain spaces",
		"autonomy = 1\n\u200b":                               "invisible character",
		"autonomy = 1\rtpm = ''\r":                           "Unix line ends",
		"é = 1":                                              "'é'",
		"a\x00u\x00":                                         "save it as UTF-8",
		"Autonomy = 2\n[[commands]]\noperation='a'\ntarget='b'\n[[commands]]\nOperation='a'\nTarget='c'": "",
	} {
		path := filepath.Join(t.TempDir(), "policy.toml")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := Load(path)
		if want == "" && err == nil {
			continue
		}
		got := strings.ReplaceAll(fmt.Sprint(err), path, "")
		if want == "" || !strings.Contains(got, want) || regexp.MustCompile(`policy\.\w|struct|strconv|int64|[âÂÃ]`).MatchString(got) {
			t.Errorf("%q: want %q in %q", text, want, got)
		}
	}
}
