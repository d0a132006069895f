package match

import (
	"slices"
	"strings"
)

// A matcher backtracks. Each of its steps calls next with every position at which it could end, until one call
// returns true.
type matcher struct {
	in    Span
	words Vocabulary
	trail []stretch // of the way that is being tried
	// dead, which may be nil, has a bit for each of the first 64 positions at which a name was found not to match.
	dead map[string]uint64
}

// A stretch is tokens that a slot kept or, without a head, that a wildcard took.
type stretch struct {
	head     string
	from, to int
}

// nesting is what each byte adds to the depth of brackets. Most of matching is the loop of outside, which with this
// table has no branch to mispredict.
var nesting = [256]int8{'(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1}

// outside finds the first sep that is in no brackets, or the pattern's end.
func outside(pattern string, sep byte) int {
	depth := 0
	for i := range len(pattern) {
		c := pattern[i]
		if depth += int(nesting[c]); depth|int(c^sep) == 0 {
			return i
		}
	}
	return len(pattern)
}

func (m *matcher) either(pattern string, at int, next func(int) bool) bool {
	initial := m.initial(at)
	for {
		end := outside(pattern, '|')
		// Most alternatives begin with a word that is not the next one.
		hopeless := end > 0 && pattern[0] >= 'a' && pattern[0] <= 'z' && pattern[0] != initial
		if !hopeless && m.sequence(pattern[:end], at, next) {
			return true
		}
		if end == len(pattern) {
			return false
		}
		pattern = pattern[end+1:]
	}
}

// initial is the first byte of the next word, or 0.
func (m *matcher) initial(at int) byte {
	for ; at < len(m.in); at++ {
		if t := &m.in[at]; !t.Mark && t.Word != "" {
			return t.Word[0]
		}
	}
	return 0
}

func (m *matcher) sequence(pattern string, at int, next func(int) bool) bool {
	for pattern != "" && pattern[0] == ' ' {
		pattern = pattern[1:]
	}
	if pattern == "" {
		return next(at)
	}
	end := outside(pattern, ' ')
	first := pattern[:end]
	if isWord(first) {
		at, ok := m.word(first, at)
		return ok && m.sequence(pattern[end:], at, next)
	}
	return m.element(first, at, func(at int) bool { return m.sequence(pattern[end:], at, next) })
}

func isWord(element string) bool {
	return strings.IndexByte("([<{!", element[0]) < 0 && element != "*" && element != "_"
}

func (m *matcher) element(e string, at int, next func(int) bool) bool {
	switch e[0] {
	case '*':
		return m.anything(at, at, next)
	case '_':
		for at < len(m.in) && m.in[at].Mark {
			at++
		}
		return at < len(m.in) && m.noting(stretch{"", at, at + 1}, next)
	case '(':
		return m.either(e[1:len(e)-1], at, next)
	case '[':
		return m.either(e[1:len(e)-1], at, next) || next(at)
	case '!':
		return !m.element(e[1:], at, func(int) bool { return true }) && next(at)
	case '<':
		name, repeated := strings.CutSuffix(e[1:], ">*")
		if !repeated {
			return m.named(e[1:len(e)-1], at, next)
		}
		// Each round takes its longest match, so that the ways do not multiply.
		for !next(at) {
			end := at
			m.named(name, at, func(to int) bool { end = max(end, to); return false })
			if end == at {
				return false
			}
			at = end
		}
		return true
	}
	head, body, limited := strings.Cut(e[1:len(e)-1], "=")
	keep := func(to int) bool { return len(m.in[at:to].Bare()) > 0 && m.noting(stretch{head, at, to}, next) }
	if limited {
		return m.either(body, at, keep)
	}
	return m.anything(at, at+1, keep)
}

// named matches what the vocabulary has under a name.
func (m *matcher) named(name string, at int, next func(int) bool) bool {
	if m.dead[name]&(1<<at) != 0 {
		return false
	}
	matched := false
	done := m.either(m.words.entry(name), at, func(to int) bool { matched = true; return next(to) })
	if !matched && m.dead != nil {
		m.dead[name] |= 1 << at
	}
	return done
}

func (m *matcher) anything(from, to int, next func(int) bool) bool {
	for ; to <= len(m.in); to++ {
		if m.noting(stretch{"", from, to}, next) {
			return true
		}
	}
	return false
}

func (m *matcher) noting(s stretch, next func(int) bool) bool {
	m.trail = append(m.trail, s)
	done := next(s.to)
	m.trail = m.trail[:len(m.trail)-1]
	return done
}

// longest returns the furthest position at which a match from at ends, or at.
func (m *matcher) longest(pattern string, at int) int {
	end := at
	m.either(pattern, at, func(to int) bool { end = max(end, to); return false })
	return end
}

// word matches one token, and returns the position after it.
func (m *matcher) word(want string, at int) (int, bool) {
	for at < len(m.in) && m.in[at].Mark && m.in[at].Word != want {
		at++
	}
	if at == len(m.in) {
		return at, false
	}
	t := &m.in[at]
	switch last := len(want) - 1; {
	case last > 0 && (want[0] == '%' || want[last] == '%'):
		return at + 1, glob(want, t.Word)
	case t.Quoted:
		return at, false
	case want == "#":
		return at + 1, t.Word != "" && t.Word[0] >= '0' && t.Word[0] <= '9'
	case last > 0 && want[last] == '~':
		return at + 1, t.Word == want[:last] || strings.TrimSuffix(t.Word, "s") == want[:last]
	}
	return at + 1, t.Word == want
}

func glob(want, word string) bool {
	start, rest, open := strings.Cut(want, "%")
	word, ok := strings.CutPrefix(word, start)
	for i := 0; ok && open && i <= len(word); i++ {
		if glob(rest, word[i:]) {
			return true
		}
	}
	return ok && !open && word == ""
}

// fit describes the way that is being tried.
func (m *matcher) fit() (f Fit) {
	unspelt := make([]bool, len(m.in))
	for _, s := range m.trail {
		var slot Slot
		slot.Name, slot.Value, _ = strings.Cut(s.head, ">")
		slot.Name, slot.Type, _ = strings.Cut(slot.Name, ":")
		for i := s.from; i < s.to && (s.head == "" || slot.Type != ""); i++ {
			unspelt[i] = true
		}
		kept := func(outer stretch) bool { return outer.head != "" && outer.from <= s.from && s.to <= outer.to }
		if slot.Words = m.in[s.from:s.to].Bare(); s.head != "" {
			f.Slots = append(f.Slots, slot)
		} else if len(slot.Words) > 0 && !slices.ContainsFunc(m.trail, kept) {
			f.Passed = append(f.Passed, slot.Words)
		}
	}
	for i, t := range m.in {
		if !unspelt[i] && !t.Mark {
			f.Spelt++
		}
	}
	return f
}
