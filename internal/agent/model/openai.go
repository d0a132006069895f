package model

import (
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const openAIURL = "https://api.openai.com/v1"

func openAIBody(e Endpoint, r Request) any {
	messages := []object{{"role": "system", "content": r.System}}
	for _, m := range r.Messages {
		message := object{"role": m.Role, "content": m.Text}
		if m.Role == Result {
			message["tool_call_id"] = m.CallID
		}
		var calls []object
		for _, call := range m.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function",
				"function": object{"name": call.Name, "arguments": string(call.object())}})
			message["tool_calls"] = calls
		}
		messages = append(messages, message)
	}
	body := object{"model": e.Model, "messages": messages, "stream": true}
	// OpenAI's reasoning models reject max_tokens, and many other servers know nothing else.
	if hostedByOpenAI(e.URL) {
		body["max_completion_tokens"], body["store"] = e.replyTokens(), false
	} else {
		body["max_tokens"] = e.replyTokens()
	}
	if r.Schema != nil {
		body["response_format"] = object{"type": "json_schema",
			"json_schema": object{"name": "reeve_action", "strict": true, "schema": r.Schema}}
		if e.Local { // hosted reasoning models reject any temperature
			body["temperature"] = 0
		}
	}
	if len(r.Tools) > 0 {
		if body["tools"] = functions(r.Tools); e.Unreasoned {
			body["reasoning_effort"] = "none"
		}
	}
	return body
}

// hostedByOpenAI also knows the regions, such as eu.api.openai.com, and Azure.
func hostedByOpenAI(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (strings.HasSuffix("."+u.Hostname(), ".api.openai.com") || strings.HasSuffix(u.Hostname(), ".openai.azure.com"))
}

// functions is the form of tools that OpenAI and Ollama share.
func functions(tools []Tool) []object {
	var list []object
	for _, tool := range tools {
		list = append(list, object{"type": "function", "function": tool})
	}
	return list
}

type openAIMessage struct {
	Content string `json:"content"`
	Refusal string `json:"refusal"`
	Calls   []struct {
		Index    *int   `json:"index"`
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

func openAIEvent(a *assembly, data []byte) error {
	var event struct {
		Error   jsontext.Value `json:"error"`
		Choices []struct {
			Delta   openAIMessage  `json:"delta"`
			Message *openAIMessage `json:"message"`
			Finish  string         `json:"finish_reason"`
		} `json:"choices"`
	}
	if err := decode(data, &event); err != nil {
		return err
	}
	if present(event.Error) {
		return midStream(data)
	}
	if len(event.Choices) == 0 {
		return nil // usage, or a filter's notes
	}
	choice := event.Choices[0]
	m := choice.Delta
	if choice.Message != nil {
		m = *choice.Message
	}
	switch {
	case m.Refusal != "" || choice.Finish == "content_filter":
		a.ending = refused
	case choice.Finish == "length":
		a.ending = max(a.ending, cutOff)
	case choice.Finish != "" || choice.Message != nil:
		a.ending = max(a.ending, finished)
	}
	for index, call := range m.Calls {
		if call.Index != nil {
			index = *call.Index
		}
		if err := a.addCall(index, call.ID, call.Function.Name, call.Function.Arguments); err != nil {
			return err
		}
	}
	return a.addText(m.Content)
}
