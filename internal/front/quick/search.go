package quick

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/tabular"
	"reeve/internal/catalogue"
	"reeve/internal/origin"
	"reeve/internal/recent"
	"reeve/internal/search"
)

// searchFor prints the results of a search without flags, where a fresh index has them and there is nothing more to say.
// Otherwise it prints nothing.
func searchFor(words []string) (answered bool, err error) {
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		return false, nil
	}
	ctx, text := context.Background(), strings.Join(words, " ")
	c := catalogue.Fresh(ctx) // the process ends before closing it would matter
	if c == nil {
		return false, nil
	}
	person, err := account.Person()
	if err != nil {
		return false, nil
	}
	found := search.Search{Words: text, Limit: search.Shown, Catalogue: c, Others: origin.New(c, person.CacheDir(), nil)}.AtHand(ctx)
	if len(found) == 0 || c.Note(text) != "" || c.Err() != nil {
		return false, nil
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	_, err = os.Stdout.WriteString(table(found, width))
	recent.Mention(person, found[0].Name)
	if err != nil {
		return true, fault.Failed("cannot print the result: %w", errors.Unwrap(err))
	}
	return true, nil
}

// table lays results out for a terminal of that width or, with 0, for a file.
func table(found []catalogue.Entry, width int) string {
	rows := make([][]string, len(found))
	for i, e := range found {
		rows[i] = search.Cells(e)
	}
	var out strings.Builder
	for _, line := range tabular.Lines(rows) {
		text := strings.TrimRight(line[0]+line[1], " ")
		if width > 0 {
			text = tabular.Fit(line[0], line[1], width)
		}
		out.WriteString(plain.Text(text) + "\n")
	}
	return out.String()
}
