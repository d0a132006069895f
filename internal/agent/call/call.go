// Package call is the Varlink interface between reeve and reeve-agent.
package call

import (
	"reeve/internal/agent/model"
)

// Interface is the interface's name.
const Interface = "org.reeve.agent"

// The methods.
const (
	// Load takes reeve-policy.wasm as a descriptor, which the agent reads and
	// closes before it answers. The module is compiled in the background.
	Load = "Load"
	// Chat takes a Question, and gives an Answer for each piece of text and one at the end.
	Chat = "Chat"
	// Check takes Text, and gives as Text the action that the module found in it.
	Check = "Check"
)

// The agent's descriptors.
const (
	ControlFD = 3 // this interface
	RouteFD   = 4 // plain HTTP/1.1 to reeve-egress
)

// The codes of the agent's own faults.
const (
	Rejected    = "not-an-action" // the text is not an action
	RouteClosed = "route-closed"  // the route ended before a reply began
)

// A Question is one request for one model.
type Question struct {
	Endpoint model.Endpoint `json:"endpoint"`
	Request  model.Request  `json:"request"`
}

// An Answer is a piece of text, the whole message, or a failure that may pass.
type Answer struct {
	Text    string         `json:"text,omitempty"`
	Message *model.Message `json:"message,omitzero"`
	// RetryAfter is how many seconds the provider asked to be left alone. The fault follows.
	RetryAfter float64 `json:"retry_after,omitzero"`
}

// Text is the parameter and the result of Check.
type Text struct {
	Text string `json:"text"`
}
