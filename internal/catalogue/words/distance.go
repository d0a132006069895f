package words

import "math/bits"

// MaxTyped is the length in bytes of the longest word that a Speller takes.
const MaxTyped = 64

// A Speller measures how far words are from one that may be misspelt.
type Speller struct {
	length  int
	letters uint32
	places  [256]uint64 // of each byte in the typed word, a bit each
}

// NewSpeller returns a Speller for the word as it was typed, which has from 1 to MaxTyped bytes.
func NewSpeller(typed string) *Speller {
	s := &Speller{length: len(typed), letters: letters([]byte(typed))}
	for i := range len(typed) {
		s.places[typed[i]] |= 1 << i
	}
	return s
}

func letters(word []byte) (set uint32) {
	for _, b := range word {
		set |= 1 << (b % 32)
	}
	return set
}

// Distance counts the bytes to add, drop, replace or swap with a neighbour to
// reach word. Where that passes limit, it returns some number that does.
//
// It keeps a column of the usual table as the places where it rises and falls, a bit each: Myers's method, with Hyyrö's swaps.
func (s *Speller) Distance(word []byte, limit int) int {
	// Each letter that only one of the two has costs an edit.
	if set := letters(word); max(bits.OnesCount32(set&^s.letters), bits.OnesCount32(s.letters&^set)) > limit {
		return limit + 1
	}
	var falls, level, before uint64
	rises := ^uint64(0)
	for _, b := range word {
		same := s.places[b]
		swapped := (same &^ level) << 1 & before
		level = ((same&rises + rises) ^ rises) | same | falls | swapped
		grows, shrinks := (falls|^(level|rises))<<1|1, (level&rises)<<1
		rises, falls, before = shrinks|^(level|grows), level&grows, same
	}
	column := ^uint64(0) >> (MaxTyped - s.length)
	return len(word) + bits.OnesCount64(rises&column) - bits.OnesCount64(falls&column)
}
