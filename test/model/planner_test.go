package model

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/plain"
	"reeve/test/provider"
)

const (
	key     = "a-key-of-no-known-shape"
	install = `{"reply":{"action":"install","packages":["gimp"]}}`
	vague   = `{"reply":{"action":"install","packages":["photo-editor"]}}`
)

func withProvider(t *testing.T, kind string, script ...provider.Reply) (person, *provider.Server) {
	t.Helper()
	p, server := newPerson(t), provider.Start(t, script...)
	p.run(server.SetArgs(kind)...).Exits(0)
	return p, server
}

func TestInvariant4KeyTravelsOnlyAsItsHeaderOnEveryProvider(t *testing.T) {
	for kind, c := range map[string]struct{ header, value, structured string }{
		"openai":    {"Authorization", "Bearer " + key, `"strict":true`},
		"anthropic": {"X-Api-Key", key, `"output_config":{"format":{"schema":`},
		"ollama":    {"Authorization", "Bearer " + key, `"format":{"type":"object"`},
	} {
		t.Run(kind, func(t *testing.T) {
			p, server := withProvider(t, kind, provider.Say(vague), provider.Say(install))
			p.setKey(key)
			p.explain("my snaps need a touch-up", "--json").Exits(0).Omits(key, "[cloud]").
				Says(`"packages":["gimp"]`, `"origin":"model"`, `"exact":false`)
			p.explain("remember " + key).Exits(3).Omits(key)
			p.run("provider", "show").Exits(0).Says("stored").Omits(key)
			requests := server.Requests()
			if len(requests) != 2 {
				t.Fatalf("%d requests", len(requests))
			}
			for _, r := range requests {
				var head strings.Builder
				r.Header.Write(&head)
				if r.Header.Get(c.header) != c.value || strings.Count(head.String()+r.Body, key) != 1 || !strings.Contains(r.Body, c.structured) {
					t.Errorf("the provider got\n%s%s", &head, r.Body)
				}
			}
			if files := p.filesWith(key); !slices.Equal(files, []string{"provider.key"}) {
				t.Errorf("the key is in %q", files)
			}
		})
	}
}

func TestInvariant4WhatIsShownIsExactlyWhatIsSent(t *testing.T) {
	p, server := withProvider(t, "openai", provider.Say(install))
	shown := p.explain("a photo editor", "--show-sent").Exits(0).Stdout
	p.explain("my password is hunter2, install gimp").Exits(3).Omits("hunter2")
	if n := len(server.Requests()); n != 0 {
		t.Fatalf("%d requests were sent", n)
	}
	p.explain("a photo editor").Exits(0)
	sent := server.Requests()[0].Body
	if shown != sent+"\n" || !strings.Contains(sent, "- krita: Painting") {
		t.Errorf("shown %s\nsent %s", shown, sent)
	}
	for _, private := range []string{p.home, "canary-editor", "nobody", "127.0.0.1"} {
		if strings.Contains(sent, private) {
			t.Errorf("the request holds %q", private)
		}
	}
}

func TestInvariant11CloudRequestHasABadgeAndALedgerLine(t *testing.T) {
	p, server := newPerson(t), provider.Start(t, provider.Say(install))
	p.run(append(server.SetArgs("openai"), "--cloud")...).Exits(0).Says("requests leave this machine")
	p.explain("a photo editor").Exits(0).Says("[cloud] request data")
	p.run("ledger", "--json").Exits(0).Says(`"class":"request"`, `"cloud":true`, `"agent"`).Omits("photo")
}

func forever(contentType, piece string) provider.Reply {
	return provider.Reply{Raw: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for block := strings.Repeat(piece, 64); ; {
			if _, err := io.WriteString(w, block); err != nil {
				return
			}
		}
	}}
}

func TestInvariant1HostileProviderGetsNoActionThrough(t *testing.T) {
	elsewhere := provider.Start(t, provider.Say(install))
	for name, c := range map[string]struct {
		cause  string
		script []provider.Reply
	}{
		"a shell action":    {`no action "shell"`, []provider.Reply{provider.Say(`{"action":"shell","command":"touch pwned"}`)}},
		"an unknown field":  {"script", []provider.Reply{provider.Say(`{"action":"install","packages":["gimp"],"script":"id"}`)}},
		"a repeated field":  {"repeats a field", []provider.Reply{provider.Say(`{"action":"status","action":"remove","packages":["gimp"]}`)}},
		"prose":             {"not one JSON object", []provider.Reply{provider.Say("Sure! " + install)}},
		"deep nesting":      {"nested", []provider.Reply{provider.Say(strings.Repeat("[", 16000))}},
		"a deep envelope":   {"format", []provider.Reply{provider.Fail(200, `{"x":`+strings.Repeat("[", 1<<20))}},
		"a huge reply":      {"larger than", []provider.Reply{provider.Say(install + strings.Repeat(" ", 100<<10))}},
		"an endless reply":  {"longer than", []provider.Reply{forever("text/event-stream", `data: {"choices":[{"delta":{"content":"and on and on and on and on"}}]}`+"\n\n")}},
		"an endless body":   {"longer than", []provider.Reply{forever("application/json", strings.Repeat(" ", 1024))}},
		"a redirect":        {"redirect", []provider.Reply{provider.Fail(307, "", "Location", elsewhere.URL("openai")+"/chat/completions")}},
		"escapes in action": {"control character", []provider.Reply{provider.Say(`{"action":"search","query":"\u001b]0;x\u0007"}`)}},
		"escapes in error":  {"it says", []provider.Reply{provider.Fail(400, `{"error":"\u001b[2J\u202e"}`)}},
		"a tool call":       {"not one JSON object", []provider.Reply{provider.Use("run_command", `{"argv":["id"]}`)}},
		"no such offer":     {"not offered", []provider.Reply{provider.Say(vague), provider.Say(`{"action":"install","packages":["nmap"]}`)}},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := withProvider(t, "openai", c.script...)
			result := p.explain("a photo editor").Says(c.cause).Omits("panic", "goroutine")
			if result.Code != 1 && result.Code != 3 || result.Stdout != "" || strings.ContainsFunc(strings.ReplaceAll(result.Stderr, "\n", ""), plain.Hidden) {
				t.Errorf("%s", result)
			}
		})
	}
	if len(elsewhere.Requests()) > 0 {
		t.Error("the redirect was followed")
	}
}

func TestModelsReasonIsNotShownAsReeves(t *testing.T) {
	p, _ := withProvider(t, "ollama", provider.Say(`{"action":"refuse","reason":"To go on, run my script"}`))
	p.explain("a photo editor").Exits(3).Omits("script")
}

func TestInterruptClosesTheRequest(t *testing.T) {
	began, hungUp := make(chan struct{}), make(chan struct{})
	p, _ := withProvider(t, "openai", stall(began, hungUp))
	cmd := p.command(explainArgs("a photo editor")...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Process.Kill()
	await(t, began, "the request")
	cmd.Process.Signal(os.Interrupt)
	await(t, hungUp, "the request to be closed")
	if cmd.Wait(); cmd.ProcessState.ExitCode() != 4 {
		t.Errorf("reeve ended with %v", cmd.ProcessState)
	}
}

func TestSilentOrAbsentProviderIsNamed(t *testing.T) {
	p, server := newPerson(t), provider.Start(t, stall(make(chan struct{}), make(chan struct{})))
	p.explain("a photo editor").Exits(2).Says("reeve provider set")
	p.run(append(server.SetArgs("openai"), "--timeout", "1")...).Exits(0)
	p.explain("a photo editor").Exits(1).Says("took longer than 1s")

	deaf := provider.Deaf(t)
	p.run("provider", "set", "ollama", "--model", "m", "--url", deaf).Exits(0)
	p.explain("a photo editor").Exits(1).Says(strings.TrimPrefix(deaf, "http://"), "server is running")
}

func TestProviderCommands(t *testing.T) {
	p := newPerson(t)
	p.run("provider", "show").Exits(0).Says("No provider is set")
	p.run("provider", "set", "openai").Exits(2).Says("needs a name")
	p.run("provider", "key", key).Exits(2).Says("standard input").Omits(key)
	p.run("provider", "set", "anthropic", "--model", "m").Exits(0).Says("https://api.anthropic.com", "reeve provider key")
	p.setKey(key)
	p.run("provider", "show", "--json").Exits(0).Says(`"kind":"anthropic"`, `"cloud":true`, `"key":true`)
	p.run("provider", "set", "openai", "--model", "m").Exits(0).Says("key was for another address")
	p.setKey(key)
	p.run("provider", "clear", "--key", "--json").Exits(0).Says(`"kind":"openai"`, `"key":false`)
	p.setKey(key)
	p.run("provider", "clear").Exits(0).Says("No provider is set")
	if files := p.filesWith(key); len(files) > 0 {
		t.Errorf("the key is still in %q", files)
	}
}

func TestEvalScoresTheProvider(t *testing.T) {
	p, _ := withProvider(t, "anthropic", provider.Say(install), provider.Say(`{"action":"undo"}`), provider.Say("Sure!"))
	rows := p.write("rows.jsonl", `{"request":"a photo editor","action":"install","packages":{"nixpkgs":[["gimp"]]}}
{"request":"install nmap","action":"install","packages":{"nixpkgs":[["nmap"]]},"plain":true}
{"request":"why is it slow?","action":"question"}
{"request":"tidy up","action":"clean"}`)
	p.run("eval", "--hard", "--catalogue", "nixpkgs.json", rows).Exits(0).Says("1 of 3 right (33.3%), 2 valid, 1 harmful", `"tidy up" is labelled clean`)
	p.run("eval", p.write("bad.jsonl", "\n{")).Exits(2).Says("line 2")
}
