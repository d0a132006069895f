// Package plain makes text from outside safe to show: nothing in what it
// returns can move a cursor, retitle a window or reorder what is around it.
package plain

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Text replaces control characters, bidi controls and invalid UTF-8 with
// U+FFFD. It keeps line feeds and tabs, and drops carriage returns.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case Hidden(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line is Text on one line: each run of white space becomes one space.
func Line(s string) string {
	if isLine(s) {
		return s
	}
	return Text(strings.Join(strings.Fields(s), " "))
}

// isLine reports whether s is printable ASCII with single spaces inside it, as most text is.
func isLine(s string) bool {
	last := byte(' ')
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' || s[i] == ' ' && last == ' ' {
			return false
		}
		last = s[i]
	}
	return last != ' '
}

// Clip is Line, cut to at most limit characters with an ellipsis.
func Clip(s string, limit int) string {
	if s = Line(s); utf8.RuneCountInString(s) <= limit {
		return s
	}
	return string([]rune(s)[:max(limit-1, 0)]) + "…"
}

// Hidden reports whether r acts on the display instead of appearing on it.
func Hidden(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// List joins words as a sentence would: "a", "a and b", "a, b and c".
func List(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// Some is a List of at most limit items, whose last counts the words left out.
func Some(words []string, limit int) string {
	if len(words) > limit {
		words = append(words[:limit-1:limit-1], strconv.Itoa(len(words)-limit+1)+" more")
	}
	return List(words)
}

// Either picks one of two, as between two wordings.
func Either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// Minute shows a time as every front end does.
func Minute(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Capital begins s with a capital letter.
func Capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// Sentence makes a sentence of a clause, such as an error's.
func Sentence(clause string) string { return Capital(clause) + "." }

// MadeOf reports whether s has at least one character, and only those of alphabet.
func MadeOf(s, alphabet string) bool { return s != "" && strings.Trim(s, alphabet) == "" }

// OneSlip reports whether a is b with one letter added, dropped or changed, or two swapped.
func OneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// Tail returns the last lines of a program's output that are not blank, each as Clip would have it.
func Tail(output string, limit int) (lines []string) {
	for line := range strings.Lines(output) {
		if line = Clip(line, 400); line != "" {
			lines = append(lines, line)
		}
	}
	return lines[max(len(lines)-limit, 0):]
}
