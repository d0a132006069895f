// Package source reads what apt and nixpkgs say about their packages into one form.
package source

import (
	"math"
	"strings"

	"reeve/internal/core/host/apt/lists"
)

// A Class says what sort of thing a package is. A later class is more likely
// to be what a person wants.
type Class int

// The classes.
const (
	Obsolete    Class = iota // transitional, broken, or debug symbols
	Support                  // documents, translations and another package's data
	Library                  // with its headers and bindings
	Extra                    // plug-ins, fonts, themes and variants
	Program                  // something to run
	Application              // something to start from a menu
)

// A Package is what the metadata says about one package.
type Package struct {
	Name, Version, Summary string
	Description            string   // its start
	Titles                 []string // display names
	Keywords               []string // with categories and tags
	Commands               []string
	MediaTypes             []string // that it opens, in lower case
	Provides               []string // other names that it answers to, perhaps with other packages
	Class                  Class
	Popularity             float64 // from 0 to 1, as far as metadata can tell
	Note                   string  // what to tell someone who asks for it by name
}

// An Alias is a name that the package set has given up.
type Alias struct {
	Name    string
	Target  string // empty where nothing took its place
	Removed bool   // the name no longer works, so Target is only advice
	Note    string
}

// A Set is all of a host's packages.
type Set struct {
	Packages []Package
	Aliases  []Alias
	Unread   []string // the package sets of nixpkgs that Packages leaves out

	Unreadable []lists.File // apt's lists, other than of packages, that were read only in part
}

// maxDescription is how much of a long description is kept, in bytes. The rest
// tends to list features and neighbours.
const maxDescription = 700

func opening[T string | []byte](description T) string {
	return strings.Clone(string(description[:min(len(description), maxDescription)]))
}

// saturate maps a count to 0..1: steeply at first, and to 1 at full.
func saturate(count, full float64) float64 { return min(math.Log1p(count)/math.Log1p(full), 1) }

// hasPart reports whether any part of a hyphenated name, after the first, is in the list.
func hasPart(name, list string) bool {
	_, rest, _ := strings.Cut(name, "-")
	for part := range strings.SplitSeq(rest, "-") {
		if in(part, list) {
			return true
		}
	}
	return false
}

// in reports whether word is in a list that has a space on each side of every word.
func in(word, list string) bool { return strings.Contains(list, " "+word+" ") }
