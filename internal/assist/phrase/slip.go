package phrase

import (
	"slices"
	"strings"

	"reeve/internal/core/plain"
)

// infinitive turns "installing" into "install", given the ending "ing".
func infinitive(word, ending string) string {
	const verbs = "install uninstall remove delete upgrade update undo revert roll get grab add put take set enable disable turn switch " +
		"search look find show check tell list start stop restart connect join pair schedule clean free hold pin make change give"
	stem, ok := strings.CutSuffix(word, ending)
	for verb := range strings.FieldsSeq(verbs) {
		if ok && (stem == verb || stem+"e" == verb || stem == verb+verb[len(verb)-1:]) {
			return verb
		}
	}
	return word
}

// mend returns the one word of the grammar that the token is a slip from.
func mend(t token) (string, bool) {
	const (
		keywords = "install uninstall remove delete upgrade update undo revert rollback search enable disable restart setup connect schedule status adopt " +
			"please could would you need want dark light mode theme accent wifi network bluetooth pair workspace everything system installed security switch"
		// Words in their own right.
		words = "remote unable unto uno undone reverb revere revery adapt adept statue states stats starch getup letup setups restate reinstall installer " +
			"cold world wound went wand needy dare made move modem model them thyme ascent accept wife paid pain air witch lease ant"
	)
	if t.quoted || t.mark || len(t.word) < 3 || t.is(words) || t.is(keywords) || t.is(grammatical) || t.is(everyday) || t.is(doubting) {
		return "", false
	}
	single := func(word string) string { return string(slices.Compact([]byte(word))) }
	var near []string
	for word := range strings.FieldsSeq(keywords) {
		if ending, extended := strings.CutPrefix(t.word, word); extended && among(ending, "s d r") {
			return "", false // "removed" and "updates" are not slips
		}
		// A short word with another first letter is another word: "night", "mundo".
		if plain.OneSlip(t.word, word) && (len(word) > 5 || t.word[0] == word[0] || t.word[0] == word[1]) || single(t.word) == single(word) {
			near = append(near, word)
		}
	}
	if len(near) == 0 || len(near) > 1 && near[0]+"ed" != near[1] {
		return "", false
	}
	return near[0], true
}

// mended returns the span with its slips put right, if it has any.
func mended(s span) (span, bool) {
	out, changed := slices.Clone(s), false
	for i, t := range s {
		if word, ok := mend(t); ok {
			out[i].word, changed = word, true
		}
	}
	return out, changed
}
