package model

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// responsesBody is for OpenAI's Responses API. Nothing is stored there, so each request holds the whole conversation.
func responsesBody(e Endpoint, r Request) any {
	var input []any
	for _, m := range r.Messages {
		switch {
		case m.Role == Result:
			input = append(input, object{"type": "function_call_output", "call_id": m.CallID, "output": m.Text})
		case len(m.Thoughts) > 0: // the reply's items as they came: reasoning is refused without the item that followed it
			for _, item := range m.Thoughts {
				input = append(input, item)
			}
		default:
			if m.Text != "" || len(m.Calls) == 0 {
				input = append(input, object{"role": m.Role, "content": m.Text})
			}
			for _, call := range m.Calls {
				input = append(input, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": string(call.object())})
			}
		}
	}
	body := object{"model": e.Model, "instructions": r.System, "input": input, "stream": true, "store": false, "max_output_tokens": e.replyTokens()}
	if r.Schema != nil {
		body["text"] = object{"format": object{"type": "json_schema", "name": "reeve_action", "strict": true, "schema": r.Schema}}
	}
	var tools []object
	for _, tool := range r.Tools { // strict, the default here, would make every argument required
		tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Parameters, "strict": false})
		body["tools"] = tools
	}
	return body
}

type responsesReply struct {
	Status     string           `json:"status"`
	Error      jsontext.Value   `json:"error"`
	Output     []jsontext.Value `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input int `json:"input_tokens"`
	} `json:"usage"`
}

func responsesEvent(a *assembly, data []byte) error {
	var event struct {
		Type     string         `json:"type"`
		Delta    any            `json:"delta"`
		Item     jsontext.Value `json:"item"`
		Response jsontext.Value `json:"response"`
	}
	if err := decode(data, &event); err != nil {
		return err
	}
	switch event.Type {
	case "error":
		return midStream(data)
	case "response.output_text.delta":
		text, _ := event.Delta.(string)
		a.streamed = true
		return a.addText(text)
	case "response.output_item.done":
		return a.addItem(event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return a.endResponse(event.Response)
	case "": // a reply that is not streamed
		return a.endResponse(data)
	}
	return nil
}

func (a *assembly) endResponse(data []byte) error {
	var reply responsesReply
	if err := decode(data, &reply); err != nil {
		return err
	} else if present(reply.Error) || reply.Status == "failed" {
		return midStream(data)
	}
	if len(a.items) == 0 {
		for _, item := range reply.Output {
			if err := a.addItem(item); err != nil {
				return err
			}
		}
	}
	switch a.read = reply.Usage.Input; {
	case reply.Incomplete.Reason == "content_filter":
		a.ending = refused
	case reply.Status == "incomplete":
		a.ending = max(a.ending, cutOff)
	case reply.Status == "completed":
		a.ending = max(a.ending, finished)
	}
	return nil
}

// addItem takes one whole item of a reply.
func (a *assembly) addItem(data jsontext.Value) error {
	var item struct {
		Type      string `json:"type"`
		CallID    string `json:"call_id"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Encrypted string `json:"encrypted_content"`
		Content   []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	}
	if err := cmp.Or(decode(data, &item), a.spend(len(data))); err != nil {
		return err
	}
	a.items = append(a.items, slices.Clone(data))
	switch item.Type {
	case "reasoning":
		a.reasoned = a.reasoned || item.Encrypted != ""
	case "function_call":
		return a.addCall(len(a.calls), item.CallID, item.Name, item.Arguments)
	case "message":
		for _, part := range item.Content {
			if part.Type == "refusal" {
				a.ending = refused
			} else if !a.streamed {
				if err := a.addText(part.Text); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
