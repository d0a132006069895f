package phrase

import (
	"strings"
	"unicode"

	"reeve/internal/core/secret"
)

// CarriesSecret reports whether the words seem to hold a credential: one with
// a known shape, or one that the sentence announces ("my password is …").
// Talk about credentials ("a password manager") is not one.
func CarriesSecret(words string) bool {
	return secret.Looks(words) || announcesSecret(split(strings.ToValidUTF8(words, " ")), true)
}

func announcesSecret(s span, intoQuotes bool) bool {
	const (
		sure  = "password passphrase passcode passwd pwd pw psk passkey apikey api-key api_key passwort kennwort contraseña senha wachtwoord"
		vague = "token secret pin key pass credentials"
		// What follows the word where the sentence is about credentials.
		talk = "manager managers management generator generators store safe vault keeper database cracker cracking recovery checker strength " +
			"prompt prompts field file reset change policy protection protected authentication login hash hashing tool tools app program " +
			"wrong incorrect correct right weak strong expired expiring invalid required needed missing lost forgotten stored saved kept safe secure " +
			"empty blank long short broken working being still always asked used set changed rejected and but please again every each"
	)
	wireless := s.has("wifi ssid network hotspot connect join pair")
	for i, t := range s {
		if t.quoted && intoQuotes && announcesSecret(split(t.text), false) {
			return true
		}
		if j := strings.IndexAny(t.word, "=:"); j > 0 && j+1 < len(t.word) {
			name := t.word[:j]
			if among(name[strings.LastIndexAny(name, "-_")+1:], sure+" token secret pass pin key") {
				return true
			}
		}
		t.word = strings.TrimLeft(strings.TrimSuffix(t.word, "'s"), "-")
		if !t.is(sure) && !t.is(vague) {
			continue
		}
		rest := s[i+1 : min(len(s), i+10)]
		rest, linked := rest.after("[(for|of|to|on) _ [_] [_]] (is|was|ist|es|est|=|:|to|as|should be|will be|would be) [now|just|still]")
		if rest = rest.bare(); len(rest) == 0 {
			rest = nil
		}
		// "hunter2 is my password", "use hunter2 as the password"
		if before := s[max(0, i-4):i]; t.is(sure) && len(rest) == 0 {
			if m, ok := before.match("* {x=_} (is|as) (my|the) [_]"); ok && !m["x"].has(grammatical+" "+pointing) {
				return true
			}
		}
		if len(rest) == 0 {
			continue
		}
		value := rest[0]
		if !value.quoted && (value.is(talk) || value.is(grammatical) || value.is(doubting) || value.is(pointing)) && !(linked && t.is(sure) && value.is("correct") && len(rest) > 1) {
			continue
		}
		odd := value.quoted || strings.ContainsFunc(value.word, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
		introduced := i > 0 && s[i-1].is("with using use my the sudo root wifi admin , and")
		switch {
		case t.is(sure) && (linked && !s[i+1].is("to as") || odd || wireless || introduced && len(rest) == 1):
			return true
		case t.is(vague) && (linked || introduced || i > 0 && s[i-1].is("api access auth bearer")) && (odd || wireless):
			return true
		case t.is("token key pin pass") && odd && (wireless || len(value.word) >= 16 && t.is("token key")):
			return true
		}
	}
	return false
}
