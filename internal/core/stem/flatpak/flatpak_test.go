package flatpak

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"reeve/internal/base/plain"
	"reeve/internal/core/stem/operation"
)

var commit = strings.Repeat("ab", 32)

// listed has the shape of what flatpak 1.16 prints, in both locales.
const listed = "app/org.example.Notes/x86_64/stable\t3dec907d4fdc\t447 bytes\t1.5?kB\t\t1.0\tNotes\tFor\tnotes\n" +
	"runtime/org.example.Platform/x86_64/1\tb10933348d5a\t3.7\u00a0MB\t1.8\u00a0GB\teol=old\n" +
	"app/../../x/y\tb10933348d5a\napp/org.example.Notes/x86_64/stable\tffff\n"

func TestAListKeepsOnlySoundRefs(t *testing.T) {
	builds := parseList("flathub", listed)
	app, runtime := builds["app/org.example.Notes/x86_64/stable"], builds["runtime/org.example.Platform/x86_64/1"]
	if len(builds) != 2 || app.Commit != "3dec907d4fdc" || app.Download != 447 || app.Size != 1500 || app.Name != "Notes" || app.Retired ||
		runtime.Download != 3_700_000 || runtime.Size != 1_800_000_000 || !runtime.Retired {
		t.Errorf("got %+v", builds)
	}
}

func TestLanguagesAreThoseThatFlatpakWouldTake(t *testing.T) {
	for text, want := range map[string]string{
		"languages: *unset* (default: *all*)\nextra-languages: de":      "",
		"languages: *unset* (default: de;en)\nextra-languages: *unset*": "de en",
		"languages: fr (default: en)\nextra-languages: pt_BR;fr;../x":   "fr pt",
	} {
		if got := strings.Join(parseLanguages(text), " "); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestMetadataCannotHideAPermissionBehindAnEscape(t *testing.T) {
	const head = "\n[Application]\n"
	for _, text := range []string{`\x09[Context]`, `filesystems\xA0=`, `a\\\u2028=`, `\U000E0001=`} {
		if _, _, err := parseInfo(commit + head + text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
	_, m, err := parseInfo(commit + head + `list=a\\;b;\\\\x`)
	if got := m.List("Application", "list"); err != nil || !slices.Equal(got, []string{"a;b", `\x`}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLinksAndCrowdsInAHomeHoldNothingUp(t *testing.T) {
	dir := t.TempDir()
	os.MkdirAll(dir+"/app", 0o755)
	for i := range maxEntries + 1 {
		if os.Symlink(".", fmt.Sprint(dir, "/app/a.b.c", i)); i == 1000 { // a thousand million paths, were they followed
			if in, err := Read(dir); err != nil || len(in.Builds) > 0 {
				t.Fatalf("got %v, %v", in, err)
			}
		}
	}
	if _, err := Read(dir); err == nil {
		t.Error("there is no limit")
	}
}

func FuzzOutput(f *testing.F) {
	for _, seed := range []string{listed, commit + "\n[Application]\nruntime=a.b.c/x/1\n[Extension a.b.d@x]\nversions=1;2\\;;\n",
		"languages: *unset* (default: de;en)", "flathub\x00appdata-name\x00\x00\x00Notes\x1b\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var refs []Ref
		for ref, b := range parseList("flathub", text) {
			if refs = append(refs, ref); ref.Check() != nil || b.Size < 0 || b.Download < 0 || strings.ContainsFunc(b.Name+b.Version+b.Summary, plain.Hidden) {
				t.Errorf("%+v", b)
			}
		}
		if commit, m, err := parseInfo(text); err == nil {
			b := Build{Deployment: Deployment{"app/a.b.c/x/1", "flathub", commit, parseLanguages(text)}, Metadata: m}
			if b.check() != nil || slices.ContainsFunc(b.Uses(refs, nil), func(r Ref) bool { return !slices.Contains(refs, r) }) {
				t.Errorf("%+v", b)
			}
		}
		if b := parseDeploy([]byte(text)); strings.ContainsFunc(b.Name+b.Version+b.Remote, plain.Hidden) {
			t.Errorf("%+v", b)
		}
	})
}

func TestInvariant3NoFlatpakOperationTakesAPathOrAnOption(t *testing.T) {
	good := Deployment{Ref: "app/org.example.Notes/x86_64/stable", Remote: "flathub", Commit: commit}
	to := func(edit func(*Deployment)) Work {
		d := good
		edit(&d)
		return Work{Moves: []Move{{To: &d}}}
	}
	if err := to(func(*Deployment) {}).Validate(); err != nil {
		t.Fatal(err)
	}
	for i, op := range []operation.Operation{
		&Apply{to(func(d *Deployment) { d.Ref = "app/org.example.Notes/../.." })},
		&Apply{to(func(d *Deployment) { d.Ref = "other/org.example.Notes/x86_64/stable" })},
		&Apply{to(func(d *Deployment) { d.Remote = "--delete-data" })},
		&Fetch{to(func(d *Deployment) { d.Remote = "https://example.org/repo" })},
		&Fetch{to(func(d *Deployment) { d.Commit = "../../config" })},
		&Fetch{to(func(d *Deployment) { d.Languages = []string{"../x"} })},
		&Apply{Work{Moves: []Move{{}}}}, &Apply{Work{Masks: map[string]bool{"*": true}}}, &Apply{Work{Flathub: [2]State{On, "x"}}},
		&Tidy{Forget: []Ref{"app/../../config"}}, &Survey{Wishes: []Wish{{Word: "x", Remote: "file:///tmp"}}},
	} {
		if op.Validate() == nil {
			t.Errorf("%d is accepted: %+v", i, op)
		}
	}
}

func TestAWordMeansItsBestFit(t *testing.T) {
	var apps []Build
	for id, name := range map[string]string{"com.spotify.Client": "", "com.visualstudio.code": "Visual Studio Code", "io.elementary.code": "Code",
		"org.gnome.Maps": "Maps", "org.kde.maps": "Maps", "org.gimp.GIMP": "GNU Image Manipulation Program", "org.fan.spotify": "Spot"} {
		apps = append(apps, Build{Deployment: Deployment{Ref: Ref("app/" + id + "/x/1")}, Name: name})
	}
	for word, want := range map[string]string{
		"spotify": "com.spotify.Client", "vs-code": "com.visualstudio.code", "gimp": "org.gimp.GIMP", "org.gimp.gimp": "org.gimp.GIMP",
		"maps": "org.gnome.Maps org.kde.maps", "client": "", "gnome": "", "-": "",
	} {
		if got := strings.Join(slices.Sorted(slices.Values(IDs(Called(word, apps)))), " "); got != want {
			t.Errorf("%s gives %q", word, got)
		}
	}
}

func TestMasksCoverAsFlatpaksDo(t *testing.T) {
	for pattern, want := range map[string]bool{
		"org.example.Notes": true, "org.example.*": true, "app/org.example.Notes//stable": true, "*": true,
		"org.example": false, "runtime/org.example.Notes": false, "org.example.Notes//beta": false,
	} {
		if got := Ref("app/org.example.Notes/x86_64/stable").Covers([]string{pattern}) != ""; got != want {
			t.Errorf("%s: %v", pattern, got)
		}
	}
}

func TestAPipeInAHomeHoldsNothingUp(t *testing.T) {
	dir := t.TempDir()
	os.Mkdir(filepath.Join(dir, "repo"), 0o755)
	syscall.Mkfifo(filepath.Join(dir, "repo/config"), 0o644)
	if _, err := Read(dir); err == nil {
		t.Error("it was read")
	}
}
