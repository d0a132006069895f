package installed_test

import (
	"strings"
	"testing"

	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

// tab types each line into a shell and presses Tab. It then has printf, in place of reeve, show the words of the line.
const tab = `
	set timeout 120
	set stty_init "cols 200 rows 50"
	log_user 0
	spawn -noecho [lindex $argv 0] -i
	foreach line [lrange $argv 1 end] {
		send -- "$line\t\001printf '<%s>' \005 end\r"
		expect {
			-re {((<[^<>\s]+>)+)<end>} { puts [string map {>< " " < "" > ""} $expect_out(1,string)] }
			default { puts "no answer to $line"; exit 1 }
		}
	}`

func TestEachShellCompletesNamesWithWhatThePackageShips(t *testing.T) {
	product.Long(t)
	t.Parallel()
	b := installed.Boot(t, bed.Options{Flags: []string{archive.Flag(t)}})
	archive.Use(b)
	b.Sh("apt-get -qq install --no-install-recommends bash-completion zsh fish htop; touch /home/alice/zoom.deb")
	b.Write("/home/alice/.zshrc", "autoload -U compinit; compinit; bindkey -e\n")
	b.Write("/run/tab.exp", tab)
	alice := func(b *bed.Bed, args ...string) string {
		return b.As("alice", append([]string{"env", "-C", "/home/alice", "HOME=/home/alice", "TERM=xterm"}, args...)...).Exits(0).Stdout
	}
	// Tab is pressed at the "|", and must give the rest.
	completes := func(when string, lines ...string) {
		var typed []string
		for _, line := range lines {
			typed = append(typed, line[:strings.Index(line, "|")])
		}
		want := strings.ReplaceAll(strings.Join(lines, "\n"), "|", "") + "\n"
		for _, shell := range []string{"bash", "zsh", "fish"} {
			t.Run(shell+" "+when, func(t *testing.T) {
				if got := alice(b.For(t), append([]string{"expect", "-f", "/run/tab.exp", "--", shell}, typed...)...); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
	completes("before any request", "reeve install ripg|rep")
	alice(b, "reeve", "catalogue", "update")
	completes("with a catalogue",
		"reeve reins|tall", "reeve --tri|al",
		"reeve install tree ripg|rep", "reeve --yes remove hto|p", "reeve remove ripg|", "reeve install ./zo|om.deb",
		"reeve restart systemd-logi|nd", "sudo reeve plan stop systemd-logi|nd", "reeve show logs reeve-kee|per",
		"reeve set timez|one", "reeve set timezone Europe/Berl|in", "reeve set automatic-updates s|ecurity", "reeve set firewall s|",
		"reeve show setting ssh-r|oot-login")
}
