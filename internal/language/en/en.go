// Package en is the grammar of English, as data: one file for each kind of action or query, and a few of words that
// they share. The files' form is in ../README.md.
package en

import (
	"embed"
	"io/fs"
)

//go:embed *.txt
var files embed.FS

// Files returns the rules.
func Files() fs.FS { return files }
