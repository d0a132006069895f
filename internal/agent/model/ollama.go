package model

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

func ollamaBody(e Endpoint, r Request) any {
	messages := []object{{"role": "system", "content": r.System}}
	names := map[string]string{}
	for _, m := range r.Messages {
		message := object{"role": m.Role, "content": m.Text}
		if m.Role == Result {
			message["tool_call_id"], message["tool_name"] = m.CallID, names[m.CallID]
		}
		if len(m.Thoughts) == 1 {
			message["thinking"] = m.Thoughts[0]
		}
		var calls []object
		for _, call := range m.Calls {
			names[call.ID] = call.Name
			calls = append(calls, object{"id": call.ID, "function": object{"name": call.Name, "arguments": call.object()}})
			message["tool_calls"] = calls
		}
		messages = append(messages, message)
	}
	options := object{"num_ctx": e.Context, "num_predict": e.replyTokens()}
	// Left to itself, Ollama drops what does not fit and says nothing. "think" is
	// left unset: with it off, some thinking models ignore the schema.
	body := object{"model": e.Model, "messages": messages, "stream": true, "options": options,
		"truncate": false, "shift": false}
	if r.Schema != nil {
		body["format"] = r.Schema
	}
	if e.greedy(r) {
		options["temperature"] = 0
	}
	if len(r.Tools) > 0 {
		body["tools"] = functions(r.Tools)
	}
	return body
}

func ollamaEvent(a *assembly, data []byte) error {
	var event struct {
		Error   jsontext.Value `json:"error"`
		Done    bool           `json:"done"`
		Reason  string         `json:"done_reason"`
		Read    int            `json:"prompt_eval_count"`
		Remote  string         `json:"remote_host"`
		Message struct {
			Content  string `json:"content"`
			Thinking string `json:"thinking"`
			Calls    []struct {
				ID       string `json:"id"`
				Function struct {
					Name      string         `json:"name"`
					Arguments jsontext.Value `json:"arguments"`
				} `json:"function"`
			} `json:"tool_calls"`
		} `json:"message"`
	}
	if err := decode(data, &event); err != nil {
		return err
	}
	switch {
	case present(event.Error):
		return midStream(data)
	case event.Remote != "" && a.local: // a cloud model that was copied to another name
		return fault.Failed("cannot use the model: Ollama passes its requests on to %s, and reeve took it for local", plain.Clip(event.Remote, 100)).
			Then("This request has left the machine. Choose another model, or set this one again with --cloud.")
	case event.Reason == "length":
		a.ending = cutOff
	case event.Done:
		a.ending = max(a.ending, finished)
	}
	for _, call := range event.Message.Calls { // each arrives whole
		if !present(call.Function.Arguments) {
			call.Function.Arguments = nil
		}
		if err := a.addCall(len(a.calls), call.ID, call.Function.Name, string(call.Function.Arguments)); err != nil {
			return err
		}
	}
	a.thinking, a.read = append(a.thinking, event.Message.Thinking...), max(a.read, event.Read)
	return cmp.Or(a.think(event.Message.Thinking), a.addText(event.Message.Content))
}
