package plain

import "testing"

func TestNothingThatActsOnATerminalGetsThrough(t *testing.T) {
	for in, want := range map[string]string{
		"café 👩‍💻\tok\r\n": "café 👩‍💻\tok\n",
		"\x1b]0;title\a":   "�]0;title�",
		"\u009b2J":         "�2J",
		"a\u202eb\u2066c":  "a�b�c",
		"\xff\x9b":         "��",
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
	if got := Clip("one\n  twö three", 8); got != "one twö…" {
		t.Errorf("Clip gave %q", got)
	}
}

func TestSomeCountsWhatItLeavesOut(t *testing.T) {
	words := []string{"a", "b", "c", "d"}
	if got := Some(words, 3); got != "a, b and 2 more" || words[2] != "c" {
		t.Errorf("got %q, and the words are now %q", got, words)
	}
	if got := Some(words, 4); got != "a, b, c and d" {
		t.Errorf("got %q", got)
	}
}

func TestASentenceMayBeginWithAnyLetter(t *testing.T) {
	if got := Sentence("état is missing"); got != "État is missing." {
		t.Errorf("got %q", got)
	}
}
