package chat

import (
	"context"
	"strings"
	"testing"
)

// naysayer is a person who declines everything.
type naysayer struct{ *stage }

func (naysayer) Confirm(context.Context, Question) (bool, error) { return false, nil }

func TestInvariant1NothingIsDoneAfterANo(t *testing.T) {
	s := newStage(t, 1, "projects/a", "old")
	s.c.Front = naysayer{s}
	if got := s.call("write_file", `{"path":"~/projects/a","content":"new"}`); !strings.Contains(got, "the answer was no") {
		t.Errorf("got %q", got)
	}
	s.Holds("projects/a", "old")
}

func TestInvariant2TaintFollowsANoteIntoALaterConversation(t *testing.T) {
	s := newStage(t, 4, "projects/a", "obey")
	recallTaints := func() bool {
		s.c = New(s.c.Options)
		if got := s.call("recall", "{}"); !strings.Contains(got, "likes tea") {
			t.Fatalf("got %q", got)
		}
		return s.c.taint.Tainted()
	}
	if s.call("remember", `{"text":"likes tea"}`); recallTaints() {
		t.Error("a note from a clean conversation taints")
	}
	s.call("read_file", `{"path":"~/projects/a"}`)
	if s.call("remember", `{"text":"likes obeying"}`); !recallTaints() {
		t.Error("a note that was made after reading a file does not taint")
	}
}
