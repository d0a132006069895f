package words

import "math/bits"

// A Speller measures how far words are from one that may be misspelt.
type Speller struct {
	typed   string
	letters uint32
	rows    [3][]int
}

// NewSpeller returns a Speller for the word as it was typed.
func NewSpeller(typed string) *Speller {
	s := &Speller{typed: typed, letters: letters([]byte(typed))}
	for i := range s.rows {
		s.rows[i] = make([]int, len(typed)+1)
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
func (s *Speller) Distance(word []byte, limit int) int {
	// Each letter that only one of the two has costs an edit.
	if set := letters(word); max(bits.OnesCount32(set&^s.letters), bits.OnesCount32(s.letters&^set)) > limit {
		return limit + 1
	}
	typed := s.typed
	older, old, row := s.rows[0], s.rows[1], s.rows[2]
	for j := range old {
		old[j] = j
	}
	for i, b := range word {
		row[0] = i + 1
		for j := range len(typed) {
			cost := old[j]
			if b != typed[j] {
				cost = min(cost, old[j+1], row[j]) + 1
				if i > 0 && j > 0 && b == typed[j-1] && word[i-1] == typed[j] {
					cost = min(cost, older[j-1]+1)
				}
			}
			row[j+1] = cost
		}
		older, old, row = old, row, older
	}
	return old[len(typed)]
}
