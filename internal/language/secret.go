package language

import (
	"regexp"
	"strings"
	"unicode"

	"reeve/internal/core/secret"
	"reeve/internal/language/match"
)

// CarriesSecret reports whether the words seem to hold a credential: one with
// a known shape, or one that the sentence announces ("my password is …").
// Talk about credentials ("a password manager") is not one.
func CarriesSecret(words string) bool {
	return carriesSecret(load().Words, words)
}

func carriesSecret(words match.Vocabulary, text string) bool {
	text = withoutOutput(text)
	return secret.Looks(text) || announcesSecret(words, words.Split(strings.ToValidUTF8(text, " ")), true)
}

// withoutOutput takes out what comes along with pasted output and only sounds like a secret: sudo's own
// question, where no answer follows it, and the fingerprint of a public key that apt lacks.
func withoutOutput(text string) string {
	if !strings.Contains(text, "[sudo]") && !strings.Contains(text, "Missing key") {
		return text
	}
	return regexp.MustCompile(`\[sudo\] password for [\w.@-]+:([ \t]*\r?\n| +(?:Reading|Hit:|Get:|Ign:|Err:|E:|Error:))|`+
		`Missing key [0-9A-F]{16,64}, which is needed`).ReplaceAllString(text, "$1")
}

func announcesSecret(words match.Vocabulary, s match.Span, intoQuotes bool) bool {
	w := words.Named
	sure, vague := w("secret.sure"), w("secret.vague")
	wireless := w("secret.wireless").In(s)
	for i, t := range s {
		if t.Quoted && intoQuotes && announcesSecret(words, words.Split(t.Text), false) {
			return true
		}
		if j := strings.IndexAny(t.Word, "=:"); j > 0 && j+1 < len(t.Word) {
			name := t.Word[:j]
			if w("secret.assigned").Is(match.Token{Word: name[strings.LastIndexAny(name, "-_")+1:]}) {
				return true
			}
		}
		t.Word = strings.TrimLeft(strings.TrimSuffix(t.Word, "'s"), "-")
		if t.Mark || !sure.Is(t) && !vague.Is(t) {
			continue
		}
		rest := s[i+1 : min(len(s), i+10)]
		rest, linked := w("secret.link").After(rest)
		rest = rest.Bare()
		// "hunter2 is my password", "use hunter2 as the password"
		if before := s[max(0, i-4):i]; sure.Is(t) && len(rest) == 0 {
			if m, ok := w("secret.before").Match(before); ok && !w("nameless").In(m.Slot("x")) {
				return true
			}
		}
		if len(rest) == 0 {
			continue
		}
		value := rest[0]
		if w("secret.talk").Is(value) && !(linked && sure.Is(t) && w("secret.passphrase").Starts(rest)) {
			continue
		}
		odd := value.Quoted || strings.ContainsFunc(value.Word, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
		introduced := i > 0 && w("secret.introduction").Is(s[i-1])
		switch {
		case sure.Is(t) && (linked && !w("secret.weak-link").Is(s[i+1]) || odd || wireless ||
			introduced && (len(rest) == 1 || w("secret.with").Is(s[i-1]) && w("secret.end").Starts(rest[1:]))):
			return true
		case vague.Is(t) && (linked || introduced || i > 0 && w("secret.kind").Is(s[i-1])) && (odd || wireless):
			return true
		case odd && (wireless && w("secret.short").Is(t) || len(value.Word) >= 16 && w("secret.long").Is(t)):
			return true
		}
	}
	return false
}
