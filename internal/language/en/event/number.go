package event

import (
	"slices"
	"strconv"
	"strings"

	"reeve/internal/language/match"
)

// Number reads digits, a small number's name, or an ordinal.
func Number(word string) (float64, bool) {
	for _, names := range []string{
		"zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty",
		"zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
	} {
		if i := slices.Index(strings.Fields(names), word); i >= 0 {
			return float64(i), true
		}
	}
	if i := slices.Index([]string{"thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}, word); i >= 0 {
		return float64(30 + 10*i), true
	}
	if n := len(word) - 2; n > 0 && match.Among(word[n:], "st nd rd th") {
		word = word[:n]
	}
	n, err := strconv.ParseFloat(word, 64)
	return n, err == nil && len(word) < 10 && strings.Trim(word, "-0123456789.") == ""
}
