package catalogue

import (
	"maps"
	"slices"
	"strings"

	"reeve/internal/catalogue/source"
	"reeve/internal/catalogue/store"
	"reeve/internal/catalogue/words"
)

// How strongly a term describes a package, by where it stands. A term that
// stands in several places gets the best weight and a fifth of the others.
const (
	weightName        = 180 // the whole of its name, or of a product's
	weightPurpose     = 140
	weightSummary     = 135 // less in a long one
	weightNamePart    = 135 // likewise
	weightTitle       = 110
	weightKeyword     = 85
	weightCommand     = 70
	weightDescription = 36
	weightMost        = 200
)

// commonWord is how many summaries and descriptions must use a word before
// another is corrected to it.
const commonWord = 12

// A term gathers its postings as the packages go by in order.
type term struct {
	postings []byte
	weight   int // in the package at hand
	field    int // the last that had it
}

// A word is a term as it was written.
type word struct {
	term *term // nil for filler
	uses int   // in summaries and descriptions
}

// An inverter turns packages' texts into postings. It stems each word once.
type inverter struct {
	terms   map[string]*term
	words   map[string]*word
	pending []*term // of the package at hand
	field   int
}

func (v *inverter) word(text string) *word {
	w := v.words[text]
	if w == nil {
		text, w = strings.Clone(text), &word{}
		if stem := words.Stem(text); !words.Filler(text) {
			if v.terms[stem] == nil {
				v.terms[stem] = &term{}
			}
			w.term = v.terms[stem]
		}
		v.words[text] = w
	}
	return w
}

// weigh adds one field of the package at hand.
func (v *inverter) weigh(weight int, prose bool, texts ...string) {
	v.field++
	for _, text := range texts {
		for text := range words.Split(text) {
			w := v.word(text)
			t := w.term
			if t == nil || t.field == v.field {
				continue
			}
			if t.weight == 0 {
				v.pending = append(v.pending, t)
			}
			if prose {
				w.uses++
			}
			t.weight, t.field = max(t.weight, weight)+min(t.weight, weight)/5, v.field
		}
	}
}

func (v *inverter) add(d *document, leaf string) {
	whole := []string{words.Fold(leaf)}
	for _, name := range d.names {
		whole = append(whole, words.Fold(name))
	}
	v.weigh(weightName, false, whole...)
	parts := nameParts(d.Name)
	v.weigh(weightNamePart-6*min(len(parts), 8), false, parts...)
	v.weigh(weightPurpose, false, d.purposes...)
	v.weigh(weightSummary-3*min(strings.Count(d.Summary, " "), 15), true, d.Summary)
	v.weigh(weightTitle, false, slices.Concat(d.Titles, d.names)...)
	v.weigh(weightKeyword, false, d.Keywords...)
	if len(d.Commands) <= 20 {
		v.weigh(weightCommand, false, d.Commands...)
	}
	if d.Class == source.Library {
		v.weigh(weightName, false, "library")
	} else if d.Class >= source.Extra {
		v.weigh(weightDescription, true, d.Description)
	}
	for _, t := range v.pending {
		t.postings, t.weight = appendPosting(t.postings, d.id, uint8(min(t.weight, weightMost))), 0
	}
	v.pending = v.pending[:0]
}

// writeTerms adds the rows of terms and of common words, and lets go of the texts that only they need.
func (b *builder) writeTerms() {
	v := &inverter{terms: map[string]*term{}, words: map[string]*word{}}
	for _, d := range b.docs {
		v.add(d, b.leaf(d.Name))
		d.Description, d.Keywords = "", nil
	}
	for stem, t := range v.terms {
		if b.rows.Add(keyTerm+stem, t.postings); len(t.postings) > commonWord*postingSize {
			b.common[stem] = true
		}
		t.postings = nil
	}
	maps.DeleteFunc(v.words, func(text string, w *word) bool { return w.uses < commonWord || len(text) < 4 })
	for _, text := range slices.Sorted(maps.Keys(v.words)) {
		appendByLength(b.rows, keyWords, text)
	}
}

func appendByLength(rows *store.Rows, prefix, text string) {
	if len(text) <= maxGuess {
		rows.Add(lengthKey(prefix, len(text)), []byte(text))
	}
}

// nameParts returns the parts of a name, also without what packaging adds:
// "libssl3-dev" is found by "ssl", and "python3Packages.rich" by "python".
func nameParts(name string) (parts []string) {
	for _, suffix := range []string{"Packages.", "Plugins.", "Extensions."} {
		name = strings.Replace(name, suffix, "."+suffix, 1)
	}
	for part := range words.Split(name) {
		bare := strings.TrimRight(part, "0123456789")
		if bare != part && len(bare) > 1 {
			part += " " + bare
		}
		if rest, ok := strings.CutPrefix(bare, "lib"); ok && len(rest) > 1 && !strings.HasPrefix(rest, "re") {
			part += " " + rest
		}
		parts = append(parts, part)
	}
	return parts
}
