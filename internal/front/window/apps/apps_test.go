package apps

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reeve/internal/base/plain"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

const archive = "mirror.test_debian_dists_stable_main_"

func write(t *testing.T, path, text string) {
	t.Helper()
	os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func picture(side int) string {
	var file bytes.Buffer
	png.Encode(&file, image.NewGray(image.Rect(0, 0, side, side)))
	return file.String()
}

func component(pkg, id, name, icon string) string {
	return fmt.Sprintf("---\nType: desktop-application\nID: %s\nPackage: %s\nName:\n  de: Etwas\n  C: %s\n"+
		"Icon:\n  cached:\n  - name: %s\n    width: 64\n  local:\n  - name: /etc/other.png\n", id, pkg, name, icon)
}

// described is an index of one source, whose DEP-11 has these components.
func described(t *testing.T, origin string, components ...string) *Index {
	top := t.TempDir()
	x := &Index{Lists: top + "/lists", MoreLists: []string{top + "/own"}, Icons: []string{top + "/icons"}, Flatpak: top + "/flatpak"}
	write(t, top+"/own/"+archive+"dep11_Components-amd64.yml", "---\nFile: DEP-11\nOrigin: "+origin+"\n"+strings.Join(components, ""))
	return x
}

func (x *Index) one(name, version string) App {
	return x.Find([]host.Package{{Name: name, Version: version}}, 1)[name]
}

func TestAPackageHasTheNameOfTheApplicationThatItIs(t *testing.T) {
	x := described(t, "o", component("paint", "a", "'Jo''s: Paint'", ""), component("paint", "a", "'Jo''s: Paint'", ""),
		component("office", "org.example.Setup", "Setup", ""), component("office", "org.example.Office.desktop", "The Office", ""),
		component("games", "a", "Mines", ""), component("games", "b", "Chess", ""),
		"---\nType: font\nPackage: fonts\nName:\n  C: A Font\n", component("long", "a", "\u202e"+strings.Repeat("x", 999), ""))
	for name, want := range map[string]string{
		"paint": "Jo's: Paint", "paint:i386": "Jo's: Paint", "office": "The Office", "games": "", "fonts": "", "libc6": "",
		"long": "\ufffd" + strings.Repeat("x", 58) + "…",
	} {
		if got := x.one(name, "1").Name; got != want {
			t.Errorf("%s is called %q", name, got)
		}
	}
}

func TestTheOriginIsTheSourceThatHasThatVeryVersion(t *testing.T) {
	x := described(t, "debian-stable-main", component("paint", "a", "Paint", ""))
	if app := x.one("paint", "1"); app.Name == "" || app.Origin != "" {
		t.Errorf("without lists: %+v", app)
	}
	for list, version := range map[string]string{
		archive + "binary-amd64": "1", archive + "binary-all": "1", "vendor.test_my%5fdebs_.": "2", "_srv_a_dists_old_updates_main_binary-amd64": "2",
	} {
		write(t, x.Lists+"/"+list+"_Packages", "Package: other\nVersion: 3\n\nPackage: paint\nVersion: "+version+"\n")
	}
	for version, want := range map[string]string{"1": "mirror.test/debian stable/main", "2": "/srv/a old/updates/main or vendor.test/my_debs", "3": ""} {
		if got := x.one("paint", version).Origin; got != want {
			t.Errorf("%s is from %q", version, got)
		}
	}
}

func TestAnIconIsASmallPNGWithinAppStreamsFolder(t *testing.T) {
	outside := t.TempDir() + "/64x64/secret.png"
	write(t, outside, picture(64))
	up := strings.Repeat("../", 30)
	for _, c := range [][2]string{
		{"o", "good.png"}, {"o", outside}, {"o", up + outside}, {up + filepath.Dir(filepath.Dir(outside)), "secret.png"},
		{"o", "link.png"}, {"o", "pipe.png"}, {"o", "huge.png"}, {"o", "cut.png"}, {"o", "drawing.svg"}, {"o", "missing.png"},
	} {
		x := described(t, c[0], component("paint", "a", "Paint", c[1]))
		folder := x.Icons[0] + "/o/64x64/"
		for name, data := range map[string]string{"good.png": picture(64), "huge.png": picture(257), "cut.png": picture(64)[:50], "drawing.svg": "<svg/>"} {
			write(t, folder+name, data)
		}
		os.Symlink(outside, folder+"link.png")
		syscall.Mkfifo(folder+"pipe.png", 0o644)
		if app := x.one("paint", "1"); app.Name != "Paint" || (app.Icon != nil) != (c[1] == "good.png") {
			t.Errorf("%q: the name is %q, and an icon was read: %t", c, app.Name, app.Icon != nil)
		}
	}
}

func TestAFlatpakIsDescribedOnlyByItsOwnRemote(t *testing.T) {
	x := described(t, "o", component("org.example.Draw", "a", "A Package", ""))
	data := filepath.Join(x.Flatpak, "appstream/flathub", genome.Architecture())
	write(t, x.Flatpak+"/repo/config", "[remote \"flathub\"]\nurl=x\n[remote \"other\"]\nurl=y\n")
	write(t, data+"/1/appstream.xml", "<components><component><name>Draw</name><bundle>app/org.example.Draw/x86_64/stable</bundle></component></components>")
	write(t, data+"/1/icons/64x64/org.example.Draw.png", picture(64))
	os.Symlink("1", data+"/active")
	for remote, want := range map[string]string{"flathub": "Draw", "other": "", "../appstream/flathub": ""} {
		app := x.Find([]host.Package{{Name: "org.example.Draw", Format: "flatpak", Remote: remote}}, 1)["org.example.Draw"]
		if app.Name != want || (app.Icon != nil) != (want != "") {
			t.Errorf("from %s it is %q, and has an icon: %t", remote, app.Name, app.Icon != nil)
		}
	}
}

func FuzzComponents(f *testing.F) {
	f.Add(component("paint", "a", "Paint", "a.png"))
	f.Fuzz(func(t *testing.T, text string) {
		if app := described(t, "o", text).one("paint", "1"); strings.ContainsFunc(app.Name, plain.Hidden) || len([]rune(app.Name)) > 60 {
			t.Errorf("%+v", app)
		}
	})
}
