package source

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type tree = map[string]string

const (
	debian = "ID=debian\nVERSION_CODENAME=trixie\n"
	ubuntu = "ID=ubuntu\nVERSION_CODENAME=noble\nUBUNTU_CODENAME=noble\n"
)

func machineOf(t testing.TB, files tree) *Machine {
	root := t.TempDir()
	for path, text := range files {
		if err := put(root+path, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	m := &Machine{Root: root, Etc: root + Etc, Lists: root + "/lists", Cache: root + "/cache"}
	if err := m.Reread(); err != nil {
		t.Fatal(err)
	}
	return m
}

func stanzas(entries []Entry) (text string) {
	for _, e := range entries {
		text += e.stanza()
	}
	return strings.ReplaceAll(strings.TrimSpace(strings.ReplaceAll(text, "Types: deb\n", "")), "\n", "; ")
}

func TestWhatIsAddedFitsTheMachinesOwnMirror(t *testing.T) {
	for _, c := range []struct {
		name, add string
		files     tree
		want      string
	}{
		{"an installer's list, with a disc and a vendor of the same suite", "contrib", tree{
			"/etc/os-release": debian, "/etc/apt/sources.list.d/a.list": "deb https://vendor.example/debian trixie main\n",
			"/etc/apt/sources.list": "deb cdrom:[Debian GNU/Linux 13]/ trixie main\r\n# deb http://old.debian.org/debian trixie contrib\r\n" +
				"deb [arch+=i386,armhf] http://ftp.de.debian.org/debian/ trixie main # mine\r\ndeb-src http://ftp.de.debian.org/debian/ trixie contrib\r\n" +
				"deb http://security.debian.org/debian-security trixie-security main contrib",
		}, "URIs: http://ftp.de.debian.org/debian/; Suites: trixie; Components: contrib; Architectures-Add: i386 armhf"},
		{"a cloud image, whose Release says whose it is", "backports non-free", tree{
			"/etc/os-release": debian, "/lists/_etc_apt_m_dists_stable_InRelease": "Origin: Debian\nCodename: trixie\nComponents: main updates/non-free\n",
			"/etc/apt/sources.list.d/d.sources": "Types: deb deb-src\nURIs: mirror+file:///etc/apt/m\n# a note\nSuites: stable\nComponents: main\nsigned-by:\n A\n .\n B\n",
		}, "URIs: mirror+file:///etc/apt/m; Suites: stable; Components: non-free; signed-by: ;  A;  .;  B; ; " +
			"URIs: mirror+file:///etc/apt/m; Suites: trixie-backports; Components: main non-free; signed-by: ;  A;  .;  B"},
		{"Ubuntu, which has backports already and no contrib", "multiverse contrib backports", tree{
			"/etc/os-release":                        ubuntu,
			"/etc/apt/sources.list.d/ppa.list":       "deb https://ppa.launchpadcontent.net/a/b/ubuntu noble main\n",
			"/etc/apt/sources.list.d/ubuntu.sources": "Types: deb\nURIs: http://nz.archive.ubuntu.com/ubuntu/\nSuites: noble noble-backports\nComponents: main universe\n",
		}, "URIs: http://nz.archive.ubuntu.com/ubuntu/; Suites: noble; Components: multiverse; ; " +
			"URIs: http://nz.archive.ubuntu.com/ubuntu/; Suites: noble-backports; Components: multiverse"},
		{"a component that another file has, at another mirror", "non-free", tree{
			"/etc/os-release": debian, "/etc/apt/sources.list": "deb http://deb.debian.org/debian trixie main\n",
			"/etc/apt/sources.list.d/more.list": "deb http://ftp.fr.debian.org/debian trixie non-free\n",
		}, ""},
		{"a stanza that is turned off", "contrib", tree{
			"/etc/os-release":                   debian,
			"/etc/apt/sources.list.d/d.sources": "Enabled: no\nTypes: deb\nURIs: http://deb.debian.org/debian\nSuites: trixie\nComponents: main\n",
		}, ""},
	} {
		if diff := cmp.Diff(c.want, stanzas(machineOf(t, c.files).Lacking(strings.Fields(c.add)...))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestAPasswordStaysAsPrivateAsItWas(t *testing.T) {
	m := machineOf(t, tree{"/etc/os-release": debian, "/etc/apt/sources.list": "deb https://me:hunter2@mirror.example/debian trixie main\n"})
	os.Chmod(m.Etc+"/sources.list", 0o640)
	if err := m.write(Settings{"contrib": {State: On}}); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(m.archivePath()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	if got := fmt.Sprint(m.Entries[0].Where(), m.Entries[0].Name); strings.Contains(got, "hunter2") {
		t.Errorf("it shows %s", got)
	}
}

func TestEachEntryHasANameOfItsOwn(t *testing.T) {
	var names []string
	for _, e := range Parse("/etc/apt/sources.list", "deb cdrom:[A B]/ x main\ndeb http://a/d x main\ndeb-src http://a/d x main\ndeb http://b/d x main\ndeb http://b/d ./\ndeb http://a/d x-y main") {
		names = append(names, string(e.Name))
	}
	if got, want := strings.Join(names, " "), "cdrom sources-x-a-d sources-x-a-d sources-x-b-d sources sources-x-y"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func listed(key, sum, source string) tree {
	const dir = listData + "/trixie/"
	return tree{"/etc/os-release": debian, dir + "acme.asc": key, dir + "index.yaml": fmt.Sprintf(
		"acme:\n  components:\n  - b\n  description: 'Acme: all\n    sorts'\n  gpg-key-checksum:\n    sha256: %x\n  gpg-key-file: acme.asc\n"+
			"  policies:\n    a: main\n    b: non-free\n  source:\n    SUITES: '13'\n    Trusted: 'yes'\n    Components: <COMPONENTS>\n    %s\n", sha256.Sum256([]byte(sum)), source)}
}

func TestAVendorIsWrittenWithOnlyWhatReeveAllows(t *testing.T) {
	m := machineOf(t, listed("key", "key", "URIs: https://acme.example/apt"))
	if err := m.write(Settings{"acme": {On, []string{"anvil"}}}); err != nil {
		t.Fatal(err)
	}
	want := "URIs: https://acme.example/apt; Suites: 13; Components: a b; Signed-By: " + m.Etc + "/keyrings/reeve-acme.asc"
	if v, _ := m.Vendor("acme"); stanzas(m.Entries) != want || v.Description != "Acme: all sorts" || !v.Unfree {
		t.Errorf("got %s, of %+v", stanzas(m.Entries), v)
	}
}

func TestAListThatIsNotAsItShouldBeWritesNothing(t *testing.T) {
	for want, files := range map[string]tree{
		"is not the one that": listed("another", "key", "URIs: https://acme.example/apt"),
		"does not write":      listed("key", "key", `URIs: https://acme.example/"apt`),
		"cannot fetch":        listed("key", "key", "URIs: ssh://acme.example/apt"),
		"is not one address":  listed("key", "key", "URIs: https://a.example https://b.example"),
		"only for m68k":       listed("key", "key", "URIs: https://acme.example/apt\n    Architectures: m68k"),
	} {
		m := machineOf(t, files)
		err := m.write(Settings{"acme": {State: On}})
		if left, _ := filepath.Glob(m.Etc + "/*/*"); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("want %q, got %v and %v", want, err, left)
		}
	}
}

func TestTwoVendorsOnAServerNeedNamesOfTheirOwn(t *testing.T) {
	for label, apart := range map[string]bool{"Editor": false, "Browser": true} {
		files := tree{}
		for name, label := range map[string]string{"a": "Editor", "b": label} {
			files[Etc+"/sources.list.d/reeve-"+name+".sources"] = "Types: deb\nURIs: https://maker.example/" + name + "\nSuites: stable\nComponents: main\n"
			files["/lists/maker.example_"+name+"_dists_stable_Release"] = "Origin: Maker\nLabel: " + label + "\n"
		}
		m := machineOf(t, files)
		if words, caught := m.selector(m.vendors()[1]); (len(caught) == 0) != apart {
			t.Errorf("labelled %s, its pin is %q, which catches %d others", label, words, len(caught))
		}
	}
}

func TestAnOperationTakesOnlyNames(t *testing.T) {
	for _, s := range []Settings{{"../x": {}}, {"": {}}, {"a": {State: "maybe"}}, {"a": {On, []string{"x\nPin: y"}}}, {"a": {On, []string{"*"}}}} {
		if (&Set{Settings: s}).Validate() == nil || (&Preview{s}).Validate() == nil {
			t.Errorf("%v is taken", s)
		}
	}
}

// Whatever a file holds, switching its entries off leaves none in use, and switching them on gives back every byte.
func FuzzSwitching(f *testing.F) {
	f.Add("deb [a=b] http://a x main # c\r\n\n# d\ndeb-src http://a x main", false)
	f.Add("# a\nTypes: deb\r\n# b\r\nURIs: http://a\r\nSuites: x y\r\nSigned-By:\n k\n .\n\n\nTypes: deb\nURIs: file:/b\nSuites: ./", true)
	f.Fuzz(func(t *testing.T, text string, deb822 bool) {
		if text == "" || strings.Contains(text, "#reeve-off") {
			return
		}
		file := "/etc/apt/sources.list.d/a" + map[bool]string{true: ".sources", false: ".list"}[deb822]
		m := machineOf(t, tree{file: text})
		if err := flipAll(m.Entries, "a"); err != nil || m.Reread() != nil || len(m.owners()) > 0 {
			t.Fatalf("%v, and in use: %v", err, m.owners())
		}
		err := flipAll(m.Switched("a"), "")
		if now, _ := os.ReadFile(m.Root + file); err != nil || string(now) != text {
			t.Fatalf("%v: %q", err, now)
		}
	})
}

func FuzzParseVendors(f *testing.F) {
	f.Add(listed("", "", "URIs: https://acme.example/apt")[listData+"/trixie/index.yaml"])
	f.Add("  a: b\n    c\nx:\n- y\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, fields := range ParseVendors(text) {
			for path, value := range fields {
				if strings.Contains(path+value, "\n") {
					t.Errorf("%q has the lines %q", path, value)
				}
			}
		}
	})
}
