package model

import "slices"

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

// A rejection is a server's answer to a request that it does not take.
type rejection struct {
	Endpoint
	request Request
	status  int
	body    []byte
}

func (r rejection) openAISays(phrases ...string) bool {
	return r.Kind == OpenAI && mentions(r.body, phrases...)
}

type quirkRow struct {
	Quirk
	notice string
	shows  func(rejection) bool
}

// quirks is the table. Of the rows that a rejection shows, the first that has not been tried counts.
func quirks() []quirkRow {
	return []quirkRow{
		{Responses, "", func(r rejection) bool { return r.openAISays("v1/responses") }},
		{Unreasoned, "This model takes tools only with its reasoning off, so it goes without.", func(r rejection) bool {
			// A gateway may pass on the advice to use the Responses API, and have no such route.
			return r.status == 404 && r.has(Responses) || r.openAISays("function tools with reasoning_effort")
		}},
		{CompletionTokens, "", func(r rejection) bool {
			return r.openAISays("use 'max_completion_tokens'", "use max_completion_tokens", "use `max_completion_tokens`")
		}},
		{Schemaless, "This server takes no JSON schema, so the model is only asked to keep to it.", func(r rejection) bool {
			return r.request.Schema != nil && mentions(r.body, "response_format", "json_schema", "output_config", "structured output")
		}},
		{Thinks, "", func(rejection) bool { return false }}, // a reply shows it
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

// quirk returns the one that would mend the rejection, if any would.
func (r rejection) quirk() Quirk {
	if !slices.Contains([]int{400, 404, 422}, r.status) || overflowed(r.body) {
		return ""
	}
	for _, row := range quirks() {
		if !r.has(row.Quirk) && row.shows(r) {
			return row.Quirk
		}
	}
	return ""
}
