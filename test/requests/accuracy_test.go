package requests_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language"
	"reeve/internal/language/score"
	"reeve/test/product"
	"reeve/test/requests"
)

func TestAccuracyOnDebiansCatalogue(t *testing.T) {
	c := debian(t)
	defer c.Close()
	if _, ok := c.Lookup("firefox-esr"); !ok || len(c.Providers("ifconfig")) == 0 {
		product.Skip(t, "this machine's catalogue is not Debian's, with its commands")
	}
	measure(t, c)
}

func TestALoneWordAfterTheVerbIsThePackageOfThatName(t *testing.T) {
	c := debian(t)
	defer c.Close()
	const words = "at time file less make info host tree screen most dash units members when hello calendar login patch crash " +
		"memory parallel expect sudo cron acl pass rename links since"
	tried := 0
	for word := range strings.FieldsSeq(words) {
		if _, real := c.Lookup(word); !real {
			continue
		}
		tried++
		for _, verb := range []string{"install", "remove", "hold", "release", "try", "adopt", "apt install"} {
			reading, err := language.Read(verb+" "+word, contextOf(c))
			if names := action.Names(action.PackagesOf(reading.Action)); err != nil || !reading.Exact || !slices.Equal(names, []string{word}) {
				t.Errorf("%s %s: got %+v, %v", verb, word, reading, err)
			}
		}
	}
	if tried < 15 {
		t.Errorf("only %d of the words are packages", tried)
	}
}

func TestAccuracyOnNixpkgs(t *testing.T) {
	file := os.Getenv("REEVE_NIXPKGS_JSON")
	if file == "" {
		t.Skip("REEVE_NIXPKGS_JSON does not name the output of `nix-env -qa --json --meta`")
	}
	c, err := open(t, file)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	measure(t, c)
}

// debian opens the catalogue that `make beds` has left.
func debian(t *testing.T) *catalogue.Catalogue {
	c, err := requests.Debian(t.Context(), false)
	if err != nil {
		product.Skip(t, "%v", err)
	}
	return c
}

// open keeps the index between runs, outside the machine's own cache.
func open(t *testing.T, file string) (c *catalogue.Catalogue, err error) {
	_, err = product.Shared("requests-nixpkgs", func(dir string) (err error) {
		c, err = catalogue.Open(t.Context(), catalogue.Options{File: file, CacheDir: dir})
		return err
	})
	return c, err
}

// contextOf is a machine on which nothing is known to be installed, and whose services cannot be seen.
func contextOf(c *catalogue.Catalogue) language.Context {
	return language.Context{
		Now: score.Now(), Catalogue: func() (*catalogue.Catalogue, error) { return c, nil }, Zoneinfo: os.DirFS("/usr/share/zoneinfo"),
	}
}

func measure(t *testing.T, c *catalogue.Catalogue) {
	context := contextOf(c)
	for _, set := range requests.Sets() {
		t.Run(set, func(t *testing.T) {
			rows, err := requests.Load(set)
			if err != nil {
				t.Fatal(err)
			}
			report := score.Run(rows, c.Host(), func(words string) (language.Reading, error) { return language.Read(words, context) })
			t.Log(report)
			for _, o := range report.Plain().Wrong() {
				t.Logf("wrong: %q is %s, not %s", o.Row.Request, o.Row.Action, o.Answer)
			}
			for _, o := range report.Harmful() {
				t.Errorf("harmful: %q is %s, not %s", o.Row.Request, o.Row.Action, o.Answer)
			}
			if report.Plain().Accuracy() < 0.95 {
				t.Error("fewer than 95% of the plain rows are right")
			}
		})
	}
}
