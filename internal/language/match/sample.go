package match

import (
	"math/rand/v2"
	"strings"
)

// Sample returns some words that the pattern is written for. A typed slot draws on the vocabulary's <sample.type>
// where it has one, and a wildcard on <sample>. What must not come next is not heeded, so the pattern may not match the result.
func (p Pattern) Sample(random *rand.Rand) string {
	alternatives := divide(p.Text, '|')
	var words []string
	for _, e := range divide(alternatives[random.IntN(len(alternatives))], ' ') {
		if e != "" {
			words = append(words, p.sampleElement(e, random))
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (p Pattern) sampleElement(e string, random *rand.Rand) string {
	from := func(text string) string { return Pattern{text, p.Vocabulary}.Sample(random) }
	switch {
	case strings.HasPrefix(e, "!(!("): // what must come next
		return from(e[4 : len(e)-2])
	case e == "*", e[0] == '!', (e[0] == '[' || strings.HasSuffix(e, ">*")) && random.IntN(2) == 0:
		return ""
	case e == "_":
		return from("<sample>")
	case e == "#":
		return "3"
	case isWord(e):
		return strings.ReplaceAll(strings.TrimSuffix(e, "~"), "%", "x")
	case e[0] == '<':
		return from(p.Vocabulary.entry(strings.Trim(e, "<>*")))
	case e[0] != '{':
		return from(e[1 : len(e)-1])
	}
	head, body, limited := strings.Cut(e[1:len(e)-1], "=")
	_, kind, _ := strings.Cut(head, ":")
	if samples, ok := p.Vocabulary["sample."+kind]; ok {
		for range 8 {
			if words := from(samples); !limited || (Pattern{body, p.Vocabulary}).Fits(p.Vocabulary.Split(words)) {
				return words
			}
		}
	}
	if limited {
		return from(body)
	}
	return from("<sample>")
}

func divide(pattern string, sep byte) (parts []string) {
	for {
		end := outside(pattern, sep)
		if parts = append(parts, pattern[:end]); end == len(pattern) {
			return parts
		}
		pattern = pattern[end+1:]
	}
}
