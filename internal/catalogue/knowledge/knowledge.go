// Package knowledge is what people know about software and no package metadata
// says. Each table is a text file that explains its own rows.
package knowledge

import (
	_ "embed"
	"hash/crc32"
	"iter"
	"strings"
	"unsafe"
)

var (
	//go:embed products.txt
	products string
	//go:embed commands.txt
	commands string
	//go:embed purposes.txt
	purposes string
	//go:embed synonyms.txt
	synonyms string
	//go:embed sets.txt
	sets string
	//go:embed unlisted.txt
	unlisted string
)

// A Row joins what people say to the packages that they mean.
type Row struct {
	Words    []string
	Packages []string // best first; a catalogue may have any of them, or none
	Instead  []string // what would do where it has none
}

// Products returns the names of well-known software, for a host "apt" or "nixos".
func Products(host string) iter.Seq[Row] { return rows(products, host) }

// Commands returns commands, and the packages that provide them.
func Commands(host string) iter.Seq[Row] { return rows(commands, host) }

// Purposes returns ways to say a purpose, and the well-known packages that serve it.
func Purposes(host string) iter.Seq[Row] { return rows(purposes, host) }

// Sets returns the names of well-known sets, and all that each takes. A package may be "first|second".
func Sets(host string) iter.Seq[Row] { return rows(sets, host) }

// Synonyms returns groups of words that can stand for each other.
func Synonyms() iter.Seq[Row] { return rows(synonyms, "") }

// Unlisted returns attributes of nixpkgs that nix-env may leave out, and the
// attributes that it lists in their place.
func Unlisted() iter.Seq[Row] { return rows(unlisted, "nixos") }

// Checksum changes when a table that an index is built from does.
func Checksum() (sum uint32) {
	for _, table := range []string{products, commands, purposes, synonyms, unlisted} {
		// Every search asks, and a copy would cost more than the sum.
		sum = crc32.Update(sum, crc32.IEEETable, unsafe.Slice(unsafe.StringData(table), len(table)))
	}
	return sum
}

// rows reads lines of the form "words, words = package host:package ~ package".
func rows(table, host string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for line := range strings.Lines(table) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			words, packages, _ := strings.Cut(line, " =")
			packages, instead, _ := strings.Cut(packages, "~")
			if !yield(Row{strings.Split(words, ", "), forHost(packages, host), forHost(instead, host)}) {
				return
			}
		}
	}
}

func forHost(list, host string) (names []string) {
	for name := range strings.FieldsSeq(list) {
		only, rest, marked := strings.Cut(name, ":")
		if !marked {
			names = append(names, name)
		} else if strings.HasPrefix(host, only) {
			names = append(names, rest)
		}
	}
	return names
}
