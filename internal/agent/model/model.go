// Package model is what reeve says to a language model and hears back: the
// messages, and their form on the wire for each kind of provider. It opens no
// connection, so the program that shows a request and the one that sends it
// build the same bytes.
package model

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool" // the answer to one tool call
)

// A Message is one item of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text"`

	// Calls are the tools that an Assistant message asks for. Each needs a
	// Result before the next request.
	Calls []Call `json:"calls,omitempty"`
	// Thoughts is what a provider wants back with an Assistant message that had
	// reasoning, in its own form. It is never shown.
	Thoughts []jsontext.Value `json:"thoughts,omitempty"`
	// Echo is like Thoughts, but is wanted back even when what came before it has been trimmed.
	Echo jsontext.Value `json:"echo,omitzero"`

	CallID string `json:"call_id,omitempty"` // the call that a Result answers
	Failed bool   `json:"failed,omitzero"`   // the Result is an error
}

// A Call is a model's request for a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"` // well formed, but perhaps not of a tool that was offered
	// Arguments is what the model wrote. It should be a JSON object, and may be anything.
	Arguments string `json:"arguments"`
}

// A Tool is something that the model may call.
type Tool struct {
	Name        string         `json:"name"` // letters, digits, _ and -
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"` // the JSON Schema of an object
}

// A Request is everything that one exchange sends.
type Request struct {
	System   string         `json:"system"`
	Messages []Message      `json:"messages"`
	Tools    []Tool         `json:"tools,omitempty"`
	Schema   jsontext.Value `json:"schema,omitzero"` // if set, the reply is one value of it
}

// Limits on one reply.
const (
	MaxText  = 256 << 10 // bytes of text, arguments and thoughts together
	MaxCalls = 16
	maxName  = 128      // bytes in a call's ID or name
	maxWire  = 16 << 20 // bytes read: a stream wraps each token in some 300 more
	maxLine  = 1 << 20
)

// size is the number of bytes of content in m.
func (m Message) size() int {
	size := len(m.Text) + len(m.Echo)
	for _, call := range m.Calls {
		size += len(call.ID) + len(call.Name) + len(call.Arguments)
	}
	for _, thought := range m.Thoughts {
		size += len(thought)
	}
	return size
}

// CheckReply reports whether m is an Assistant message within the limits, whose
// calls have well-formed names and distinct IDs.
func (m Message) CheckReply() error {
	switch {
	case m.Role != Assistant || m.CallID != "" || m.Failed:
		return malformed("it is not an assistant's message")
	case m.size() > MaxText:
		return tooLong()
	case len(m.Calls) > MaxCalls:
		return tooManyCalls()
	case !utf8.ValidString(m.Text):
		return malformed("it is not UTF-8")
	}
	seen := map[string]bool{}
	for _, call := range m.Calls {
		if !wellFormed(call.Name) || !wellFormed(call.ID) || seen[call.ID] {
			return malformed(fmt.Sprintf("it calls a tool %.40q with the ID %.40q", call.Name, call.ID))
		}
		seen[call.ID] = true
	}
	return nil
}

func wellFormed(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:"
	return name != "" && len(name) <= maxName && strings.Trim(name, allowed) == ""
}

// object returns the arguments for the providers that take them only as an object.
func (c Call) object() jsontext.Value {
	if value := jsontext.Value(c.Arguments); value.Kind() == '{' && value.IsValid() {
		return value
	}
	return jsontext.Value("{}")
}
