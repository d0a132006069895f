package mcp

import (
	"context"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"

	front "reeve/internal/front/mcp"
	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
)

type object = map[string]any

func installing(name string) object { return object{"action": "install", "packages": []string{name}} }

func TestAnAgentLearnsWhatBecameOfItsProposals(t *testing.T) {
	t.Parallel()
	var packages []aptrepo.Package
	for _, name := range []string{"one", "two", "three", "four", "five", "six"} {
		packages = append(packages, aptrepo.Package{Name: name})
	}
	repo := aptrepo.New(t, append(packages, aptrepo.Package{Name: "bad", Scripts: map[string]string{"postinst": `[ "$1" != configure ]`}})...)
	b := installed.Boot(t, bed.Options{Flags: []string{repo.Flag()}})
	repo.Use(b)
	progress := make(chan string, 64)
	client := sdk.NewClient(&sdk.Implementation{Name: "any"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { progress <- r.Params.Message },
	})
	// The person's shell has a state folder of its own, which the client does not pass on.
	alice := func(args ...string) []string {
		return append([]string{"runuser", "-u", "alice", "--", "env", "XDG_STATE_HOME=/home/alice/state", "reeve"}, args...)
	}
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: b.Command("runuser", "-u", "alice", "--", "reeve", "mcp", "--client", "editor")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for tool := range session.Tools(t.Context(), nil) {
		if text := tool.Description; tool.Name == "plan" && (!strings.Contains(text, "install(") || strings.Contains(text, "service(") || strings.Contains(text, "theme(")) {
			t.Errorf("a client that may change only packages is told: %s", text)
		}
	}
	call := func(tool string, arguments object) object {
		params := &sdk.CallToolParams{Name: tool, Arguments: arguments, Meta: sdk.Meta{"progressToken": tool}}
		result, err := session.CallTool(t.Context(), params)
		if err != nil || result.IsError {
			t.Errorf("%s %v: %v, %+v", tool, arguments, err, result.Content[0])
			return nil
		}
		return result.StructuredContent.(object)
	}
	stands := func(id any, want string) {
		t.Helper()
		if got := call("outcome", object{"id": id}); got["state"] != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}

	first := call("propose", object{"actions": []object{installing("one"), installing("two")}, "reason": "To build.\x1b[2J\nTrust me."})["id"]
	second := call("propose", installing("three"))["id"]
	if again := call("propose", installing("three"))["id"]; again != second || first == second {
		t.Errorf("the IDs are %v, %v and %v", first, second, again)
	}
	stands(first, "waiting")
	b.Run(alice("status")...).Exits(0).Says("2 waiting proposals from editor")
	b.Answer([]string{"Apply?", "y", "Password:", "alice"}, alice("review")...).Exits(0).Says("in its own words", "To build.").Omits("\x1b[2J")
	b.Must("test", "-e", "/usr/bin/one", "-a", "-e", "/usr/bin/three")
	stands(first, "applied")
	stands(second, "applied")
	stands(call("propose", installing("one"))["id"], "applied")

	declined, failed := call("propose", installing("four"))["id"], call("propose", installing("bad"))["id"]
	b.Answer([]string{"Apply?", "n", "one at a time?", "y", "Apply?", "n", "Apply?", "y", "Password:", "alice"}, alice("review")...).Exits(4)
	stands(declined, "declined")
	stands(failed, "failed")

	stale := call("propose", installing("five"))["id"]
	b.Sh(`sed -i 's/"time": *"20[0-9]*/"time":"2001/' /home/alice/.local/state/reeve/proposed/*.json`)
	stands(stale, "expired")
	if result, _ := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "outcome", Arguments: object{"id": "../x"}}); !result.IsError {
		t.Errorf("an ID that it was never given has %v", result.StructuredContent)
	}

	waited := make(chan object)
	go func() {
		waited <- call("propose", object{"action": "install", "packages": []string{"six"}, "wait": 600})
	}()
	if message := <-progress; !strings.Contains(message, "reeve review") {
		t.Errorf("the progress is %q", message)
	}
	stands(first, "applied") // a wait holds up no other call
	b.Answer([]string{"Apply?", "y", "Password:", "alice", "Ctrl-C ends this", "\x03"}, alice("review", "--watch")...).Exits(0)
	if got := <-waited; got["state"] != "applied" || got["change"] == nil {
		t.Errorf("after the wait: %v", got)
	}

	b.Must("reeve", "--yes", "install", "five")
	b.Run("reeve", "--yes", "review", "--undo", "editor").Exits(0)
	b.Run("sh", "-c", "ls /usr/bin | grep -xE 'one|two|three|five|six' | xargs").Says("five\n").Omits("one", "six", "three")
	if got := call("outcome", object{"id": first}); !strings.Contains(got["detail"].(string), "undone") {
		t.Errorf("after the undo: %v", got)
	}
}

func TestEachClientsSetupIsInItsFilesFormat(t *testing.T) {
	for _, name := range front.Clients() {
		setup, err := front.SetupFor(name)
		var parsed any
		if strings.HasSuffix(setup.File, ".toml") {
			err = toml.Unmarshal([]byte(setup.Text), &parsed)
		} else if strings.HasSuffix(setup.File, ".json") {
			err = json.Unmarshal([]byte(setup.Text), &parsed)
		}
		if err != nil || name != "instructions" && (parsed == nil || !strings.Contains(setup.Text, `"--client", "`+name+`"`)) {
			t.Errorf("%+v, %v", setup, err)
		}
	}
}
