package phrase

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A token is a word, a mark of punctuation, or all that stands between a pair of quotes.
type token struct {
	word   string // folded: lower case, with plain dashes and apostrophes
	text   string // as typed, without quotes; empty for the second half of a contraction
	gap    string // the white space typed before it
	quoted bool
	mark   bool
}

// A span is a run of tokens.
type span []token

// fold gives the many ways of typing a word one spelling.
func fold(s string) string { return strings.ToLower(plainly(s)) }

// plainly undoes typography, and keeps letter case.
func plainly(s string) string {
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

// split cuts valid UTF-8 into tokens. Punctuation inside a word stays there
// ("node.js", "10:30"), except for commas and long dashes.
func split(s string) span {
	var out span
	for {
		rest := strings.TrimLeftFunc(s, blank)
		gap := s[:len(s)-len(rest)]
		if rest == "" {
			return out
		}
		if strings.Contains(gap, "\n") && len(out) > 0 && !out[len(out)-1].mark {
			out = append(out, token{word: ",", mark: true})
		}
		if inside, after, ok := quotation(rest); ok {
			out, s = append(out, token{word: strings.TrimSpace(fold(inside)), text: inside, gap: gap, quoted: true}), after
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
		out, s = append(out, spell(rest[:end], gap)...), rest[end:]
	}
}

// spell makes the tokens of one word, writing out a contraction.
func spell(text, gap string) span {
	if strings.HasPrefix(text, "<http") {
		text = strings.Trim(text, "<>")
	}
	word := fold(text)
	switch {
	case strings.Trim(word, ".!?。") == "" && strings.Contains(word, "?"):
		return span{{word: "?", text: text, gap: gap, mark: true}}
	case word != "" && strings.Trim(word, ".!。") == "":
		return span{{word: ".", text: text, gap: gap, mark: true}}
	case among(word, ", ; : ( )"):
		return span{{word: word, text: text, gap: gap, mark: true}}
	case strings.Trim(word, "-*•\"'`“”") == "" && word != "*":
		return span{{word: "-", text: text, gap: gap, mark: true}}
	}
	var out span
	for w := range strings.FieldsSeq(longhand(strings.Trim(word, "\"'`“”"))) {
		out = append(out, token{word: w})
	}
	if len(out) == 0 {
		out = span{{word: "-", mark: true}}
	}
	out[0].text, out[0].gap = text, gap
	return out
}

// isPicture reports whether the token is only emoji.
func isPicture(t token) bool {
	return !t.quoted && !strings.ContainsFunc(t.word, func(r rune) bool { return r < utf8.RuneSelf || !unicode.In(r, unicode.So, unicode.Sk, unicode.Mn) })
}

// longhand writes out contractions and shorthand.
func longhand(word string) string {
	const table = ",can't=can not,cant=can not,cannot=can not,won't=will not,wont=will not,dont=do not,doesnt=does not," +
		"didnt=did not,isnt=is not,shouldnt=should not,wouldnt=would not,havent=have not,let's=let us,lets=let us,im=i am,ive=i have," +
		"whats=what is,thats=that is,wanna=want to,gonna=going to,gotta=have to,gimme=give me,lemme=let me,u=you,ya=you," +
		"pls=please,plz=please,plse=please,pleas=please,plase=please,pleae=please,pelase=please,plesae=please,thx=thanks,ty=thanks,thanx=thanks," +
		"teh=the,&=and,+=and,w/=with,wi-fi=wifi,wlan=wifi,color=colour,colors=colours,coloured=colored,pkgs=packages,set-up=setup," +
		"re-enable=enable,up-to-date=up to date,tmrw=tomorrow,tmr=tomorrow,tommorow=tomorrow,tomorow=tomorrow,tommorrow=tomorrow," +
		"calender=calendar,blutooth=bluetooth,bluetoth=bluetooth,darkmode=dark mode,lightmode=light mode,dark-mode=dark mode,light-mode=light mode,"
	if _, rest, found := strings.Cut(table, ","+word+"="); found {
		long, _, _ := strings.Cut(rest, ",")
		return long
	}
	for _, pair := range [][2]string{{"n't", "not"}, {"'d", "would"}, {"'ll", "will"}, {"'m", "am"}, {"'ve", "have"}, {"'re", "are"}} {
		if stem, found := strings.CutSuffix(word, pair[0]); found && stem != "" {
			return stem + " " + pair[1]
		}
	}
	if stem, found := strings.CutSuffix(word, "'s"); found && among(stem, "what it that there where who how here") {
		return stem + " is"
	}
	return word
}

// among reports whether word is one of the space-separated list.
func among(word, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}

// is reports whether the token is one of the listed words, outside quotes.
func (t token) is(list string) bool { return !t.quoted && among(t.word, list) }

// has reports whether any token is one of the listed words.
func (s span) has(list string) bool {
	return slices.ContainsFunc(s, func(t token) bool { return t.is(list) })
}

// words returns the folded words, without punctuation.
func (s span) words() string {
	var words []string
	for _, t := range s {
		if !t.mark {
			words = append(words, t.word)
		}
	}
	return strings.Join(words, " ")
}

// typed returns the text as the person typed it, on one line and without quotes.
func (s span) typed() string {
	var b strings.Builder
	for i, t := range s {
		if i > 0 && strings.Contains(t.gap, "\n") {
			b.WriteByte(' ')
		} else if i > 0 {
			b.WriteString(t.gap)
		}
		b.WriteString(t.text)
	}
	if strings.Count(b.String(), "(") > strings.Count(b.String(), ")") {
		b.WriteByte(')') // it went with the punctuation at the end
	}
	return b.String()
}

// bare drops punctuation from both ends.
func (s span) bare() span {
	for len(s) > 0 && s[0].mark {
		s = s[1:]
	}
	for len(s) > 0 && s[len(s)-1].mark {
		s = s[:len(s)-1]
	}
	return s
}

// cut divides the span at each listed word, and leaves out empty parts.
func (s span) cut(list string) []span {
	var parts []span
	for len(s) > 0 {
		end := slices.IndexFunc(s, func(t token) bool { return t.is(list) })
		if end < 0 {
			end = len(s)
		}
		if part := s[:end].bare(); len(part) > 0 {
			parts = append(parts, part)
		}
		s = s[min(end+1, len(s)):]
	}
	return parts
}
