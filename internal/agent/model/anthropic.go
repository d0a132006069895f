package model

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func anthropicBody(e Endpoint, r Request) any {
	type turn struct {
		Role    Role  `json:"role"`
		Content []any `json:"content"`
	}
	var turns []turn
	for _, m := range r.Messages {
		role, blocks := anthropicBlocks(m)
		// The results of one message's calls must come together, in one user turn.
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, blocks...)
		} else if len(blocks) > 0 {
			turns = append(turns, turn{role, blocks})
		}
	}
	body := object{"model": e.Model, "max_tokens": e.replyTokens(), "system": r.System, "messages": turns, "stream": true}
	if r.Schema != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": r.Schema}}
	}
	var tools []object
	for _, tool := range r.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Parameters})
		// A conversation sends all that came before at each step. This marks its last block for the cache.
		body["tools"], body["cache_control"] = tools, object{"type": "ephemeral"}
	}
	return body
}

func anthropicBlocks(m Message) (Role, []any) {
	if m.Role == Result {
		return User, []any{object{"type": "tool_result", "tool_use_id": m.CallID, "content": m.Text, "is_error": m.Failed}}
	}
	var blocks []any
	for _, block := range m.Thoughts { // the whole reply: a signature covers the order and the bytes of all before it
		blocks = append(blocks, block)
	}
	if blocks != nil {
		return m.Role, blocks
	}
	if strings.TrimSpace(m.Text) != "" { // a blank block is an error
		blocks = append(blocks, object{"type": "text", "text": m.Text})
	}
	for _, call := range m.Calls {
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.object()})
	}
	return m.Role, blocks
}

// A piece is one block of a reply, as it arrives.
type piece struct {
	start           anthropicBlock
	text, signature []byte // its text, its reasoning, or its call's arguments
}

// signedReply returns a reply's blocks as they came, if it has both reasoning and something else.
func signedReply(pieces []*piece) (blocks []jsontext.Value) {
	thoughts := 0
	for _, p := range pieces {
		block := object{"type": p.start.Type}
		switch text := string(p.text); {
		case p.start.Type == "thinking":
			block["thinking"], block["signature"] = text, string(p.signature)
			thoughts++
		case p.start.Type == "redacted_thinking":
			block["data"] = p.start.Data
			thoughts++
		case p.start.Type == "tool_use":
			block["id"], block["name"], block["input"] = p.start.ID, p.start.Name, Call{Arguments: text}.object()
		case strings.TrimSpace(text) == "":
			continue
		default:
			block["text"] = text
		}
		data, _ := json.Marshal(block, json.Deterministic(true)) // its strings came from valid JSON
		blocks = append(blocks, data)
	}
	if thoughts == 0 || thoughts == len(blocks) {
		return nil
	}
	return blocks
}

// An anthropicBlock is a block of content, or a delta to one.
type anthropicBlock struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     jsontext.Value `json:"input"`
	Partial   string         `json:"partial_json"`
	Thinking  string         `json:"thinking"`
	Signature string         `json:"signature"`
	Data      string         `json:"data"`
	Stop      string         `json:"stop_reason"`
}

func anthropicEvent(a *assembly, data []byte) error {
	var event struct {
		Type    string           `json:"type"`
		Index   int              `json:"index"`
		Block   anthropicBlock   `json:"content_block"`
		Delta   anthropicBlock   `json:"delta"`
		Content []anthropicBlock `json:"content"` // of a reply that is not streamed
		Stop    string           `json:"stop_reason"`
	}
	if err := decode(data, &event); err != nil {
		return err
	}
	switch event.Type {
	case "error":
		return midStream(data)
	case "content_block_start":
		event.Block.Input = nil // an empty object, which the deltas replace
		return a.addBlock(event.Index, event.Block)
	case "content_block_delta":
		return a.addBlock(event.Index, event.Delta)
	}
	for index, block := range event.Content {
		if err := a.addBlock(index, block); err != nil {
			return err
		}
	}
	switch event.Stop + event.Delta.Stop {
	case "":
	case "refusal":
		a.ending = refused
	case "schema_enforcement_failed":
		a.ending = max(a.ending, offSchema)
	case "server_timeout", "pause_turn": // it has not ended
	case "max_tokens", "model_context_window_exceeded":
		a.ending = max(a.ending, cutOff)
	default:
		a.ending = max(a.ending, finished)
	}
	return nil
}

func (a *assembly) addBlock(index int, b anthropicBlock) error {
	const framing = 64 // bytes, so that empty blocks count too
	size := len(b.Thinking) + len(b.Signature) + len(b.Data)
	switch b.Type {
	case "text", "tool_use", "thinking", "redacted_thinking":
		a.pieces, size = append(a.pieces, &piece{start: b}), size+framing
	case "text_delta", "input_json_delta", "thinking_delta", "signature_delta":
	default:
		return nil
	}
	arguments := string(b.Input) + b.Partial
	if len(a.pieces) > 0 {
		last := a.pieces[len(a.pieces)-1]
		last.text, last.signature = append(last.text, b.Text+b.Thinking+arguments...), append(last.signature, b.Signature...)
	}
	if b.Type == "tool_use" || b.Type == "input_json_delta" {
		return cmp.Or(a.spend(size+len(b.Text)), a.addCall(index, b.ID, b.Name, arguments))
	}
	return cmp.Or(a.spend(size+len(arguments)), a.addText(b.Text))
}
