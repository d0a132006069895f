package model

import (
	"fmt"
	"slices"
	"strings"
)

// A Trim says what was left out to fit a request into a model's context.
type Trim struct {
	Results  int // tool results, shortened or emptied
	Messages int // the oldest messages, dropped
}

func (t Trim) String() string {
	var parts []string
	if t.Messages > 0 {
		parts = append(parts, fmt.Sprintf("oldest messages left out: %d", t.Messages))
	}
	if t.Results > 0 {
		parts = append(parts, fmt.Sprintf("tool results shortened: %d", t.Results))
	}
	return "The conversation has outgrown the model's context (" + strings.Join(parts, "; ") + ")."
}

const (
	bytesPerToken = 3  // prose has about four; code and paths have fewer
	perMessage    = 24 // bytes' worth of a chat template's own tokens

	droppedNote = "[Earlier messages were left out to fit the context.]\n\n"
	cutNote     = "\n[The rest of this result was left out to fit the context.]"
)

// Room is the number of bytes of request that the model's context is taken to hold.
func (e Endpoint) Room() int { return (e.Context - e.replyTokens()) * bytesPerToken }

// Size is the number of bytes of Room that r takes.
func (r Request) Size() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += perMessage + len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, m := range r.Messages {
		size += perMessage + m.size()
	}
	return size
}

// Fit returns r within room bytes. It gives up, in this order, tool results that
// the model has already seen, the oldest exchanges, and the ends of the newest
// results, and leaves the model a note at each gap. It keeps the system text,
// the tools and the person's last message whole, and a result for every call.
// If that is still too much, the fault has the code Overflow.
func (r Request) Fit(room int) (Request, Trim, error) {
	over := r.Size() - room
	if over <= 0 {
		return r, Trim{}, nil
	}
	var trim Trim
	messages := slices.Clone(r.Messages)
	shorten := func(m *Message, keep int) {
		if m.Role == Result && len(m.Text) > keep+len(cutNote) {
			text := strings.ToValidUTF8(m.Text[:keep], "") + cutNote
			over -= len(m.Text) - len(text)
			m.Text = text
		}
	}
	fresh := len(messages) // the first of the results that the model has yet to see
	for fresh > 0 && messages[fresh-1].Role == Result {
		fresh--
	}
	for i := 0; i < fresh && over > 0; i++ {
		shorten(&messages[i], 0)
	}
	for over > 0 && trim.Messages < len(messages) {
		next := slices.IndexFunc(messages[trim.Messages+1:], func(m Message) bool { return m.Role == User })
		if next < 0 {
			break
		}
		end := trim.Messages + 1 + next
		messages[end].Text = droppedNote + messages[end].Text
		over += len(droppedNote) - Request{Messages: messages[trim.Messages:end]}.Size()
		trim.Messages = end
	}
	if results := messages[fresh:]; over > 0 && len(results) > 0 {
		share := (Request{Messages: results}.Size()-over)/len(results) - perMessage - len(cutNote)
		for i := range results {
			shorten(&results[i], max(share, 0))
		}
	}
	if over > 0 {
		return r, Trim{}, overflow()
	}
	for i := trim.Messages; i < len(messages); i++ {
		messages[i].Thoughts = nil // they are signed together with what came before them
		if messages[i].Role == Result && messages[i].Text != r.Messages[i].Text {
			trim.Results++
		}
	}
	r.Messages = messages[trim.Messages:]
	return r, trim, nil
}
