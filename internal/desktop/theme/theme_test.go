package theme

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"reeve/internal/base/account"
	"reeve/internal/core/genome"
	dt "reeve/test/desktoptest"
	"reeve/test/product"
)

func TestGNOMEFollowsAThemeItsLoginAndItsUndo(t *testing.T) {
	tool, dir := product.Need(t, "gsettings"), dt.Session(t, "ubuntu:GNOME")
	t.Setenv("GSETTINGS_BACKEND", "keyfile")
	t.Setenv("GSETTINGS_SCHEMA_DIR", dir)
	install := func(keys string) {
		dt.Must(t, os.WriteFile(dir+"/i.gschema.xml", []byte(`<schemalist><schema id="org.gnome.desktop.interface" path="/i/">
			<key name="color-scheme" type="s"><default>'default'</default></key>`+keys+`</schema></schemalist>`), 0o600))
		product.Run(t, exec.Command("glib-compile-schemas", dir)).Exits(0)
	}
	gsettings := func(verb string, args ...string) product.Result {
		return product.Run(t, exec.Command(tool, append([]string{verb, gnomeSchema}, args...)...)).Exits(0)
	}
	ctx, me, both := t.Context(), account.Account{UID: uint32(os.Geteuid())}, genome.Theme{Scheme: "dark", Accent: "teal"}
	install("")
	dt.Fails(t, Check(ctx, both), "GNOME 47")
	install(`<key name="accent-color" type="s"><default>'blue'</default></key>`)
	dt.Must(t, Check(ctx, both))
	gsettings("set", accentKey, "pink")
	dt.Must(t, Apply(ctx, me, both))
	gsettings("list-recursively").Says("'prefer-dark'", "'teal'")
	gsettings("set", accentKey, "red")
	dt.Must(t, Restore(ctx, me))
	gsettings("get", accentKey).Says("'teal'")
	dt.Must(t, Apply(ctx, me, genome.Theme{}))
	gsettings("list-recursively").Says("'default'", "'pink'")
	if _, err := os.Stat(dir + "/reeve/theme.json"); err == nil {
		t.Error("the login file outlived the theme")
	}
	t.Setenv("GSETTINGS_BACKEND", "memory")
	dt.Fails(t, Apply(ctx, me, both), "the desktop kept")
	t.Setenv("GSETTINGS_BACKEND", "null")
	dt.Fails(t, Check(ctx, both), "is locked")
}

func TestPlasmaReturnsToItsOwnScheme(t *testing.T) {
	current := "Nord Light"
	plasma := []control{plasmaScheme{func(_ context.Context, _ string, args ...string) (string, error) {
		if args[0] != "--list-schemes" {
			current = args[0]
		}
		return strings.Replace("Schemes:\n * BreezeDark\n * Nord Light\n", current, current+" (current color scheme)", 1), nil
	}}}
	file, err := load(t.TempDir() + "/theme.json")
	dt.Must(t, err)
	for i, want := range []string{"BreezeDark", "Nord Light"} {
		file.Theme = []genome.Theme{{Scheme: "dark"}, {}}[i]
		if err := follow(t.Context(), file, plasma); err != nil || current != want {
			t.Errorf("scheme %q, %v; want %q", current, err, want)
		}
	}
}

func TestTheLoginFileIsReadStrictly(t *testing.T) {
	path := t.TempDir() + "/theme.json"
	for content, says := range map[string]string{
		`{"format":2}`:                                                "newer reeve",
		`{"format":1,"data":{"run":1}}`:                               "unknown",
		`{"format":1,"data":{"theme":{"accent":"mauve"}}}`:            "accent",
		`{"format":1,"data":{"before":{"plasma.color-scheme":"-x"}}}`: "not a value",
		strings.Repeat(" ", 5000):                                     "limit",
	} {
		dt.Must(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := load(path)
		dt.Fails(t, err, says)
	}
	dt.Must(t, os.Symlink(path, path+"2"))
	_, err := load(path + "2")
	dt.Fails(t, err, "is a link")
}

func FuzzLoginFile(f *testing.F) {
	f.Add([]byte(`{"format":1,"data":{"theme":{"scheme":"dark"},"before":{"gnome.color-scheme":"default"}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := decode(data); err == nil {
			for _, value := range file.Before {
				if strings.HasPrefix(value, "-") || strings.ContainsAny(value, "/\n\x00") {
					t.Errorf("%q would become an argument", value)
				}
			}
		}
	})
}

func TestALoginFileOfFormat1OpensAndALaterOneIsLeftAlone(t *testing.T) {
	path, me := dt.Session(t, "none")+"/reeve/theme.json", account.Account{UID: uint32(os.Geteuid())}
	sample, err := os.ReadFile("testdata/format-1/theme.json")
	dt.Must(t, errors.Join(err, os.Mkdir(filepath.Dir(path), 0o700)))
	want := &loginFile{
		Theme:  genome.Theme{Scheme: "dark", Accent: "teal"},
		Before: map[string]string{"gnome.color-scheme": "default", "gnome.accent-color": "pink", "plasma.color-scheme": "Nord Light"},
		path:   path,
	}
	for _, saved := range []string{string(sample), strings.ReplaceAll(string(sample), "\n", "\r\n")} {
		dt.Must(t, os.WriteFile(path, []byte(saved), 0o600))
		if got, err := load(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}

	later := strings.Replace(string(sample), `"format": 1`, `"format": 2, "more": true`, 1)
	dt.Must(t, os.WriteFile(path, []byte(later), 0o600))
	dt.Fails(t, Restore(t.Context(), me), "a newer reeve wrote it")
	dt.Fails(t, Apply(t.Context(), me, genome.Theme{Scheme: "light"}), "a newer reeve wrote it")
	if got, _ := os.ReadFile(path); string(got) != later {
		t.Errorf("it became %s", got)
	}
}
