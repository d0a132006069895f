package secret

import (
	"cmp"
	"slices"
	"strings"
)

// ScrubPieces is Scrub for a text that comes in pieces, such as the messages of a log.
// It finds a secret that runs over several of them, and returns as many pieces as it was given.
func (s *Set) ScrubPieces(pieces []string) []string {
	m := s.Matcher(Entry.standIn)
	defer m.Wipe()
	text := []byte(strings.Join(pieces, "\n"))
	hits := m.search(text, layers, false)
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out []byte
	kept := 0
	for _, h := range hits {
		if h.start >= kept {
			out, kept = append(append(out, text[kept:h.start]...), h.label...), h.start
		}
		if h.end > kept {
			out, kept = keepLines(out, text[kept:h.end]), h.end
		}
	}
	lines := strings.Split(Scrub(string(append(out, text[kept:]...))), "\n")
	clean := make([]string, len(pieces))
	for i, piece := range pieces {
		n := min(strings.Count(piece, "\n")+1, len(lines))
		clean[i], lines = strings.Join(lines[:n], "\n"), lines[n:]
	}
	return clean
}
