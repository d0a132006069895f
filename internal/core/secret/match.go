package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// MinLength is the fewest bytes that a value can have and still not turn up in
// ordinary text by chance.
const MinLength = 8

// A Matcher finds known values by identity: as they are, in hex, and in base64
// at any alignment; broken by white space; and under up to three layers of JSON
// and URL escaping. Only a whole value matches. The zero Matcher finds nothing.
type Matcher struct {
	filter  [1 << 10]uint64   // a bit for the hash of each key of forms
	forms   map[uint64][]form // by their first eight bytes
	longest int               // form
}

type form struct {
	text  []byte
	label string
}

// A hit is a form that was found, at text[start:end].
type hit struct {
	start, end int
	label      string
}

// Add makes m find value, and report it as label. A value shorter than MinLength is ignored.
func (m *Matcher) Add(label string, value []byte) {
	if m.forms == nil {
		m.forms = map[uint64][]form{}
	}
	for _, text := range forms(value) {
		key := binary.LittleEndian.Uint64(text)
		m.filter[slot(key)/64] |= 1 << (slot(key) % 64)
		m.forms[key] = append(m.forms[key], form{text, label})
		m.longest = max(m.longest, len(text))
	}
}

// Empty reports whether m has no value to find.
func (m *Matcher) Empty() bool { return len(m.forms) == 0 }

// reach is the most text that a value is expected to take, when each of its bytes is escaped.
func (m *Matcher) reach() int { return len(`\\u0000`) * m.longest }

func slot(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 >> 48 }

// Wipe clears m's copies of its values, after which it finds nothing.
func (m *Matcher) Wipe() {
	for _, list := range m.forms {
		for _, f := range list {
			clear(f.text)
		}
	}
	*m = Matcher{}
}

// forms returns fresh copies of value in each encoding that is matched as it stands.
func forms(value []byte) (all [][]byte) {
	if len(value) < MinLength {
		return nil
	}
	add := func(text []byte) {
		if len(text) >= MinLength && !slices.ContainsFunc(all, func(t []byte) bool { return bytes.Equal(t, text) }) {
			all = append(all, text)
		} else {
			clear(text)
		}
	}
	add(bytes.Clone(value))
	add(bytes.ReplaceAll(value, []byte(" "), []byte("+"))) // as a form encodes it
	add(whiteSpace.decode(value))
	lower := hex.AppendEncode(nil, value)
	add(bytes.ToUpper(lower))
	add(lower)
	for shift := range 3 {
		shifted := append(make([]byte, shift, shift+len(value)), value...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			// Keep the characters that owe nothing to the bytes on either side.
			add(encoding.AppendEncode(nil, shifted)[(8*shift+5)/6 : 8*len(shifted)/6])
		}
		clear(shifted)
	}
	return all
}

// Find returns the label of a value that text holds.
func (m *Matcher) Find(text []byte) (label string, found bool) {
	if hits := m.search(text, layers, true); len(hits) > 0 {
		return hits[0].label, true
	}
	return "", false
}

// Scrub returns text with each value replaced by its label.
func (m *Matcher) Scrub(text string) string {
	hits := m.search([]byte(text), layers, false)
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out []byte
	kept := 0
	for _, h := range hits {
		if h.start >= kept {
			out = append(append(out, text[kept:h.start]...), h.label...)
		}
		kept = max(kept, h.end)
	}
	return string(out) + text[kept:]
}

// layers is how many escapings deep a value is found. A tool call's arguments
// are JSON inside JSON, and may hold a URL.
const layers = 3

func (m *Matcher) search(text []byte, depth int, first bool) []hit {
	if m.Empty() {
		return nil
	}
	hits := m.literal(text, first)
	under := func(e escape, search func([]byte) []hit) {
		if first && len(hits) > 0 || !e.occursIn(text) {
			return
		}
		decoded := e.decode(text)
		if len(decoded) == len(text) {
			return
		}
		if found := search(decoded); len(found) > 0 {
			hits = append(hits, e.locate(text, found)...)
		}
	}
	under(whiteSpace, func(text []byte) []hit { return m.literal(text, first) })
	if depth > 0 {
		deeper := func(text []byte) []hit { return m.search(text, depth-1, first) }
		under(jsonEscape, deeper)
		under(urlEscape, deeper)
	}
	return hits
}

func (m *Matcher) literal(text []byte, first bool) (hits []hit) {
	for at := 0; at+MinLength <= len(text); at++ {
		key := binary.LittleEndian.Uint64(text[at:])
		if m.filter[slot(key)/64]&(1<<(slot(key)%64)) == 0 {
			continue
		}
		for _, f := range m.forms[key] {
			if bytes.HasPrefix(text[at:], f.text) {
				if hits = append(hits, hit{at, at + len(f.text), f.label}); first {
					return hits
				}
			}
		}
	}
	return hits
}
