package cli

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"
)

// prosef is write for sentences: on a terminal, a long line breaks between words.
func (t *terminal) prosef(f *os.File, s style, format string, args ...any) {
	t.write(f, s, "%s", wrap(fmt.Sprintf(format, args...), width(f)))
}

// wrap breaks each line of text to fit the columns, and leaves it alone where
// they are 0. A line goes on under its last column: after its last run of
// spaces, or its mark. A `command` is not broken, so that it can be copied.
func wrap(text string, columns int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if columns > 0 && utf8.RuneCountInString(line) > columns {
			lines[i] = wrapLine(line, columns)
		}
	}
	return strings.Join(lines, "\n")
}

func wrapLine(line string, columns int) string {
	head := ""
	if gap := strings.LastIndex(line, "  "); gap >= 0 {
		head = line[:gap+2]
	}
	if mark, _, _ := strings.Cut(line[len(head):], " "); head != "" && isNumbering(mark) || mark == "!" {
		head += mark + " "
	}
	hang := utf8.RuneCountInString(head)
	if hang > columns/2 {
		hang = 4
	}
	var out strings.Builder
	out.WriteString(head)
	at := utf8.RuneCountInString(head)
	for i, word := range unbroken(line[len(head):]) {
		size := utf8.RuneCountInString(word)
		if i > 0 && at+1+size <= columns {
			out.WriteByte(' ')
			at++
		} else if i > 0 {
			out.WriteString("\n" + strings.Repeat(" ", hang))
			at = hang
		}
		out.WriteString(word)
		at += size
	}
	return out.String()
}

// isNumbering holds for the number of an item in a list.
func isNumbering(word string) bool {
	return len(word) > 1 && strings.TrimLeft(word, "0123456789") == "."
}

// unbroken divides text at the spaces that are outside backticks.
func unbroken(text string) []string {
	paired, inside := strings.Count(text, "`")%2 == 0, false
	return strings.FieldsFunc(text, func(r rune) bool {
		inside = inside != (r == '`' && paired)
		return r == ' ' && !inside
	})
}
