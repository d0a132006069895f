package secret

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"
)

// A hint is what a name says about its value.
type hint int

const (
	ordinary  hint = iota
	generated      // a machine made the value, so it looks random; programs use these words for other things too
	chosen         // a person may have picked the value, so it can look like anything
	header         // the value is a scheme and credentials
)

// secretNames are the endings of names, in lower case and without separators.
// The first that fits counts. One that is a word must not end a longer word.
var secretNames = [...]struct {
	ending string
	hint   hint
	word   bool
}{
	{"password", chosen, false},
	{"passwd", chosen, false},
	{"passphrase", chosen, false},
	{"secret", chosen, false},
	{"psk", chosen, true},
	{"pass", generated, true},
	{"pwd", generated, true},
	{"token", generated, false},
	{"apikey", chosen, false},
	{"secretkey", chosen, false},
	{"secretkeybase", chosen, false},
	{"secretaccesskey", chosen, false},
	{"accesskey", generated, false},
	{"accountkey", generated, false},
	{"authkey", generated, false},
	{"encryptionkey", generated, false},
	{"signingkey", generated, false},
	{"masterkey", generated, false},
	{"privatekey", generated, false},
	{"presharedkey", generated, false},
	{"clientkeydata", generated, false},
	{"credential", generated, false},
	{"credentials", generated, false},
	{"auth", generated, true},
	{"cookie", generated, true},
	{"authorization", header, false},
}

// nameIndex has a bit for each of secretNames, under its last two letters.
var nameIndex = sync.OnceValue(func() *[32][32]uint64 {
	index := new([32][32]uint64)
	for i, name := range secretNames {
		last := name.ending[len(name.ending)-2:]
		index[last[0]%32][last[1]%32] |= 1 << i
	}
	return index
})

// nameHint judges the name that text ends with, and returns the text before that name.
func nameHint(text []byte) (hint, []byte) {
	if len(text) < 3 {
		return ordinary, nil
	}
names:
	for rows := nameIndex()[text[len(text)-2]%32][text[len(text)-1]%32]; rows != 0; rows &= rows - 1 {
		name := &secretNames[bits.TrailingZeros64(rows)]
		at := len(text)
		for n := len(name.ending) - 1; n >= 0; n-- {
			if at--; at > 0 && (text[at] == '_' || text[at] == '-') {
				at--
			}
			if at < 0 || text[at]|0x20 != name.ending[n] {
				continue names
			}
		}
		if name.word && at > 0 && letter.has(text[at-1]) && !(lower.has(text[at-1]) && upper.has(text[at])) {
			continue
		}
		rest := dotted.trim(text)
		// DB_PASS and API_TOKEN are variables of the environment, and mean what they say.
		if whole := classes(text[len(rest):]); name.hint == generated && whole&(lower|dash) == dash {
			return chosen, rest
		}
		return name.hint, rest
	}
	return ordinary, nil
}

// assigned judges the name before the : or = that view starts with. It returns
// the text before the name, and where the value starts.
func assigned(before, view []byte) (h hint, lead []byte, start int) {
	name := before
	if n := len(name); n == 0 || !letter.has(name[n-1]) {
		name = bytes.TrimSuffix(blank.trim(name), []byte("]"))
		name = (quote | backslash).trim(name)
	}
	if h, lead = nameHint(name); h == ordinary {
		return ordinary, nil, 0
	}
	start = 1
	switch {
	case hasPrefix(view, "=="), hasPrefix(view, "::"), hasPrefix(view, "://"):
		return ordinary, nil, 0
	case hasPrefix(view, ":="), hasPrefix(view, "=>"):
		start = 2
	}
	return h, lead, start + blank.run(view[start:])
}

func assignment(before, view []byte) span {
	h, lead, start := assigned(before, view)
	if h == ordinary || h == header {
		return span{}
	}
	if view[0] == ':' && len(before)-len(lead) == len("PASS") && bytes.HasSuffix(before, []byte("PASS")) { // a test's verdict
		return span{}
	}
	if n := len(lead); n > 0 && (lead[n-1] == '?' || lead[n-1] == '&') && !opensQuote(view[start:]) {
		if end := bytes.IndexByte(view, '&'); end >= 0 { // the next parameter of a URL
			view = view[:end]
		}
	}
	found, quoted := value(view[:min(start+glance, len(view))], start)
	text := view[found.start:found.end]
	long := found.end == start+glance && classes(text)&blank == 0 // for a word
	if long {
		h = chosen
	}
	if !credible(text, h) {
		return span{}
	}
	// Without quotes, "password = x" and "Password: x," may be a program or a sentence.
	tight := view[0] == '=' && start == 1
	if !quoted && !tight {
		rest := view[found.end:]
		rest = rest[blank.run(rest):]
		last := len(rest) == 0 || newline.has(rest[0]) || rest[0] == '#'
		lead = lead[bytes.LastIndexByte(lead, '\n')+1:]
		if expression(text) || hasPrefix(lead, "\t") && identifier(text) {
			return span{}
		} else if sentence := !last || classes(lead)&alnum != 0 && classes(text)&digit == 0; sentence && !long && !credible(text, generated) {
			return span{}
		}
	}
	found, _ = value(view, start)
	return found
}

// option finds the value in "--password VALUE".
func option(before, view []byte) span {
	if !startsWord(before) {
		return span{}
	}
	end := len(word.glimpse(view))
	h, _ := nameHint(view[:end])
	start := end + blank.run(view[end:])
	if h == ordinary || start == end || hasPrefix(view[start:], "-") {
		return span{}
	}
	found, quoted := value(view, start)
	text := view[found.start:found.end]
	if !credible(text, h) || !quoted && classes(text)&^letter == 0 { // a word of a help text
		return span{}
	}
	return found
}

func authorization(before, view []byte) span {
	h, _, start := assigned(before, view)
	if h != header {
		return span{}
	}
	start += (quote | backslash).run(view[start:])
	scheme := word.run(view[start:])
	if gap := blank.run(view[start+scheme:]); gap > 0 {
		switch string(bytes.ToLower(view[start : start+scheme])) {
		case "basic", "bearer", "token", "bot", "apikey", "negotiate", "ntlm":
			start, h = start+scheme+gap, chosen
		case "digest", "oauth", "aws4-hmac-sha256": // a list of parameters
			const list = bare | blank | quote | backslash
			start += scheme + gap
			if !placeholder(list.glimpse(view[start:])) {
				return span{start, start + list.run(view[start:]), list}
			}
			return span{}
		}
	}
	text := bare.glimpse(view[start:])
	if len(text) == glance {
		h = chosen
	}
	if !credible(text, h) {
		return span{}
	}
	return span{start, start + bare.run(view[start:]), bare}
}

func bearer(before, view []byte) span {
	start := len("Bearer") + blank.run(view[len("Bearer"):])
	if start == len("Bearer") || !startsWord(before) {
		return span{}
	}
	end := start + (dotted | sign).run(view[start:])
	if end-start < 16 || !credible(view[start:end], generated) {
		return span{}
	}
	return span{start, end, dotted | sign}
}

// value finds the value that starts at view[start], inside its quotes if it has any.
func value(view []byte, start int) (found span, quoted bool) {
	if !opensQuote(view[start:]) {
		return span{start, start + bare.run(view[start:]), bare}, false
	}
	closing := view[start : start+backslash.run(view[start:])+1]
	start += len(closing)
	end := start
	for end < len(view) && !newline.has(view[end]) && !bytes.HasPrefix(view[end:], closing) {
		if view[end] == '\\' && end+1 < len(view) && !newline.has(view[end+1]) {
			end++
		}
		end++
	}
	if end > start && blank.has(view[start]) { // the quote closed a string, as in "password: " + x
		end = start
	}
	return span{start, end, bare | blank | backslash}, true
}

// opensQuote reports whether text starts with a quote, escaped as in a string inside a string or not.
func opensQuote(text []byte) bool {
	text = text[backslash.run(text):]
	return len(text) > 0 && quote.has(text[0])
}

// credible reports whether text can be the credential that a name hints at.
func credible(text []byte, h hint) bool {
	if placeholder(text) {
		return false
	} else if h == chosen {
		return len(text) >= 4
	}
	has := classes(text)
	return len(text) >= 8 && has&blank == 0 && has&letter != 0 && (has&digit != 0 || len(text) >= 20 && has&^word == 0)
}

// placeholder reports whether text says where a value is, or that there is none.
func placeholder(text []byte) bool {
	if !slices.ContainsFunc(text, func(b byte) bool { return b != '*' && b != 'x' && b != 'X' && b != '.' }) {
		return true
	}
	for _, prefix := range [...]string{Redacted, HandlePrefix, "${", "$(", "{{", "%(", "%s", "%q", "%v", "~/", "./",
		"/nix/store/", "/run/", "/etc/", "/home/", "/var/", "/usr/", "/tmp/", "/root/"} {
		if text[0] == prefix[0] && hasPrefix(text, prefix) {
			return true
		}
	}
	first, last := text[0], text[len(text)-1]
	if first == '<' && last == '>' || first == '{' && last == '}' || first == '$' && classes(text[1:])&^(upper|dash) == 0 {
		return true
	}
	for _, w := range [...]string{"true", "false", "null", "none", "undefined", "required", "optional", "string"} {
		if len(text) == len(w) && bytes.EqualFold(text, []byte(w)) {
			return true
		}
	}
	return false
}

// expression reports whether text reads as part of a program.
func expression(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	if unsigned := bytes.TrimPrefix(text, []byte("-")); hasPrefix(unsigned, "0x") && len(unsigned) <= 11 {
		return true
	}
	name := dotted.run(text)
	if name < len(text) && bytes.IndexByte([]byte("([{"), text[name]) >= 0 {
		return true
	}
	ends := name == len(text)-1 && bytes.IndexByte([]byte(",;)"), text[name]) >= 0
	return (ends || name == len(text) && classes(text)&dot != 0) && classes(text)&digit == 0
}

// identifier reports whether text starts with a name in camel case, such as
// testRSA2048Key: it has a hump, and at most one number.
func identifier(text []byte) bool {
	name := text[:dotted.run(text)]
	humps, numbers := 0, 0
	for i := 1; i < len(name); i++ {
		if upper.has(name[i]) && lower.run(name[i+1:]) > 1 {
			humps++
		} else if digit.has(name[i]) && !digit.has(name[i-1]) {
			numbers++
		}
	}
	return humps > 0 && numbers <= 1 && letter.has(name[0]) && len(bytes.Trim(text[len(name):], ",;)}")) == 0
}
