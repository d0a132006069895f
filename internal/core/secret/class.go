package secret

import "sync"

// A class is a set of bytes. Only wrapped holds the line feed.
type class uint16

const (
	digit class = 1 << iota
	upper
	lower
	dash // - and _
	dot
	sign  // + / and =
	mark  // other punctuation that may be part of a value, and all that is not ASCII
	blank // space and tab
	quote
	backslash
	newline

	letter    = upper | lower
	alnum     = letter | digit
	word      = alnum | dash
	dotted    = word | dot
	base64ish = alnum | sign
	wrapped   = base64ish | newline
	bare      = dotted | sign | mark
)

func classOf(b byte) class {
	switch {
	case 'a' <= b && b <= 'z':
		return lower
	case 'A' <= b && b <= 'Z':
		return upper
	case '0' <= b && b <= '9':
		return digit
	}
	switch b {
	case '-', '_':
		return dash
	case '.':
		return dot
	case '+', '/', '=':
		return sign
	case ' ', '\t':
		return blank
	case '"', '\'', '`':
		return quote
	case '\\':
		return backslash
	case '\n', '\r':
		return newline
	}
	if b < ' ' || b == 0x7f {
		return 0
	}
	return mark
}

// classTable is classOf for the loops, in which a branch on each byte costs several times a look-up.
var classTable = sync.OnceValue(func() *[256]class {
	table := new([256]class)
	for b := range table {
		table[b] = classOf(byte(b))
	}
	return table
})

func (c class) has(b byte) bool { return classOf(b)&c != 0 }

// run counts the bytes of the class that text starts with.
func (c class) run(text []byte) int {
	table := classTable()
	for n, b := range text {
		if table[b]&c == 0 {
			return n
		}
	}
	return len(text)
}

// glimpse returns the bytes of the class that text starts with, up to a glance.
func (c class) glimpse(text []byte) []byte { return text[:c.run(text[:min(len(text), glance)])] }

// trim returns text without the bytes of the class that it ends with.
func (c class) trim(text []byte) []byte {
	for len(text) > 0 && c.has(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// classes returns the union of the classes of text's bytes.
func classes(text []byte) (c class) {
	table := classTable()
	for _, b := range text {
		c |= table[b]
	}
	return c
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
