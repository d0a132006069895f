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
	g := Genome{}.Clone()
	for _, p := range packages("ripgrep", "g++", "kdePackages.ark") {
		g.Packages[p] = Want{}
	}
	g.Packages[packages("htop")[0]] = Want{Until: time.Date(2027, 3, 11, 0, 0, 0, 0, time.UTC)}
	g.Packages[packages("nano")[0]], g.Holds[packages("vim")[0]] = Want{Absent: true}, Hold{}
	g.Capabilities["docker"], g.Capabilities["printing"] = Grant{Accounts: []string{"alice"}}, Grant{}
	g.Themes["alice"] = Theme{"dark", "red"}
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
		"format = 3":                                    "format 3",
		`format = "3, which needs reeve 9"`:             "needs reeve 9",
		"[appimages]\n\"a/b\" = { url = \"http://x\" }": "not a release download",
	} {
		if _, err := Parse(map[string][]byte{"packages.toml": []byte(text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

func TestOnlyAFileWithANewSectionHasANewFormat(t *testing.T) {
	g := sample()
	g.Settings[action.Timezone] = Setting{"Europe/Berlin"}
	files := g.Files()
	for name, text := range files {
		if strings.Contains(string(text), "format = 1\n") == (name == "desktop.toml") {
			t.Errorf("%s is %s", name, text)
		}
	}
	if again, err := Parse(files); err != nil || again.Digest() != g.Digest() || !strings.Contains(string(files["desktop.toml"]), "needs reeve 0.2.0") {
		t.Errorf("%v: %s", err, files["desktop.toml"])
	}
}

func TestRevertingOneChangeLeavesTheOthers(t *testing.T) {
	later := func(g Genome) Genome {
		g = g.Clone()
		g.Packages[packages("tmux")[0]] = Want{}
		return g
	}
	first := sample()
	delete(first.Packages, packages("ripgrep")[0])
	first.Packages[packages("ed")[0]] = Want{Absent: true}
	got, err := later(first).Revert(Diff(sample(), first))
	if want := later(sample()); err != nil || got.Digest() != want.Digest() {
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

func TestACapabilityThatFormat1LacksRaisesItsFile(t *testing.T) {
	g := Genome{}.Clone()
	g.Capabilities["ssh-server"] = g.Capabilities["none"]
	files := g.Files()
	if _, err := Parse(files); err != nil || !strings.Contains(string(files["sources.toml"]), "needs reeve 0.2.0") {
		t.Errorf("%v: %s", err, files)
	}
}
