package model

import (
	"slices"

	"reeve/internal/base/fault"
)

// A Quirk is a way in which a server or a model differs from what is tried first. It is learnt from
// a failure, whose code it is, and the request is then made again with the quirk in its Endpoint.
type Quirk string

// The quirks.
const (
	Responses        Quirk = "wants-responses"
	Unreasoned       Quirk = "tools-without-reasoning"
	CompletionTokens Quirk = "wants-max-completion-tokens"
	Schemaless       Quirk = "no-json-schema"
	Thinks           Quirk = "thinking-model" // which loops at a temperature of 0; see assembly.think
)

type quirkRow struct {
	Quirk
	notice  string
	phrases []string // of the complaint that shows it
}

// quirks is the table. Of the rows that fit a complaint, the first that has not been tried counts.
func quirks() []quirkRow {
	return []quirkRow{
		{Responses, "", []string{"v1/responses"}},
		{Unreasoned, "This model takes tools only with its reasoning off, so it goes without.", []string{"function tools with reasoning_effort"}},
		{CompletionTokens, "", []string{"use 'max_completion_tokens'", "use max_completion_tokens", "use `max_completion_tokens`"}},
		{Schemaless, "This server takes no JSON schema, so the model is only asked to keep to it.",
			[]string{"response_format", "json_schema", "output_config", "structured output"}},
		{Thinks, "", nil},
	}
}

// Quirks lists them all.
func Quirks() (all []Quirk) {
	for _, row := range quirks() {
		all = append(all, row.Quirk)
	}
	return all
}

// Learn adds the quirk that a fault's code names, and reports whether that was new. A notice is for the person.
func (e *Endpoint) Learn(code string) (notice string, learnt bool) {
	for _, row := range quirks() {
		if string(row.Quirk) == code && !e.has(row.Quirk) {
			e.Quirks = append(slices.Clip(e.Quirks), row.Quirk)
			return row.notice, true
		}
	}
	return "", false
}

func (e Endpoint) has(q Quirk) bool { return slices.Contains(e.Quirks, q) }

// quirk returns the fault for a rejection that a quirk would mend, or nil.
func (e Endpoint) quirk(r Request, status int, body []byte) error {
	rejected := fault.Failed("cannot ask the model: the provider rejects the request with status %d%s", status, quote(body))
	if status == 404 && e.has(Responses) && !e.has(Unreasoned) { // a gateway passed the advice on, and has no such route
		return rejected.WithCode(string(Unreasoned))
	}
	for _, row := range quirks() {
		concerns := e.Kind == OpenAI
		if row.Quirk == Schemaless {
			concerns = r.Schema != nil
		}
		if (status == 400 || status == 404 || status == 422) && concerns && !e.has(row.Quirk) && mentions(body, row.phrases...) {
			return rejected.WithCode(string(row.Quirk))
		}
	}
	return nil
}
