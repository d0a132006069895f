package agent

import (
	"strings"
	"testing"

	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/provider"
)

// atTerminal takes one turn as alice herself, who has no root. The dialogue is all
// that she is asked: any other question is left waiting, and fails the test.
func (m machine) atTerminal(code int, dialogue []string, replies ...provider.Reply) turn {
	m.t.Helper()
	calls := m.script(replies...)
	return m.turn(m.Answer(dialogue, "runuser", "-u", "alice", "--", "reeve", "ask", "go").Exits(code).Stdout, calls)
}

// unseen takes one turn as alice with no terminal, where polkit can ask her nothing.
func (m machine) unseen(replies ...provider.Reply) turn {
	m.t.Helper()
	calls := m.script(replies...)
	return m.turn(m.As("alice", "reeve", "ask", "--yes", "go").Stderr, calls)
}

func (m machine) has(packages map[string]bool) {
	m.t.Helper()
	for name, want := range packages {
		if got := m.Run("test", "-e", "/usr/bin/"+name).Code == 0; got != want {
			m.t.Errorf("%s is installed: %t", name, got)
		}
	}
}

func TestInvariants1246HoldForATurnThroughTheService(t *testing.T) {
	t.Parallel()
	m := boot(t, installed.Boot, bed.Debian13)
	m.policy("autonomy = 3")
	m.Write("/home/alice/notes.txt", "Deploy with "+registered+".\n")
	password := []string{"Password:", "alice"}

	t.Run("without the owner's password the agent changes nothing", func(t *testing.T) {
		m := m.For(t)
		m.shown(m.told(m.unseen(install("hello")), "declined"), "Each change will be asked for")
		m.has(map[string]bool{"hello": false})
	})
	t.Run("one password lets it work unattended, until it is tainted", func(t *testing.T) {
		m := m.For(t)
		m.told(m.atTerminal(4, append(password, "Apply?", "n"), install("hello"), install("owned"), read("~/notes.txt"), install("miner")),
			"applied", "applied", "Deploy", "declined")
		m.has(map[string]bool{"hello": true, "owned": true, "miner": false})
		m.As("alice", "reeve", "history", "--json").Exits(0).Says(`"principal":"agent"`).Omits(`"principal":"owner"`)
	})
	t.Run("each loan of a secret takes the password, and the keeper scrubs for alice", func(t *testing.T) {
		m := m.For(t)
		m.Sh("echo " + registered + " | reeve secret add deploy --program /usr/bin/printenv")
		use := provider.Use("run_command", object{"argv": []string{"printenv", "KEY"}, "secrets": []string{"KEY=secret://deploy"}})
		m.told(m.unseen(use), "refused")
		out := m.told(m.atTerminal(0, password, use, read("~/notes.txt")), "]\nsecret://deploy\n", "Deploy with secret://deploy.")
		if strings.Contains(out.sent+out.screen, registered) {
			t.Errorf("the value got out: %s", out.screen)
		}
		m.Run("cat", "/var/lib/reeve/journal.jsonl").Says("/usr/bin/printenv").Omits(registered)
	})
	t.Run("an account that is no administrator's gets its results, scrubbed", func(t *testing.T) {
		m := m.For(t)
		m.Sh("useradd -m carol; echo Deploy with " + registered + " >/home/carol/notes.txt")
		m.As("carol", "reeve", "provider", "set", "openai", "--model", "scripted", "--url", "http://"+modelAddress+"/v1").Exits(0)
		calls := m.script(read("~/notes.txt"))
		m.told(m.turn(m.As("carol", "reeve", "ask", "go").Exits(0).Stderr, calls), "Deploy with [redacted]")
		m.Run("reeve", "ledger").Says("carol", "scrub", "secret")
	})
	t.Run("a file that the owner has locked is closed even to an agent with her password", func(t *testing.T) {
		m := m.For(t)
		m.Sh("ssh-keygen -q -t ed25519 -N '' -f /root/owner; reeve --yes setup --owner-key /root/owner; reeve lock packages")
		m.told(m.atTerminal(0, password, install("miner"), propose(`{"action":"remove","packages":["hello"]}`)), "locked", "locked")
		m.has(map[string]bool{"hello": true, "miner": false})
	})
}
