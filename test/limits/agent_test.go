package limits

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reeve/internal/agent/chat/memory"
	"reeve/internal/agent/chat/trace"
	"reeve/internal/agent/model"
	"reeve/internal/base/durable"
	"reeve/internal/core/secret"
	"reeve/test/home"
	"reeve/test/product"
	"reeve/test/provider"
)

// An agentUser has a scripted model, and a home whose name has a space, an accent and a wildcard.
type agentUser struct {
	product.Person
	t     *testing.T
	model *provider.Server
}

func newAgentUser(t *testing.T) agentUser {
	u := agentUser{product.NewPerson(t), t, provider.Start(t)}
	u.sh("mkdir 'Zoë [old] home'")
	u.Home += "/Zoë [old] home"
	u.reeve(nil, append(u.model.SetArgs("openai"), "--context", "200000")...).Exits(0)
	return u
}

func (u agentUser) sh(script string) { product.Run(u.t, u.Command("sh", "-ec", script)).Exits(0) }

func (u agentUser) reeve(input io.Reader, args ...string) product.Result {
	u.t.Helper()
	cmd := product.Capped(u.Reeve(u.t, args...))
	cmd.Stdin, cmd.Env = input, append(cmd.Env, "LC_ALL=tr_TR.UTF-8")
	return product.Run(u.t, cmd)
}

// agentEndless is one letter, for ever.
type agentEndless byte

func (e agentEndless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestEachToolStopsAtItsLimits(t *testing.T) {
	product.Need(t, "bwrap")
	u := newAgentUser(t)
	u.sh(`mkdir -p projects/small projects/heavy projects/crowded listed .ssh; echo key >.ssh/key; seq 200000 >long
		truncate -s 100G projects/small/image; for i in $(seq 17); do truncate -s 31M projects/heavy/$i; done
		(cd listed; seq 501 | xargs touch)`)
	for i := range 50_001 { // names of one file are quick to make
		if err := os.Link(u.Home+"/listed/1", fmt.Sprint(u.Home, "/projects/crowded/", i)); err != nil {
			t.Fatal(err)
		}
	}
	type object = map[string]any
	inside := func(dir string, argv ...string) object {
		return object{"argv": argv, "dir": "~/projects/" + dir, "writes": true}
	}
	cases := []struct {
		tool      string
		arguments object
		want      string
	}{
		{"read_file", object{"path": "~/.ssh/key"}, "protected"},
		{"read_file", object{"path": "~/projects/small/image"}, "limit of 2097152 bytes"},
		{"read_file", object{"path": "~/long"}, "[there is more, from line"},
		{"list_files", object{"path": "~/listed"}, "[and 1 more]"},
		{"search_files", object{"pattern": "1", "path": "~/long"}, "the search stopped here"},
		{"search_files", object{"pattern": "(.?){1000}x"}, "too large"},
		{"write_file", object{"path": "~/projects/small/image", "content": ""}, "needs a confirmation"},
		{"run_command", object{"argv": []string{"yes"}}, "printed too much"},
		{"run_command", object{"argv": []string{"seq", "20000"}}, "bytes left out here"},
		{"run_command", object{"argv": slices.Repeat([]string{"echo"}, 1025)}, "more than 1024 arguments"},
		{"run_command", inside("small", "truncate", "-s", "100G", "new"), "wrote more than 32 MiB"},
		{"run_command", inside("heavy", "true"), "more than 512 MiB or 50000 files"},
		{"run_command", inside("crowded", "true"), "more than 512 MiB or 50000 files"},
		{"fetch_url", object{"url": u.model.URL("") + "/" + strings.Repeat("a", 2048)}, "up to 2048 bytes"},
		{"remember", object{"text": strings.Repeat("a", 1001)}, "1 to 1000 bytes"},
		{"propose_action", object{"action": strings.Repeat("a", 16<<10)}, "larger than 16384 bytes"},
	}
	var reply provider.Reply
	for _, c := range cases {
		reply.Calls = append(reply.Calls, provider.Use(c.tool, c.arguments).Calls...)
	}
	u.model.Script(reply, provider.Say("Done."))
	u.reeve(nil, "ask", "go").Exits(4)
	results := u.model.Requests()[1].Results()
	for i, c := range cases {
		if !strings.Contains(results[i], c.want) || len(results[i]) > 32<<10 {
			t.Errorf("%s: want %q in %d bytes: %.300s", c.tool, c.want, len(results[i]), results[i])
		}
	}
}

func TestATurnAndAReplyStopAtTheirLimits(t *testing.T) {
	u := newAgentUser(t)
	stream := func(text string) provider.Reply {
		return provider.Reply{Raw: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, text)
			}
		}}
	}
	for _, c := range []struct {
		reply provider.Reply
		want  string
	}{
		{provider.Use("none", "{}"), "after 25 steps"},
		{provider.Reply{Calls: slices.Repeat(provider.Use("none", "{}").Calls, 17)}, "more than 16 tools"},
		{stream(`data: {"choices":[{"delta":{"content":"` + strings.Repeat("a", 1000) + `"}}]}` + "\n\n"), "limit of 256 KiB"},
		{stream(": " + strings.Repeat("a", 1000) + "\n"), "longer than the limit"},
	} {
		u.model.Script(c.reply)
		u.reeve(nil, "ask", "--json", "go").Exits(1).Says(c.want)
	}
	u.model.Script()
	u.reeve(nil, "ask", strings.Repeat("a", 64<<10+1)).Exits(2).Says("64 KiB")
	if len(u.model.Requests()) > 0 {
		t.Error("the words were sent")
	}
}

func TestWhatAPersonGivesTheAgentsCommandsIsBounded(t *testing.T) {
	u := newAgentUser(t)
	u.reeve(agentEndless('k'), "provider", "key").Exits(2).Says("limit of 4096 bytes")
	u.reeve(agentEndless('k'), "secret", "add").Exits(2).Says("limit of 16384 bytes")
	u.reeve(agentEndless('k'), "mcp").Exits(1)
	u.reeve(nil, "ledger", "--limit", "50001").Exits(2).Says("1 to 50000")
	u.reeve(nil, append([]string{"policy", "check", "--"}, strings.Repeat("a", 100<<10), strings.Repeat("a", 29<<10))...).Exits(3).Says("128 KiB")
	u.reeve(nil, append([]string{"policy", "check", "--"}, slices.Repeat([]string{"sh"}, 1024)...)...).Exits(3).Says("more than 32")
	u.sh("truncate -s 100G rows .config/reeve/provider.toml")
	u.reeve(nil, "eval", "rows").Exits(2).Says("limit of 16777216 bytes")
	u.reeve(nil, "provider", "show").Exits(1).Says("limit of 16384 bytes")
}

func TestAnotherAgentLeavesOnlySoManyProposals(t *testing.T) {
	u := newAgentUser(t)
	u.sh(`mkdir -p .local/state/reeve/proposed; for i in $(seq 16); do
		echo '{"format":1,"data":{"client":"default","action":{"action":"undo"},"time":"` + time.Now().Format(time.RFC3339) + `"}}' >.local/state/reeve/proposed/$i.json
	done`)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "eager"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: product.Capped(u.Reeve(t, "mcp"))}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "propose", Arguments: map[string]any{"action": "undo", "change": 1}})
	if err != nil || !result.IsError || !strings.Contains(result.Content[0].(*sdk.TextContent).Text, "16 of your proposals") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestMemoryAndTracesStopGrowingAndLoseNothing(t *testing.T) {
	h := home.New(t, ".local/state/reeve/traces/old.json", "")
	h.Must(durable.Save(filepath.Join(h.Person.StateDir(), "memory.json"), 1, map[string]any{"notes": make([]memory.Note, 499)}, 0o600))
	h.Must(memory.Add(h.Person, "the last", ""))
	err := memory.Add(h.Person, "one more", "")
	if notes, _ := memory.List(h.Person); err == nil || !strings.Contains(err.Error(), "500 already") || len(notes) != 500 {
		t.Errorf("%d notes, %v", len(notes), err)
	}
	h.Must(os.Truncate(filepath.Join(trace.Dir(h.Person), "old.json"), 64<<20))
	err = trace.Keep(h.Person, time.Now(), model.Request{System: "one more"})
	if kept, _ := os.ReadDir(trace.Dir(h.Person)); err == nil || !strings.Contains(err.Error(), "64 MiB") || len(kept) != 1 {
		t.Errorf("%d traces, %v", len(kept), err)
	}
}

func TestTheRegistryHoldsOnlySoManySecrets(t *testing.T) {
	dir, err := os.MkdirTemp("/dev/shm", "reeve-test-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for i := range 257 {
		if _, err := secret.Registry(dir).Add(fmt.Append(nil, "made-up value ", i), secret.Binding{}); (err != nil) != (i == 256) {
			t.Fatalf("secret %d: %v", i+1, err)
		}
	}
}
