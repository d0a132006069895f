package model

import (
	"fmt"
	"strings"
	"testing"

	"reeve/internal/base/fault"
	"reeve/test/provider"
)

func deltas(each ...string) string {
	var stream string
	for _, delta := range each {
		stream += `data: {"choices":[{"delta":` + delta + "}]}\n\n"
	}
	return stream + `data: {"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`
}

func TestWhatAServerWantsBackIsSentBackEvenAfterATrim(t *testing.T) {
	const call = `{"tool_calls":[{"id":"t","function":{"name":"ls","arguments":"{}"}}]}`
	for server, c := range map[string]struct{ stream, want string }{
		"Gemini": {deltas(`{"tool_calls":[{"extra_content":{"google":{"thought_signature":"c2ln"}},"id":"","function":{"name":"ls","arguments":"{}"}}]}`,
			`{"tool_calls":[{"id":"","function":{"name":"ps","arguments":"{}"}}]}`),
			`[{"extra_content":{"google":{"thought_signature":"c2ln"}},"function":{"arguments":"{}","name":"ls"},"id":"call_0_0","type":"function"},` +
				`{"function":{"arguments":"{}","name":"ps"}`},
		"DeepSeek": {deltas(`{"content":null,"reasoning_content":"Let me"}`, `{"reasoning_content":" look."}`, call), `"reasoning_content":"Let me look."`},
		"OpenRouter": {deltas(`{"reasoning":"Let","reasoning_details":[{"type":"reasoning.text","text":"Let","index":0}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","text":" me","signature":""}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","signature":"c2ln"},{"type":"reasoning.encrypted","data":"x"}]}`, call),
			`"reasoning_details":[{"index":0,"signature":"c2ln","text":"Let me","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`},
	} {
		m, pieces, err := read("openai", sse, c.stream)
		if err != nil || len(pieces) > 0 {
			t.Fatalf("%s: shown %q, %v", server, pieces, err)
		}
		long := Request{Messages: []Message{{Role: User, Text: "u"}, m, {Role: Result, Text: strings.Repeat("x", 9000)}}}
		trimmed, _, err := long.Fit(2000)
		if body, _ := endpoint("openai").Body(trimmed); err != nil || !strings.Contains(string(body), c.want) {
			t.Errorf("%s is sent %s, %v", server, body, err)
		}
	}
}

func TestResponsesGetsItsReasoningBackWithTheItemsAfterIt(t *testing.T) {
	contentType, stream := scripted("responses", provider.Use("ls", "{}"))
	m, _, err := read("responses", contentType, stream)
	body, _ := endpoint("responses").Body(Request{Messages: []Message{m}})
	if text := string(body); err != nil || !strings.Contains(text, `"input":[{"encrypted_content":"sealed"`) || !strings.Contains(text, `"id":"fc_0_0"`) {
		t.Errorf("sent back %s, %v", body, err)
	}
}

func TestContentThatComesAsAListIsItsText(t *testing.T) {
	m, _, err := read("openai", sse, deltas(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]},{"type":"text","text":"One"}]}`, `{"content":", two"}`))
	if err != nil || m.Text != "One, two" {
		t.Errorf("%+v, %v", m, err)
	}
}

func TestNoToolHasAnEmptySchema(t *testing.T) {
	r := Request{Tools: []Tool{{"history", "", []byte(`{"type":"object","properties":{}}`)}}}
	for _, kind := range formats() {
		body, _ := endpoint(kind).Body(r)
		contentType, reply := scripted(kind, provider.Use("history", `{"unused":"x"}`))
		m, err := endpoint(kind).Read(r, contentType, strings.NewReader(reply), func(string) {})
		if err != nil || !strings.Contains(string(body), `"properties":{"unused"`) || m.Calls[0].Arguments != "{}" {
			t.Errorf("%s is sent %s, and gives %+v, %v", kind, body, m, err)
		}
	}
}

func TestPromptThatWasCutShowsInTheCountOfTokens(t *testing.T) {
	r := Request{Messages: []Message{{Role: User, Text: strings.Repeat("one two ", 1500) + strings.Repeat("-", 9000)}}}
	for tokens, cut := range map[int]bool{0: false, 2048: true, 3100: false, 8192: true} {
		_, err := endpoint("ollama").Read(r, "", strings.NewReader(fmt.Sprintf(`{"done":true,"prompt_eval_count":%d}`, tokens)), nil)
		if fault.Has(err, Overflow) != cut {
			t.Errorf("%d tokens: %v", tokens, err)
		}
	}
	_, err := endpoint("openai").Read(r, sse, strings.NewReader(deltas()+"\n"+`data: {"choices":[],"usage":{"prompt_tokens":2048}}`), nil)
	if !fault.Has(err, Overflow) {
		t.Errorf("in chat completions: %v", err)
	}
}

func TestOnlyOneWholeCodeFenceIsTakenOff(t *testing.T) {
	for text, want := range map[string]string{"```json\n{}\n```\n": "{}\n", " ```\r\n{}```": "{}", "Sure!\n```\n{}\n```": "", "```\n{}\n``` Done.": "", "```sh\nid\n```": ""} {
		if got := Unfenced(text); want != "" && got != want || want == "" && got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
