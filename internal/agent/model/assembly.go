package model

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
)

// An ending is why a reply stopped.
type ending int

const (
	unfinished ending = iota
	finished
	brokenOff // by the server's own word
	cutOff
	offSchema
	refused
)

// An assembly is a reply as it arrives.
type assembly struct {
	onText func(string)
	local  bool // the model is taken to be on this machine
	limit  int  // bytes that it may still take
	greedy bool // the request had a temperature of 0
	whole  bool // it comes as one value, and not as a stream
	ending ending
	read   int // tokens of the request, if the server says

	text     strings.Builder
	calls    []*partialCall
	pieces   []*piece // Anthropic's blocks
	thinking []byte   // Ollama's reasoning
	echo     echo

	textDeltas, callDeltas bool // of chat completions: some have come

	items    []jsontext.Value // of the Responses API
	streamed bool             // their text came before them
	reasoned bool             // one of them is reasoning that can be sent back
}

type partialCall struct {
	index     int
	id, name  string
	arguments []byte
	extra     jsontext.Value
}

func decode(data []byte, event any) error {
	if json.Unmarshal(data, event) != nil {
		return malformed("it is not in this provider's format")
	}
	return nil
}

func (a *assembly) spend(size int) error {
	if a.limit -= size; a.limit < 0 {
		return tooLong()
	}
	return nil
}

// think takes a piece of reasoning. The first ends a reply that was asked for at a temperature of 0.
func (a *assembly) think(reasoning string) error {
	if a.greedy && reasoning != "" {
		return fault.Failed("cannot use a temperature of 0 with a thinking model").WithCode(string(Thinks))
	}
	return a.spend(len(reasoning))
}

func (a *assembly) addText(text string) error {
	if a.greedy && a.text.Len() == 0 && strings.HasPrefix(text, "<think>") {
		return a.think(text)
	}
	if err := a.spend(len(text)); err != nil || text == "" {
		return err
	}
	a.text.WriteString(text)
	a.onText(text)
	return nil
}

// addCall extends the last call with that index, or begins one. Some servers
// number every call 0, so a new ID begins one too, or with no IDs, a name after whole arguments.
func (a *assembly) addCall(index int, id, name, arguments string) error {
	if err := a.spend(len(id) + len(name) + len(arguments)); err != nil {
		return err
	}
	for i := len(a.calls) - 1; i >= 0; i-- {
		if call := a.calls[i]; call.index == index && (id == "" || id == call.id) {
			if id == "" && name != "" && jsontext.Value(call.arguments).IsValid() {
				break
			}
			call.arguments = append(call.arguments, arguments...)
			return nil
		}
	}
	if len(a.calls) == MaxCalls {
		return tooManyCalls()
	}
	a.calls = append(a.calls, &partialCall{index: index, id: id, name: name, arguments: []byte(arguments)})
	return nil
}

// message returns the reply, which is to stand at that position in its conversation.
func (a *assembly) message(position int) (Message, error) {
	switch a.ending {
	case refused:
		return Message{}, fault.Failed("cannot get an answer: the model refused the request").Then("Put it another way.")
	case offSchema:
		return Message{}, malformed("the provider says that it does not fit the schema")
	case cutOff:
		return Message{}, fault.Failed("cannot use the model's reply: it was cut off at the model's limit on length").
			Then("Ask for less, or give the model more room with `reeve provider set … --context TOKENS`.")
	}
	m := Message{Role: Assistant, Text: a.text.String()}
	a.echo.Calls = map[string]jsontext.Value{}
	for i, call := range a.calls {
		if call.id == "" {
			call.id = fmt.Sprintf("call_%d_%d", position, i)
		}
		if len(call.arguments) == 0 {
			call.arguments = []byte("{}")
		}
		m.Calls = append(m.Calls, Call{ID: call.id, Name: call.name, Arguments: string(call.arguments)})
		if call.extra != nil {
			a.echo.Calls[call.id] = call.extra
		}
	}
	m.Echo = a.echo.value()
	if m.Thoughts = signedReply(a.pieces); len(a.thinking) > 0 && len(m.Calls) > 0 {
		thought, _ := json.Marshal(string(a.thinking)) // it came from valid JSON
		m.Thoughts = []jsontext.Value{thought}
	} else if a.reasoned && (m.Text != "" || len(m.Calls) > 0) {
		m.Thoughts = a.items
	}
	return m, m.CheckReply()
}
