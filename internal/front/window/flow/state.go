// Package flow is the window without GTK: what it shows, and what each thing
// that the person does comes to. The work itself is package request's.
package flow

import (
	"reeve/internal/agent/provider"
	"reeve/internal/catalogue"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/front/outline"
	"reeve/internal/front/window/apps"
	"reeve/internal/query"
	"reeve/internal/request"
)

// A State is all that the window shows. Nothing that one refers to is ever
// changed, so a copy is safe to keep. Its text is text, never markup.
type State struct {
	Prompt string
	Asking bool // the prompt's words go to the agent, as a conversation

	Found     []Result
	Searching string // why there are no results yet, or what may be missing from them
	Items     []Item
	Question  *Question
	Progress  *host.Progress // nil when no request is running
	Badge     string         // what has gone to which cloud
	// Committed says that the running request may have begun to change
	// something. Only Cancel or Close can then interrupt it.
	Committed bool

	Record   Record
	Settings Settings
	Notice   Item // what came of the last change to the settings
	Saving   int  // changes to the settings that are under way
}

// A Result is a package that a search found. One that is no application may still have an origin.
type Result struct {
	catalogue.Entry
	App apps.App
}

// A Kind says whose words an item holds, and in what tone.
type Kind int

// The kinds.
const (
	Note    Kind = iota // a sentence of reeve's
	Said                // the person's words
	Answer              // the model's words
	Call                // a tool call
	Review              // what a change would do
	Asked               // any other question
	Told                // the answer to a query
	Done                // a success
	Problem             // a fault
)

// An Item is one thing that a request has shown.
type Item struct {
	Kind        Kind
	Title, Text string
	Review      outline.Outline
	Apps        map[string]apps.App // those among the review's packages
	Sections    []query.Section
	Diff        string
	Warnings    []string
	Output      []string // of a script or a unit, quoted
}

// A Question waits for the person. It is about the last item.
type Question struct {
	Title    string
	Doubts   []string // why it needs care: short, and kept in sight however long the item is
	Warnings int      // how many the review has
	Verb     string   // on the button that agrees
	Licences []string // packages whose unfree licence must be accepted too
	Options  []string // one is to be chosen, in place of agreeing
	Secret   bool     // a password is to be typed

	replies chan Reply
}

// A Reply answers a question. The zero value declines.
type Reply struct {
	Agreed   bool
	Licences bool // they are accepted
	Option   int
	Secret   []byte
}

// A Record is what has been changed, and what other agents would like changed.
type Record struct {
	Changes  []protocol.Change // oldest first
	Rows     []query.Row       // the words for each
	Footer   string            // the state of the journal
	Proposed []request.Proposed
	Problem  Item
}

// Settings are the person's model, and the machine's airgap.
type Settings struct {
	Provider    provider.Settings // zero for none
	Key, Airgap bool
}
