package model

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
)

// A Kind is a wire format.
type Kind string

// The kinds.
const (
	Ollama    Kind = "ollama"
	OpenAI    Kind = "openai" // and any server that speaks its chat completions
	Anthropic Kind = "anthropic"
)

// A Dialect is what is particular to one kind of provider.
type Dialect struct {
	URL      string            // its usual address
	Path     string            // under that address
	KeyStyle string            // how egress sends a key, where that is not as a bearer token
	Headers  map[string]string // others that it needs

	body  func(Endpoint, Request) any
	event func(*assembly, []byte) error // takes one event of a stream, or a whole reply
}

// Dialect returns the kind's dialect, and false for a kind that does not exist.
func (k Kind) Dialect() (Dialect, bool) {
	dialect, known := map[Kind]Dialect{
		Ollama: {URL: "http://127.0.0.1:11434", Path: "/api/chat", body: ollamaBody, event: ollamaEvent},
		OpenAI: {URL: openAIURL, Path: "/chat/completions", body: openAIBody, event: openAIEvent},
		Anthropic: {URL: "https://api.anthropic.com", Path: "/v1/messages", body: anthropicBody, event: anthropicEvent,
			KeyStyle: "x-api-key", Headers: map[string]string{"Anthropic-Version": "2023-06-01"}},
	}[k]
	return dialect, known
}

// An Endpoint is one model at one provider. Its Kind must exist.
type Endpoint struct {
	Kind    Kind    `json:"kind"`
	URL     string  `json:"url"` // without a slash at its end
	Model   string  `json:"model"`
	Context int     `json:"context"` // tokens, request and reply together
	Local   bool    `json:"local"`
	Quirks  []Quirk `json:"quirks,omitempty"`
}

// dialect is the kind's, except that OpenAI's own service, and any server that asks for it, gets the Responses API.
func (e Endpoint) dialect() Dialect {
	dialect, _ := e.Kind.Dialect()
	own := hostedAt(e.URL, ".api.openai.com") && !strings.HasSuffix(e.URL, dialect.Path)
	if e.Kind == OpenAI && !e.has(Unreasoned) && (own || e.has(Responses) || strings.HasSuffix(e.URL, responsesPath)) {
		dialect.Path, dialect.body, dialect.event = responsesPath, responsesBody, responsesEvent
	}
	return dialect
}

const responsesPath = "/responses"

// Address is the URL to which requests are posted.
func (e Endpoint) Address() string {
	dialect, _ := e.Kind.Dialect()
	// People give the address as their other tools want it: with the version, or whole.
	base := strings.TrimSuffix(e.URL, dialect.Path)
	switch e.Kind {
	case OpenAI:
		base = strings.TrimSuffix(base, responsesPath)
	case Anthropic:
		base = strings.TrimSuffix(base, "/v1")
	case Ollama:
		base = strings.TrimSuffix(strings.TrimSuffix(base, "/v1"), "/api")
	}
	return base + e.dialect().Path
}

// replyTokens is the room that a reply gets, reasoning included. A provider rejects
// more than its model can write, so it passes 8192 only where the context is very large.
func (e Endpoint) replyTokens() int { return min(e.Context/4, max(8192, e.Context/16), 32768) }

// Body returns the bytes that are posted for r.
func (e Endpoint) Body(r Request) ([]byte, error) {
	return json.Marshal(e.dialect().body(e, e.adapt(r)), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

type object = map[string]any

// Read reads a successful reply to r, streamed or whole, and hands each piece
// of its text to onText. A reply that is refused, cut off or past a limit is an error.
func (e Endpoint) Read(r Request, contentType string, body io.Reader, onText func(string)) (Message, error) {
	dialect := e.dialect()
	a := &assembly{onText: onText, local: e.Local, greedy: e.greedy(r), whole: !isEventStream(contentType), limit: MaxText}
	wire := &io.LimitedReader{R: body, N: maxWire}
	err := events(e.Kind, contentType, wire, func(data []byte) error { return dialect.event(a, data) })
	switch {
	case wire.N == 0 || errors.Is(err, bufio.ErrTooLong):
		return Message{}, tooLong()
	case errors.Is(err, io.ErrUnexpectedEOF) || err == nil && (a.ending == unfinished || a.ending == brokenOff):
		return Message{}, fault.Failed("cannot use the model's reply: it broke off before its end").Then("Try again.")
	case err != nil:
		return Message{}, err
	}
	if err := e.checkCount(r, a.read); err != nil {
		return Message{}, err
	}
	m, err := a.message(len(r.Messages))
	r.withoutFiller(m.Calls)
	return m, err
}

func isEventStream(contentType string) bool {
	return strings.HasPrefix(strings.ToLower(contentType), "text/event-stream")
}

// events calls each with the JSON values of a reply: server-sent events, one
// value a line for Ollama, or else the one value that is the whole body.
func events(kind Kind, contentType string, body io.Reader, each func([]byte) error) error {
	sse := isEventStream(contentType)
	if !sse && kind != Ollama {
		data, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return each(data)
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		data = bytes.TrimSpace(data)
		if sse && !isData || len(data) == 0 || string(data) == "[DONE]" {
			continue
		}
		if err := each(data); err != nil {
			return cmp.Or(lines.Err(), err) // a read that failed explains a line that is not whole
		}
	}
	return lines.Err()
}
