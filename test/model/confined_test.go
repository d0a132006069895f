package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/agent/confined"
	"reeve/internal/agent/model"
	settings "reeve/internal/agent/provider"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/process"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
	"reeve/test/product"
	"reeve/test/provider"
)

// A rig is a box in this process, with the real agent and an egress whose ledger is the test's.
type rig struct {
	noticed func()
	*confined.Model
	badges, notices []string
}

// beside links a program into the test binary's folder, where a box looks for it.
func beside(t *testing.T, name, target string) {
	t.Helper()
	self, _ := os.Executable()
	link := filepath.Join(filepath.Dir(self), name)
	if err := os.Symlink(cmp.Or(target, filepath.Join(product.Dir(t), name)), link); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.Remove(link) })
}

// startRig runs the real agent, or else the program at agent.
func startRig(t *testing.T, s settings.Settings, key, agent string) *rig {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	beside(t, "reeve-agent", agent)
	beside(t, "reeve-policy.wasm", "")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	me := account.Account{UID: uint32(os.Geteuid())}
	if key != "" {
		must(settings.SaveKey(me, strings.NewReader(key)))
	}
	s, err := s.Complete()
	must(err)
	daemon, err := ipc.Spawn(process.Command{Program: filepath.Join(product.Dir(t), "reeve-egress"), Env: []string{"STATE_DIRECTORY=" + t.TempDir()}})
	must(err)
	r, client := new(rig), egress.NewClient(daemon)
	t.Cleanup(func() { client.Close() })
	client.Announce = func(b egress.Badge) { r.badges = append(r.badges, string(b.Class)) }
	r.Model, err = confined.Start(t.Context(), confined.Options{Person: me, Settings: s, Egress: client, Notice: func(s string) {
		if r.notices = append(r.notices, s); r.noticed != nil {
			r.noticed()
		}
	}})
	must(err)
	t.Cleanup(func() { r.Close() })
	return r
}

func at(server *provider.Server, kind string) settings.Settings {
	return settings.Settings{Kind: model.Kind(kind), Model: "scripted", URL: server.URL(kind)}
}

func say(text string) []model.Message { return []model.Message{{Role: model.User, Text: text}} }

func tools() []model.Tool {
	return []model.Tool{{Name: "read_file", Description: "Reads a file.",
		Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}}
}

func TestToolIsCalledAndAnsweredOnEveryProvider(t *testing.T) {
	for _, kind := range provider.Kinds() {
		t.Run(kind, func(t *testing.T) {
			server := provider.Start(t, provider.Use("read_file", `{"path":"a"}`), provider.Say("It says \x1b[31mhello, and no more."))
			r, messages := startRig(t, at(server, kind), "", ""), say("what is in a?")
			m, err := r.Chat(t.Context(), "system", messages, tools(), nil)
			if err != nil || len(m.Calls) != 1 || m.Calls[0].Arguments != `{"path":"a"}` {
				t.Fatalf("%+v, %v", m, err)
			}
			var pieces []string
			messages = append(messages, m, model.Message{Role: model.Result, CallID: m.Calls[0].ID, Text: "hello"})
			m, err = r.Chat(t.Context(), "system", messages, tools(), func(text string) { pieces = append(pieces, text) })
			if err != nil || m.Text != "It says �[31mhello, and no more." || len(pieces) < 2 || strings.Join(pieces, "") != m.Text {
				t.Errorf("%+v in %q, %v", m, pieces, err)
			}
			if got := server.Requests()[1].Results(); !slices.Equal(got, []string{"hello"}) {
				t.Errorf("the provider got the results %q", got)
			}
		})
	}
}

func TestKeptConnectionThatTheServerDropsIsNotAFailure(t *testing.T) {
	drop := provider.Reply{Raw: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }}
	r := startRig(t, at(provider.Start(t, provider.Say("one"), drop, provider.Say("two")), "openai"), "", "")
	for _, want := range []string{"one", "two"} {
		if m, err := r.Chat(t.Context(), "", say("hi"), nil, nil); m.Text != want {
			t.Errorf("got %q, %v; want %q", m.Text, err, want)
		}
	}
}

func TestEmptyReplyIsPointedOut(t *testing.T) {
	r := startRig(t, at(provider.Start(t, provider.Say("")), "ollama"), "", "")
	if _, err := r.Chat(t.Context(), "", say("hi"), tools(), nil); err != nil || !slices.Equal(r.notices, []string{"The model's reply was empty."}) {
		t.Errorf("%q, %v", r.notices, err)
	}
}

// stall sends one token, and closes hungUp once its caller has gone.
func stall(began, hungUp chan<- struct{}) provider.Reply {
	return provider.Reply{Raw: func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, `data: {"choices":[{"delta":{"content":"Well"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		close(began)
		<-r.Context().Done()
		close(hungUp)
	}}
}

func await(t *testing.T, event <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(30 * time.Second):
		t.Fatalf("still waiting for %s", what)
	}
}

func TestTokenArrivesAtOnceAndCancellingClosesTheRequest(t *testing.T) {
	hungUp := make(chan struct{})
	r := startRig(t, at(provider.Start(t, stall(make(chan struct{}), hungUp), provider.Say("again")), "openai"), "", "")
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := r.Chat(ctx, "", say("hi"), nil, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	await(t, hungUp, "the request to be closed")
	if m, err := r.Chat(t.Context(), "", say("hi"), nil, nil); m.Text != "again" {
		t.Errorf("the next request: %v", err)
	}
}

func TestBusyProviderIsTriedAgainWhenItSays(t *testing.T) {
	server := provider.Start(t, provider.Fail(429, `{}`, "Retry-After", "1"), provider.Say("now"))
	r, start := startRig(t, at(server, "anthropic"), "", ""), time.Now()
	if m, err := r.Chat(t.Context(), "", say("hi"), nil, nil); m.Text != "now" || time.Since(start) < time.Second || len(r.notices) != 1 {
		t.Errorf("%+v after %v with %q, %v", m, time.Since(start), r.notices, err)
	}
	server.Script(provider.Fail(429, `{}`, "Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)))
	if _, err := r.Chat(t.Context(), "", say("hi"), nil, nil); err == nil || !strings.Contains(fault.From(err).Remedy, "to be left for") || len(server.Requests()) != 1 {
		t.Errorf("told to wait an hour: %v after %d requests", err, len(server.Requests()))
	}
	for _, headers := range [][]string{{"Retry-After-Ms", "121000", "Retry-After", "1"}, {"X-Should-Retry", "false"}} {
		server.Script(provider.Fail(429, `{}`, headers...))
		if _, err := r.Chat(t.Context(), "", say("hi"), nil, nil); err == nil || len(server.Requests()) != 1 {
			t.Errorf("with %q: %v after %d requests", headers, err, len(server.Requests()))
		}
	}
	server.Script(provider.Fail(529, `{}`))
	if _, err := r.Chat(t.Context(), "", say("hi"), nil, nil); !fault.Has(err, model.Busy) || len(server.Requests()) != 3 {
		t.Errorf("always overloaded: %v after %d requests", err, len(server.Requests()))
	}
}

func TestModelThatTakesToolsOnlyWithoutReasoningIsAskedSo(t *testing.T) {
	server := provider.Start(t, provider.Fail(400, `{"error":{"message":"Function tools with reasoning_effort are not supported for m"}}`), provider.Say("ok"))
	r := startRig(t, at(server, "openai"), "", "")
	for range 2 {
		if m, err := r.Chat(t.Context(), "", say("hi"), tools(), nil); m.Text != "ok" || len(r.notices) != 1 {
			t.Fatalf("%+v with %q, %v", m, r.notices, err)
		}
	}
	for i, request := range server.Requests() {
		if strings.Contains(request.Body, `"reasoning_effort":"none"`) != (i > 0) {
			t.Errorf("request %d is %s", i, request.Body)
		}
	}
}

func TestWaitOfTwoMinutesIsBegun(t *testing.T) {
	r := startRig(t, at(provider.Start(t, provider.Fail(429, `{}`, "Retry-After", "120")), "openai"), "", "")
	ctx, cancel := context.WithCancel(t.Context())
	r.noticed = cancel
	if _, err := r.Chat(ctx, "", say("hi"), nil, nil); !errors.Is(err, context.Canceled) || !strings.Contains(r.notices[0], "2m0s") {
		t.Errorf("%q, %v", r.notices, err)
	}
}

func TestServersOwnWaysAreLearntFromItsComplaints(t *testing.T) {
	const responses = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead."
	complain := func(words string) provider.Reply { return provider.Fail(400, `{"error":{"message":"`+words+`"}}`) }
	thinks := provider.Fail(200, `{"choices":[{"message":{"reasoning_content":"Hm"}}]}`)
	for name, c := range map[string]struct {
		kind       string
		first      []provider.Reply
		has, lacks string
	}{
		"Responses":         {"openai", []provider.Reply{complain(responses)}, `"max_output_tokens"`, `"messages"`},
		"a gateway without": {"openai", []provider.Reply{complain(responses), provider.Fail(404, "")}, `"messages"`, `"input"`},
		"completion tokens": {"openai", []provider.Reply{complain("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")}, `"max_completion_tokens"`, `"max_tokens"`},
		"no schemas":        {"openai", []provider.Reply{complain("This response_format type is unavailable now")}, `its JSON Schema: {`, `"response_format"`},
		"thinking":          {"openai", []provider.Reply{thinks}, `"response_format"`, `"temperature"`},
		"thinking, Ollama":  {"ollama", []provider.Reply{provider.Fail(200, `{"message":{"thinking":"Hm"}}`)}, `"format"`, `"temperature"`},
	} {
		t.Run(name, func(t *testing.T) {
			server := provider.Start(t, append(c.first, provider.Say("```json\n"+install+"\n```"))...)
			r := startRig(t, at(server, c.kind), "", "")
			a, err := r.Choose(t.Context(), model.Request{Messages: say("gimp"), Schema: model.Schema(model.Actions(), nil)})
			requests := server.Requests()
			if last := requests[len(requests)-1].Body; err != nil || a.Kind() != "install" || !strings.Contains(last, c.has) || strings.Contains(last, c.lacks) {
				t.Errorf("%v, %v after %s", a, err, last)
			}
		})
	}
}

func TestProviderCheckSaysWhatWorks(t *testing.T) {
	p, server := withProvider(t, "openai", provider.Say(install), provider.Use("search_packages", `{"query":"jq"}`))
	p.run("provider", "check").Exits(0).Says("works  structured", "works  tools")
	server.Script(provider.Say(install))
	p.run("provider", "check").Exits(1).Says("works  structured", "fails  tools", "did not call the tool")
	server.Script(provider.Say("Sure!"), provider.Use("search_packages", `{"query":"jq"}`))
	p.run("provider", "check", "--json").Exits(1).Says(`"works":false`, `"works":true`, "not one JSON object")
}

func TestContextSmallerThanBelievedIsTrimmedAndThePersonTold(t *testing.T) {
	server := provider.Start(t, provider.Fail(400, `{"error":{"code":"context_length_exceeded"}}`), provider.Say("fits"))
	r := startRig(t, at(server, "openai"), "", "")
	messages := append(say("read it"), model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "1", Name: "read_file"}}},
		model.Message{Role: model.Result, CallID: "1", Text: strings.Repeat("line\n", 4000)})
	m, err := r.Chat(t.Context(), "", messages, tools(), nil)
	if m.Text != "fits" || len(r.notices) != 1 || !strings.HasSuffix(server.Requests()[1].Results()[0], "left out to fit the context.]") {
		t.Errorf("%+v with %q, %v", m, r.notices, err)
	}
}

func TestInvariant11ClassRisesOnlyWithConsentAndABadge(t *testing.T) {
	server := provider.Start(t, provider.Fail(400, `{}`), provider.Say("ok"))
	cloud := at(server, "openai")
	cloud.Cloud = true
	r := startRig(t, cloud, "", "")
	if err := r.Raise(t.Context(), policy.Personal, false); !fault.Has(err, egress.CodeClass) || r.Class() != policy.Request {
		t.Errorf("without consent: %v, and the class is %s", err, r.Class())
	}
	if err := errors.Join(r.Raise(t.Context(), policy.Personal, true), r.Raise(t.Context(), policy.Machine, false)); err != nil {
		t.Fatal(err)
	}
	// The failure ends the route. The next must not start again from the lowest class.
	r.Chat(t.Context(), "", say("hi"), nil, nil)
	if _, err := r.Chat(t.Context(), "", say("hi"), nil, nil); err != nil || !slices.Equal(r.badges, []string{"request", "personal", "personal"}) {
		t.Errorf("badges %q, %v", r.badges, err)
	}
}

// agentDir returns the /proc folder of a process's one reeve-agent.
func agentDir(t *testing.T, parent int) string {
	t.Helper()
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		if fields := strings.Fields(string(stat)); len(fields) > 3 && fields[1] == "(reeve-agent)" && fields[3] == fmt.Sprint(parent) {
			return filepath.Dir(path)
		}
	}
	t.Fatal("there is no agent")
	return ""
}

func TestInvariant4AgentIsConfinedAndHoldsOnlyItsTwoSockets(t *testing.T) {
	product.NeedRoot(t) // the agent's /proc is closed to its own account
	r := startRig(t, at(provider.Start(t, provider.Say("ok")), "openai"), key, "")
	if _, err := r.Chat(t.Context(), "", say("hi"), nil, nil); err != nil {
		t.Fatal(err)
	}
	dir := agentDir(t, os.Getpid())
	var held []string
	links, _ := filepath.Glob(dir + "/fd/*")
	for _, link := range links {
		target, _ := os.Readlink(link)
		if strings.HasPrefix(target, "socket:") {
			target = "socket"
		}
		held = append(held, target)
	}
	slices.Sort(held)
	if want := []string{"/dev/null", "/dev/null", "/dev/null", "anon_inode:[eventfd]", "anon_inode:[eventpoll]", "socket", "socket"}; !slices.Equal(held, want) {
		t.Errorf("the agent holds %q", held)
	}
	threads, _ := filepath.Glob(dir + "/task/*/status")
	for _, path := range append(threads, dir+"/status") {
		status, _ := os.ReadFile(path)
		for _, line := range []string{"Seccomp:\t2", "NoNewPrivs:\t1", "CapPrm:\t0000000000000000"} {
			if !strings.Contains(string(status), line) {
				t.Errorf("%s lacks %q", path, line)
			}
		}
	}
	if environ, _ := os.ReadFile(dir + "/environ"); strings.Count(string(environ), "=") != 2 {
		t.Errorf("its environment is more than PATH and LC_ALL: %q", environ)
	}
}

func TestInvariant4KeyInAToolResultIsRefused(t *testing.T) {
	server := provider.Start(t, provider.Say("ok"))
	r := startRig(t, at(server, "openai"), key, "")
	for _, text := range []string{"it is " + key, fmt.Sprintf("it is %x", key)} {
		if _, err := r.Chat(t.Context(), "", say(text), nil, nil); fault.ExitCode(err) != 3 || len(server.Requests()) > 0 {
			t.Errorf("%q: %v, and %d requests", text, err, len(server.Requests()))
		}
	}
}
