package phrase

import (
	"slices"
	"strings"
)

// The grammar is written in patterns, which match tokens:
//
//	word      that word, outside quotes; punctuation before it is passed over
//	word~     that word, or it with an "s"
//	(a|b c)   one of the alternatives
//	[a|b c]   one of them, or nothing
//	<name>    one of the alternatives that the vocabulary has under that name
//	{x}       one token or more, as few as will do, kept as x
//	{x=a|b}   one of the alternatives, kept as x
//	_         any one word or quotation
//	#         a word that starts with a digit
//	*         any tokens, or none
//
// Patterns are read as they are matched, so nothing is compiled at start-up.

// slots holds the parts of a span that a pattern kept.
type slots map[string]span

func (m slots) has(name string) bool { return len(m[name]) > 0 }

type matcher struct {
	in   span
	kept slots
}

// match fits the pattern to the whole span.
func (s span) match(pattern string) (slots, bool) {
	m := matcher{in: s}
	ok := m.either(pattern, 0, func(at int) bool { return len(s[at:].bare()) == 0 })
	return m.kept, ok
}

// fits reports whether the pattern matches the whole span.
func (s span) fits(pattern string) bool {
	_, ok := s.match(pattern)
	return ok
}

// after returns what follows the longest start of the span that the pattern matches.
func (s span) after(pattern string) (span, bool) {
	m, end := matcher{in: s}, 0
	m.either(pattern, 0, func(at int) bool { end = max(end, at); return false })
	return s[end:], end > 0
}

// starts reports whether the pattern matches a start of the span.
func (s span) starts(pattern string) bool {
	m := matcher{in: s}
	return m.either(pattern, 0, func(int) bool { return true })
}

// holds reports whether the pattern matches anywhere in the span.
func (s span) holds(pattern string) bool {
	for i := range s {
		if s[i:].starts(pattern) {
			return true
		}
	}
	return false
}

// before returns what precedes the longest end of the span that the pattern
// matches. It leaves at least one token.
func (s span) before(pattern string) (span, bool) {
	for i := 1; i < len(s); i++ {
		if s[i:].fits(pattern) {
			return s[:i], true
		}
	}
	return s, false
}

// without drops every match of lead from the start, and of tail from the end.
// It leaves at least one token.
func (s span) without(lead, tail string) span {
	for lead != "" {
		rest, found := s.bare().after(lead)
		if !found || len(rest.bare()) == 0 {
			break
		}
		s = rest
	}
	for more := tail != ""; more; {
		s, more = s.bare().before(tail)
	}
	return s.bare()
}

// take finds the first and longest match of the pattern anywhere, and returns
// the span with one dash in its place.
func (s span) take(pattern string) (rest span, kept slots, ok bool) {
	for i := range s {
		if s[i].mark {
			continue
		}
		if tail, found := s[i:].after(pattern); found {
			kept, _ = s[i : len(s)-len(tail)].match(pattern)
			return slices.Concat(s[:i], span{{word: "-", mark: true}}, tail), kept, true
		}
	}
	return s, nil, false
}

// outside finds the first sep that is in no brackets, or the pattern's end.
func outside(pattern string, sep byte) int {
	depth := 0
	for i := range len(pattern) {
		switch c := pattern[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == sep && depth == 0:
			return i
		}
	}
	return len(pattern)
}

func (m *matcher) either(pattern string, at int, next func(int) bool) bool {
	for {
		end := outside(pattern, '|')
		if m.sequence(pattern[:end], at, next) {
			return true
		}
		if end == len(pattern) {
			return false
		}
		pattern = pattern[end+1:]
	}
}

func (m *matcher) sequence(pattern string, at int, next func(int) bool) bool {
	pattern = strings.TrimLeft(pattern, " ")
	if pattern == "" {
		return next(at)
	}
	end := outside(pattern, ' ')
	first := pattern[:end]
	if !strings.ContainsRune("([<{*", rune(first[0])) {
		at, ok := m.word(first, at)
		return ok && m.sequence(pattern[end:], at, next)
	}
	rest := func(at int) bool { return m.sequence(pattern[end:], at, next) }
	if first == "*" {
		return m.stretch(at, rest)
	}
	inner := first[1 : len(first)-1]
	switch first[0] {
	case '(':
		return m.either(inner, at, rest)
	case '[':
		return m.either(inner, at, rest) || rest(at)
	case '<':
		return m.either(vocabulary(inner), at, rest)
	}
	name, body, limited := strings.Cut(inner, "=")
	keep := func(to int) bool {
		if len(m.in[at:to].bare()) == 0 || !rest(to) {
			return false
		}
		if m.kept == nil {
			m.kept = slots{}
		}
		m.kept[name] = m.in[at:to].bare()
		return true
	}
	if limited {
		return m.either(body, at, keep)
	}
	return m.stretch(at, keep)
}

func (m *matcher) stretch(at int, next func(int) bool) bool {
	for ; at <= len(m.in); at++ {
		if next(at) {
			return true
		}
	}
	return false
}

// word matches one token, and returns the position after it.
func (m *matcher) word(want string, at int) (int, bool) {
	for at < len(m.in) && m.in[at].mark && m.in[at].word != want {
		at++
	}
	if at == len(m.in) {
		return at, false
	}
	t := m.in[at]
	switch stem, plural := strings.CutSuffix(want, "~"); {
	case want == "_":
		return at + 1, true
	case t.quoted:
		return at, false
	case want == "#":
		return at + 1, t.word[0] >= '0' && t.word[0] <= '9'
	case plural:
		return at + 1, t.word == stem || strings.TrimSuffix(t.word, "s") == stem
	}
	return at + 1, t.word == want
}

// anyOf turns a list of words into a pattern's alternatives.
func anyOf(list string) string { return strings.ReplaceAll(list, " ", "|") }
