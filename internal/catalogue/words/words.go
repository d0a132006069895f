// Package words reduces English text and package names to what is compared.
package words

import (
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxWord is the length in bytes past which a run of letters is a hash or an address.
const maxWord = 40

// lower puts text in lower case, without accents or typographic forms.
func lower(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
}

// apart reports whether r separates words. "g++" and "c#" are words.
func apart(r rune) bool {
	return (r < 'a' || r > 'z') && !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' && r != '#'
}

// Fold gives one form to the ways of writing a name: "Node.js", "node js" and "nodejs".
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if apart(r) {
			return -1
		}
		return r
	}, lower(name))
}

// Split yields the words of text, in lower case.
func Split(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(lower(text), apart) {
			if word = strings.TrimLeft(word, "+#"); word != "" && len(word) <= maxWord && !yield(word) {
				return
			}
		}
	}
}

// Terms returns the stem of each word of text that is not filler.
func Terms(text string) (terms []string) {
	for word := range Split(text) {
		if !Filler(word) {
			terms = append(terms, Stem(word))
		}
	}
	return terms
}

// Filler reports whether a word says nothing about which package is meant.
func Filler(word string) bool {
	switch word {
	case "a", "an", "the", "and", "or", "of", "for", "to", "in", "into", "on", "at", "by", "with", "from", "as",
		"is", "are", "be", "was", "it", "its", "this", "that", "these", "those", "which", "what", "s", "can", "will",
		"i", "me", "my", "you", "your", "our", "some", "any", "so", "also", "has", "have", "lets", "let", "up",
		"something", "anything", "everything", "nothing", "all", "thing", "things", "stuff", "kind", "way", "do", "does", "use", "used", "using",
		"app", "apps", "application", "applications", "program", "programs", "programme", "software",
		"tool", "tools", "utility", "utilities", "package", "packages",
		"good", "best", "nice", "decent", "great", "better", "proper", "please":
		return true
	}
	return false
}

// Stem gives one form to a verb, its doer and its doing: "edit", "editors" and
// "editing". General stemmers keep these apart, and packages are described by one
// and asked for by another.
func Stem(word string) string {
	if len(word) < 4 {
		return word
	}
	switch word {
	case "news", "docker", "blender", "router", "server", "counter", "tower", "power", "paper", "poker", "flower",
		"windows", "string", "spring", "mail", "meter", "master", "manual", "station", "animal", "terminal", "note",
		"plane", "theme", "wine", "cute", "line", "site", "tape", "vector", "mirror", "motion", "portable", "media",
		"driver", "timer", "meme":
		return word
	case "notes", "themes", "sites", "servers", "routers", "strings", "papers", "lines", "tapes", "vectors", "mirrors",
		"drivers", "timers", "memes", "terminals":
		return word[:len(word)-1]
	}
	switch {
	case strings.HasSuffix(word, "ies") && len(word) > 4 && word != "movies":
		word = word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us"):
		word = word[:len(word)-1]
	}
	for _, suffix := range [...]string{"ement", "ing", "ion", "er", "or", "ed", "e"} {
		stem, ok := strings.CutSuffix(word, suffix)
		if n := len(stem); ok && n >= 3 && strings.ContainsAny(stem, "aeiouy") {
			if stem[n-1] == stem[n-2] && strings.IndexByte("bgmnpt", stem[n-1]) >= 0 {
				stem = stem[:n-1] // "scanner", "ripping"
			}
			word = stem
			break
		}
	}
	if stem, ok := strings.CutSuffix(word, "ys"); ok && len(stem) > 3 {
		return stem + "yz" // "analyser"
	}
	if stem, ok := strings.CutSuffix(word, "is"); ok && len(stem) > 4 {
		return stem + "iz" // "organiser"
	}
	return word
}
