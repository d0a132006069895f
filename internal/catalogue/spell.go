package catalogue

import (
	"bytes"
	"cmp"
	"slices"

	"reeve/internal/catalogue/words"
)

// maxGuess is the length in bytes of the longest name or word that is guessed at.
const maxGuess = 40

// near calls each with every name or word, by prefix, within limit edits of typed.
func (x index) near(prefix, typed string, limit int, each func(found string, distance int)) {
	if len(typed) > maxGuess {
		return
	}
	speller := words.NewSpeller(typed)
	for length := max(len(typed)-limit, 2); length <= len(typed)+limit; length++ {
		for candidate := range slices.Chunk(x.Get(lengthKey(prefix, length)), length) {
			if distance := speller.Distance(candidate, limit); distance <= limit {
				each(string(candidate), distance)
			}
		}
	}
}

// A respelling is a name that the person may have meant.
type respelling struct {
	alias
	distance int
	famous   bool
	cost     float64
}

// respell returns the names near a folded one, likeliest first. A famous name
// may be one edit further off than an obscure one.
func (x index) respell(typed string) (found []respelling) {
	if len(typed) < 3 {
		return nil
	}
	obscureLimit, famousLimit := 0, 1
	switch {
	case len(typed) >= 10:
		obscureLimit, famousLimit = 2, 3
	case len(typed) >= 6:
		obscureLimit, famousLimit = 1, 2
	case len(typed) >= 4:
		obscureLimit = 1
	}
	standings := x.Get(keyStanding)
	x.near(keyNames, typed, famousLimit, func(name string, distance int) {
		a, _ := x.alias(name)
		standing := famous
		if a.trust != withdrawn {
			standing = int(standings[a.ids[0]])
		}
		r := respelling{a, distance, standing >= famous, float64(distance) - float64(standing)/100}
		if name[0] != typed[0] { // people seldom miss the first letter
			r.cost += 0.4
		}
		if sameLetters(name, typed) { // and often swap two
			r.cost -= 0.4
		}
		// Among short names, another first letter makes another name: fpm is not npm.
		if len(typed) < 5 && name[0] != typed[0] && !sameLetters(name, typed) {
			return
		}
		if distance > 0 && (r.famous || distance <= obscureLimit) {
			found = append(found, r)
		}
	})
	slices.SortStableFunc(found, func(a, b respelling) int { return cmp.Compare(a.cost, b.cost) })
	return found
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// correct returns the stem of the common word nearest to a rare one, or "".
func (x index) correct(word string) (stem string) {
	if len(word) < 4 {
		return ""
	}
	best := 0.0
	x.near(keyWords, word, min(len(word)/4, 2), func(found string, distance int) {
		likelihood := float64(x.frequency(words.Stem(found))+1) / float64(1+100*distance*distance*distance)
		if found[0] != word[0] {
			likelihood /= 10
		}
		if likelihood > best {
			best, stem = likelihood, words.Stem(found)
		}
	})
	return stem
}

// containing returns the best packages whose folded names hold a fragment.
func (x index) containing(fragment string) (ids []id) {
	const enough = 40
	for length := len(fragment) + 1; length <= min(len(fragment)+12, maxGuess) && len(ids) < enough; length++ {
		names := x.Get(lengthKey(keyNames, length))
		for len(ids) < enough {
			at := bytes.Index(names, []byte(fragment))
			if at < 0 {
				break
			}
			start := at - at%length
			if at+len(fragment) <= start+length { // or it straddles two names
				if a, _ := x.alias(string(names[start : start+length])); a.trust != withdrawn {
					ids = append(ids, a.ids[0])
				}
			}
			names = names[start+length:]
		}
	}
	return ids
}
