package secret

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An escape is a way to disguise bytes that can be taken off a text without
// parsing it. Taking it off always makes the text shorter.
type escape int

const (
	whiteSpace escape = iota // as in wrapped base64, or a dump in hex
	jsonEscape
	urlEscape
)

func (e escape) starts(b byte) bool {
	switch e {
	case jsonEscape:
		return b == '\\'
	case urlEscape:
		return b == '%'
	}
	return b == ' ' || b == '\n' || b == '\r' || b == '\t'
}

func (e escape) occursIn(text []byte) bool { return slices.ContainsFunc(text, e.starts) }

// step appends to out what the start of text stands for, and says how many bytes that took.
func (e escape) step(out, text []byte) ([]byte, int) {
	var code [2]byte
	switch {
	case !e.starts(text[0]):
	case e == whiteSpace:
		return out, 1
	case e == urlEscape:
		if unhex(code[:1], text[1:]) {
			return append(out, code[0]), 3
		}
	case hasPrefix(text, `\u`) && unhex(code[:], text[2:]):
		r := rune(code[0])<<8 | rune(code[1])
		if utf16.IsSurrogate(r) && hasPrefix(text[6:], `\u`) && unhex(code[:], text[8:]) {
			if pair := utf16.DecodeRune(r, rune(code[0])<<8|rune(code[1])); pair != utf8.RuneError {
				return utf8.AppendRune(out, pair), 12
			}
		}
		return utf8.AppendRune(out, r), 6
	case len(text) > 1:
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			return append(out, "\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	return append(out, text[0]), 1
}

func unhex(into, text []byte) bool {
	if len(text) < 2*len(into) {
		return false
	}
	_, err := hex.Decode(into, text[:2*len(into)])
	return err == nil
}

func (e escape) decode(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		n := 1
		if e.starts(text[at]) {
			out, n = e.step(out, text[at:])
		} else {
			out = append(out, text[at])
		}
		at += n
	}
	return out
}

// locate turns hits in the decoded text into hits in text.
func (e escape) locate(text []byte, hits []hit) []hit {
	type edge struct {
		offset *int
		last   int // the decoded byte that it belongs to
		end    bool
	}
	var edges []edge
	for i := range hits {
		edges = append(edges, edge{&hits[i].start, hits[i].start, false}, edge{&hits[i].end, hits[i].end - 1, true})
	}
	slices.SortFunc(edges, func(a, b edge) int { return a.last - b.last })
	var room [utf8.UTFMax]byte
	for at, decoded := 0, 0; len(edges) > 0; {
		out, n := e.step(room[:0], text[at:])
		for decoded += len(out); len(edges) > 0 && edges[0].last < decoded; edges = edges[1:] {
			if *edges[0].offset = at; edges[0].end {
				*edges[0].offset += n
			}
		}
		at += n
	}
	return hits
}

// unfinished returns where text ends in the beginning of a form of one of m's
// values, as it stands, broken by white space or under one escaping; or else its length.
func (m *Matcher) unfinished(text []byte) int {
	from := len(text)
	for _, list := range m.forms {
		for _, f := range list {
			for at := max(len(text)-6*len(f.text), 0); at < from; at++ {
				if b := text[at]; (b == f.text[0] || b == '\\' || b == '%') && begins(text[at:], f.text) {
					from = at
				}
			}
		}
	}
	return from
}

// beginsBroken wants several bytes, or a line would often be held back for its last letter.
func beginsBroken(text, form []byte) bool {
	const least = 4
	matched := 0
	for _, b := range text {
		switch {
		case matched < len(form)-1 && b == form[matched]:
			matched++
		case !whiteSpace.starts(b):
			return false
		}
	}
	return matched >= least
}

func begins(text, form []byte) bool {
	if len(text) < len(form) && bytes.HasPrefix(form, text) || beginsBroken(text, form) {
		return true
	}
	var room [utf8.UTFMax]byte
	for _, e := range [...]escape{jsonEscape, urlEscape} {
		rest, want := text, form
		for len(want) > 0 {
			// An escape that the text stops in the middle of may yet stand for anything.
			if len(rest) == 0 || e.starts(rest[0]) && len(rest) < 12 && (alnum|backslash).run(rest[1:]) == len(rest)-1 {
				return true
			}
			out, n := e.step(room[:0], rest)
			if !bytes.HasPrefix(want, out) {
				break
			}
			rest, want = rest[n:], want[len(out):]
		}
	}
	return false
}
