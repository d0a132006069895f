package catalogue

import (
	"math"
	"slices"

	"reeve/internal/catalogue/words"
)

// The floor is calibrated on the labelled requests of test/requests/guesses.jsonl.
const (
	// floor is the least fit at which a package is offered for a purpose.
	floor = 0.3
	// namedFloor is that for words which were given as a name: "amazon kindle" is not any tool for Kindles.
	namedFloor = 0.36
)

// rivalry is the least share of the best score that makes a package a close second.
const rivalry = 0.5

// fitting returns the best packages for the query's purpose that reach a floor, and are close to the first. Those
// that are listed for a well-known purpose need no floor.
func (q *query) fitting(least float64) (ids []id) {
	hits, known := q.best(2*(maxOthers+1)), q.purpose(q.needs)
	if len(known) == 0 && q.mended { // a corrected word and a ranking are two guesses, one upon the other
		return nil
	}
	for i, fit := range q.fits(hits) {
		if h := hits[i]; slices.Contains(known, h.id) || len(known) == 0 && fit >= least && h.score >= rivalry*hits[0].score {
			ids = append(ids, h.id)
		}
	}
	return ids[:min(len(ids), maxOthers+1)]
}

// fits says how plainly each package's own words state the query, by how well it is known. A word that it lacks
// altogether leaves nothing. Unlike a score, a fit means the same for every query.
func (q *query) fits(hits []hit) []float64 {
	fits, lacking := make([]float64, len(hits)), make([]bool, len(hits))
	for _, n := range q.needs {
		weights := make([]int, len(hits))
		for _, term := range n.group {
			for id, weight := range postings(q.Get(keyTerm + term)) {
				if i := slices.IndexFunc(hits, func(h hit) bool { return h.id == id }); i >= 0 {
					weights[i] = max(weights[i], int(weight))
				}
			}
		}
		for i, weight := range weights {
			fits[i] += n.share * float64(weight) / weightMost
			lacking[i] = lacking[i] || weight == 0
		}
	}
	// Libraries, fonts and plugins are little known by nature, which counts for nothing where one is asked for.
	forPart := slices.ContainsFunc(q.needs, func(n need) bool { return slices.Contains([]string{"lib", "dev", "font", "plugin"}, n.group[0]) })
	for i, h := range hits {
		standing := float64(q.Get(keyStanding)[h.id])
		if forPart {
			standing = max(standing, 120)
		}
		if fits[i] *= math.Sqrt(fits[i]) * (0.2 + standing/255); lacking[i] {
			fits[i] = 0
		}
	}
	return fits
}

// Candidates returns the packages that the words name, or describe well enough to be offered for them. Search has
// no such floor.
func (c *Catalogue) Candidates(text string, limit int) []Entry {
	if len(text) > MaxQuery {
		return nil
	}
	return ask(c, func(x index) []Entry {
		q := x.query(text)
		return x.entries(distinct(slices.Concat(q.resolve(Any).ids, q.fitting(floor))), limit)
	})
}

// IsKnownPurpose reports whether the words are a purpose for which well-known software is listed.
func (c *Catalogue) IsKnownPurpose(text string) bool {
	return ask(c, func(x index) bool { return len(x.purpose(x.query(text).needs)) > 0 })
}

// IsCoincidence reports whether a word that leads to the named package is more likely plain English: descriptions
// use it often, and the package is little known.
func (c *Catalogue) IsCoincidence(word, name string) bool {
	return ask(c, func(x index) bool {
		ids := x.named(name)
		a, _ := x.alias(words.Fold(word))
		return len(ids) > 0 && a.trust != curated && x.Get(keyStanding)[ids[0]] < famous && x.frequency(words.Stem(word)) >= 10*commonWord
	})
}
