package phrase

import "strings"

// infinitive turns "installing" into "install".
func infinitive(word string) string {
	const verbs = "install uninstall remove delete upgrade update undo revert roll get grab add put take set enable disable turn switch " +
		"search look find show check tell list start stop restart connect join pair schedule clean free hold pin make change give"
	stem, ok := strings.CutSuffix(word, "ing")
	for verb := range strings.FieldsSeq(verbs) {
		if ok && (stem == verb || stem+"e" == verb || stem == verb+verb[len(verb)-1:]) {
			return verb
		}
	}
	return word
}

// misspeltVerb returns the one verb that is a single slip away from the token.
func misspeltVerb(t token) (string, bool) {
	const (
		verbs = "install uninstall remove delete upgrade update undo revert rollback search enable disable restart setup connect schedule status adopt"
		words = "remote unable unto uno undone reverb revere revery adapt adept adopt statue states stats starch getup letup setups restate reinstall"
	)
	if t.quoted || among(t.word, words) {
		return "", false
	}
	var near []string
	for verb := range strings.FieldsSeq(verbs) {
		ending, extended := strings.CutPrefix(t.word, verb)
		if extended && (ending == "" || among(ending, "s d r")) {
			return "", false // "removed" and "updates" are not slips
		}
		if oneSlip(t.word, verb) {
			near = append(near, verb)
		}
	}
	if len(near) != 1 {
		return "", false
	}
	return near[0], true
}

// oneSlip reports whether a is b with one letter added, dropped or changed, or two swapped.
func oneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
