package secret

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// A shape is one kind of credential, known by how it starts.
type shape struct {
	name     string
	prefixes string // separated by spaces
	// A token is a prefix at the start of a word, then at least min bytes of body.
	body class
	min  int
	// find, if set, decides instead. It sees the text before the prefix, and from it on.
	find func(before, view []byte) span
}

func shapes() []shape {
	return []shape{
		{name: "private key block", prefixes: keyBegin, find: func(_, _ []byte) span { return span{} }}, // see keyBlock
		{name: "age identity", prefixes: "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", body: alnum, min: 40},

		{name: "GitHub token", prefixes: "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", body: word, min: 20},
		{name: "GitLab token", prefixes: "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat-", body: dotted, min: 16},
		{name: "Atlassian token", prefixes: "ATATT3 ATCTT3 ATBB", body: word | sign, min: 28},
		{name: "npm token", prefixes: "npm_", body: alnum, min: 30},
		{name: "PyPI token", prefixes: "pypi-AgE", body: word, min: 30},
		{name: "RubyGems key", prefixes: "rubygems_", body: alnum, min: 40},
		{name: "Docker token", prefixes: "dckr_pat_ dckr_oat_", body: word, min: 20},

		{name: "AWS access key", prefixes: "AKIA ASIA ABIA ACCA", find: awsKey},
		{name: "Google key or token", prefixes: "AIza GOCSPX-", body: word, min: 24},
		{name: "Google key or token", prefixes: "ya29.", body: dotted, min: 20},
		{name: "DigitalOcean token", prefixes: "dop_v1_ doo_v1_ dor_v1_", body: alnum, min: 40},
		{name: "Vault token", prefixes: "hvs. hvb. hvr.", body: word, min: 24},
		{name: "Tailscale key", prefixes: "tskey-", body: word, min: 20},
		{name: "Grafana token", prefixes: "glsa_ glc_", body: word | sign, min: 32},

		{name: "Slack token", prefixes: "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", body: word, min: 10},
		{name: "chat webhook", prefixes: "hooks.slack.com/services/ discord.com/api/webhooks/ discordapp.com/api/webhooks/", body: word | sign, min: 20},
		{name: "Telegram bot token", prefixes: ":AA", find: telegramToken},
		{name: "Matrix token", prefixes: "syt_", body: word, min: 28},
		{name: "SendGrid key", prefixes: "SG.", body: dotted, min: 60},

		{name: "Stripe key", prefixes: "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", body: alnum, min: 16},
		{name: "Square token", prefixes: "sq0atp- sq0csp-", body: word, min: 22},
		{name: "Shopify token", prefixes: "shpat_ shpca_ shppa_ shpss_", body: alnum, min: 32},

		{name: "OpenAI or Anthropic key", prefixes: "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-", body: word, min: 16},
		{name: "OpenAI or Anthropic key", prefixes: "sk-", find: modelKey},
		{name: "Hugging Face token", prefixes: "hf_", body: alnum, min: 30},
		{name: "other model provider's key", prefixes: "gsk_ xai- pplx- r8_", body: alnum, min: 36},

		{name: "JSON Web Token", prefixes: "eyJ", find: webToken},
		{name: "password hash", prefixes: "$6$ $5$ $y$ $2a$ $2b$ $2y$ $argon2", find: passwordHash},
		{name: "password in a URL", prefixes: "://", find: urlPassword},
		{name: "authorization header", prefixes: ": =", find: authorization},
		{name: "authorization header", prefixes: "Bearer", find: bearer},
		{name: "assignment to a secret-looking name", prefixes: ": =", find: assignment},
		{name: "secret-looking option", prefixes: "--pass --token --secret --api --client --access --auth", find: option},
	}
}

// Shapes names the kinds of credential that the scrubber knows.
func Shapes() []string {
	var names []string
	for _, s := range shapes() {
		names = append(names, s.name)
	}
	return slices.Compact(names)
}

// An index finds where a shape may start. Each shape has a bit, which is set in
// at[n][b] if byte n of one of its prefixes can be b.
type index struct {
	at       [3][256]uint64
	shapes   []shape
	prefixes [][]string
}

var shapeIndex = sync.OnceValue(func() *index {
	x := &index{shapes: shapes()}
	for i, s := range x.shapes {
		x.prefixes = append(x.prefixes, strings.Fields(s.prefixes))
		for _, prefix := range x.prefixes[i] {
			for n := range x.at {
				for b := range 256 {
					if n >= len(prefix) || prefix[n] == byte(b) {
						x.at[n][b] |= 1 << i
					}
				}
			}
		}
	}
	return x
})

// find returns the first position from at, and before limit, where shapes may
// start, and their bits. Without one, it returns no bits and where it stopped.
func (x *index) find(text []byte, at, limit int) (int, uint64) {
	for end := min(limit, len(text)-2); at < end; at++ {
		if found := x.at[0][text[at]] & x.at[1][text[at+1]] & x.at[2][text[at+2]]; found != 0 {
			return at, found
		}
	}
	for ; at < limit; at++ {
		if found := x.at[0][text[at]]; found != 0 {
			return at, found
		}
	}
	return at, 0
}

func (x *index) match(candidates uint64, before, view []byte) span {
	for ; candidates != 0; candidates &= candidates - 1 {
		i := bits.TrailingZeros64(candidates)
		for _, prefix := range x.prefixes[i] {
			if !hasPrefix(view, prefix) {
				continue
			}
			var found span
			if s := &x.shapes[i]; s.find != nil {
				found = s.find(before, view)
			} else {
				found = token(before, view, len(prefix), s.body, s.min)
			}
			if found.end > 0 {
				return found
			}
		}
	}
	return span{}
}

func token(before, view []byte, prefix int, body class, least int) span {
	if !startsWord(before) {
		return span{}
	}
	end := prefix + body.run(view[prefix:])
	if end < len(view) {
		end = len(dot.trim(view[:end])) // a full stop after it
	}
	if end-prefix < least {
		return span{}
	}
	return span{end: end, tail: body}
}

// startsWord reports whether a word can start after before. The last letter of
// \n, %3D or a colour code belongs to no word.
func startsWord(before []byte) bool {
	n := len(before)
	if n == 0 || !alnum.has(before[n-1]) || n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%' {
		return true
	}
	return before[n-1] == 'm' && bytes.HasSuffix(bytes.TrimRight(before[:n-1], "0123456789;"), []byte("\x1b["))
}

func awsKey(before, view []byte) span {
	if !startsWord(before) || (upper|digit).run(view[:min(21, len(view))]) != 20 || len(view) > 20 && lower.has(view[20]) {
		return span{}
	}
	return span{end: 20}
}

// modelKey wants a long run without a dash, which names such as
// sk-ecdsa-sha2-nistp256 do not have.
func modelKey(before, view []byte) span {
	if alnum.run(view[3:]) < 20 {
		return span{}
	}
	return token(before, view, 3, word, 20)
}

func telegramToken(before, view []byte) span {
	n := word.run(view[1:])
	if len(before)-len(digit.trim(before)) < 6 || n < 32 {
		return span{}
	}
	return span{start: 1, end: 1 + n, tail: word}
}

func webToken(before, view []byte) span {
	if !startsWord(before) {
		return span{}
	}
	end := 3
	for end < len(view) && word.has(view[end]) && !(dash.has(view[end]) && hasPrefix(view[end+1:], "eyJ")) {
		end++
	}
	if !hasPrefix(view[end:], ".") {
		return span{}
	}
	found := token(before, view, 3, dotted, 24)
	if found.end <= end {
		return span{}
	}
	return found
}

func passwordHash(before, view []byte) span {
	if !startsWord(before) {
		return span{}
	}
	end := 0
	for end < len(view) && ((base64ish | dot).has(view[end]) || view[end] == '$' || view[end] == ',') {
		end++
	}
	if end < 40 || bytes.Count(view[:end], []byte("$")) < 3 {
		return span{}
	}
	return span{end: end}
}

// urlPassword finds the password in scheme://user:password@host. People paste
// passwords with a bare @, so the last one counts.
func urlPassword(_, view []byte) span {
	authority := view[3:]
	if end := bytes.IndexByte(authority, '/'); end >= 0 {
		authority = authority[:end]
	}
	authority = authority[:bare.run(authority)]
	if end := bytes.IndexAny(authority, "?#<>"); end >= 0 {
		authority = authority[:end]
	}
	colon, at := bytes.IndexByte(authority, ':'), bytes.LastIndexByte(authority, '@')
	if colon < 0 || at <= colon+1 || placeholder(authority[colon+1:at]) {
		return span{}
	}
	return span{start: 3 + colon + 1, end: 3 + at}
}
