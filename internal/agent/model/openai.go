package model

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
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
		var back echo
		json.Unmarshal(m.Echo, &back) // most messages have none
		back.into(message)
		var calls []object
		for i, call := range m.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function",
				"function": object{"name": call.Name, "arguments": string(call.object())}})
			echo{Extra: back.Calls[call.ID]}.into(calls[i])
			message["tool_calls"] = calls
		}
		messages = append(messages, message)
	}
	body := object{"model": e.Model, "messages": messages, "stream": true}
	// OpenAI's reasoning models reject max_tokens, and many other servers know nothing else.
	switch {
	case hostedAt(e.URL, ".api.openai.com") || hostedAt(e.URL, ".openai.azure.com"):
		body["max_completion_tokens"], body["store"] = e.replyTokens(), false
	case e.has(CompletionTokens):
		body["max_completion_tokens"] = e.replyTokens()
	default:
		body["max_tokens"] = e.replyTokens()
	}
	if e.Local { // for checkCount: it is local servers that cut a prompt, and some hosted ones reject the option
		body["stream_options"] = object{"include_usage": true}
	}
	if r.Schema != nil {
		body["response_format"] = object{"type": "json_schema",
			"json_schema": object{"name": "reeve_action", "strict": true, "schema": r.Schema}}
	}
	if e.greedy(r) {
		body["temperature"] = 0
	}
	if len(r.Tools) > 0 {
		if body["tools"] = functions(r.Tools); e.has(Unreasoned) {
			body["reasoning_effort"] = "none"
		}
	}
	return body
}

// hostedAt reports whether an address is at a domain, which begins with a dot, or under it.
func hostedAt(address, domain string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.HasSuffix("."+u.Hostname(), domain)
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
	Content   jsontext.Value   `json:"content"` // text, or a list of parts
	Refusal   string           `json:"refusal"`
	Reasoning string           `json:"reasoning_content"`
	Unechoed  any              `json:"reasoning"`
	Details   []jsontext.Value `json:"reasoning_details"`
	Extra     jsontext.Value   `json:"extra_content"`
	Calls     []struct {
		Extra    jsontext.Value `json:"extra_content"`
		Index    *int           `json:"index"`
		ID       string         `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

func openAIEvent(a *assembly, data []byte) error {
	if jsontext.Value(data).Kind() == '[' && complaint(data) != "" {
		return midStream(data)
	}
	var event struct {
		Usage struct {
			Prompt int `json:"prompt_tokens"`
		} `json:"usage"`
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
	if a.read = max(a.read, event.Usage.Prompt); len(event.Choices) == 0 {
		return nil // usage, or a filter's notes
	}
	choice := event.Choices[0]
	m := a.news(choice.Delta, choice.Message)
	switch {
	case m.Refusal != "" || choice.Finish == "content_filter":
		a.ending = refused
	case choice.Finish == "length":
		a.ending = max(a.ending, cutOff)
	case choice.Finish == "abort" || choice.Finish == "error" || choice.Finish == "insufficient_system_resource": // vLLM, OpenRouter, DeepSeek
		a.ending = max(a.ending, brokenOff)
	case choice.Finish != "" || choice.Message != nil && a.whole:
		a.ending = max(a.ending, finished)
	}
	for index, call := range m.Calls {
		if call.Index != nil {
			index = *call.Index
		}
		if err := a.addCall(index, call.ID, call.Function.Name, call.Function.Arguments); err != nil {
			return err
		} else if present(call.Extra) {
			a.calls[len(a.calls)-1].extra = call.Extra
		}
	}
	return cmp.Or(a.addEcho(m), a.addContent(m.Content))
}

// news returns what an event adds. Some servers repeat their deltas in a message, beside them or at the end.
func (a *assembly) news(delta openAIMessage, message *openAIMessage) openAIMessage {
	a.textDeltas = a.textDeltas || present(delta.Content) && string(delta.Content) != `""`
	a.callDeltas = a.callDeltas || len(delta.Calls) > 0
	switch {
	case message == nil:
		return delta
	case !a.textDeltas && !a.callDeltas:
		return *message
	case !a.textDeltas:
		delta.Content = message.Content
	case !a.callDeltas:
		delta.Calls = message.Calls
	}
	delta.Refusal = cmp.Or(delta.Refusal, message.Refusal)
	return delta
}

func (a *assembly) addEcho(m openAIMessage) error {
	size := len(m.Extra)
	if present(m.Extra) {
		a.echo.Extra = m.Extra
	}
	for _, data := range m.Details {
		var detail object
		if err := decode(data, &detail); err != nil {
			return err
		}
		before := len(a.echo.Details)
		if a.echo.addDetail(detail); len(a.echo.Details) > before {
			size += len(data)
			continue
		}
		for _, name := range []string{"text", "summary"} { // of a piece, only these add up
			piece, _ := detail[name].(string)
			size += len(piece)
		}
	}
	a.echo.Reasoning += m.Reasoning
	if unechoed, _ := m.Unechoed.(string); unechoed != "" && a.greedy {
		return a.think(unechoed)
	}
	return cmp.Or(a.spend(size), a.think(m.Reasoning))
}

func (a *assembly) addContent(content jsontext.Value) error {
	var text string
	var parts []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	var err error
	if content.Kind() == '[' {
		err = decode(content, &parts)
	} else if present(content) {
		err = decode(content, &text)
	}
	for _, part := range parts {
		if part.Type == "text" { // and not, as from Mistral, thinking
			text += part.Text
		}
	}
	return cmp.Or(err, a.addText(text))
}
