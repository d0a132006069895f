package nixos_test

import (
	"strconv"
	"strings"
	"testing"

	"reeve/internal/core/action"
	"reeve/test/product"
)

const nextRelease = `{ version = "2.0"; kernel = "6.18"; }`

func TestUpkeepWithAChannel(t *testing.T) {
	product.Long(t)
	m := withChannel(t)
	m.reeve("--yes install hello").Exits(0)

	m.try("an upgrade moves the channel only when applied, and undo moves it back", func(m machine, t *testing.T) {
		was, pinned := m.standing(), m.inside("nixpkgs", "runuser", "-u", "bob", "--").Exits(0).Stdout
		m.reeve("--yes upgrade").Exits(0).Omits("move nixpkgs")
		m.Write("/srv/nixos/release.nix", nextRelease)
		m.publish("second")
		m.reeve("plan upgrade").Exits(0).Says("1.0 → 2.0", "move nixpkgs from first to second", "the kernel changes")
		m.isAsIt(was)
		m.reeve("--yes upgrade").Exits(0)
		m.command("hello").Says("hello 2.0")
		m.reeve("status").Says("kernel has changed")
		if now := m.inside("nixpkgs").Exits(0).Stdout; now == pinned || m.Must("cat", strings.Fields(now)[0]+"/.git-revision") != "second" {
			t.Errorf("nixpkgs was %s, and is %s", pinned, now)
		}
		m.reeve("undo --yes").Exits(0).Says("2.0 → 1.0")
		m.isAsIt(was)
	})

	m.try("a clean deletes what it names and measures, and spares the rest", func(m machine, t *testing.T) {
		for _, words := range []string{"install bulky", "remove bulky", "install cowsay"} {
			m.reeve("--yes " + words).Exits(0)
		}
		garbage := m.Sh(`head -c 500000 /dev/zero >/tmp/garbage; nix-store --add /tmp/garbage`)
		stored := func() int64 {
			total, _ := strconv.ParseInt(m.Sh(`nix path-info --all --size | awk '{ n += $2 } END { print n }'`), 10, 64)
			return total
		}
		// Generation 1 booted, 7 runs, and 6 is the one before it.
		for _, step := range []struct {
			words, generations string
			target             action.Target
			least              int64
		}{{"delete old generations", "1 6 7", action.Generations, 3_000_000}, {"clean the nix store", "1 6 7", action.Store, 500_000}} {
			m.Must("test", "-e", garbage)
			before, promised := stored(), int64(0)
			for _, deletion := range m.plan(step.words).Delete {
				if promised += deletion.Bytes; deletion.Target != step.target {
					t.Errorf("%q deletes %+v", step.words, deletion)
				}
			}
			m.Answer([]string{"Apply?", "y"}, append([]string{"reeve"}, strings.Fields(step.words)...)...).Exits(0).Says("cannot be undone")
			if freed := before - stored(); freed != promised || freed < step.least || m.generations() != step.generations {
				t.Errorf("%q promised %d bytes, freed %d, and left generations %s", step.words, promised, freed, m.generations())
			}
		}
		m.Must("nix-store", "--verify")
		m.reeve("undo --yes 6").Exits(0).Says("- cowsay")
	})
}
