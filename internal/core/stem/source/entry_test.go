package source

import (
	"slices"
	"strings"
	"testing"
)

// reeve copies the mirror's entry into a file of its own, in the deb822 form, whichever form it had.
func FuzzAnEntryIsWrittenAsItWasRead(f *testing.F) {
	f.Add("deb [arch=amd64,i386 signed-by=/k.gpg] http://me:word@a.example/d x main contrib # c\r\n#reeve-off b# deb file:/b ./\n", false)
	f.Add("deb \v 0\ndeb \u00a0 0", false)
	f.Add("Types: deb deb-src\nURIs: http://a http://b\nSuites: x\n y\nEnabled: no\nSigned-By:\n k\n .\n l\n", true)
	f.Fuzz(func(t *testing.T, text string, deb822 bool) {
		for _, e := range Parse("/etc/apt/sources.list.d/a"+map[bool]string{true: ".sources", false: ".list"}[deb822], text) {
			if e.Name.Check() != nil || e.First < 1 || e.Line < e.First || e.Last < e.Line || e.Last > strings.Count(text, "\n")+1 {
				t.Fatalf("%+v", e)
			}
			words := func(e Entry) []string {
				return strings.Fields(strings.Join(slices.Concat(e.Addresses, []string{"|"}, e.Suites, []string{"|"}, e.Components, []string{"|", e.Option("Signed-By")}), " "))
			}
			if again := Parse("b.sources", e.stanza()); len(again) != 1 || !slices.Equal(words(again[0]), words(e)) {
				t.Errorf("%+v is written as %q, which reads as %+v", e, e.stanza(), again)
			}
		}
	})
}

func FuzzAnAddressIsShownWithoutItsPassword(f *testing.F) {
	for _, seed := range []string{"word", "a@b", "a?b", "a/b", "a#b", "12#b", "#", "%zz", "12", "a b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, password string) {
		password = strings.ReplaceAll(password, "/", "%2f") // apt ends the server's name there
		if got := Anonymous("https://me:" + password + "@a.example/apt"); got != "https://a.example/apt" {
			t.Errorf("got %q", got)
		}
	})
}
