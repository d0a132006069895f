// Package known is the table of well-known software that a machine's own sources may lack. It does no I/O.
package known

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"reeve/internal/catalogue/words"
	"reeve/internal/core/action"
)

//go:embed known.txt
var table string

// A Product is one row.
type Product struct {
	Names  []string // the usual one first
	Places []Place
	Also   []action.SourceName // these have to be on too
	Usual  string              // how it is had where no place fits the machine, in whole sentences
}

// A Place is a source, and the product's package there.
type Place struct {
	Source  action.SourceName
	Package string
}

// All returns the table.
func All() (all []Product) {
	for line := range strings.Lines(table) {
		names, rest, isRow := strings.Cut(line, " = ")
		if !isRow || line[0] == '#' {
			continue
		}
		places, usual, _ := strings.Cut(rest, ";")
		p := Product{Names: strings.Split(names, ", "), Usual: strings.TrimSpace(usual)}
		for word := range strings.FieldsSeq(places) {
			if source, pkg, isPlace := strings.Cut(word, ":"); isPlace {
				p.Places, p.Names = append(p.Places, Place{action.SourceName(source), pkg}), append(p.Names, pkg)
			} else {
				p.Also = append(p.Also, action.SourceName(word[1:]))
			}
		}
		all = append(all, p)
	}
	return all
}

// Named returns the product of that name, or the zero Product.
func Named(name string) Product {
	if !Mentions(name) {
		return Product{}
	}
	return first(func(p Product) bool { return p.IsCalled(name) })
}

// Mentions reports whether some words may be a product's name, or a part of one. Every search asks, so it reads no row.
func Mentions(text string) bool { return strings.Contains(folded(), words.Fold(text)) }

var folded = sync.OnceValue(func() string { return words.Fold(table) })

// From returns the first product that a vendor has, or the zero Product.
func From(vendor action.SourceName) Product {
	return first(func(p Product) bool { return p.Vendor() == vendor })
}

func first(fits func(Product) bool) Product {
	all := All()
	if i := slices.IndexFunc(all, fits); i >= 0 {
		return all[i]
	}
	return Product{}
}

// IsCalled reports whether that is one of the product's names.
func (p Product) IsCalled(name string) bool {
	name = words.Fold(name)
	return slices.ContainsFunc(p.Names, func(own string) bool { return words.Fold(own) == name })
}

// InArchive reports whether a word is the very name of a well-known package in a part of the archive that may be off.
func InArchive(word string) bool {
	return strings.Contains(table, ":"+word+" ") &&
		slices.ContainsFunc(Named(word).Places, func(p Place) bool { return p.Source.Official() && p.Package == word })
}

// Vendor returns the first of the product's sources that is a vendor's, or nothing.
func (p Product) Vendor() action.SourceName {
	for _, place := range p.Places {
		if !place.Source.Official() {
			return place.Source
		}
	}
	return ""
}
