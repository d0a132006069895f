package catalogue

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue/source"
	"reeve/internal/catalogue/store"
	"reeve/internal/core/host"
)

// smallDebian is name, section, summary, commands and more fields.
var smallDebian = [][5]string{
	{"ripgrep", "utils", "searches folders for a pattern", "rg"},
	{"firefox-esr", "web", "web browser", "firefox-esr"},
	{"libreoffice", "editors", "office suite"},
	{"gimp", "graphics", "retouches pictures", "gimp"},
	{"slack", "admin", "configures machines", "slack"},
	{"zoom-player", "games", "plays text adventures", "zoom"},
	{"imagemagick", "graphics", "works on images"},
	{"magick-compat", "graphics", "stands in for another", "convert"},
	{"docker", "x11", "transitional package", "", "Depends: wmdocker"},
	{"docker.io", "admin", "runs containers", "docker"},
	{"kiln", "graphics", "fires glazed pottery", "kiln"},
	{"libkiln1", "libs", "glazed pottery"},
	{"kiln-doc", "doc", "glazed pottery"},
	{"kiln-dbg", "debug", "glazed pottery"},
	{"loom-a", "misc", "weaves cloth", "loom-a", "Provides: any-loom, only-a"},
	{"loom-b", "misc", "weaves cloth", "loom-b", "Provides: any-loom"},
	{"task-crafts", "tasks", "all crafts", "", "Recommends: loom-b"},
	{"music-player", "sound", "one of many", "mp"},
	{"rhythmbox", "sound", "jukebox", "rhythmbox"},
	{"noisy", "misc", "rings \x1b]0;bells\a and \u202eflips", "noisy"},
	{"-rf", "misc", "not a name", "rf"},
}

func writeLists(t testing.TB, dir string, rows [][5]string) {
	var packages, contents string
	for _, row := range rows {
		packages += strings.TrimSpace(fmt.Sprintf("Package: %s\nVersion: 1.9\nSection: %s\nDescription: %s\n%s", row[0], row[1], row[2], row[4])) + "\n\n"
		if row[3] != "" {
			contents += fmt.Sprintf("usr/bin/%s %s/%s\n", row[3], row[1], row[0])
		}
	}
	os.MkdirAll(dir, 0o755)
	for name, text := range map[string]string{
		"a_Packages": packages, "a_Contents-all": contents,
		"a-security_Packages":       "Package: ripgrep\nVersion: 1.10\nDescription: searches folders for a pattern\n",
		"a-backports_main_Packages": "Package: ripgrep\nVersion: 2\n",
		"a_Translation-en":          "Package: kiln\nDescription-en: x\n Bakes porcelain too.\n",
		"a_Components-all.yml":      "---\nType: desktop-application\nPackage: kiln\nName:\n  C: Potterly Deluxe\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func openSmallDebian(t testing.TB) *Catalogue {
	o := newOpener(Options{CacheDir: t.TempDir()})
	o.origin = aptLists{t.TempDir(), func(_ context.Context, dir string, _ host.Report) ([]string, error) {
		writeLists(t, dir, smallDebian)
		return nil, nil
	}}
	c, err := o.open(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func describe(m Match) string {
	return strings.TrimSpace(fmt.Sprint(m.Name, " ", m.How, map[bool]string{true: " exact"}[m.Exact]))
}

func TestResolveIsExactOnlyWithoutDoubt(t *testing.T) {
	c := openSmallDebian(t)
	for text, want := range map[string]string{
		"RipGrep": "ripgrep name exact", "“rg”": "ripgrep command exact", "Mozilla  Firefox": "firefox-esr alias exact",
		"libre office": "libreoffice alias exact", "potterly deluxe": "kiln alias exact", "only-a": "loom-a alias exact",
		"music-player": "music-player name exact", "docker": "docker.io alias exact",

		"any-loom": "loom-b alias", "convert": "imagemagick command", "music player": "rhythmbox purpose",
		"ripgerp": "ripgrep spelling", "libre ofice": "libreoffice spelling", "firefx": "firefox-esr spelling",
		"editing my pictures": "gimp purpose", "glazed pottery": "kiln purpose", "photoshop": "gimp purpose", "slack": "slack purpose",

		"porcelain": "", "zoom": "", "discrod": "", "qqqzzz": "", "": "", "rf": "", strings.Repeat("gimp ", 1000): "",
	} {
		if got := describe(c.Resolve(text, Any)); got != want {
			t.Errorf("%.30q: got %q, want %q", text, got, want)
		}
	}
	if got := describe(c.Resolve("zoom", Command)); got != "zoom-player command exact" {
		t.Errorf("the zoom command: got %q", got)
	}
	if got := describe(c.Resolve("gimp", Purpose)); got != "gimp alias" {
		t.Errorf("a purpose: got %q", got)
	}
	if note := c.Note("Slack"); !strings.Contains(note, "Slack is not in") || !strings.Contains(note, "configures machines") {
		t.Errorf("got the note %q", note)
	}
}

func TestSearchPutsApplicationsAndChosenPackagesFirst(t *testing.T) {
	c := openSmallDebian(t)
	for query, want := range map[string][]string{
		"glazing pottery": {"kiln", "libkiln1", "kiln-doc", "kiln-dbg"},
		"pottery library": {"libkiln1"},
		"weave cloth":     {"loom-b", "loom-a"},
		"ythmb":           {"rhythmbox"},
		"for rg":          {"ripgrep"},
	} {
		var got []string
		for _, e := range c.Search(query, len(want)) {
			got = append(got, e.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestPunctuationThatMeansSomethingIsNotFoldedAway(t *testing.T) {
	c := FromEntries(Apt, Entry{Name: "libc6-i386"}, Entry{Name: "gcc-12"}, Entry{Name: "nginx"}, Entry{Name: "lua5.1"}, Entry{Name: "scorched3d"})
	for text, exact := range map[string]bool{
		"libc6:i386": false, "libc6.i386": false, "libc6 i386": false, "gcc=12": false, "gcc/12": false, "gcc-1.2": false,
		"nginx-": false, "nginx*": false, "^nginx": false, "lua51": false,
		"gcc 12": true, "gcc12": true, "Lua 5.1": true, "Scorched 3D": true, "libc6-i386": true,
	} {
		if m := c.Resolve(text, Any); m.Exact != exact {
			t.Errorf("%s: got %s", text, describe(m))
		}
	}
}

func TestVersionIsTheOneThatAptWouldTake(t *testing.T) {
	if e, _ := openSmallDebian(t).Lookup("ripgrep"); e.Version != "1.10" {
		t.Errorf("got %q", e.Version)
	}
}

func TestNixpkgsNamesWithoutTheirSetsOrVersions(t *testing.T) {
	c := FromEntries(NixOS, Entry{Name: "kdePackages.kdenlive"}, Entry{Name: "python313"}, Entry{Name: "gnumake"}, Entry{Name: "slack"})
	for text, want := range map[string]string{
		"Kdenlive": "kdePackages.kdenlive alias exact", "python3": "python3 name exact", "make": "gnumake alias exact", "slack": "slack name exact",
	} {
		if got := describe(c.Resolve(text, Any)); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"noisy", "rg", "edit photos", "\xff+#", "a b c d e f g h j k l m n o p"} {
		f.Add(seed, 0)
	}
	c := openSmallDebian(f)
	f.Fuzz(func(t *testing.T, text string, hint int) {
		m := c.Resolve(text, Hint(hint))
		if _, real := c.Lookup(m.Name); real != m.Found || m.Exact && (m.How == BySpelling || m.How == ByPurpose) {
			t.Errorf("got %+v", m)
		}
		for _, e := range c.Search(text, 3) {
			if strings.ContainsFunc(e.Summary, plain.Hidden) {
				t.Errorf("%q would act on a terminal", e.Summary)
			}
		}
	})
}

func TestALibrarysBareNameMeansTheDefaultPythons(t *testing.T) {
	for kind, names := range map[string][]string{
		Apt:   {"python3-requests", "python3-requests-file"},
		NixOS: {"python313Packages.requests", "kodiPackages.requests", "python314Packages.requests", "python313Packages.requests-file"},
	} {
		var set source.Set
		for _, name := range names {
			set.Packages = append(set.Packages, source.Package{Name: name, Summary: "HTTP library", Class: source.Library})
		}
		table, _ := store.Decode(store.Encode(store.Stamp{}, build(kind, set)))
		for _, words := range []string{"requests", "python requests"} {
			if m := (&Catalogue{table: table}).Resolve(words, Any); m.Name != names[0] || m.Exact {
				t.Errorf("%s on %s: got %+v, want %s as a guess", words, kind, m, names[0])
			}
		}
	}
}
