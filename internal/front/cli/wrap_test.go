package cli

import "testing"

func TestALineGoesOnUnderItsLastColumnAndKeepsACommandWhole(t *testing.T) {
	for text, want := range map[string]string{
		"short\n\nlines":                     "short\n\nlines",
		"one two three four five six":        "one two three four\nfive six",
		"  ! one two three four five":        "  ! one two three\n    four five",
		"  3. one two three four five":       "  3. one two three\n     four five",
		"ok  name  one two three four":       "ok  name  one two\n          three four",
		"a very long first column  and more": "a very long first column  and\n    more",
		"Undo it with `reeve undo 3`.":       "Undo it with\n`reeve undo 3`.",
		"if you type `sl' by mistake":        "if you type `sl' by\nmistake",
		"déjà éprouvé à côté de là":          "déjà éprouvé à côté\nde là",
		"see /a/path/that/is/longer/than/it": "see\n/a/path/that/is/longer/than/it",
	} {
		if got := wrap(text, 20); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		if wrap(text, 0) != text {
			t.Errorf("%q was wrapped with no terminal", text)
		}
	}
}
