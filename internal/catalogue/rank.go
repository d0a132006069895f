package catalogue

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"reeve/internal/catalogue/words"
)

const (
	maxTerms        = 12  // of a query; later ones are ignored
	maxPurposeTerms = 7   // that are tried in every combination
	synonymShare    = 0.7 // of a word's own weight
	rareTerm        = 3   // packages; a word that describes fewer may be a slip
)

// A need is one word of a query.
type need struct {
	term  string
	group []string // its synonyms, head first
	share float64  // of the query's meaning: rare words have more
}

// A hit is how well one package meets a query.
type hit struct {
	id      id
	score   float32
	covered float32 // the share of the query that it meets at all
}

// needs reads a query, and mends the spelling of words that hardly occur.
func (x index) needs(query string) (needs []need, mended bool) {
	packages, total := float64(len(x.Get(keyStanding))), 0.0
	for word := range words.Split(query) {
		if words.Filler(word) || len(needs) == maxTerms {
			continue
		}
		n := need{term: words.Stem(word)}
		n.group = x.synonyms(n.term)
		if _, isName := x.alias(word); !isName && len(n.group) == 1 && x.frequency(n.term) < rareTerm {
			if term := x.correct(word); term != "" && term != n.term {
				n.term, n.group, mended = term, append(x.synonyms(term), n.term), true
			}
		}
		if slices.ContainsFunc(needs, func(other need) bool { return other.group[0] == n.group[0] }) {
			continue
		}
		frequency := 0
		for _, term := range n.group {
			frequency = max(frequency, x.frequency(term))
		}
		n.share = math.Log(2 + packages/float64(frequency+20))
		needs, total = append(needs, n), total+n.share
	}
	for i := range needs {
		needs[i].share /= total
	}
	return needs, mended
}

// purpose returns the well-known packages for exactly these needs.
func (x index) purpose(needs []need) []id {
	heads := make([]string, len(needs))
	for i, n := range needs {
		heads[i] = n.group[0]
	}
	return decodeIDs(x.Get(purposeKey(heads)))
}

// rank returns the limit packages that best meet the needs, best first.
func (x index) rank(needs []need, limit int) []hit {
	var hits []hit
	for _, n := range needs {
		var best []hit
		for _, term := range n.group {
			factor := float32(n.share) / weightMost
			if term != n.term {
				factor *= synonymShare
			}
			list := x.Get(keyTerm + term)
			found := make([]hit, 0, len(list)/postingSize)
			for i, weight := range postings(list) {
				found = append(found, hit{i, factor * float32(weight), float32(n.share)})
			}
			best = merge(best, found, func(a, b hit) hit { return hit{a.id, max(a.score, b.score), a.covered} })
		}
		hits = merge(hits, best, func(a, b hit) hit { return hit{a.id, a.score + b.score, a.covered + b.covered} })
	}
	hits = merge(hits, x.recommended(needs), func(a, b hit) hit { return hit{a.id, a.score + b.score, max(a.covered, b.covered)} })

	// Someone who asks for a library or a manual does not want applications first.
	floor := float32(0.2)
	if slices.ContainsFunc(needs, func(n need) bool { return strings.Contains(" lib dev doc font plugin ", " "+n.group[0]+" ") }) {
		floor = 2
	}
	standings := x.Get(keyStanding)
	var top []hit
	order := func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) }
	for _, h := range hits {
		h.score *= float32(math.Sqrt(float64(h.score))) * h.covered * h.covered * (floor + float32(standings[h.id])/255)
		if len(top) < limit || limit > 0 && h.score > top[limit-1].score {
			at, _ := slices.BinarySearchFunc(top, h, order)
			top = slices.Insert(top, at, h)
			top = top[:min(len(top), limit)]
		}
	}
	return top
}

// recommended returns a bonus for the well-known packages of each purpose that
// is part of the query, by how much of the query it is. They are ordered by id.
func (x index) recommended(needs []need) (hits []hit) {
	needs = needs[:min(len(needs), maxPurposeTerms)]
	for subset := 1; subset < 1<<len(needs); subset++ {
		var chosen []need
		var share float32
		for i, n := range needs {
			if subset>>i&1 == 1 {
				chosen, share = append(chosen, n), share+float32(n.share)
			}
		}
		bonus := share * share * share
		if len(chosen) < len(needs) { // the rest of the query must still be able to decide
			bonus /= 3
		}
		var found []hit
		for place, i := range x.purpose(chosen) {
			found = append(found, hit{i, bonus * (0.3 + 3/float32(place+2)), share})
		}
		slices.SortFunc(found, func(a, b hit) int { return cmp.Compare(a.id, b.id) })
		hits = merge(hits, found, func(a, b hit) hit { return hit{a.id, max(a.score, b.score), max(a.covered, b.covered)} })
	}
	return hits
}

// merge joins two lists that are ordered by id.
func merge(a, b []hit, both func(a, b hit) hit) []hit {
	if len(a) == 0 {
		return b
	} else if len(b) == 0 {
		return a
	}
	out := make([]hit, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].id < b[0].id:
			out, a = append(out, a[0]), a[1:]
		case a[0].id > b[0].id:
			out, b = append(out, b[0]), b[1:]
		default:
			out, a, b = append(out, both(a[0], b[0])), a[1:], b[1:]
		}
	}
	return append(append(out, a...), b...)
}
