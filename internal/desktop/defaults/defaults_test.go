package defaults

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"reeve/internal/core/ident"
	"reeve/internal/desktop/session"
	dt "reeve/test/desktoptest"
	"reeve/test/product"
)

func TestGNOMEsOwnLayoutFollowsAndComesBack(t *testing.T) {
	tool, dir := product.Need(t, "gsettings"), dt.Session(t, "GNOME")
	t.Setenv("GSETTINGS_BACKEND", "keyfile")
	t.Setenv("GSETTINGS_SCHEMA_DIR", dir)
	t.Setenv("WAYLAND_DISPLAY", "wayland-none")
	dt.Must(t, os.WriteFile(dir+"/i.gschema.xml", []byte(`<schemalist><schema id="org.gnome.desktop.input-sources" path="/i/">
		<key name="sources" type="a(ss)"><default>[]</default></key></schema></schemalist>`), 0o600))
	product.Run(t, exec.Command("glib-compile-schemas", dir)).Exits(0)
	gsettings := func(verb string, value ...string) product.Result {
		return product.Run(t, exec.Command(tool, append([]string{verb, "org.gnome.desktop.input-sources", "sources"}, value...)...)).Exits(0)
	}
	ctx := t.Context()
	d := Desktop{Session: session.Find(ctx), State: t.TempDir()}
	follow := func(change int, layouts string) {
		step, needed := d.Plan(ctx, ident.Keyboard, layouts)
		if step.Change = change; !needed {
			t.Fatalf("%s takes no step", layouts)
		}
		dt.Must(t, d.Take(ctx, step))
	}
	if _, needed := d.Plan(ctx, ident.Keyboard, "de"); needed {
		t.Error("a desktop with no choice of its own is given one")
	}
	const own = "[('xkb', 'us'), ('ibus', 'anthy')]"
	gsettings("set", own)
	follow(1, "de(neo),fr")
	gsettings("get").Says("[('xkb', 'de+neo'), ('xkb', 'fr'), ('ibus', 'anthy')]")
	dt.Must(t, d.Undo(ctx, 1))
	gsettings("get").Says(own)

	follow(2, "de")
	gsettings("set", "[('xkb', 'es')]")
	dt.Must(t, d.Undo(ctx, 2))
	if gsettings("get").Says("'es'"); d.Noted(2) {
		t.Error("the step outlived its undo")
	}
}

func TestABrowsersLauncherIsFoundUnderAnyOfItsNames(t *testing.T) {
	dir := t.TempDir()
	dt.Must(t, os.Mkdir(dir+"/applications", 0o755))
	dt.Must(t, os.WriteFile(filepath.Join(dir, "applications/brave-browser.desktop"), nil, 0o644))
	s := session.Session{"XDG_DATA_DIRS": "/nowhere:" + dir}
	for has, want := range map[string]string{"other.desktop": "brave-browser.desktop", "brave_brave.desktop": "", "": ""} {
		if got := launcher(s, "brave", has); got != want {
			t.Errorf("from %q: got %q, want %q", has, got, want)
		}
	}
}
