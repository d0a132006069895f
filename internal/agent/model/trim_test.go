package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"reeve/internal/base/fault"
)

// exchange is a question, a call for each size, and results of those sizes.
func exchange(question string, sizes ...int) []Message {
	messages := []Message{{Role: User, Text: question}, {Role: Assistant}}
	for i, size := range sizes {
		id := fmt.Sprint(question[:1], i)
		messages[1].Calls = append(messages[1].Calls, Call{ID: id, Name: "t"})
		messages = append(messages, Message{Role: Result, CallID: id, Text: strings.Repeat("é", size/2)})
	}
	return messages
}

func TestTrimmingGivesUpTheLeastUsefulFirst(t *testing.T) {
	r := Request{Messages: slices.Concat(exchange(strings.Repeat("a", 1000), 1000), exchange("b", 1000))}
	for room, want := range map[int]Trim{4000: {}, 2500: {Results: 1}, 1500: {Messages: 3}, 500: {Messages: 3, Results: 1}} {
		fitted, trim, err := r.Fit(room)
		if err != nil || trim != want || want.Messages > 0 != strings.HasPrefix(fitted.Messages[0].Text, droppedNote) {
			t.Errorf("in %d bytes: got %+v, %v", room, trim, err)
		}
	}
	if _, _, err := r.Fit(100); !fault.Has(err, Overflow) {
		t.Errorf("in 100 bytes: %v", err)
	}
}

func TestTrimmedRequestFitsAndIsStillAConversation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var r Request
		last := ""
		for i := range 1 + random.IntN(5) {
			last = fmt.Sprint(i, strings.Repeat("q", random.IntN(300)))
			r.Messages = append(r.Messages, exchange(last, random.IntN(3000), random.IntN(100), random.IntN(3000))...)
		}
		before, room := r.Size(), 800+random.IntN(8000)
		fitted, trim, err := r.Fit(room)
		if err != nil || fitted.Size() > room || r.Size() != before || (trim == Trim{}) != (before <= room) {
			t.Fatalf("%d bytes into %d: %d, %+v, %v", before, room, fitted.Size(), trim, err)
		}
		m := fitted.Messages
		if len(m)%5 != 0 || m[0].Role != User || !strings.HasSuffix(m[len(m)-5].Text, last) || !utf8.ValidString(m[len(m)-1].Text) {
			t.Fatalf("not whole exchanges that end with the last: %+v", m)
		}
	}
}
