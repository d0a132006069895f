package lists

import (
	"strings"
	"testing"

	"reeve/internal/base/plain"
)

func FuzzEachListGoesToASourceWithAPlainTitle(f *testing.F) {
	f.Add(`'http://me:word@a.example/d/dists/x/InRelease' a.example_d_dists_x_InRelease 0
'http://a.example/d/dists/x/main/binary-amd64/Packages.xz' a.example_d_dists_x_main_binary-amd64_Packages 0
'http://a.example/d/dists/x/updates/InRelease' a.example_d_dists_x_updates_InRelease 0
'http://a.example/d/dists/x/updates/main/Contents-all.gz' a.example_d_dists_x_updates_main_Contents-all 0
'file:/srv/a%20b%1b/./InRelease' _srv_a%20b_._InRelease 0
`)
	f.Fuzz(func(t *testing.T, text string) {
		sources := parseSources(text)
		for _, s := range sources {
			if plain.Text(s.Title) != s.Title {
				t.Errorf("the title is %q", s.Title)
			}
			for _, list := range s.Lists {
				if !strings.Contains(text, s.Prefix+list) {
					t.Errorf("%q is not in the text", s.Prefix+list)
				}
				for _, inner := range sources {
					if len(inner.Prefix) > len(s.Prefix) && strings.HasPrefix(s.Prefix+list, inner.Prefix) {
						t.Errorf("%q went to %q, and not to %q", list, s.Prefix, inner.Prefix)
					}
				}
			}
		}
	})
}
