package match

import "slices"

// A Vocabulary gives the pattern that each <name> stands for.
type Vocabulary map[string]string

// A Pattern matches tokens. Its notation is:
//
//	word          that word, outside quotes; punctuation before it is passed over
//	word~         that word, or it with an "s"
//	%.deb         a word in which each % stands for any letters, or none
//	(a|b c)       one of the alternatives
//	[a|b c]       one of them, or nothing
//	!(a|b c)      nothing, where none of them comes next
//	<name>        what the vocabulary has under that name
//	<name>*       that, any number of times
//	_             any one word or quotation
//	#             a word that starts with a digit
//	*             any tokens, or none
//	{x}           one token or more, kept in the slot x
//	{x=a|b}       one of the alternatives, kept in x
//	{x:type}      a slot whose words the caller resolves; {x:type=a|b} limits them too
//	{x>v=a|b}     one of the alternatives, which gives x the value v
//
// A pattern is read as it is matched, so nothing is compiled at start-up.
type Pattern struct {
	Text       string
	Vocabulary Vocabulary
}

// Named returns the pattern that has that name.
func (v Vocabulary) Named(name string) Pattern { return Pattern{v.entry(name), v} }

func (v Vocabulary) entry(name string) string {
	text, ok := v[name]
	if !ok {
		panic("match: the vocabulary has no <" + name + ">")
	}
	return text
}

// A Slot is a part of a span that a pattern kept.
type Slot struct {
	Name, Type, Value string
	Words             Span
}

// A Fit is one way in which a pattern matches a span.
type Fit struct {
	Slots []Slot
	// Spelt counts the words that the pattern spells out, outside typed slots.
	Spelt int
	// Passed has what a "*" or a "_" took outside any slot.
	Passed []Span
}

// Slot returns the words of the first slot of that name, or nil.
func (f Fit) Slot(name string) Span {
	for _, slot := range f.Slots {
		if slot.Name == name {
			return slot.Words
		}
	}
	return nil
}

// Has reports whether a slot of that name was filled.
func (f Fit) Has(name string) bool { return f.Slot(name) != nil }

// Each calls yield for each way in which the pattern matches the whole span, until that returns false. Ways with
// shorter slots come first.
func (p Pattern) Each(s Span, yield func(Fit) bool) {
	(&Subject{matcher{in: s, words: p.Vocabulary}}).Each(p.Text, yield)
}

// A Subject is a span that many patterns are tried on. A name that does not match at some place is tried there once.
type Subject struct{ m matcher }

// Subject returns the span as one.
func (v Vocabulary) Subject(s Span) *Subject {
	return &Subject{matcher{in: s, words: v, dead: map[string]uint64{}}}
}

// Each is as [Pattern.Each].
func (s *Subject) Each(pattern string, yield func(Fit) bool) {
	s.m.either(pattern, 0, func(at int) bool { return len(s.m.in[at:].Bare()) == 0 && !yield(s.m.fit()) })
}

// Match returns the first way in which the pattern matches the whole span.
func (p Pattern) Match(s Span) (first Fit, ok bool) {
	p.Each(s, func(f Fit) bool { first, ok = f, true; return false })
	return first, ok
}

// Fits reports whether the pattern matches the whole span.
func (p Pattern) Fits(s Span) bool {
	m := matcher{in: s, words: p.Vocabulary}
	return m.either(p.Text, 0, func(at int) bool { return len(s[at:].Bare()) == 0 })
}

// Is reports whether the pattern matches the one token.
func (p Pattern) Is(t Token) bool { return p.Fits(Span{t}) }

// Starts reports whether the pattern matches a start of the span.
func (p Pattern) Starts(s Span) bool {
	m := matcher{in: s, words: p.Vocabulary}
	return m.either(p.Text, 0, func(int) bool { return true })
}

// In reports whether the pattern matches anywhere in the span.
func (p Pattern) In(s Span) bool {
	for i := range s {
		if p.Starts(s[i:]) {
			return true
		}
	}
	return false
}

// Covers reports whether the span is made of matches of the pattern.
func (p Pattern) Covers(s Span) bool {
	for found := true; found && len(s.Bare()) > 0; {
		s, found = p.After(s)
	}
	return len(s.Bare()) == 0
}

// After returns what follows the longest start of the span that the pattern matches.
func (p Pattern) After(s Span) (Span, bool) {
	m := matcher{in: s, words: p.Vocabulary}
	end := m.longest(p.Text, 0)
	return s[end:], end > 0
}

// TrimStart drops every match from the start of the span, but leaves at least one token.
func (p Pattern) TrimStart(s Span) Span {
	for {
		rest, found := p.After(s.Bare())
		if !found || len(rest.Bare()) == 0 {
			return s.Bare()
		}
		s = rest
	}
}

// TrimEnd drops every match from the end of the span, but leaves at least one token.
func (p Pattern) TrimEnd(s Span) Span {
	s = s.Bare()
	for i := 1; i < len(s); i++ {
		if p.Fits(s[i:]) {
			s, i = s[:i].Bare(), 0
		}
	}
	return s
}

// Take finds the first and longest match anywhere, and returns the span with one dash in its place.
func (p Pattern) Take(s Span) (Span, bool) {
	for i := range s {
		if s[i].Mark {
			continue
		}
		if tail, found := p.After(s[i:]); found {
			return slices.Concat(s[:i], Span{Mark("-")}, tail), true
		}
	}
	return s, false
}
