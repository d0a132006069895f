package genome

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reeve/internal/core/action"
)

func packages(names ...string) []action.Package {
	p, _ := action.ParsePackages(names...)
	return p
}

func sample() Genome {
	by := Caller{Account: "alice", Normal: true, Now: time.Date(2027, 3, 10, 9, 0, 0, 0, time.UTC)}
	var g Genome
	for _, a := range []action.Action{
		action.Install{Packages: packages("ripgrep", "g++", "kdePackages.ark")}, action.Try{Packages: packages("htop", "ripgrep")},
		action.Remove{Packages: packages("nano")}, action.Hold{Packages: packages("vim")},
		action.Setup{Capability: "docker"}, action.Setup{Capability: "printing"}, action.Theme{Scheme: "dark"}, action.Theme{Accent: "red"},
	} {
		g = g.Edit(a, by)
	}
	unit, _ := action.ParseUnit(`a\x2db@c.service`)
	g.Units[unit], g.Sources["nixpkgs"] = Boot{}, Source{"abc"}
	return g
}

func TestEachEntryIsInItsRootsFile(t *testing.T) {
	files := sample().Files()
	for name, want := range map[string]string{
		"packages.toml": "[holds]\nvim = {}\n\n[packages]\n\"g++\" = {}\nhtop = { until = \"2027-03-11T00:00:00Z\" }\n" +
			"\"kdePackages.ark\" = {}\nnano = { absent = true }\nripgrep = {}\n",
		"dev.toml":      "[capabilities]\ndocker = { accounts = [\"alice\"] }\n",
		"services.toml": "[capabilities]\nprinting = {}\n\n[units]\n\"a\\\\x2db@c.service\" = { enabled = false }\n",
		"desktop.toml":  "[themes]\nalice = { accent = \"red\", scheme = \"dark\" }\n",
		"sources.toml":  "[sources]\nnixpkgs = { revision = \"abc\" }\n",
	} {
		if _, got, _ := strings.Cut(string(files[name]), "format = 1\n\n"); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
}

func TestFilesMeanTheSameHoweverTheyWereSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":   func(s string) string { return s },
		"windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"spaced": func(s string) string {
			return strings.ReplaceAll(strings.ReplaceAll(s, " = ", "\t=  "), "\n", " # a\n\n")
		},
		"dated": func(s string) string { return strings.Replace(s, `"2027-03-11T00:00:00Z"`, "2027-03-11T00:00:00Z", 1) },
	} {
		files := sample().Files()
		for file, data := range files {
			files[file] = []byte(save(string(data)))
		}
		if g, err := Parse(files); err != nil || g.Digest() != sample().Digest() {
			t.Errorf("%s: %v, differs by %v", name, err, Diff(sample(), g))
		}
	}
}

func TestAMistakeInAFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[packages]\nvim = {\n":                         "packages.toml, line",
		"[pakages]\nvim = {}":                           `no section "pakages"`,
		"[packages]\nvim = true":                        "packages.vim: a value has the wrong type",
		"[packages]\nkdePackages.ark = {}":              "needs quotes",
		"[packages]\n\"-y\" = {}":                       "not a package name",
		"[capabilities]\ndocker = {}":                   "belongs in dev.toml",
		"[capabilities]\nsshd = {}":                     `"sshd" is not one of`,
		"[sources]\nnixpkgs = { revision = \"a\" }":     "belongs in sources.toml",
		`format = "1"`:                                  "format must be the number 1",
		"format = {}":                                   "format must be the number 1",
		"[packages]\nvim = { absent = nan }":            "inf or nan",
		"[packages]\nvim = { absent = 1 }":              "packages.vim: absent must be true or false",
		"[packages]\nvim = { until = 'soon' }":          "until must be a time such as",
		"[packages]\nvim = { unfree = 'vim' }":          "unfree must be a list",
		"[holds]\nvim = { version = “1” }":              "use straight quotes",
		"format = 2":                                    "format 2",
		"[appimages]\n\"a/b\" = { url = \"http://x\" }": "not a release download",
	} {
		if _, err := Parse(map[string][]byte{"packages.toml": []byte(text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

func TestOnlyANormalAccountJoinsGroups(t *testing.T) {
	g := Genome{}.Edit(action.Setup{Capability: "docker"}, Caller{Account: "daemon"})
	if grant, on := g.Capabilities["docker"]; !on || len(grant.Accounts) > 0 {
		t.Errorf("got %+v", g)
	}
}

func TestRevertingOneChangeLeavesTheOthers(t *testing.T) {
	first := sample().Edit(action.Remove{Packages: packages("ripgrep", "ed")}, Caller{})
	later := action.Install{Packages: packages("tmux")}
	got, err := first.Edit(later, Caller{}).Revert(Diff(sample(), first))
	if want := sample().Edit(later, Caller{}); err != nil || got.Digest() != want.Digest() {
		t.Errorf("%v, differs by %v", err, Diff(want, got))
	}
}

func TestEachChangeIsOneCommitEvenWhenRepeated(t *testing.T) {
	r := Repository{Dir: filepath.Join(t.TempDir(), "gé nome")}
	commit := func(g Genome, change int) string {
		id, err := r.Commit(t.Context(), g, Commit{Change: change, Subject: "Install", Request: "# hello", Principal: "owner"})
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	first := commit(sample(), 1)
	dev := filepath.Join(r.Dir, "dev.toml")
	annotated, _ := os.ReadFile(dev)
	os.WriteFile(dev, append(annotated, "# for work\n"...), 0o644)
	os.WriteFile(filepath.Join(r.Dir, ".git/index.lock"), nil, 0o644)
	if again, second := commit(sample(), 1), commit(sample(), 11); again != first || second == first {
		t.Errorf("got %s, %s and %s", first, again, second)
	}
	log, _ := exec.Command("git", "-C", r.Dir, "log", "--patch").Output()
	if strings.Count(string(log), "Request: # hello") != 2 || !strings.Contains(string(log), "+# for work") {
		t.Errorf("the log is:\n%s", log)
	}
	if g, err := Read(r.Dir); err != nil || g.Digest() != sample().Digest() {
		t.Errorf("read back %+v, %v", g, err)
	}
}

func FuzzParse(f *testing.F) {
	for name, data := range sample().Files() {
		f.Add(name, data)
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if g, err := Parse(map[string][]byte{name: data}); err == nil {
			if again, err := Parse(g.Files()); err != nil || again.Digest() != g.Digest() {
				t.Fatalf("%v, differs by %v", err, Diff(g, again))
			}
		}
	})
}
