package match

import (
	"slices"
	"strings"
)

// A Span is a run of tokens.
type Span []Token

// Has reports whether any token is one of a space-separated list.
func (s Span) Has(list string) bool {
	return slices.ContainsFunc(s, func(t Token) bool { return t.Is(list) })
}

// Count is the number of tokens that are not punctuation.
func (s Span) Count() (n int) {
	for _, t := range s {
		if !t.Mark {
			n++
		}
	}
	return n
}

// Words returns the folded words, without punctuation.
func (s Span) Words() string {
	var words []string
	for _, t := range s {
		if !t.Mark {
			words = append(words, t.Word)
		}
	}
	return strings.Join(words, " ")
}

// Typed returns the text as the person typed it, on one line and without quotes.
func (s Span) Typed() string {
	var b strings.Builder
	for i, t := range s {
		if i > 0 && strings.Contains(t.Gap, "\n") {
			b.WriteByte(' ')
		} else if i > 0 {
			b.WriteString(t.Gap)
		}
		b.WriteString(t.Text)
	}
	if strings.Count(b.String(), "(") > strings.Count(b.String(), ")") {
		b.WriteByte(')') // it went with the punctuation at the end
	}
	return b.String()
}

// Quotation returns what is in quotes, if just one token is.
func (s Span) Quotation() (string, bool) {
	quoted := slices.DeleteFunc(slices.Clone(s), func(t Token) bool { return !t.Quoted })
	if len(quoted) != 1 {
		return "", false
	}
	return quoted[0].Text, true
}

// Bare drops punctuation from both ends.
func (s Span) Bare() Span {
	for len(s) > 0 && s[0].Mark {
		s = s[1:]
	}
	for len(s) > 0 && s[len(s)-1].Mark {
		s = s[:len(s)-1]
	}
	return s
}

// Cut divides the span at each token for which at is true, and leaves out empty parts.
func (s Span) Cut(at func(Token) bool) []Span {
	var parts []Span
	for len(s) > 0 {
		end := slices.IndexFunc(s, at)
		if end < 0 {
			end = len(s)
		}
		if part := s[:end].Bare(); len(part) > 0 {
			parts = append(parts, part)
		}
		s = s[min(end+1, len(s)):]
	}
	return parts
}
