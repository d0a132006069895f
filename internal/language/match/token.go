// Package match cuts text into tokens, and fits patterns to them. It knows no language: words come from a Vocabulary.
package match

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Token is a word, a mark of punctuation, or all that stands between a pair of quotes.
type Token struct {
	Word   string // folded: lower case, with plain dashes and apostrophes
	Text   string // as typed, without quotes; empty for the second half of a contraction
	Gap    string // the white space typed before it
	Quoted bool
	Mark   bool
}

// Mark returns a mark of punctuation that nobody typed.
func Mark(word string) Token { return Token{Word: word, Mark: true} }

// Is reports whether the token is one of a space-separated list, outside quotes.
func (t Token) Is(list string) bool { return !t.Quoted && Among(t.Word, list) }

// IsFlag reports whether the token looks like a command's option.
func (t Token) IsFlag() bool { return !t.Mark && strings.HasPrefix(t.Word, "-") }

// IsPicture reports whether the token is only emoji.
func (t Token) IsPicture() bool {
	return !t.Quoted && !strings.ContainsFunc(t.Word, func(r rune) bool {
		return r < utf8.RuneSelf || !unicode.In(r, unicode.So, unicode.Sk, unicode.Mn)
	})
}

// IsCapitalised reports whether the token was typed with one capital, at its start.
func (t Token) IsCapitalised() bool {
	return len(t.Text) > 1 && len(t.Text) == len(t.Word) && t.Text[:1] != t.Word[:1] && t.Text[1:] == t.Word[1:]
}

// Among reports whether word is one of a space-separated list.
func Among(word, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}

// Fold gives the many ways of typing a word one spelling.
func Fold(s string) string { return strings.ToLower(Plainly(s)) }

// Plainly undoes typography, and keeps letter case.
func Plainly(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Pd, r) || r == '−':
			return '-'
		case strings.ContainsRune("‘’ʼ", r):
			return '\''
		}
		return r
	}, norm.NFKC.String(strings.ReplaceAll(s, "´", "'")))
}

// closers lists the quotes that end what r opens.
func closers(r rune) string {
	switch r {
	case '"', '“', '”', '„', '＂':
		return `"“”＂`
	case '\'', '‘', '’', '‚':
		return "'‘’"
	case '`':
		return "`'"
	case '«', '»':
		return "«»"
	case '‹', '›':
		return "‹›"
	case '「':
		return "」"
	}
	return ""
}

func blank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

// quotation returns what s quotes at its start, and the text after it.
func quotation(s string) (inside, rest string, ok bool) {
	open, size := utf8.DecodeRuneInString(s)
	ends := closers(open)
	if ends == "" {
		return "", s, false
	}
	for i, r := range s[size:] {
		rest = s[size+i+utf8.RuneLen(r):]
		next, _ := utf8.DecodeRuneInString(rest)
		if i > 0 && strings.ContainsRune(ends, r) && !unicode.IsLetter(next) && !unicode.IsDigit(next) {
			return strings.Trim(s[size:size+i], "`"), rest, true
		}
	}
	return "", s, false
}

// Split cuts valid UTF-8 into tokens. Punctuation inside a word stays there
// ("node.js", "10:30"), except for commas and long dashes.
func (v Vocabulary) Split(s string) Span {
	var out Span
	for {
		rest := strings.TrimLeftFunc(s, blank)
		gap := s[:len(s)-len(rest)]
		if rest == "" {
			return out
		}
		if strings.Contains(gap, "\n") && len(out) > 0 && !out[len(out)-1].Mark {
			out = append(out, Mark(","))
		}
		if inside, after, ok := quotation(rest); ok {
			out, s = append(out, Token{Word: strings.TrimSpace(Fold(inside)), Text: inside, Gap: gap, Quoted: true}), after
			continue
		}
		end := strings.IndexFunc(rest, func(r rune) bool { return blank(r) || strings.ContainsRune(",;—…()，", r) })
		if end < 0 {
			end = len(rest)
		}
		if end == 0 {
			_, end = utf8.DecodeRuneInString(rest)
		} else if word := strings.TrimRight(rest[:end], ".!?:。！？"); word != "" {
			end = len(word)
		}
		out, s = append(out, v.spell(rest[:end], gap)...), rest[end:]
	}
}

// spell makes the tokens of one word, writing out a contraction.
func (v Vocabulary) spell(text, gap string) Span {
	if strings.HasPrefix(text, "<http") {
		text = strings.Trim(text, "<>")
	}
	word := Fold(text)
	switch {
	case strings.Trim(word, ".!?。") == "" && strings.Contains(word, "?"):
		return Span{{Word: "?", Text: text, Gap: gap, Mark: true}}
	case word != "" && strings.Trim(word, ".!。") == "":
		return Span{{Word: ".", Text: text, Gap: gap, Mark: true}}
	case Among(word, ", ; : ( )"):
		return Span{{Word: word, Text: text, Gap: gap, Mark: true}}
	case strings.Trim(word, "-*•\"'`“”") == "" && word != "*":
		return Span{{Word: "-", Text: text, Gap: gap, Mark: true}}
	}
	var out Span
	for w := range strings.FieldsSeq(v.longhand(strings.Trim(word, "\"'`“”"))) {
		out = append(out, Token{Word: w})
	}
	if len(out) == 0 {
		out = Span{{Word: "-", Mark: true}}
	}
	out[0].Text, out[0].Gap = text, gap
	return out
}

// longhand writes out a word by the vocabulary's <shorthand>, whose items are "short=long_form". An item that
// starts with "%" is for an ending.
func (v Vocabulary) longhand(word string) string {
	for item := range strings.SplitSeq(v["shorthand"], "|") {
		short, long, _ := strings.Cut(item, "=")
		stem, found := "", short == word
		if ending, open := strings.CutPrefix(short, "%"); open {
			stem, found = strings.CutSuffix(word, ending)
			found = found && stem != ""
		}
		if found {
			return stem + " " + strings.ReplaceAll(long, "_", " ")
		}
	}
	return word
}
