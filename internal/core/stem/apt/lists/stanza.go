package lists

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// MaxStanza bounds one stanza, in bytes. Debian's largest is under 100 KiB.
const MaxStanza = 4 << 20

// A Stanza is one paragraph of a Packages or Translation file.
type Stanza []byte

// Stanzas calls each with every stanza in r. A stanza is valid only during the call.
func Stanzas(r io.Reader, each func(Stanza)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), MaxStanza)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := stanzaEnd(data); end >= 0 {
			return end + 2, data[:end], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		if stanza := bytes.Trim(scanner.Bytes(), "\r\n"); len(stanza) > 0 {
			each(stanza)
		}
	}
	return Scanned(scanner)
}

// stanzaEnd finds the line feed before the first empty line. apt also reads lists whose lines end in CRLF.
func stanzaEnd(data []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(data[at:], '\n')
		if at += next; next < 0 || at+1 == len(data) {
			return -1
		} else if data[at+1] == '\n' || data[at+1] == '\r' {
			return at
		}
	}
}

func Scanned(scanner *bufio.Scanner) error {
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("one entry is larger than the limit of %d MiB", MaxStanza>>20)
	}
	return scanner.Err()
}

// Fields yields each field's name and value. A folded value keeps its line feeds.
func (s Stanza) Fields() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := []byte(s); len(rest) > 0; {
			end := 0
			for more := true; more; more = end < len(rest) && (rest[end] == ' ' || rest[end] == '\t') {
				line, _, _ := bytes.Cut(rest[end:], []byte("\n"))
				end = min(end+len(line)+1, len(rest))
			}
			name, value, ok := bytes.Cut(rest[:end], []byte(":"))
			if ok && !yield(name, bytes.TrimSpace(value)) {
				return
			}
			rest = rest[end:]
		}
	}
}
