package action

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

var valid = []string{
	`{"action":"install","packages":["g++","libstdc++6","python3Packages.requests","_7zz"]}`,
	`{"action":"remove","packages":["htop"]}`,
	`{"action":"install","packages":["libc6:i386"],"from":"backports","versions":{"libc6:i386":"2.41-1~bpo13+1"},"recommends":false}`,
	`{"action":"remove","packages":["htop"],"purge":true}`,
	`{"action":"reinstall","packages":["htop"]}`,
	`{"action":"downgrade","packages":["htop"],"versions":{"htop":"3.2"}}`,
	`{"action":"upgrade","security":true}`,
	`{"action":"setup","capability":"docker","off":true}`,
	`{"action":"undo"}`,
	`{"action":"undo","change":3}`,
	`{"action":"follow"}`,
	`{"action":"repair"}`,
	`{"action":"port","port":443,"protocol":"tcp"}`,
	`{"action":"source","source":"contrib","off":true}`,
	`{"action":"rebuild","generation":4}`,
	`{"action":"service","unit":"getty@tty1.service","verb":"restart"}`,
	`{"action":"hold","packages":["vim"]}`,
	`{"action":"release","packages":["vim"]}`,
	`{"action":"adopt","packages":[]}`,
	`{"action":"try","packages":["vim"]}`,
	`{"action":"clean","targets":["logs"]}`,
	`{"action":"theme","accent":"pink"}`,
	`{"action":"appimage","repository":"FreeCAD/FreeCAD"}`,
	`{"action":"wifi","ssid":"Café: 5G"}`,
	`{"action":"bluetooth","device":"JBL Flip 6"}`,
	`{"action":"calendar","title":"Vet","start":"2028-02-29T16:15","minutes":30}`,
	`{"action":"hyprland","setting":"rounding","value":0}`,
	`{"action":"hyprland","setting":"blur","value":false}`,
	`{"action":"hyprland","workspace":4,"move":true}`,
	`{"action":"search","query":"pdf reader"}`,
	`{"action":"status","packages":[]}`,
	`{"action":"set","setting":"timezone","value":"Etc/GMT+5"}`,
	`{"action":"several","actions":[{"action":"install","packages":["git"]},{"action":"remove","packages":["nano"]}]}`,
	`{"action":"show","topic":"owner","subject":"/usr/bin/dig"}`,
	`{"action":"diagnose","area":"service","subject":"nginx"}`,
	`{"action":"question"}`,
	`{"action":"refuse","reason":"no"}`,
	`{"action":"unclear","reason":"what"}`,
}

func TestEveryKindSurvivesDecodingAndEncoding(t *testing.T) {
	seen := map[Kind]bool{}
	for _, text := range valid {
		a, err := Decode([]byte(text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		seen[a.Kind()] = true
		if again, err := Encode(a); string(again) != text {
			t.Errorf("%s came back as %s, %v", text, again, err)
		}
	}
	for _, a := range All() {
		if !seen[a.Kind()] {
			t.Errorf("no example of %s", a.Kind())
		}
	}
}

func TestDecodingIsStrict(t *testing.T) {
	var many []string
	for i := range MaxPackages + 1 {
		many = append(many, fmt.Sprintf(`"p%d"`, i))
	}
	for _, text := range []string{
		``, `null`, `[]`, `"install"`, `{}`, `{"action":null}`, `{"action":7}`,
		`{"action":"shell","command":"id"}`,
		`{"action":"Install","packages":["vim"]}`,
		`{"action":"install","Packages":["vim"]}`,
		`{"action":"install","packages":["vim"],"account":"bob"}`,
		`{"action":"install","packages":["vim"],"packages":["nano"]}`,
		`{"action":"undo","action":"install","packages":["vim"]}`,
		`{"action":"undo"} {"action":"undo"}`,
		`{"action":"undo"}x`,
		`{"action":"undo","change":-1}`,
		`{"action":"undo","change":1.5}`,
		`{"action":"undo","change":null}`,
		`{"action":"install"}`,
		`{"action":"install","packages":[]}`,
		`{"action":"install","packages":[null]}`,
		`{"action":"install","packages":["vim","vim"]}`,
		`{"action":"install","packages":[` + strings.Join(many, ",") + `]}`,
		`{"action":"setup","capability":"sshd"}`,
		`{"action":"setup","capability":"docker","account":"bob"}`,
		`{"action":"service","unit":"../x","verb":"start"}`,
		`{"action":"service","unit":"*","verb":"stop"}`,
		`{"action":"service","unit":"ssh","verb":"mask"}`,
		`{"action":"service","verb":"start"}`,
		`{"action":"clean","targets":["home"]}`,
		`{"action":"theme"}`,
		`{"action":"theme","scheme":"dim","accent":"red"}`,
		`{"action":"appimage","repository":"a/.."}`,
		`{"action":"appimage","repository":"a/b/c"}`,
		`{"action":"wifi","ssid":"x","password":"y"}`,
		`{"action":"wifi","ssid":"` + strings.Repeat("é", 17) + `"}`,
		`{"action":"calendar","title":"x","start":"2027-02-30T10:00","minutes":30}`,
		`{"action":"calendar","title":"x","start":"2027-02-03T10:00","minutes":4}`,
		`{"action":"calendar","title":"a\nb","start":"2027-02-03T10:00","minutes":5}`,
		`{"action":"hyprland","setting":"border","value":21}`,
		`{"action":"hyprland","setting":"exec","value":"sh"}`,
		`{"action":"hyprland","setting":"layout","value":"a;exec b"}`,
		`{"action":"hyprland","workspace":100}`,
		`{"action":"hyprland","workspace":1,"dispatch":"floating"}`,
		`{"action":"search","query":"a\u202eb"}`,
		"{\"action\":\"search\",\"query\":\"\xff\"}",
		`{"action":"undo"}` + strings.Repeat(" ", MaxSize),
	} {
		if a, err := Decode([]byte(text)); err == nil {
			t.Errorf("%.80s was read as %#v", text, a)
		}
	}
}

func TestPackageNamesFollowTheirHostsRules(t *testing.T) {
	for name, want := range map[string][2]bool{ // Debian, Nix
		"g++": {true, true}, "0ad": {true, true}, "libfoo1.2": {true, true}, "a..b": {true, false}, "ab.": {true, false},
		"kdePackages.ark": {false, true}, "_7zz": {false, true}, "r": {false, true},
		"": {}, "-y": {}, ".a": {}, "a b": {}, "a/b": {}, "a=1": {}, "vim:": {}, "a*": {}, "${x}": {}, "é": {}, "a\n": {},
	} {
		p, err := ParsePackage(name)
		if got := [2]bool{p.IsDebian(), p.IsNix()}; got != want || (err == nil) != (want[0] || want[1]) {
			t.Errorf("%q: got %v, %v; want %v", name, got, err, want)
		}
	}
	if _, err := ParsePackage(strings.Repeat("a", MaxPackageName+1)); err == nil {
		t.Error("a name past the limit was accepted")
	}
}

func FuzzDecode(f *testing.F) {
	for _, text := range valid {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := Decode(data)
		if err != nil {
			return
		}
		first, err := Encode(a)
		if err != nil {
			t.Fatal(err)
		}
		b, err := Decode(first)
		if second, _ := Encode(b); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%s became %s, %v", first, second, err)
		}
	})
}

func TestSeveralActionsAreFewFlatAndAgree(t *testing.T) {
	const git, stop = `{"action":"install","packages":["git"]}`, `{"action":"service","unit":"a","verb":"stop"}`
	for actions, want := range map[string]string{
		git:                                "from 2 to 32",
		git + strings.Repeat(","+stop, 32): "from 2 to 32",
		git + `,{"action":"undo"}`:         "undo is a change of its own",
		git + `,{"action":"status","packages":[]}`:                         "status is a change of its own",
		git + `,{"action":"remove","packages":["git"]}`:                    "both install and remove git",
		git + `,{"action":"several","actions":[` + git + "," + stop + "]}": "several is a change of its own",
		git + ",null": "invalid",
	} {
		if _, err := Decode([]byte(`{"action":"several","actions":[` + actions + "]}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", actions, err, want)
		}
	}
}
