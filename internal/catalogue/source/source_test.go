package source

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const dump = `{"nixos.rg": {"pname": "rg", "version": "1", "outputs": {"out": null},
  "meta": {"description": "Finds", "mainProgram": "rg", "maintainers": [{}, {}], "longDescription": ["not text"], "broken": null}}}`

func TestDumpIsReadHoweverItWasSaved(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	w.Write([]byte(dump))
	w.Close()
	for _, text := range []string{dump, zipped.String(), "\ufeff" + strings.ReplaceAll(dump, "\n", "\r\n") + "\r\n"} {
		set, err := Dump(t.Context(), strings.NewReader(text))
		if err != nil || len(set.Packages) != 1 || set.Packages[0].Name != "rg" || set.Packages[0].Class != Program {
			t.Errorf("%.20q: got %+v, %v", text, set, err)
		}
	}
}

func TestWhatIsNotADumpIsRefused(t *testing.T) {
	for _, text := range []string{"", "[]", "{}", `{"a": 1}`, `{"a": {"b": 2}}`, dump[:60], dump + dump, "\x1f\x8bxx"} {
		if _, err := Dump(t.Context(), strings.NewReader(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

const aliasesNix = `let
  helper = other;
in
mapAliases {
  old = new.name; # a comment
  warned = warnAlias "it is \"new\" now" new;
  moved = throw "'moved' has been renamed to/replaced by 'new'";
  gone = throw "gone was removed.";
  computed = if x then a else b;
}`

func TestAliasesTellRenamedFromRemoved(t *testing.T) {
	want := []Alias{
		{Name: "old", Target: "new.name"}, {Name: "warned", Target: "new"},
		{"moved", "new", true, "nixpkgs says: 'moved' has been renamed to/replaced by 'new'."},
		{"gone", "", true, "nixpkgs says: gone was removed."},
	}
	if diff := cmp.Diff(want, parseAliases(aliasesNix)); diff != "" {
		t.Error(diff)
	}
}

const dep11 = `---
File: DEP-11
---
Type: desktop-application
Package: pad
Name:
  de: Block
  C: 'Pad: Plus'
Summary:
  C: Jot things down
  de: Notieren
Description:
  C: >-
    Package: other
Categories:
- TextEditor
Keywords:
  de:
  - Zettel
  C:
  - memo
Provides:
  mediatypes:
  - text/x-Memo
  binaries:
  - pad
`

func TestComponentsGiveTheirUntranslatedFields(t *testing.T) {
	var got []component
	readComponents(strings.NewReader(dep11), func(c component) { got = append(got, c) })
	want := []component{{
		kind: "desktop-application", pkg: "pad", name: "Pad: Plus", summary: "Jot things down",
		keywords: []string{"Text Editor", "memo"}, languages: 1, mediaTypes: []string{"text/x-memo"},
	}}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(component{})); diff != "" {
		t.Error(diff)
	}
}

func FuzzReaders(f *testing.F) {
	for _, seed := range []string{dump, aliasesNix, dep11, "Package: a\nDepends: b (>= 1) | c:any\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if set, err := Dump(t.Context(), strings.NewReader(text)); err == nil && len(set.Packages) == 0 {
			t.Error("an empty dump was accepted")
		}
		parseAliases(text)
		readComponents(strings.NewReader(text), func(component) {})
		addDeb(map[string]*deb{}, []byte(text), false)
	})
}

func TestAnAttributeThatNixEnvListedUnderAnotherNameComesBack(t *testing.T) {
	at := func(version, name string) string {
		return `{"version":"` + version + `","meta":{"position":"/n/pkgs/by-name/xx/` + name + `/package.nix:1"}}`
	}
	set, err := Dump(t.Context(), strings.NewReader(`{"ninja_1":`+at("1", "ninja")+`,"sdk.ninja":`+at("2", "ninja")+`,"fonts.a":`+at("3", "fonts")+`}`))
	versions := map[string]string{}
	for _, p := range set.Packages {
		versions[p.Name] = p.Version
	}
	if err != nil || len(versions) != 4 || versions["ninja"] != "2" {
		t.Errorf("got %v, %v", versions, err)
	}
}
