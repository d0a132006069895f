// Package provenance says where each item of a model's context came from. The
// host sets every label: nothing in an item has a say in its own.
package provenance

import (
	"fmt"
	"slices"

	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
)

// A Kind is a sort of origin. Only Person and Machine are trusted, so the zero
// value and any unknown one taint.
type Kind string

// The kinds.
const (
	Person  Kind = "person"       // typed by the person
	Machine Kind = "machine fact" // numbers and checked names, put into words by reeve

	File      Kind = "file" // also a folder's listing, and a repository
	Removable Kind = "removable device"
	Web       Kind = "web page"
	Command   Kind = "command output"
	Log       Kind = "log text"
	MCP       Kind = "MCP server"
	Speech    Kind = "speech" // anyone in the room can speak
	Memory    Kind = "memory" // written while tainted
)

// A Label is the origin of one item, and how private it is.
type Label struct {
	Kind   Kind         `json:"kind"`
	Source string       `json:"source,omitempty"` // a path, an address or a program
	Class  policy.Class `json:"class"`
}

// Trusted reports whether the item leaves a conversation untainted.
func (l Label) Trusted() bool { return l.Kind == Person || l.Kind == Machine }

// String is one short line, safe to show: "file ~/notes.txt".
func (l Label) String() string { return plain.Clip(string(l.Kind)+" "+l.Source, 100) }

// A Taint is the untrusted content that a conversation has met. It only grows.
// The zero value is untainted.
type Taint struct{ labels []Label }

// Add records that an item has entered the conversation.
func (t *Taint) Add(l Label) {
	if !l.Trusted() && !slices.Contains(t.labels, l) {
		t.labels = append(t.labels, l)
	}
}

// Tainted reports whether any item was untrusted.
func (t *Taint) Tainted() bool { return len(t.labels) > 0 }

// String names what tainted the conversation, earliest first. It is empty if nothing has.
func (t *Taint) String() string {
	const shown = 3
	var names []string
	for _, l := range t.labels[:min(len(t.labels), shown)] {
		names = append(names, l.String())
	}
	if more := len(t.labels) - shown; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return plain.List(names)
}
