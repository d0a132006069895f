// Package machine reads how the running machine stands, for queries and checks.
// It changes nothing and, but for a Sight, has only its caller's rights. Each reader
// says what it could not see. Text that it returns is as it was found: not scrubbed,
// and not yet safe to show.
package machine

import (
	"os"
	"strconv"
	"strings"

	"reeve/internal/base/account"
)

// text returns a small file's content without the space around it, or nothing.
func text(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// pairs reads lines of a key, a separator and a value. The first of each key counts.
func pairs(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, found := strings.Cut(line, separator)
		if key = strings.TrimSpace(key); found && values[key] == "" {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values
}

// number reads the first word of a value, and is 0 where that is no number.
func number(value string) int64 {
	word, _, _ := strings.Cut(strings.ReplaceAll(value, "\t", " "), " ")
	n, _ := strconv.ParseInt(word, 10, 64)
	return n
}

// accounts names user IDs, and looks each up once.
type accounts map[int64]string

func (a accounts) name(uid int64) string {
	if a[uid] == "" {
		who, _ := account.Lookup(uint32(uid))
		if a[uid] = who.Name; who.Name == "" {
			a[uid] = strconv.FormatInt(uid, 10)
		}
	}
	return a[uid]
}
