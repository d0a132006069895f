package catalogue

import (
	"fmt"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func TestReeveAloneAnswersAsTheWholeCommandLineDoes(t *testing.T) {
	t.Parallel()
	long := tool("seeker", "skr")
	long.Summary = "looks through \x1b[31mfiles " + strings.Repeat("and folders ", 8)
	repo := aptrepo.New(t, long, tool("seeker-with-a-name-that-leaves-little-room", "skl"), aptrepo.Package{Name: "unrar-free"})
	b := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	b.Sh("mkdir /srv/alone; cp /opt/reeve/reeve /srv/alone/")
	const handed = "cannot find reeve-cli"
	b.Run("/srv/alone/reeve", "search", "seeker").Exits(1).Says(handed, "install reeve again") // there is no index yet
	b.Must("reeve", "catalogue", "update")

	for _, words := range []string{"search seeker", "search skr", "search look through files", "search seekre", "command-not-found -- skr"} {
		for _, screen := range []string{"%s 2>&1", `script -qec "stty cols 80; %s" /dev/null`, `script -qec "stty cols 50; %s" /dev/null`} {
			run := func(program string) string {
				return b.As("bob", "sh", "-c", fmt.Sprintf(screen, program+" "+words)+"; echo $?").Says("seeker").Omits("\x1b[31m").Stdout
			}
			if alone, whole := run("/srv/alone/reeve"), run("/opt/reeve/reeve-cli"); alone != whole {
				t.Errorf("%s, in %s:\n%s\nand from the whole:\n%s", words, screen, alone, whole)
			}
		}
	}
	for _, words := range []string{"search --json seeker", "search nonesuch", "search unrar", "search notes.odt", "search", "status"} {
		if r := b.As("bob", append([]string{"/srv/alone/reeve"}, strings.Fields(words)...)...).Exits(1).Says(handed); r.Stdout != "" {
			t.Errorf("%s printed %q first", words, r.Stdout)
		}
	}
	b.Run("sh", "-c", "/srv/alone/reeve search seeker >/dev/full").Exits(1).Says("cannot print the result")

	repo.Publish(tool("seeker", "skr"))
	b.Must("apt-get", "-qq", "update")
	b.Run("/srv/alone/reeve", "search", "seeker").Exits(1).Says(handed)
}
