// Package requests holds the project's labelled requests. They are
// model-written and model-labelled; README.md describes each set.
package requests

import (
	"embed"

	"reeve/internal/language/score"
)

//go:embed *.jsonl
var files embed.FS

// Sets names the sets, in the order in which they were written.
func Sets() []string { return []string{"requests", "upkeep", "varied", "awkward", "mixed"} }

// Load returns the rows of one set.
func Load(set string) ([]score.Row, error) {
	data, err := files.ReadFile(set + ".jsonl")
	if err != nil {
		return nil, err
	}
	return score.Parse(data)
}
