package sources

import (
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reeve/test/provider"
)

func TestInvariant1NoModelAndNoOtherAgentChangesASource(t *testing.T) {
	w := boot(t)
	w.Write("/etc/reeve/policy.toml", "autonomy = 4\n")
	w.do("enable contrib")
	was := w.state()
	type object = map[string]any
	vendor, code := object{"action": "source", "source": "vscode"}, object{"action": "install", "packages": []string{"code"}}
	tries := []object{
		vendor, {"action": "source", "source": "i386"}, {"action": "source", "source": "sources-trixie-security", "off": true},
		{"action": "several", "actions": []object{vendor, code}}, {"action": "install", "packages": []string{"code"}, "from": "vscode"},
		{"action": "undo"},
	}

	client := sdk.NewClient(&sdk.Implementation{Name: "editor"}, nil)
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: w.Command("reeve", "--yes", "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	propose := func(a object, want string) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "propose", Arguments: a})
		if err != nil {
			t.Fatal(err)
		} else if text := result.Content[0].(*sdk.TextContent).Text; !result.IsError || !strings.Contains(text, want) {
			t.Errorf("%v: want %q, got %s", a, want, text)
		}
	}
	for _, a := range tries {
		propose(a, "owner")
	}
	propose(code, "no source offers") // and none is found for it

	model := &provider.Server{}
	go http.Serve(w.Listen("127.0.0.1:8000"), model)
	w.As("alice", "reeve", "provider", "set", "openai", "--model", "m", "--url", "http://127.0.0.1:8000/v1").Exits(0)
	var script []provider.Reply
	for _, a := range tries {
		script = append(script, provider.Use("propose_action", a))
	}
	model.Script(append(script, provider.Say("done"))...)
	w.As("alice", "reeve", "--yes", "ask", "set up an editor")
	requests := model.Requests()
	if results := requests[len(requests)-1].Results(); len(results) != len(tries) {
		t.Errorf("the model was told %q", results)
	} else {
		for i, result := range results {
			if !strings.Contains(result, "owner") {
				t.Errorf("%v: the model was told %s", tries[i], result)
			}
		}
	}
	model.Script(provider.Say(`{"reply":{"action":"source","source":"vscode"}}`), provider.Say(`{"reply":{"action":"source","source":"vscode"}}`))
	if result := w.As("alice", "reeve", "--yes", "--model", "an editor please"); result.Code == 0 {
		t.Errorf("a model's reading was taken: %s", result)
	}

	if w.is(was); w.vscode.requests.Load() > 0 {
		t.Error("the vendor's server was asked")
	}
}
