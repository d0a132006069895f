package catalogue

import (
	"maps"
	"slices"
	"strings"

	"reeve/internal/assist/catalogue/source"
	"reeve/internal/assist/catalogue/words"
)

// How strongly a term describes a package, by where it stands. A term that
// stands in several places gets the best weight and a fifth of the others.
const (
	weightName        = 180 // the whole of its name, or of a product's
	weightPurpose     = 140
	weightSummary     = 135 // less in a long one
	weightNamePart    = 125 // likewise
	weightTitle       = 110
	weightKeyword     = 85
	weightCommand     = 70
	weightDescription = 40
	weightMost        = 200
)

// commonWord is how many summaries and descriptions must use a word before
// another is corrected to it.
const commonWord = 12

// maxDescription is how much of a long description is read, in bytes. The rest
// tends to list features and neighbours.
const maxDescription = 700

func (b *builder) writeTerms() {
	lists := map[string][]byte{}
	uses := map[string]int{}
	weights, field := map[string]int{}, map[string]bool{}
	weigh := func(weight int, terms []string) {
		clear(field)
		for _, term := range terms {
			if old := weights[term]; !field[term] {
				weights[term], field[term] = max(old, weight)+min(old, weight)/5, true
			}
		}
	}
	for _, d := range b.docs {
		clear(weights)
		leaf := b.leaf(d.Name)
		whole := []string{words.Stem(words.Fold(leaf))}
		for _, name := range d.names {
			whole = append(whole, words.Stem(words.Fold(name)))
		}
		weigh(weightName, whole)
		parts := nameTerms(d.Name)
		weigh(weightNamePart-5*min(len(parts), 6), slices.DeleteFunc(parts, func(t string) bool { return t == whole[0] }))
		weigh(weightPurpose, words.Terms(strings.Join(d.purposes, " ")))
		summary := words.Terms(d.Summary)
		weigh(weightSummary-4*min(len(summary), 12), summary)
		weigh(weightTitle, words.Terms(strings.Join(slices.Concat(d.Titles, d.names), " ")))
		weigh(weightKeyword, words.Terms(strings.Join(d.Keywords, " ")))
		if len(d.Commands) <= 20 {
			weigh(weightCommand, words.Terms(strings.Join(d.Commands, " ")))
		}
		if d.Class >= source.Extra {
			description := d.Description[:min(len(d.Description), maxDescription)]
			weigh(weightDescription, words.Terms(description))
			clear(field)
			for word := range words.Split(d.Summary + " " + description) {
				if !field[word] {
					uses[word], field[word] = uses[word]+1, true
				}
			}
		}
		for term, weight := range weights {
			lists[term] = appendPosting(lists[term], d.id, uint8(min(weight, weightMost)))
		}
	}
	for term, list := range lists {
		b.rows[keyTerm+term] = list
	}
	maps.DeleteFunc(uses, func(word string, n int) bool { return n < commonWord || len(word) < 4 })
	for _, word := range slices.Sorted(maps.Keys(uses)) {
		b.appendByLength(keyWords, word)
	}
}

func (b *builder) appendByLength(prefix, word string) {
	if len(word) <= maxGuess {
		key := lengthKey(prefix, len(word))
		b.rows[key] = append(b.rows[key], word...)
	}
}

// nameTerms returns the parts of a name, also without what packaging adds:
// "libssl3-dev" is found by "ssl", and "python3Packages.rich" by "python".
func nameTerms(name string) (terms []string) {
	for _, suffix := range []string{"Packages.", "Plugins.", "Extensions."} {
		name = strings.Replace(name, suffix, "."+suffix, 1)
	}
	for part := range words.Split(name) {
		if part == "packages" {
			continue
		}
		bare := strings.TrimRight(part, "0123456789")
		terms = append(terms, words.Stem(part))
		if bare != part && len(bare) > 1 {
			terms = append(terms, words.Stem(bare))
		}
		if rest, ok := strings.CutPrefix(bare, "lib"); ok && len(rest) > 1 && !strings.HasPrefix(rest, "re") {
			terms = append(terms, words.Stem(rest), "lib")
		}
	}
	return terms
}
