package language

import (
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/language/match"
)

// infinitive turns "installing" into "install", given the ending "ing". It returns false for any other word.
func (r *reader) infinitive(t match.Token, ending string) (match.Token, bool) {
	if stem, ok := strings.CutSuffix(t.Word, ending); ok && !t.Quoted {
		for verb := range strings.SplitSeq(r.w("verbs").Text, "|") {
			if stem == verb || stem+"e" == verb || stem == verb+verb[len(verb)-1:] {
				t.Word, t.Text = verb, verb
				return t, true
			}
		}
	}
	return t, false
}

// mend returns the one word of the grammar that the token is a slip from.
func (r *reader) mend(t match.Token) (string, bool) {
	if t.Quoted || t.Mark || len(t.Word) < 3 {
		return "", false
	}
	single := func(word string) string { return string(slices.Compact([]byte(word))) }
	var near []string
	for word := range strings.SplitSeq(r.w("slip.keywords").Text, "|") {
		if ending, extended := strings.CutPrefix(t.Word, word); extended && match.Among(ending, "s d r") {
			return "", false // "removed" and "updates" are not slips
		}
		// A short word with another first letter is another word: "night", "mundo".
		if plain.OneSlip(t.Word, word) && (len(word) > 5 || t.Word[0] == word[0] || t.Word[0] == word[1]) || single(t.Word) == single(word) {
			near = append(near, word)
		}
	}
	if len(near) == 0 || len(near) > 1 && near[0]+"ed" != near[1] || r.w("slip.never").Is(t) {
		return "", false
	}
	return near[0], true
}

// mended returns the span with its slips put right, if it has any.
func (r *reader) mended(s match.Span) (match.Span, bool) {
	out, changed := slices.Clone(s), false
	for i, t := range s {
		if word, ok := r.mend(t); ok {
			out[i].Word, changed = word, true
		}
	}
	return out, changed
}
