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
