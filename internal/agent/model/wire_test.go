package model

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/base/fault"
	"reeve/test/provider"
)

const sse = "text/event-stream"

// formats are the kinds of provider, and OpenAI's second format.
func formats() []string { return append(provider.Kinds(), "responses") }

func endpoint(kind string) Endpoint {
	switch kind {
	case "responses":
		return Endpoint{Kind: OpenAI, URL: openAIURL, Model: "m", Context: 8192}
	case "openai":
		return Endpoint{Kind: OpenAI, URL: openAIURL + "/chat/completions", Model: "m", Context: 8192}
	}
	dialect, _ := Kind(kind).Dialect()
	return Endpoint{Kind: Kind(kind), URL: dialect.URL, Model: "m", Context: 8192, Local: kind == "ollama"}
}

// scripted returns the content type and the body with which a provider gives that reply.
func scripted(kind string, reply provider.Reply) (string, string) {
	server, recorder := new(provider.Server), httptest.NewRecorder()
	server.Script(reply)
	server.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, endpoint(kind).Address(), nil))
	return recorder.Header().Get("Content-Type"), recorder.Body.String()
}

func read(kind, contentType, body string) (m Message, pieces []string, err error) {
	m, err = endpoint(kind).Read(Request{}, contentType, strings.NewReader(body), func(text string) { pieces = append(pieces, text) })
	return m, pieces, err
}

func TestTextAndCallsArriveAlikeFromEveryProvider(t *testing.T) {
	reply := provider.Reply{Text: "Let me look at both, naïvely.", Calls: []provider.Call{
		{Name: "read_file", Arguments: `{"path":"~/a \"b\".txt"}`}, {Name: "history", Arguments: `{}`}}}
	for _, kind := range formats() {
		for _, reply.Whole = range []bool{false, true} {
			contentType, body := scripted(kind, reply)
			m, pieces, err := read(kind, contentType, body)
			var calls []provider.Call
			for _, call := range m.Calls {
				calls = append(calls, provider.Call{Name: call.Name, Arguments: call.Arguments})
			}
			if err != nil || m.Text != reply.Text || !cmp.Equal(calls, reply.Calls) || strings.Join(pieces, "") != m.Text || reply.Whole != (len(pieces) == 1) {
				t.Errorf("%s, whole %v: %+v in %q, %v", kind, reply.Whole, m, pieces, err)
			}
		}
	}
}

func TestReplyThatIsNotWholeIsAnError(t *testing.T) {
	for _, kind := range formats() {
		cases := map[string]provider.Reply{
			"cut off":           {Text: `{"action":"undo"}`, CutOff: true},
			"longer than":       {Text: strings.Repeat("x", MaxText+1)},
			"it calls a tool":   provider.Use("rm\x1b[2J", "{}"),
			"more than 16 tool": {Calls: make([]provider.Call, MaxCalls+1)},
		}
		for i := range MaxCalls + 1 {
			cases["more than 16 tool"].Calls[i] = provider.Call{Name: "a", Arguments: "{}"}
		}
		if kind != "ollama" {
			cases["refused"] = provider.Reply{Refused: true}
		}
		for cause, reply := range cases {
			for _, reply.Whole = range []bool{false, true} {
				contentType, body := scripted(kind, reply)
				if _, _, err := read(kind, contentType, body); err == nil || !strings.Contains(err.Error(), cause) {
					t.Errorf("%s, whole %v: got %v, want %q", kind, reply.Whole, err, cause)
				}
			}
		}
		contentType, body := scripted(kind, provider.Say(strings.Repeat("words ", 20)))
		half := body[:strings.LastIndex(body[:len(body)/2], "\n")]
		if _, _, err := read(kind, contentType, half); err == nil || !strings.Contains(err.Error(), "broke off") {
			t.Errorf("%s, half a stream: %v", kind, err)
		}
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e)+1)), nil
}

func TestEndlessReplyWithNoTextStillEnds(t *testing.T) {
	for contentType, body := range map[string]io.Reader{sse: endless("\n"), sse + ";x": endless("x"), "application/json": endless(" ")} {
		if _, err := endpoint("openai").Read(Request{}, contentType, body, nil); err == nil || !strings.Contains(err.Error(), "longer than") {
			t.Errorf("%s: %v", contentType, err)
		}
	}
}

func TestProvidersOwnWaysInAStream(t *testing.T) {
	for _, c := range []struct{ kind, stream, want string }{
		{"openai", `data: {"choices":[{"delta":{"refusal":"No."}}]}` + "\r\n\r\n" + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`, "the model refused"},
		{"openai", ": keep-alive\n\n" + `data: {"error":{"message":"boom\u001b[2J"}}`, `(it says "boom�[2J")`},
		{"anthropic", "event: error\n" + `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, `"Overloaded"`},
		{"anthropic", `data: {"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"}}`, "cut off"},
		{"ollama", `{"error":"the input length exceeds the context length"}`, "larger than its context"},
		{"ollama", `{"error":"the prompt is longer than the context length currently available"}`, "larger than its context"},
		{"anthropic", `data: {"type":"error","error":{"type":"overloaded_error"}}`, "overloaded or not ready"},
		{"anthropic", `data: {"type":"message_delta","delta":{"stop_reason":"schema_enforcement_failed"}}`, "does not fit the schema"},
		{"anthropic", `data: {"type":"message_delta","delta":{"stop_reason":"server_timeout"}}`, "broke off"},
		{"openai", `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"abort"}]}`, "broke off"},
		{"openai", `data: {"choices":[{"finish_reason":"error"}]}` + "\n" + `data: {"choices":[{"finish_reason":"stop"}]}`, "broke off"},
		{"openai", `data: {"choices":[{"message":{"content":"a"},"finish_reason":"insufficient_system_resource"}]}`, "broke off"},
		{"openai", `data: {"choices":[{"delta":{"content":"a"},"message":{"content":"a"}}]}`, "broke off"},
		{"openai", `data: [{"error":{"message":"boom"}}]`, `(it says "boom")`},
		{"responses", `data: {"type":"response.failed","response":{"status":"failed","error":{"message":"boom"}}}`, `(it says "boom")`},
		{"responses", `data: {"type":"error","code":"context_length_exceeded","message":"x"}`, "larger than its context"},
		{"ollama", `<html>`, "not in this provider's format"},
	} {
		contentType := sse
		if c.kind == "ollama" {
			contentType = "application/x-ndjson"
		}
		if _, _, err := read(c.kind, contentType, c.stream); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.stream, err, c.want)
		}
	}
}

func TestWhatAStreamRepeatsInAMessageCountsOnce(t *testing.T) {
	const text, call = `"content":"ab"`, `"tool_calls":[{"function":{"name":"f","arguments":"{}"}}]`
	const end = `data: {"choices":[{"message":{` + text + `,` + call + `},"finish_reason":"tool_calls"}]}`
	for _, before := range []string{
		`"delta":{"content":""}`, `"delta":{` + text + `}`, `"delta":{` + call + `}`, `"delta":{` + text + `,` + call + `}`,
		`"delta":{` + text + `},"message":{` + text + `}`,
	} {
		if m, _, err := read("openai", sse, `data: {"choices":[{`+before+"}]}\n"+end); err != nil || m.Text != "ab" || len(m.Calls) != 1 {
			t.Errorf("after %s: got %+v, %v", before, m, err)
		}
	}
	if m, _, err := read("openai", "application/json", `{"choices":[{"message":{`+text+`}}]}`); err != nil || m.Text != "ab" {
		t.Errorf("a whole reply with no reason for its end: got %+v, %v", m, err)
	}
}

func TestAnthropicGetsItsSignedReasoningBack(t *testing.T) {
	m, pieces, err := read("anthropic", sse, `data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}
data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hm."}}
data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}
data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"t","name":"history","input":{}}}
data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}`)
	body, _ := endpoint("anthropic").Body(Request{Messages: []Message{m}})
	const want = `[{"signature":"c2ln","thinking":"Hm.","type":"thinking"},{"id":"t","input":{},"name":"history","type":"tool_use"}]`
	if err != nil || len(pieces) > 0 || !strings.Contains(string(body), want) {
		t.Errorf("shown %q, sent back %s, %v", pieces, body, err)
	}
}

func TestAnthropicGetsAReplyWithReasoningBackInItsOrderAndBytes(t *testing.T) {
	const blocks = `[{"signature":"a","thinking":"","type":"thinking"},{"text":"One\r","type":"text"},` +
		`{"data":"b","type":"redacted_thinking"},{"id":"t","input":{"a":1},"name":"ls","type":"tool_use"}]`
	m, _, err := read("anthropic", "application/json", `{"stop_reason":"tool_use","content":`+blocks+`}`)
	m.Text = "One" // as it is once made plain
	if body, _ := endpoint("anthropic").Body(Request{Messages: []Message{m}}); err != nil || !strings.Contains(string(body), blocks) {
		t.Errorf("sent back %s, %v", body, err)
	}
}

func TestOllamaGetsTheReasoningBehindACallBack(t *testing.T) {
	m, pieces, err := read("ollama", "", `{"message":{"thinking":"Let me"}}
{"message":{"thinking":" look.","tool_calls":[{"function":{"name":"ls"}}]},"done":true}`)
	if body, _ := endpoint("ollama").Body(Request{Messages: []Message{m}}); err != nil || len(pieces) > 0 || !strings.Contains(string(body), `"thinking":"Let me look."`) {
		t.Errorf("shown %q, sent back %s, %v", pieces, body, err)
	}
}

func TestInvariant11ALocalModelThatTurnsOutToBeRemoteIsNotUsed(t *testing.T) {
	const reply = `{"remote_host":"https://far.invalid","message":{"content":"hello"},"done":true}`
	if _, pieces, err := read("ollama", "", reply); err == nil || !strings.Contains(err.Error(), "far.invalid") || len(pieces) > 0 {
		t.Errorf("got %q, %v", pieces, err)
	}
	if _, err := (Endpoint{Kind: Ollama}).Read(Request{}, "", strings.NewReader(reply), func(string) {}); err != nil {
		t.Errorf("set as a cloud: %v", err)
	}
}

func TestOpenAIsOwnHostsAreNotSentMaxTokens(t *testing.T) {
	for host, own := range map[string]bool{"api.openai.com": true, "eu.api.openai.com": true, "mine.openai.azure.com": true, "notapi.openai.com": false, "localhost": false} {
		body, _ := Endpoint{Kind: OpenAI, URL: "https://" + host + "/v1/chat/completions"}.Body(Request{})
		if strings.Contains(string(body), `"max_tokens"`) == own {
			t.Errorf("%s gets %s", host, body)
		}
	}
}

func TestConversationInEachProvidersForm(t *testing.T) {
	request := Request{System: "s", Tools: []Tool{{"ls", "lists", jsontext.Value(`{"properties":{"a":{}}}`)}}, Messages: []Message{
		{Role: User, Text: "u"},
		{Role: Assistant, Calls: []Call{{"1", "ls", `{"a":1}`}, {"2", "ls", `{"broken`}}},
		{Role: Result, CallID: "1", Text: "r"}, {Role: Result, CallID: "2", Text: "e", Failed: true},
	}}
	const function = `"tools":[{"function":{"name":"ls","description":"lists","parameters":{"properties":{"a":{}}}},"type":"function"}]`
	for kind, want := range map[string]string{
		"openai": `{"max_completion_tokens":2048,"messages":[{"content":"s","role":"system"},{"content":"u","role":"user"},` +
			`{"content":"","role":"assistant","tool_calls":[{"function":{"arguments":"{\"a\":1}","name":"ls"},"id":"1","type":"function"},` +
			`{"function":{"arguments":"{}","name":"ls"},"id":"2","type":"function"}]},` +
			`{"content":"r","role":"tool","tool_call_id":"1"},{"content":"e","role":"tool","tool_call_id":"2"}],` +
			`"model":"m","store":false,"stream":true,` + function + `}`,
		"ollama": `{"messages":[{"content":"s","role":"system"},{"content":"u","role":"user"},` +
			`{"content":"","role":"assistant","tool_calls":[{"function":{"arguments":{"a":1},"name":"ls"},"id":"1"},{"function":{"arguments":{},"name":"ls"},"id":"2"}]},` +
			`{"content":"r","role":"tool","tool_call_id":"1","tool_name":"ls"},{"content":"e","role":"tool","tool_call_id":"2","tool_name":"ls"}],` +
			`"model":"m","options":{"num_ctx":8192,"num_predict":2048},"shift":false,"stream":true,` + function + `,"truncate":false}`,
		"responses": `{"input":[{"content":"u","role":"user"},{"arguments":"{\"a\":1}","call_id":"1","name":"ls","type":"function_call"},` +
			`{"arguments":"{}","call_id":"2","name":"ls","type":"function_call"},{"call_id":"1","output":"r","type":"function_call_output"},` +
			`{"call_id":"2","output":"e","type":"function_call_output"}],"instructions":"s","max_output_tokens":2048,"model":"m","store":false,"stream":true,` +
			`"tools":[{"description":"lists","name":"ls","parameters":{"properties":{"a":{}}},"strict":false,"type":"function"}]}`,
		"anthropic": `{"cache_control":{"type":"ephemeral"},"max_tokens":2048,"messages":[{"role":"user","content":[{"text":"u","type":"text"}]},` +
			`{"role":"assistant","content":[{"id":"1","input":{"a":1},"name":"ls","type":"tool_use"},{"id":"2","input":{},"name":"ls","type":"tool_use"}]},` +
			`{"role":"user","content":[{"content":"r","is_error":false,"tool_use_id":"1","type":"tool_result"},{"content":"e","is_error":true,"tool_use_id":"2","type":"tool_result"}]}],` +
			`"model":"m","stream":true,"system":"s","tools":[{"description":"lists","input_schema":{"properties":{"a":{}}},"name":"ls"}]}`,
	} {
		if got, err := endpoint(kind).Body(request); string(got) != want {
			t.Errorf("%s: %v\n%s", kind, err, cmp.Diff(want, string(got)))
		}
	}
}

func TestALargerContextGivesAReplyThatWasCutOffMoreRoom(t *testing.T) {
	for context, want := range map[int]int{4096: 1024, 128_000: 8192, 400_000: 25_000, 1 << 20: 32768} {
		if got := (Endpoint{Context: context}).replyTokens(); got != want {
			t.Errorf("%d gives %d", context, got)
		}
	}
}

func TestAddressAsPeopleGiveIt(t *testing.T) {
	for want, endpoints := range map[string][]Endpoint{
		"http://h/v1/chat/completions": {{Kind: OpenAI, URL: "http://h/v1"}, {Kind: OpenAI, URL: "http://h/v1/chat/completions"}},
		"http://h/v1/responses":        {{Kind: OpenAI, URL: "http://h/v1/responses"}, {Kind: OpenAI, URL: "http://h/v1/chat/completions", Quirks: []Quirk{Responses}}},
		"http://h/v1/messages":         {{Kind: Anthropic, URL: "http://h"}, {Kind: Anthropic, URL: "http://h/v1"}},
		"http://h/api/v1/messages":     {{Kind: Anthropic, URL: "http://h/api"}},
		"http://h/api/chat":            {{Kind: Ollama, URL: "http://h"}, {Kind: Ollama, URL: "http://h/v1"}, {Kind: Ollama, URL: "http://h/api"}},
	} {
		for _, e := range endpoints {
			if e.Address() != want {
				t.Errorf("%+v: got %s", e, e.Address())
			}
		}
	}
}

func TestEachFailureIsOneSentenceWithItsCause(t *testing.T) {
	for _, c := range []struct {
		kind       string
		status     int
		body       string
		want, code string
	}{
		{"openai", 401, `{"error":{"message":"Incorrect API key provided: hunter2"}}`, "wants a valid key", ""},
		{"openai", 429, `{"error":{"code":"insufficient_quota"}}`, "no credit", ""},
		{"openai", 429, `{"error":{"code":"rate_limit_exceeded"}}`, "limiting the rate", Busy},
		{"openai", 400, `{"error":{"code":"context_length_exceeded"}}`, "larger than its context", Overflow},
		{"openai", 400, `{"error":{"type":"exceed_context_size_error"}}`, "larger than its context", Overflow},
		{"openai", 503, `{"error":{"message":"Loading model"}}`, `not ready (it says "Loading model")`, Busy},
		{"openai", 404, `<html>`, "no m at https://api.openai.com/v1/chat/completions", ""},
		{"openai", 400, `{"error":{"message":"one\ntwo"}}`, `status 400 (it says "one two")`, ""},
		{"anthropic", 400, `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, "larger than its context", Overflow},
		{"anthropic", 529, `{"error":{"type":"overloaded_error"}}`, "overloaded", Busy},
		{"anthropic", 429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, "limit on spending", ""},
		{"openai", 429, `{"error":{"code":"project_spend_limit_exceeded"}}`, "limit on spending", ""},
		{"openai", 403, `{"error":{"message":"Region not supported"}}`, "Region not supported", ""},
		{"anthropic", 500, `{"error":{"type":"api_error"}}`, "status 500", Busy},
		{"ollama", 401, `{"error":"unauthorized","signin_url":"x"}`, "not signed in", ""},
		{"openai", 400, `[{"error":{"code":400,"message":"Invalid value","status":"INVALID_ARGUMENT"}}]`, `(it says "Invalid value")`, ""},
		{"openai", 400, `[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}]`, "wants a valid key", ""},
		{"openai", 400, `{"error":"Trying to keep the first 9000 tokens when context the overflows."}`, "larger than its context", Overflow},
		{"openai", 400, `{"error":{"message":"response_format is not known"}}`, "status 400", ""}, // the request had no schema
		{"anthropic", 307, ``, "follows no redirect", ""},
		{"ollama", 404, `{"error":"model 'm' not found"}`, "Ollama does not have m", ""},
		{"ollama", 500, `{"error":"out of memory"}`, `status 500 (it says "out of memory")`, ""},
	} {
		f := fault.From(endpoint(c.kind).Failure(Request{}, c.status, []byte(c.body)))
		if !strings.Contains(f.Message, c.want) || f.Code != c.code || strings.Contains(f.Message, "hunter2") {
			t.Errorf("%d %s: got %+v", c.status, c.body, f)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, kind := range formats() {
		for _, whole := range []bool{false, true} {
			contentType, body := scripted(kind, provider.Reply{Text: "hello", Calls: []provider.Call{{Name: "ls", Arguments: `{"a":1}`}}, Whole: whole})
			f.Add(contentType, body)
		}
	}
	f.Fuzz(func(t *testing.T, contentType, body string) {
		for _, kind := range formats() {
			if m, _, err := read(kind, contentType, body); err == nil {
				if _, err := endpoint(kind).Body(Request{Messages: []Message{m}}); err != nil {
					t.Errorf("%s: a reply that was accepted cannot be sent back: %v", kind, err)
				}
			}
		}
	})
}
