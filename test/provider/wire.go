package provider

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

func marshal(value any) string {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return string(data)
}

type stream struct{ http.ResponseWriter }

func (s stream) send(contentType, format string, args ...any) {
	s.Header().Set("Content-Type", contentType)
	fmt.Fprintf(s, format, args...)
	s.ResponseWriter.(http.Flusher).Flush()
}

func (s stream) whole(value object) { s.send("application/json", "%s", marshal(value)) }

// pieces cuts text as a model's tokens would, but into no more than about 200.
func pieces(text string) []string {
	var list []string
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(7, len(runes)/200)) {
		list = append(list, string(piece))
	}
	return list
}

// ending picks the provider's word for how the reply ends.
func (r Reply) ending(finished, calls, cutOff, refused string) string {
	switch {
	case r.Refused:
		return refused
	case r.CutOff:
		return cutOff
	case len(r.Calls) > 0:
		return calls
	}
	return finished
}

func openAI(s stream, r Reply, turn int) {
	finish := r.ending("stop", "tool_calls", "length", "content_filter")
	call := func(i int, arguments string) object {
		return object{"index": i, "id": fmt.Sprintf("call_%d_%d", turn, i), "type": "function",
			"function": object{"name": r.Calls[i].Name, "arguments": arguments}}
	}
	if r.Whole {
		var calls []object
		for i, c := range r.Calls {
			calls = append(calls, call(i, c.Arguments))
		}
		s.whole(object{"object": "chat.completion", "choices": []object{{"index": 0, "finish_reason": finish,
			"message": object{"role": "assistant", "content": r.Text, "refusal": nil, "tool_calls": calls}}}})
		return
	}
	send := func(delta object, finish any) {
		s.send("text/event-stream", "data: %s\n\n", marshal(object{"object": "chat.completion.chunk",
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	}
	send(object{"role": "assistant", "content": nil}, nil)
	for _, piece := range pieces(r.Text) {
		send(object{"content": piece}, nil)
	}
	for i, c := range r.Calls {
		send(object{"tool_calls": []object{call(i, "")}}, nil)
		for _, piece := range pieces(c.Arguments) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	send(object{}, finish)
	s.send("text/event-stream", "data: [DONE]\n\n")
}

// responses is OpenAI's Responses API.
func responses(s stream, r Reply, turn int) {
	output := []object{{"type": "reasoning", "id": fmt.Sprint("rs_", turn), "summary": []any{}, "encrypted_content": "sealed"},
		{"type": "message", "id": fmt.Sprint("msg_", turn), "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": r.Text, "annotations": []any{}}}}}
	for i, c := range r.Calls {
		output = append(output, object{"type": "function_call", "id": fmt.Sprintf("fc_%d_%d", turn, i),
			"call_id": fmt.Sprintf("call_%d_%d", turn, i), "name": c.Name, "arguments": c.Arguments})
	}
	status := r.ending("completed", "completed", "incomplete", "incomplete")
	response := object{"object": "response", "status": status, "error": nil, "output": output, "incomplete_details": nil}
	if status == "incomplete" {
		response["incomplete_details"] = object{"reason": r.ending("", "", "max_output_tokens", "content_filter")}
	}
	if r.Whole {
		s.whole(response)
		return
	}
	send := func(name string, event object) {
		event["type"] = name
		s.send("text/event-stream; charset=utf-8", "event: %s\ndata: %s\n\n", name, marshal(event))
	}
	send("response.created", object{"response": object{"status": "in_progress", "output": []any{}}})
	for i, item := range output {
		if item["type"] == "message" {
			for _, piece := range pieces(r.Text) {
				send("response.output_text.delta", object{"output_index": i, "delta": piece})
			}
		}
		send("response.output_item.done", object{"output_index": i, "item": item})
	}
	send("response."+status, object{"response": response})
}

func anthropic(s stream, r Reply, turn int) {
	stop := r.ending("end_turn", "tool_use", "max_tokens", "refusal")
	call := func(i int, input string) object {
		return object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", turn, i), "name": r.Calls[i].Name, "input": jsontext.Value(input)}
	}
	if r.Whole {
		content := []object{{"type": "text", "text": r.Text}}
		for i, c := range r.Calls {
			content = append(content, call(i, c.Arguments))
		}
		s.whole(object{"type": "message", "role": "assistant", "content": content, "stop_reason": stop})
		return
	}
	send := func(name string, event object) {
		event["type"] = name
		s.send("text/event-stream; charset=utf-8", "event: %s\ndata: %s\n\n", name, marshal(event))
	}
	block := func(index int, start object, delta, field, text string) {
		send("content_block_start", object{"index": index, "content_block": start})
		for _, piece := range pieces(text) {
			send("content_block_delta", object{"index": index, "delta": object{"type": delta, field: piece}})
		}
		send("content_block_stop", object{"index": index})
	}
	send("message_start", object{"message": object{"type": "message", "role": "assistant", "content": []any{}, "stop_reason": nil}})
	send("ping", object{})
	block(0, object{"type": "text", "text": ""}, "text_delta", "text", r.Text)
	for i, c := range r.Calls {
		block(i+1, call(i, "{}"), "input_json_delta", "partial_json", c.Arguments)
	}
	send("message_delta", object{"delta": object{"stop_reason": stop, "stop_sequence": nil}})
	send("message_stop", object{})
}

// ollama has no mark for a refusal.
func ollama(s stream, r Reply, _ int) {
	var calls []object
	for _, c := range r.Calls {
		calls = append(calls, object{"function": object{"name": c.Name, "arguments": jsontext.Value(c.Arguments)}})
	}
	message := func(text string, calls []object) object {
		return object{"role": "assistant", "content": text, "tool_calls": calls}
	}
	reason := r.ending("stop", "stop", "length", "stop")
	if r.Whole {
		s.whole(object{"message": message(r.Text, calls), "done": true, "done_reason": reason})
		return
	}
	send := func(event object) { s.send("application/x-ndjson", "%s\n", marshal(event)) }
	for _, piece := range pieces(r.Text) {
		send(object{"message": message(piece, nil), "done": false})
	}
	if len(calls) > 0 {
		send(object{"message": message("", calls), "done": false})
	}
	send(object{"message": message("", nil), "done": true, "done_reason": reason})
}
