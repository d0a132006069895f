// Package secret keeps credentials out of text. The scrubber knows them by
// shape; the registry and its matcher know the owner's by identity.
package secret

import (
	"bytes"
	"io"
	"strings"
)

// Redacted stands in for what was removed.
const Redacted = "[redacted]"

// What the scrubber decides at one position depends on no more than this much
// text, and, but for a private key, on nothing past the end of the line. That
// is why its memory is bounded, its time linear, and chunking makes no difference.
const (
	behind   = 128
	ahead    = 1024
	keyAhead = 32 << 10
)

// glance is the most of a value that is looked at to decide on it. Every other
// look ahead ends at the next start of its shape, so false starts stay cheap.
const glance = 128

// Scrub returns text with every credential of a known shape replaced by
// Redacted. All other bytes are kept, and every line keeps its number.
func Scrub(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	s := NewScrubber(&out)
	io.WriteString(s, text)
	s.Close()
	return out.String()
}

// Looks reports whether Scrub would remove anything from text.
func Looks(text string) bool {
	s := NewScrubber(io.Discard)
	io.WriteString(s, text)
	s.Close()
	return s.Removed() > 0
}

// A Scrubber is Scrub for a stream, with the same result however the stream is
// cut into writes. It passes on each line once it is whole.
type Scrubber struct {
	w       io.Writer
	text    []byte // context that is already written, then what is undecided
	next    int    // where the undecided part starts
	tail    class  // if set, a credential goes on for as long as bytes are in it
	out     []byte
	removed int
}

// NewScrubber returns a Scrubber that writes to w. Close it to have the last line.
func NewScrubber(w io.Writer) *Scrubber { return &Scrubber{w: w} }

// Removed counts the credentials removed so far.
func (s *Scrubber) Removed() int { return s.removed }

func (s *Scrubber) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		piece := p[n:min(n+64<<10, len(p))]
		s.text = append(s.text, piece...)
		n += len(piece)
		err = s.scan(false)
	}
	return n, err
}

// Close writes what was held back. It does not close the underlying writer.
func (s *Scrubber) Close() error { return s.scan(true) }

// A span is a credential, as offsets from the position that gave it away.
// The zero span is none.
type span struct {
	start, end int
	tail       class // how it goes on, if it runs to the end of the text in view
}

func (s *Scrubber) scan(final bool) error {
	text, index := s.text, shapeIndex()
	limit := len(text)
	if !final {
		limit = max(len(text)-ahead, 0)
		limit += bytes.LastIndexByte(text[limit:], '\n') + 1
	}
	out, at, kept := s.out[:0], s.next, s.next
	for {
		if s.tail != 0 {
			n := s.tail.run(text[at:])
			out, at = keepLines(out, text[at:at+n]), at+n
			if kept = at; at < len(text) {
				s.tail = 0
			}
		}
		var candidates uint64
		if at, candidates = index.find(text, at, limit); candidates == 0 {
			break
		}
		view := text[at:min(at+ahead, len(text))]
		found := index.match(candidates, text[max(at-behind, 0):at], view)
		if header := keyHeader(view); header > 0 {
			view = text[at:min(at+keyAhead, len(text))]
			var decided bool
			if found, decided = keyBlock(view, header, final || len(view) == keyAhead); !decided {
				break
			}
		}
		if found.end == 0 {
			at++
			continue
		}
		out = append(append(out, text[kept:at+found.start]...), Redacted...)
		out = keepLines(out, view[found.start:found.end])
		s.removed++
		at += found.end
		kept = at
		if found.end == len(view) {
			s.tail = found.tail
		}
	}
	s.out = append(out, text[kept:at]...)
	drop := max(at-behind, 0)
	s.text, s.next = text[:copy(text, text[drop:])], at-drop
	if len(s.out) == 0 {
		return nil
	}
	_, err := s.w.Write(s.out)
	return err
}

func keepLines(out, removed []byte) []byte {
	for range bytes.Count(removed, []byte("\n")) {
		out = append(out, '\n')
	}
	return out
}
