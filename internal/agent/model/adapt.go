package model

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
)

// adapt returns r in a form that the endpoint takes, whatever its wire format.
func (e Endpoint) adapt(r Request) Request {
	if r.Schema != nil && !e.takesSchema() {
		r.System += "\nAnswer with one JSON value and nothing else. This is its JSON Schema: " + string(r.Schema)
		r.Schema = nil
	}
	r.Tools = slices.Clone(r.Tools)
	for i, tool := range r.Tools {
		if tool.bare() { // Gemini rejects an object without properties, and llama.cpp a tool without an object
			r.Tools[i].Parameters = jsontext.Value(`{"type":"object","properties":{"` + filler + `":{"type":"string","description":"leave it out"}}}`)
		}
	}
	return r
}

// takesSchema is false for Ollama's cloud too, which ignores one without a word.
func (e Endpoint) takesSchema() bool { return !e.has(Schemaless) && (e.Kind != Ollama || e.Local) }

// filler is the one argument that a tool without any is said to take.
const filler = "unused"

// bare reports whether the tool's schema names no argument.
func (t Tool) bare() bool {
	var schema struct {
		Properties map[string]jsontext.Value `json:"properties"`
	}
	json.Unmarshal(t.Parameters, &schema)
	return len(schema.Properties) == 0
}

// withoutFiller takes the filler out of the calls to which adapt offered it.
func (r Request) withoutFiller(calls []Call) {
	for i, call := range calls {
		var arguments map[string]jsontext.Value
		json.Unmarshal([]byte(call.Arguments), &arguments)
		if _, given := arguments[filler]; given && slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == call.Name && t.bare() }) {
			delete(arguments, filler)
			rest, _ := json.Marshal(arguments, json.Deterministic(true))
			calls[i].Arguments = string(rest)
		}
	}
}

// greedy reports whether r is sent with a temperature of 0, which helps a small model to fill in a schema.
// Hosted reasoning models reject any temperature.
func (e Endpoint) greedy(r Request) bool {
	return r.Schema != nil && e.takesSchema() && e.Local && !e.has(Thinks)
}

// smallestCut is the least that a server leaves of a prompt that it cuts, in tokens.
const smallestCut = 500

// checkCount notices from the number of tokens that a server says it read that it dropped
// a part of r: every word takes at least one token, and a prompt that fits leaves room for a reply.
func (e Endpoint) checkCount(r Request, tokens int) error {
	words := 0
	for _, m := range append(slices.Clip(r.Messages), Message{Text: r.System}) {
		for range strings.FieldsFuncSeq(m.Text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
			words++
		}
	}
	if tokens >= smallestCut && tokens < words*9/10 || e.Kind == Ollama && e.Local && tokens >= e.Context {
		return fault.Failed("cannot use the model's reply: the server cut the request to %d tokens", tokens).WithCode(Overflow).
			Then("Give the server a larger context, or tell reeve its real size with `reeve provider set … --context TOKENS`.")
	}
	return nil
}

// Unfenced returns what stands in the code fence that is the whole of text, or else text.
func Unfenced(text string) string {
	opening, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	inside, closed := strings.CutSuffix(rest, "```")
	if opening = strings.ToLower(strings.TrimSpace(opening)); closed && (opening == "```" || opening == "```json") {
		return inside
	}
	return text
}
