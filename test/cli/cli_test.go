// Package cli holds the command line's contract: its words, fields and exit codes, standalone, with real apt.
package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

func boot(t *testing.T) *bed.Bed {
	t.Parallel()
	repo := aptrepo.New(t,
		aptrepo.Package{Name: "ripgrep", Summary: "searches \x1b[31mfiles\u202e", Depends: "libgrep"},
		aptrepo.Package{Name: "libgrep"}, aptrepo.Package{Name: "htop"},
		aptrepo.Package{Name: "slow", Scripts: map[string]string{"postinst": "touch /run/began; until [ -e /run/go ]; do sleep 0.1; done"}},
	)
	b := bed.Boot(t, bed.Options{Release: bed.Debian12, Flags: []string{repo.Flag()}})
	repo.Use(b)
	return b
}

func decode[T any](t *testing.T, r product.Result) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &value); err != nil {
		t.Fatalf("standard output is not one JSON value: %v\n%s", err, r)
	}
	return value
}

func TestSayReviewApplyUndo(t *testing.T) {
	b := boot(t)
	machine := func() string { return b.Sh("dpkg-query -W; apt-mark showauto") }
	before := machine()

	plan := decode[struct {
		Action   string           `json:"action"`
		Add      []map[string]any `json:"add"`
		Remove   []map[string]any `json:"remove"`
		Bytes    *int             `json:"download_bytes"`
		Warnings []string         `json:"warnings"`
	}](t, b.As("bob", "reeve", "plan", "--json", "install", "ripgrep").Exits(0))
	if plan.Action != "install" || len(plan.Add) != 2 || plan.Add[0]["version"] != "1.0" || plan.Remove == nil || plan.Bytes == nil || plan.Warnings == nil {
		t.Errorf("got %+v", plan)
	}
	b.As("bob", "reeve", "--yes", "install", "ripgrep").Exits(3).Says("Nothing was changed", "sudo")
	b.Run("reeve", "install", "ripgrep").Exits(4).Says("+ libgrep", "--yes").Omits("\x1b", "\u202e")
	b.Run("sh", "-c", "yes | reeve install ripgrep").Exits(4)
	b.Run("reeve", "sudo", "apt", "install", "-y", "ripgrep").Exits(4)
	b.Run("reeve", "--yes", "install", "ripgerp").Exits(4).Says("Did you mean ripgrep?")
	b.Answer([]string{"Apply? [y/N]", ""}, "reeve", "install", "ripgrep").Exits(4)
	if machine() != before {
		t.Fatal("the machine changed without a confirmation")
	}

	b.Answer([]string{"password for alice", "alice", "Apply? [y/N]", "y"},
		"runuser", "-u", "alice", "--", "reeve", "--sudo", "please", "get", "me", "ripgrep").Exits(0).Says("Done: change 1")
	b.Run("ripgrep").Exits(0)
	b.Run("test", "-e", "/home/alice/.cache/reeve").Exits(1)
	b.Run("reeve", "--yes", "install", "ripgrep").Exits(0).Says("already installed")
	b.As("bob", "reeve", "why", "libgrep").Exits(0).Says("Change 1", `alice asked "please get me ripgrep"`)
	b.As("bob", "reeve", "status").Exits(0).Says("ripgrep 1.0")
	b.As("bob", "reeve", "--sudo", "is", "ripgrep", "installed?").Exits(0).Says("is installed")
	b.Run("reeve", "do", "I", "have", "htop?").Exits(0).Says("htop is not installed")
	b.Run("reeve", "--json", "--yes", "undo").Exits(0).Says(`"outcome":"applied"`)
	if after := machine(); after != before {
		t.Errorf("after the undo the machine has:\n%s", after)
	}
	b.Run("reeve", "undo").Exits(0).Says("nothing to undo")
	history := decode[[]map[string]any](t, b.Run("reeve", "history", "--json").Exits(0).Says("each following from the last."))
	if got := fmt.Sprint(len(history), history[0]["id"], history[0]["principal"], history[1]["outcome"]); got != "2 1ownerapplied" {
		t.Errorf("got %s", got)
	}
	b.Run("git", "-C", "/var/lib/reeve/genome", "log", "--format=%s").Says("Undo change 1 (Install ripgrep)\nInstall ripgrep\n")
	decode[[]map[string]any](t, b.Run("reeve", "doctor", "--json").Exits(0))
}

func TestBadInputIsRefusedWithItsExitCodeAndChangesNothing(t *testing.T) {
	b := boot(t)
	token := "ghp_" + strings.Repeat("aB3x", 9)
	many := "install"
	for i := range 33 {
		many += fmt.Sprint(" p", i, ",")
	}
	for words, want := range map[string]int{
		"flibber the wotsit": 2, strings.Repeat("a ", 2049): 2, many: 2,
		"install htop; cat /etc/shadow": 3, "install htop with token " + token: 3, "remove dpkg": 3,
	} {
		out := b.Run("reeve", "--yes", "--json", words).Exits(want).Omits(token)
		if decode[map[string]map[string]any](t, out)["error"]["message"] == nil {
			t.Errorf("no error in %s", out)
		}
	}
	b.Run("reeve", "--frobnicate", "install", "htop").Exits(2).Says("--help")
	b.Run("reeve", "undo", "7").Exits(2).Says("no change 7")
	b.Run("reeve", "--version").Exits(0).Says("reeve 0.")
	b.Run("reeve", "--help").Exits(0).Says("reeve install ripgrep")
	b.Write("/etc/reeve/policy.toml", "autonomy = 1\nautnomy = 2\n")
	b.Run("reeve", "--yes", "install", "htop").Exits(1).Says("line 2")
	b.Run("reeve", "doctor").Exits(1).Says("policy: cannot use the policy")
	b.Run("reeve", "history", "--json").Exits(0).Says("[]")

	b.Must("rm", "/etc/reeve/policy.toml")
	b.Sh("umask 077; reeve --yes install htop")
	b.As("bob", "reeve", "status").Exits(0).Says("htop 1.0")
	b.As("bob", "reeve", "why", "dpkg").Exits(0).Says("dpkg is installed, but")
}

func TestInvariant8TheJournalNamesTheRecordThatWasTamperedWith(t *testing.T) {
	b := boot(t)
	const journal = "/var/lib/reeve/journal.jsonl"
	b.Must("reeve", "--yes", "install", "htop")
	witness := b.Must("reeve", "witness")
	b.Must("reeve", "--yes", "undo")
	b.Run("reeve", "verify").Exits(0).Says("6 records", "not sealed")
	b.Run("reeve", "witness", witness).Exits(0)
	b.As("alice", "sh", "-c", "echo >>"+journal).Exits(2)
	b.Must("cp", journal, "/root/good")
	for edit, want := range map[string]string{
		"4s/owner/agent/": "record 4 was changed", "2d": "record 2 was removed", "2{h;d};3G": "record 2 was reordered",
	} {
		b.Sh("sed '" + edit + "' /root/good >" + journal)
		b.Run("reeve", "history").Exits(1).Says(want)
		b.Run("reeve", "verify").Exits(1).Says(want)
	}
	b.Sh("head -n 2 /root/good >" + journal)
	b.Run("reeve", "verify").Exits(0)
	b.Run("reeve", "witness", witness).Exits(1).Says("no longer holds")
	b.Sh("head -c -40 /root/good >" + journal)
	b.Run("reeve", "verify").Exits(0).Says("torn by a crash")
}

func TestAnActivationOutlastsItsClientAndKeepsOthersOut(t *testing.T) {
	b := boot(t)
	b.Sh(`setsid -f sh -c 'echo $$ >/run/client; exec reeve --yes install slow' >/run/said 2>&1`)
	b.Eventually("the activation has begun", func() bool { return b.Run("test", "-e", "/run/began").Code == 0 })
	b.Run("reeve", "--yes", "install", "htop").Exits(1).Says("busy")
	b.Sh("kill -INT $(cat /run/client)")
	b.Eventually("the client says so", func() bool { return strings.Contains(b.Must("cat", "/run/said"), "too late to cancel") })
	b.Sh("kill -KILL $(cat /run/client)")
	b.Must("touch", "/run/go")
	b.Eventually("the change is applied", func() bool { return strings.Contains(b.Must("reeve", "history"), "Install slow: applied") })
	b.Eventually("the keeper has left", func() bool { return b.Run("pgrep", "-x", "reeve-keeper", "-r", "S,R").Code == 1 })
}

func TestADesktopRequestSaysInOneSentenceWhatIsAbsent(t *testing.T) {
	b := boot(t)
	for words, absent := range map[string]string{
		"join the wifi network Heron": "NetworkManager", "pair with AirPods Pro": "Bluetooth",
		"go to workspace 4": "Hyprland", "dark mode": "GNOME", "schedule Vet tomorrow at 10:00": "no desktop session",
	} {
		if out := b.Run("env", "SUDO_UID=1000", "reeve", "--yes", words).Exits(1).Says(absent); strings.Count(out.Stderr, "\n") > 2 {
			t.Errorf("got %s", out)
		}
	}
	b.Run("reeve", "history", "--json").Says("[]")
}
