package cli

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

func TestTheSurroundingsMakeNoDifference(t *testing.T) {
	product.Long(t)
	t.Parallel()
	packages := []aptrepo.Package{{Name: "htop", Summary: "an interactive viewer of processes, with a summary that no narrow terminal holds"}}
	var parts []string
	for i := range 9 {
		parts = append(parts, fmt.Sprint("suite-part", i))
		packages = append(packages, aptrepo.Package{Name: parts[i]})
	}
	repo := aptrepo.New(t, append(packages, aptrepo.Package{Name: "suite", Depends: strings.Join(parts, ", ")})...)
	machine := bed.Boot(t, bed.Options{Release: bed.Debian12, Flags: []string{repo.Flag()}})
	repo.Use(machine)

	// chores goes through a change and its undo as root, and reads about it as bob.
	chores := func(b *bed.Bed, env ...string) {
		reeve := func(account string, args ...string) []string {
			return append(append([]string{"runuser", "-u", account, "--", "env"}, env...), args...)
		}
		b.Run(reeve("bob", "search", "viewer")...).Exits(0).Says("htop")
		b.Run(reeve("root", "--yes", "install", "htop")...).Exits(0).Says("+ htop  1.0", "Done: change")
		b.Run(reeve("bob", "status")...).Exits(0).Says("htop 1.0")
		b.Run(reeve("root", "--yes", "undo")...).Exits(0).Says("- htop  1.0")
		b.Run(reeve("bob", "why", "htop")...).Exits(0).Says("No package named htop is installed")
	}
	in := func(name string, try func(*testing.T, *bed.Bed)) {
		t.Run(name, func(t *testing.T) { try(t, machine.For(t)) })
	}
	in("paths with spaces and accents", func(t *testing.T, b *bed.Bed) {
		const home, programs = "/srv/Zoë's home", "/srv/mes outils/réeve"
		b.Sh(`mkdir -p "` + programs + `" "` + home + `"; cp /opt/reeve/reeve /opt/reeve/reeve-cli /opt/reeve/reeve-keeper /opt/reeve/reeve-stem "` + programs + `"; chown bob "` + home + `"`)
		b.Must("rm", "-rf", "/var/cache/reeve")
		chores(b, "-C", home, "HOME="+home, programs+"/reeve")
		b.Must("test", "-d", home+"/.cache/reeve")
	})
	in("another language", func(t *testing.T, b *bed.Bed) {
		b.Run("env", "LANGUAGE=de", "apt-get", "-s", "install", "htop").Says("Paketlisten")
		chores(b, "LANGUAGE=de", "reeve")
		b.Run("env", "LC_ALL=C", "reeve", "explain", "schedule Café tomorrow at 9am").Exits(0).Says("Café")
	})
	in("no HOME and no PATH", func(t *testing.T, b *bed.Bed) { chores(b, "-i", "/opt/reeve/reeve") })
	in("a clock that was set back", func(t *testing.T, b *bed.Bed) {
		b.Sh("reeve search htop; runuser -u bob reeve search htop")
		b.Sh("find /var/lib/apt /var/lib/dpkg /var/cache /var/lib/reeve /home -exec touch -h -d '+10 years' {} +")
		chores(b, "TZ=Pacific/Kiritimati", "reeve")
	})
	in("a closed pipe", func(t *testing.T, b *bed.Bed) {
		// The reader has gone before reeve starts.
		const closed = `d=$(mktemp -d); mkfifo $d/p; exec 3<>$d/p 4>$d/p 3<&-; `
		for _, words := range []string{"search suite", "--json search suite", "status", "--help", "--yes install suite"} {
			b.Run("bash", "-c", closed+"reeve "+words+" >&4; exit $?").Exits(128+13).Omits("reeve:", "goroutine")
		}
		b.Eventually("the keeper has left", func() bool { return b.Run("pgrep", "-x", "reeve-keeper", "-r", "S,R,D").Code == 1 })
		b.Run("suite").Exits(127) // a review that nobody could see is not applied
	})
	in("a narrow terminal", func(t *testing.T, b *bed.Bed) {
		for words, want := range map[string]string{
			"search viewer": "  an interactive viewer", "plan install htpo": "Did you mean", "plan install suite": "Listed above: 10 to add.",
			"flibber the wotsit": "knows", "doctor": "keeper", "status": "Updates", "undo --help": "Usage",
		} {
			out := b.Answer(nil, "sh", "-c", "stty cols 40 rows 12; TERM=dumb reeve "+words).Says(want)
			for line := range strings.SplitSeq(out.Stdout, "\r\n") {
				if utf8.RuneCountInString(line) > 40 {
					t.Errorf("reeve %s: %q is wider than the terminal", words, line)
				}
			}
		}
	})
	in("output that the person does not see", func(t *testing.T, b *bed.Bed) {
		b.Answer([]string{"Apply? [y/N]", ""}, "sh", "-c", "reeve install htop >/dev/null").Exits(4).Says("+ htop")
		b.Run("sh", "-c", "reeve --yes install htop >/dev/full").Exits(1).Says("cannot print the review", "Nothing was changed")
		b.Run("htop").Exits(127)
	})
	in("a yes typed before a guess is shown", func(t *testing.T, b *bed.Bed) {
		b.Answer([]string{"ready", "go\ry", "Apply? [y/N]", ""}, "sh", "-c", "echo ready; read go; reeve install htpo").Exits(4)
	})
}
