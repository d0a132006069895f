package language

import (
	"path"
	"strings"
	"testing"

	"reeve/internal/catalogue"
	"reeve/internal/core/action"
)

// someFiles has a package at each of its paths, named by the letters that its file's name starts with.
type someFiles map[string]bool

func (f someFiles) Has(path string) bool { return f[path] }

func (someFiles) Open(file string) (action.Package, action.Hash, error) {
	p, err := action.ParsePackage(strings.ToLower(path.Base(file)[:4]))
	return p, action.Hash(strings.Repeat("a", 64)), err
}

func TestFormsAndFilesAreReadWhole(t *testing.T) {
	c := fixture(catalogue.Apt)
	c.Files = someFiles{"./zoom.deb": true, "code_1.9+b1.DEB": true, "~/My Downloads/Zoom, new (1).deb": true, "/tmp/zoom": true, "zoom.deb.1": true}
	const zoom = `{"action":"install","packages":["zoom"],"files":{"zoom":"HASH"}}`
	const vim = `{"action":"install","packages":["vim"],"versions":{"vim":"9.1"}}`
	for words, want := range map[string]string{
		"install vim=9.1":                                        vim,
		"install vim version 9.1":                                vim,
		"I need version 9.1 of vim":                              vim,
		"apt install --allow-downgrades vim=9.1*":                vim,
		"apt install git=1:2.39~RC1-1 curl":                      `{"action":"install","packages":["git","curl"],"versions":{"git":"1:2.39~RC1-1"}}`,
		"apt install git/trixie-backports vim":                   `{"action":"several","actions":[{"action":"install","packages":["git"],"from":"backports"},{"action":"install","packages":["vim"]}]}`,
		"install git and vim from backports without recommends":  `{"action":"install","packages":["git","vim"],"from":"backports","recommends":false}`,
		"install vim but don't install the recommended packages": `{"action":"install","packages":["vim"],"recommends":false}`,
		"install vim, no recommends":                             `{"action":"install","packages":["vim"],"recommends":false}`,
		"apt install --target-release=testing vim":               `{"action":"install","packages":["vim"],"suite":"testing"}`,
		"downgrade vim to 2:9.0":                                 `{"action":"downgrade","packages":["vim"],"versions":{"vim":"2:9.0"}}`,
		"downgrade vim=9.0":                                      `{"action":"downgrade","packages":["vim"],"versions":{"vim":"9.0"}}`,
		"purge vim and remove git":                               `{"action":"several","actions":[{"action":"remove","packages":["vim"],"purge":true},{"action":"remove","packages":["git"]}]}`,
		"purge qqqzzz":                                           `{"action":"remove","packages":["qqqzzz"],"purge":true}`,

		"install ./zoom.deb":                                 zoom,
		"please install the file ./zoom.deb.":                zoom,
		"install ~/My Downloads/Zoom, new (1).deb":           zoom,
		`install "~/My Downloads/Zoom, new (1).deb"`:         zoom,
		`install ~/My\ Downloads/Zoom,\ new\ \(1\).deb`:      zoom,
		"install file:///tmp/zoom":                           zoom,
		"install zoom.deb.1":                                 zoom,
		"reinstall ./zoom.deb":                               zoom,
		"sudo gdebi ./zoom.deb":                              zoom,
		"sudo dpkg -i ./zoom.deb && sudo apt-get install -f": zoom,
		"apt install git code_1.9+b1.DEB":                    `{"action":"install","packages":["code","git"],"files":{"code":"HASH"}}`,

		"I downloaded ./zoom.deb, install it":  zoom,
		"apt install -f ./zoom.deb":            zoom,
		"install ./gone.deb":                   "refuse",
		"install https://example.org/zoom.deb": "refuse",
		"install ./zoom.deb && reboot":         "refuse",
		"install vim=$(id)":                    "refuse",
		"install vim=new":                      "unclear",
	} {
		reading, err := Read(words, c)
		if err != nil {
			t.Fatalf("%s: %v", words, err)
		}
		got := string(reading.Action.Kind())
		if reading.acts() {
			typed, _ := action.Encode(reading.Action)
			got = strings.ReplaceAll(string(typed), strings.Repeat("a", 64), "HASH")
		}
		if got != want || reading.acts() && !reading.Exact {
			t.Errorf("%s: got %s (%+v), want %s", words, got, reading, want)
		}
	}
}

func FuzzMarkPaths(f *testing.F) {
	f.Add(`install "a b.deb" and ./c (1).deb, /d`)
	f.Add("‘.deb’ .deb / //")
	f.Fuzz(func(t *testing.T, text string) {
		marked, paths := markPaths(text, func(path string) bool { return len(path)%2 == 0 })
		for word := range paths {
			if !strings.Contains(marked, word) {
				t.Errorf("%q lacks %s", marked, word)
			}
		}
	})
}
