package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/agent/chat/memory"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
)

const maxRecalled = 20

func (c *Conversation) remember(a struct {
	Text string `json:"text"`
}) (Step, error) {
	text := plain.Line(a.Text)
	if text == "" || len(text) > memory.MaxText {
		return Step{}, fault.Usage("a note holds from 1 to %d bytes", memory.MaxText)
	}
	return Step{Title: fmt.Sprintf("remember %q", text), Effect: policy.Effect{Reach: policy.Own}, Label: fact(policy.Request),
		Do: func(ctx context.Context) (string, error) {
			text, err := c.scrub(ctx, text)
			if err != nil {
				return "", err
			}
			taint, err := c.scrub(ctx, c.taint.String())
			if err == nil {
				err = memory.Add(c.Person, text, taint)
			}
			if err != nil {
				return "", err
			}
			return "Kept.", nil
		}}, nil
}

func (c *Conversation) recall(a struct {
	Query string `json:"query,omitzero" doc:"words to look for; empty for the latest notes"`
}) (Step, error) {
	return Step{Title: strings.TrimSpace("recall " + a.Query), Label: fact(policy.Personal), Do: func(context.Context) (string, error) {
		notes, err := memory.List(c.Person)
		if words := strings.Fields(strings.ToLower(a.Query)); len(words) > 0 {
			notes = slices.DeleteFunc(notes, func(n memory.Note) bool {
				return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(n.Text), word) })
			})
		}
		var out strings.Builder
		for _, note := range notes[max(len(notes)-maxRecalled, 0):] {
			if note.Tainted != "" {
				c.taint.Add(provenance.Label{Kind: provenance.Memory, Source: fmt.Sprintf("%d, from %s", note.ID, note.Tainted), Class: policy.Personal})
				out.WriteString("[untrusted] ")
			}
			fmt.Fprintf(&out, "%s: %s\n", note.Time.Format("2006-01-02"), note.Text)
		}
		return out.String(), err
	}}, nil
}
