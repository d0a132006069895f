package trust

import (
	"bufio"
	"net/http"
	"slices"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/provider"
)

// hog uses up an account's connections, and with "calls" its requests too, until its input ends.
const hog = `
import json, socket, sys, threading, time
def connect():
    s = socket.socket(socket.AF_UNIX); s.connect("/run/reeve/keeper.sock"); return s
def call(s, method):
    s.sendall(json.dumps({"method": "org.reeve.keeper." + method}).encode() + b"\0")
    reply = b""
    while not reply.endswith(b"\0"): reply += s.recv(1 << 16)
    return reply
held = [connect() for _ in range(40 if sys.argv[1] == "connections" else 1)]
def spend():
    while b"in a minute" not in call(held[0], "ListSecrets"): pass
def again():
    while True: time.sleep(0.02); spend()
spend()
threading.Thread(target=again, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
`

func TestNoLimitKeepsThePersonFromStoppingKeepingOrReverting(t *testing.T) {
	t.Parallel()

	repo := aptrepo.New(t, aptrepo.Package{Name: "kept"}, aptrepo.Package{Name: "reverted"}, aptrepo.Package{Name: "tried"}, aptrepo.Package{Name: "never"})
	b := installed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	installed.SparePasswords(b)
	b.Write("/srv/hog.py", hog)
	fresh := func() { b.Sh("systemctl reset-failed; systemctl restart reeve-keeper") }
	crowd := func(what string) (end func()) {
		cmd := b.Command("runuser", "-u", "alice", "--", "python3", "/srv/hog.py", what)
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if line, err := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
			t.Fatalf("got %q, %v", line, err)
		}
		return func() { in.Close(); cmd.Wait() }
	}
	has := func(name string) bool { return b.Run("dpkg", "-s", name).Code == 0 }

	// An MCP client's calls are its own.
	calls := `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}` + "\n"
	b.Write("/srv/calls", calls)
	b.As("alice", "sh", "-c", `: >/tmp/said; { cat /srv/calls; until [ -s /tmp/said ]; do sleep 0.05; done
		for id in $(seq 121); do echo '{"jsonrpc":"2.0","id":'$id',"method":"tools/call","params":{"name":"history"}}'; done
		until [ $(wc -l </tmp/said) -gt 121 ]; do sleep 0.05; done; } | reeve mcp >>/tmp/said; grep 'in a minute' /tmp/said`).Exits(0).Says("MCP")
	b.As("alice", "reeve", "history").Exits(0)

	// So are those of reeve's own agent.
	model := new(provider.Server)
	busy := provider.Reply{Calls: slices.Repeat(provider.Use("history", "{}").Calls, 16)}
	model.Script(append(slices.Repeat([]provider.Reply{busy}, 8), provider.Say("Done."))...)
	go http.Serve(b.Listen("127.0.0.1:8000"), model)
	b.As("alice", "reeve", "provider", "set", "openai", "--model", "scripted", "--url", "http://127.0.0.1:8000/v1").Exits(0)
	b.As("alice", "reeve", "ask", "go")
	if asked := model.Requests(); !strings.Contains(asked[len(asked)-1].Body, "agent has made more than 120") {
		t.Errorf("the agent was not held to a limit of its own: %q", asked[len(asked)-1].Results())
	}
	b.As("alice", "reeve", "history").Exits(0)

	for what, refusal := range map[string]string{"calls": "requests in a minute", "connections": "connections"} {
		fresh()
		end := crowd(what)
		b.As("alice", "reeve", "history").Exits(1).Says(refusal)
		b.As("alice", "reeve", "airgap", "on").Exits(0).Says("The airgap is on")
		b.Must("reeve", "--yes", "--trial", "10m", "install", "reverted")
		b.As("alice", "reeve", "--yes", "undo").Exits(0)
		b.Must("reeve", "--yes", "--trial", "10m", "install", "kept")
		b.As("alice", "reeve", "keep").Exits(0)
		b.Must("reeve", "--yes", "try", "tried")
		b.As("alice", "reeve", "--yes", "keep").Exits(0)
		if genome := b.Must("cat", "/var/lib/reeve/genome/packages.toml"); has("reverted") || !has("kept") || !strings.Contains(genome, "tried = {}") {
			t.Errorf("past the limit on %s, the genome is %s", what, genome)
		}
		end()
		b.Sh("reeve airgap off; reeve --yes remove kept tried")
	}

	// Ctrl-C, where the limits are reached while the review waits.
	fresh()
	b.Write("/srv/interrupt.exp", `set timeout 120
		spawn setpriv --reuid=alice --regid=alice --init-groups --reset-env reeve install never
		set reeve $spawn_id
		expect "Apply?"
		spawn runuser -u alice -- python3 /srv/hog.py connections
		expect "ready"
		send -i $reeve "\x03"
		expect -i $reeve eof
		exit [lindex [wait -i $reeve] 3]`)
	b.Run("expect", "/srv/interrupt.exp").Exits(4)
	b.Run("tail", "-1", "/var/lib/reeve/journal.jsonl").Says(`"result":"declined"`)
}
