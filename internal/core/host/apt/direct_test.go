package apt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	stem "reeve/internal/core/stem/apt"
	"reeve/test/product"
)

// bothWays plans an install of the candidate of a package. It returns the direct solution, if there is one, and a way to get apt's own.
func bothWays(t *testing.T, o advisor, id string) (direct map[string]string, whole func() map[string]string) {
	offers, err := o.offers(t.Context(), []string{id})
	r := release{id, offers[id].candidate}
	d := &draft{backend: &backend{cacheDir: t.TempDir()}, advisor: o, install: map[string]string{id: r.version}, known: map[release]*stem.Package{}}
	if err = cmp.Or(err, d.learn(t.Context(), []release{r})); err != nil {
		t.Fatal(err)
	}
	return d.solveDirect(t.Context()), func() map[string]string {
		solution, _ := o.solve(t.Context(), "install", d.spell(id))
		return solution
	}
}

// madeUp returns the real apt, on packages that are each written "NAME VERSION; FIELD: VALUE; …".
func madeUp(t *testing.T, installed, offered []string, settings ...string) advisor {
	product.Need(t, "apt-get")
	write := func(packages []string, more string) (text []byte) {
		for _, p := range packages {
			fields := strings.Split(p, "; ")
			name, version, _ := strings.Cut(fields[0], " ")
			fields[0] = fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: amd64\nDescription: d", name, version)
			text = fmt.Appendf(text, "%s\n%s\n\n", strings.Join(fields, "\n"), more)
		}
		return text
	}
	dir, status := t.TempDir(), write(append(installed, "dpkg 1"), "Status: install ok installed")
	db, err := stem.ParseDatabase(status, nil)
	if err = errors.Join(err, os.WriteFile(dir+"/status", status, 0o644),
		os.WriteFile(dir+"/sources.list", []byte("deb [trusted=yes] file:/made-up ./\n"), 0o644),
		os.WriteFile(dir+"/_made-up_._Packages", write(offered, "Filename: f.deb\nSize: 1\nSHA256: "+strings.Repeat("0", 64)), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	return advisor{db, stem.Options(append([]string{
		"Dir::Etc=" + dir, "Dir::State=" + dir, "Dir::State::lists=" + dir, "Dir::State::status=" + dir + "/status", "Dir::Cache=" + dir,
		"APT::Architecture=amd64", "APT::Architectures=amd64", "APT::Install-Recommends=true", "APT::Install-Suggests=false",
		"APT::Output-Version=0", "APT::Cmd::Pattern-Only=true",
	}, settings...)...)}
}

func TestAnInstallIsDirectOnlyWhereAptWouldChooseTheSame(t *testing.T) {
	type lines = []string
	for name, c := range map[string]struct {
		installed, offered, settings lines
		want                         string // all that apt moves
		direct                       bool
	}{
		"all is there":  {installed: lines{"lib 1"}, offered: lines{"app 1; Depends: lib", "lib 2"}, want: "app:1", direct: true},
		"a chain":       {offered: lines{"app 1; Pre-Depends: lib", "lib 1; Recommends: data", "data 1", "data 2"}, want: "app:1 data:2 lib:1", direct: true},
		"alternatives":  {offered: lines{"app 1; Depends: one | two", "one 1", "two 1; Provides: one"}, want: "app:1 one:1", direct: true},
		"a provider is": {installed: lines{"exim 1; Provides: mta"}, offered: lines{"app 1; Depends: postfix | mta", "postfix 1"}, want: "app:1", direct: true},
		"no recommends": {
			offered: lines{"app 1; Recommends: data", "data 1"}, settings: lines{"APT::Install-Recommends=false"}, want: "app:1", direct: true,
		},
		"suggestions are followed": {
			offered: lines{"app 1; Suggests: doc", "doc 1"}, settings: lines{"APT::Install-Suggests=true"}, want: "app:1 doc:1",
		},
		"one section follows recommendations": {
			offered:  lines{"app 1; Recommends: data; Section: games", "data 1"},
			settings: lines{"APT::Install-Recommends=false", "APT::Install-Recommends-Sections::=games"}, want: "app:1 data:1",
		},
		"a virtual name":          {offered: lines{"app 1; Recommends: mta", "exim 1; Provides: mta"}, want: "app:1 exim:1"},
		"a newer library":         {installed: lines{"lib 1"}, offered: lines{"app 1; Recommends: lib (>= 2)", "lib 2"}, want: "app:1 lib:2"},
		"the first is too old":    {offered: lines{"app 1; Depends: one; Recommends: one (>= 2) | two", "one 1", "two 1"}, want: "app:1 one:1 two:1"},
		"the second comes anyway": {offered: lines{"app 1; Depends: two, one | two", "one 1", "two 1"}, want: "app:1 two:1"},
		"an upgrade provides it":  {installed: lines{"old 1"}, offered: lines{"app 1; Depends: lib", "lib 1", "old 2; Provides: lib"}, want: "app:1 old:2"},
		"an upgrade is the other": {installed: lines{"old 1"}, offered: lines{"app 1; Depends: lib | old (>= 2)", "lib 1", "old 2"}, want: "app:1 old:2"},
		"it breaks the old one":   {installed: lines{"old 1"}, offered: lines{"app 1; Recommends: data", "data 1; Breaks: old (<< 2)", "old 2"}, want: "app:1 data:1 old:2"},
		"the old one bars it":     {installed: lines{"old 1; Conflicts: app"}, offered: lines{"app 1", "old 2"}, want: "app:1 old:2"},
		"it has the same source":  {installed: lines{"lib 1; Source: app"}, offered: lines{"app 2", "lib 2; Source: app"}, want: "app:2 lib:2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			direct, whole := bothWays(t, madeUp(t, c.installed, c.offered, c.settings...), "app")
			if got := fmt.Sprint(whole()); got != "map["+c.want+"]" {
				t.Fatalf("apt moves %s, want %s", got, c.want)
			}
			if direct != nil != c.direct || c.direct && fmt.Sprint(direct) != "map["+c.want+"]" {
				t.Errorf("the direct solution is %v; want one: %v", direct, c.direct)
			}
		})
	}
}

// It goes by this machine's packages, lists and settings, which it only reads.
func TestDirectInstallsOfRealPackagesAreAptsOwn(t *testing.T) {
	product.Long(t)
	db, err := stem.ReadDatabase()
	if err != nil {
		product.Skip(t, "this test needs Debian: %v", err)
	}
	cache := t.TempDir()
	o := advisor{db, stem.Options("Dir::Cache::pkgcache="+cache+"/all", "Dir::Cache::srcpkgcache="+cache+"/lists", "APT::Output-Version=0",
		"APT::Install-Recommends=true")}
	out, err := o.ask(t.Context(), "apt-cache", "pkgnames")
	names := set{}
	for name := range strings.FieldsSeq(out) {
		names[name] = true
	}
	maps.DeleteFunc(names, func(id string, _ bool) bool { return db.Installed[id] != nil })
	if err != nil || len(names) < 10000 {
		product.Skip(t, "this test needs the lists of a distribution: %v", err)
	}
	const sample = 100
	all, random, found, packages := sorted(names), rand.New(rand.NewPCG(1, 1)), 0, 0
	for _, i := range random.Perm(len(all))[:sample] {
		if direct, whole := bothWays(t, o, all[i]); direct != nil {
			if found, packages = found+1, packages+len(direct); !maps.Equal(direct, whole()) {
				t.Errorf("%s: the direct solution is %v, and apt's is %v", all[i], direct, whole())
			}
		}
	}
	if t.Logf("%d of %d installs are direct, with %d packages in all", found, sample, packages); found == 0 {
		t.Error("nothing was compared")
	}
}
