package model

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An echo is what servers of chat completions add to a reply, and refuse the next request without.
type echo struct {
	Reasoning string                    `json:"reasoning_content,omitempty"` // DeepSeek's
	Details   []object                  `json:"reasoning_details,omitempty"` // OpenRouter's
	Extra     jsontext.Value            `json:"extra_content,omitzero"`      // Gemini's
	Calls     map[string]jsontext.Value `json:"calls,omitempty"`             // Gemini's, by the ID of a call
}

// addDetail takes a fragment of OpenRouter's reasoning. Text and summaries come in pieces, and a signature closes a text.
func (e *echo) addDetail(detail object) {
	field := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}
	kind, _ := detail["type"].(string)
	if last := len(e.Details) - 1; last >= 0 && field[kind] != "" && e.Details[last]["type"] == kind {
		open := e.Details[last]
		if signature, _ := open["signature"].(string); signature == "" {
			before, _ := open[field[kind]].(string)
			piece, _ := detail[field[kind]].(string)
			for name, value := range detail {
				if value != nil && value != "" {
					open[name] = value
				}
			}
			open[field[kind]] = before + piece
			return
		}
	}
	if detail != nil {
		e.Details = append(e.Details, detail)
	}
}

// value is the echo's form in a Message, and nil if it is empty.
func (e echo) value() jsontext.Value {
	data, _ := json.Marshal(e, json.Deterministic(true)) // it came from valid JSON
	if string(data) == "{}" {
		return nil
	}
	return data
}

// into adds the echo to a message in its wire form.
func (e echo) into(message object) {
	if e.Reasoning != "" {
		message["reasoning_content"] = e.Reasoning
	}
	if len(e.Details) > 0 {
		message["reasoning_details"] = e.Details
	}
	if e.Extra != nil {
		message["extra_content"] = e.Extra
	}
}
