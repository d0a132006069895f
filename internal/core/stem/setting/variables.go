package setting

import (
	"slices"
	"strings"
)

// assignment splits a line such as `export LANG="C" # why`.
func assignment(line string) (name, value string) {
	name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
	if !found {
		return "", ""
	}
	if value != "" && strings.Contains(`"'`, value[:1]) {
		value, _, _ = strings.Cut(value[1:], value[:1])
	} else if i := strings.IndexAny(value, " \t"); i >= 0 {
		value = value[:i]
	}
	return strings.TrimSpace(name), value
}

// variable returns the last value that a file of shell assignments gives a name.
func variable(text, name string) (value string) {
	for line := range strings.Lines(text) {
		if n, v := assignment(line); n == name {
			value = v
		}
	}
	return value
}

// withVariable assigns a name where the text did, or at its end. The value is given as it is to be written.
func withVariable(text, name, value string) string {
	var b strings.Builder
	pending := name + "=" + value + "\n"
	for line := range strings.Lines(text) {
		if n, _ := assignment(line); n == name {
			line, pending = pending, ""
		}
		b.WriteString(line)
	}
	if pending == "" {
		return b.String()
	}
	return ended(b.String()) + pending
}

func withoutVariables(text string, names ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
		name, _ := assignment(line)
		return slices.Contains(names, name)
	}), "")
}

// ended returns text to which a line can be added.
func ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// columns returns the words of a table's line, up to any comment.
func columns(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.Fields(line)
}

// rows returns the columns of each line that has at least so many.
func rows(text string, least int) (all [][]string) {
	for line := range strings.Lines(text) {
		if row := columns(line); len(row) >= least {
			all = append(all, row)
		}
	}
	return all
}
