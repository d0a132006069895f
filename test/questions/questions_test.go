// Package questions asks about a booted machine with real apt, systemd and journald.
package questions

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

func packages() []aptrepo.Package {
	return []aptrepo.Package{
		{Name: "viewer", Depends: "libview", Summary: "shows pictures", Fields: []string{"Homepage: https://example.com/viewer"},
			Files: map[string]string{"/usr/bin/peek": "#!/bin/sh\n", "/etc/viewer.conf": "x\n"}, Modes: map[string]int64{"/usr/bin/peek": 0o755}},
		{Name: "libview", Depends: "some-codec"}, {Name: "codec", Fields: []string{"Provides: some-codec"}},
		{Name: "hello", Depends: "libhello"}, {Name: "libhello"}, {Name: "loose"}, {Name: "spare", Summary: "is never installed"},
		{Name: "aging"}, {Name: "broken", Scripts: map[string]string{"postinst": "exit 1"}},
	}
}

// rotated is a log that unattended-upgrades left.
const rotated = `
Start-Date: 2020-01-02  06:30:00
Commandline: /usr/bin/unattended-upgrade
Upgrade: ancient:all (1.0, 1.1)
End-Date: 2020-01-02  06:30:05
`

func TestQuestionsAreAnsweredWithoutAModel(t *testing.T) {
	repo := aptrepo.New(t, packages()...)
	machine := bed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(machine)
	machine.Write("/var/log/apt/history.log.2", rotated)
	machine.Sh(`gzip /var/log/apt/history.log.2; SUDO_UID=$(id -u alice) apt-get -qq install viewer aging
		reeve --yes install hello; reeve --yes install broken || true; cd /tmp; apt-get -qq download loose; dpkg -i loose*.deb`)
	var b *bed.Bed
	part := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			b = machine.For(t)
			test(t)
		})
	}
	as := func(account, words string) product.Result {
		return b.As(account, strings.Fields("reeve "+words)...)
	}
	show := func(words string) product.Result { return as("root", "show "+words).Exits(0) }

	part("packages", func(*testing.T) {
		show("package viewer").Says("shows pictures", "1.0 (installed)", "https://example.com/viewer", "peek", aptrepo.Mount)
		show("package peek").Says("peek is a command of the package viewer")
		show("package spare").Says("is never installed", "(not installed)")
		as("root", "show package spar.").Exits(2).Omits("is never installed")
		show("files viewer").Says("/etc/viewer.conf", "/usr/bin/peek").Omits("/usr/bin\n")
		show("files spare").Says("spare is not installed", "/usr/bin/spare").Omits("viewer")
		show("files nonesuch").Says("No source has a package nonesuch")
		show("owner /usr/bin/ls").Says("belongs to coreutils")
		show("owner /bin/peek").Says("belongs to viewer")
		show("owner awk").Says("leads to /usr/bin/mawk, which belongs to mawk")
		show("owner /etc/machine-id").Says("No installed package has")
		show("why codec").Says("libview needs codec, viewer needs libview and viewer was asked for", "by apt for alice")
		as("bob", "why libhello").Exits(0).Says("Change 1", "hello needs libhello")
		show("installed packages").Says("viewer", "hello", "loose", "The base system").Omits("libview", "libhello", "GNU C Library")
		show("why libc6").Says("part of the base system").Omits("asked for")
		b.Write("/etc/apt/sources.list.d/work.sources", "# ours\nTypes: deb\nURIs: http://me:swordfish@localhost/work\nSuites: a\nComponents: main\nEnabled: no\n")
		show("sources").Says(aptrepo.Mount, "http://localhost/work", "turned off").Omits("swordfish")
		show("reboot").Says("No reboot is due")
		b.Sh(`touch /run/reboot-required; ln -sf /usr/share/zoneinfo/Etc/UTC /etc/localtime`)
		show("reboot --json").Says(`"due":true`)
		show("setting timezone").Says("Etc/UTC")
		as("root", "show setting hostnme").Exits(2).Says("Did you mean hostname?")
		repo.Publish(append(packages(), aptrepo.Package{Name: "aging", Version: "2.0"})...)
		show("updates").Says("aging", "1.0 → 2.0")
	})

	part("one history", func(t *testing.T) {
		var changes []struct {
			By    string `json:"by"`
			Title string `json:"title"`
		}
		json.Unmarshal([]byte(as("bob", "history --all --json").Exits(0).Stdout), &changes)
		var got []string
		for _, c := range changes {
			if strings.Contains(c.Title, "hello") || strings.Contains(c.Title, "broken") || strings.Contains(c.Title, "loose") || c.By != "apt" && c.By != "dpkg" {
				got = append(got, c.By+": "+c.Title)
			}
		}
		want := []string{"unattended-upgrades: Upgrade ancient", "reeve: Install hello", "reeve: Install broken", "dpkg: Install loose"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		as("bob", "history --json").Exits(0).Omits("viewer", `"by"`, `"packages"`)
		as("bob", "history --since yesterday").Exits(0).Says("apt for alice", "viewer").Omits("ancient")
		as("bob", "history 1").Exits(0).Says("+ libhello", `"install hello"`)
		as("bob", "history 9").Exits(2).Says("no change 9")
		as("bob", "history --since whenever").Exits(2).Says("as a time")
		show("history ancient").Says("2020-01-02 06:30", "1.0 → 1.1").Omits("viewer")
		b.Sh(`echo damaged >/var/log/dpkg.log.3.gz`)
		show("history since monday --json").Says(`"unseen":["Cannot read /var/log/dpkg.log.3.gz`, "viewer")
	})

	part("services, logs and ports", func(*testing.T) {
		b.Write("/root/crash", fmt.Sprintf("printf 'no \\033[2Jroom\\n'; echo token ghp_%s; echo plover-owl-42; sleep 1; exit 3\n", strings.Repeat("a1B2", 9)))
		b.Sh(`echo plover-owl-42 | reeve secret add pin
			systemd-run --unit=door systemd-socket-activate -l 127.0.0.1:8099 /bin/cat
			systemd-run --wait --unit=crash sh /root/crash || journalctl --sync`)
		show("service door").Says("door.service is running")
		show("service").Says("crash.service").Omits("door")
		show("service crash").Says("has failed: it ended with an error", "room", "secret://pin").Omits("ghp_a1B2", "plover", "\x1b")
		show("logs crash --json").Says("room", `"unseen":[]`).Omits("ghp_a1B2", "plover", `\u001b`)
		as("bob", "show logs crash").Exits(0).Says("only its own part of the log").Omits("room")
		as("root", "show service dor").Exits(2).Says("Did you mean door.service")
		show("ports 8099").Says("127.0.0.1 (this machine only)", "systemd-socket-activate", "door.service")
		show("ports 8098").Says("Nothing listens on port 8098")
		as("bob", "show ports 8099").Exits(0).Says("a program of root's", "cannot see which programs")
	})

	part("what runs old code is offered a restart", func(t *testing.T) {
		sleep, err := os.ReadFile(b.Path("/usr/bin/sleep"))
		if err != nil {
			t.Fatal(err)
		}
		nap := func(version string) aptrepo.Package {
			const program = "/usr/bin/nap"
			return aptrepo.Package{Name: "nap", Version: version, Files: map[string]string{program: string(sleep) + version}, Modes: map[string]int64{program: 0o755}}
		}
		repo.Publish(nap("1.0"), nap("2.0"))
		b.Write("/etc/systemd/system/napper.service", "[Service]\nType=exec\nExecStart=/usr/bin/nap infinity\n")
		b.Sh(`apt-get -qq update; apt-get -qq install nap=1.0; systemctl start napper`)
		b.Answer([]string{"Apply?", "y", "Review a restart", "y", "Apply?", "y"}, "reeve", "upgrade", "nap").Exits(0).Says("Restart napper")
		b.Run("sh", "-c", "readlink /proc/$(systemctl show -P MainPID napper)/exe").Says("/usr/bin/nap").Omits("deleted")
	})

	part("disk, memory and hardware", func(*testing.T) {
		b.Sh(`mkdir -p /srv/data/films/old /srv/data/closed; chmod 700 /srv/data/closed; head -c 5000000 /dev/urandom >/srv/data/films/old/big`)
		show("disk /srv/data").Says("% full", "in /srv/data/films/old)", "/srv/data/films/old/big").Omits("Not counted")
		as("bob", "show disk /srv/data").Exits(0).Says("at least", "Not counted: 1 folder")
		as("bob", "show disk /nowhere").Exits(1).Says("cannot measure /nowhere")
		show("memory").Says("is available", "systemd")
		show("hardware").Says("Kernel", b.Must("uname", "-r"))
	})
}
