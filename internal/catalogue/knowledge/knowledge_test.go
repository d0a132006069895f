package knowledge

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"reeve/internal/catalogue/words"
	"reeve/internal/core/action"
)

func TestEveryRowNamesPackages(t *testing.T) {
	for _, host := range []string{"apt", "nixos"} {
		for _, table := range []iter.Seq[Row]{Products(host), Commands(host), Purposes(host), Unlisted()} {
			for row := range table {
				if _, err := action.ParsePackages(slices.Concat(row.Packages, row.Instead)...); err != nil || strings.Contains(strings.Join(row.Words, ""), "=") {
					t.Errorf("%q: %v", row.Words, err)
				}
			}
		}
	}
}

func TestEverySetNamesPackages(t *testing.T) {
	for _, host := range []string{"apt", "nixos"} {
		for row := range Sets(host) {
			if _, err := action.ParsePackages(strings.FieldsFunc(strings.Join(row.Packages, "|"), func(r rune) bool { return r == '|' })...); err != nil {
				t.Errorf("%q: %v", row.Words, err)
			}
		}
	}
}

func TestNoNameOrSynonymIsInTwoRows(t *testing.T) {
	once := func(table iter.Seq[Row], key func(string) string) {
		first := map[string]string{}
		for row := range table {
			for _, word := range row.Words {
				if other, ok := first[key(word)]; ok && other != row.Words[0] {
					t.Errorf("%q is under both %q and %q", word, other, row.Words[0])
				}
				first[key(word)] = row.Words[0]
			}
		}
	}
	once(Products("apt"), words.Fold)
	once(Synonyms(), words.Stem)
}
