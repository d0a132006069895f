package apt

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"

	"reeve/test/bed"
)

func TestUndoTakesExactlyWhatTheChangeBrought(t *testing.T) {
	m := boot(t, bed.Debian12,
		configured(pkg{Name: "editor", Depends: "libtext", Fields: lines{"Recommends: speller"}}),
		pkg{Name: "viewer", Depends: "libtext"}, pkg{Name: "plugin", Depends: "editor"},
		configured(pkg{Name: "libtext"}), pkg{Name: "speller"}, pkg{Name: "orphan"},
		pkg{Name: "elder", Fields: lines{"Recommends: speller", "Suggests: libtext"}},
		pkg{Name: "database", Scripts: files{
			"postinst": "mkdir -p /var/lib/database",
			"postrm":   `[ "$1" != purge ] || rm -rf /var/lib/database`,
		}})
	m.Sh("apt-get -qq install --no-install-recommends elder orphan; apt-mark auto orphan")
	start := m.state()

	m.step("a shared library goes with its last user, and an earlier orphan stays", func(m machine) {
		first := m.change("install editor")
		m.has("editor", "libtext", "speller")
		m.change("install viewer")
		m.do("undo " + first)
		m.has("-editor", "-speller", "libtext", "viewer")
		m.do("undo")
		m.is(start)
	})
	m.step("what was there already stays, with its mark", func(m machine) {
		m.do("install orphan").Says("mark orphan as chosen by hand")
		m.Run("apt-mark", "showauto").Omits("orphan")
		m.do("undo")
		m.is(start)
	})
	m.step("what was only adopted is still not reeve's own", func(m machine) {
		m.do("adopt elder")
		m.do("plan remove elder").Says("reeve did not install elder")
		m.do("undo")
	})
	m.step("a change that a later one needs is refused", func(m machine) {
		first, second := m.change("install editor"), m.change("install plugin")
		m.refuses(3, "undo "+first, "change "+second, "plugin")
		installed := m.state()
		m.do("remove editor").Says("- plugin", "- libtext")
		m.has("-editor", "-plugin", "-libtext", "-speller", "orphan")
		m.do("undo")
		m.is(installed)
		m.do("undo")
	})
	m.step("what the person took over or edited stays", func(m machine) {
		m.Sh("apt-get -qq install plugin")
		m.refuses(3, "undo", "plugin would have to go too")
		m.Sh("dpkg -P plugin; apt-mark manual libtext; echo mine >/etc/test/editor.conf")
		m.do("undo").Says("and so kept: /etc/test/editor.conf")
		m.has("-editor", "libtext")
		m.Run("cat", "/etc/test/editor.conf").Says("mine")
	})
	m.step("data is never purged", func(m machine) {
		m.do("install database")
		m.Write("/var/lib/database/rows", "precious")
		m.do("undo").Says("a purge would delete /var/lib/database/rows")
		m.Run("cat", "/var/lib/database/rows").Says("precious")
	})
}

var rounds = flag.Int("rounds", 1, "how many seeded sequences of changes to try")

// attempt makes a change, unless it is refused or there is nothing to do.
func (m machine) attempt(words string) (number string, made bool) {
	result := m.try(words)
	if result.Code == 4 { // it displaces a package, which takes a person
		result = m.Answer(lines{"[y/N]", "y"}, append(lines{"reeve"}, strings.Fields(words)...)...)
	}
	if result.Code != 0 && !strings.Contains(result.Stderr, "is held") && !strings.Contains(result.Stderr, "is not installed") &&
		!strings.Contains(result.Stderr, "A hold") {
		m.t.Fatal(result)
	}
	_, number, made = strings.Cut(result.Stdout, "Done: change ")
	number, _, _ = strings.Cut(number, ".")
	return number, made
}

func TestAnySequenceOfChangesAndUndosReturnsToTheStart(t *testing.T) {
	product.Long(t)
	eachRelease(t, func(t *testing.T, release bed.Release) {
		names := lines{"alpha", "bravo", "charlie", "dingo", "libone", "libtwo", "elder", "libold"}
		m := boot(t, release,
			configured(pkg{Name: "alpha", Depends: "libone", Fields: lines{"Recommends: libtwo"}}),
			pkg{Name: "bravo", Depends: "libone | libtwo, libold"},
			pkg{Name: "charlie", Depends: "alpha"},
			configured(pkg{Name: "dingo", Depends: "libtwo", Fields: lines{"Conflicts: bravo"}}),
			configured(pkg{Name: "libone"}), pkg{Name: "libtwo", Arch: runtime.GOARCH},
			configured(pkg{Name: "elder", Depends: "libold"}), pkg{Name: "libold"})
		m.apt("install elder")
		start := m.state()
		for round := range *rounds {
			random := rand.New(rand.NewPCG(uint64(round), uint64(len(release))))
			var standing, story []string
			for len(standing) < 5 {
				verb := lines{"install", "install", "install", "remove", "remove", "hold", "release"}[random.IntN(7)]
				words := verb + " " + names[random.IntN(len(names))]
				if number, made := m.attempt(words); made {
					standing, story = append(standing, number), append(story, number+": "+words)
				}
			}
			// Any order may be tried. A refusal names a later change, and the last can always go.
			for len(standing) > 0 {
				at := random.IntN(len(standing))
				result := m.try("undo " + standing[at])
				if result.Code == 3 && at < len(standing)-1 {
					result.Says("Undo that one first")
					at = len(standing) - 1
					result = m.try("undo")
				}
				story = append(story, "undo "+standing[at])
				if result.Code != 0 {
					t.Fatalf("after %q: %s", story, result)
				}
				standing = slices.Delete(standing, at, at+1)
			}
			t.Logf("round %d: %q", round, story)
			m.is(start)
		}
	})
}
