package catalogue

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// revision is raised whenever the same sources would give another index.
const revision = 5

// The index is one store.Table, and a key's first byte says what it holds. A
// package's id is its place in the order of standing, so a list of ids in
// ascending order is also best first.
const (
	keyHost       = "H" // Apt or NixOS
	keyStanding   = "S" // a byte for each id
	keyPopularity = "P" // likewise, whatever sort of package it is
	keyFiles      = "F" // the stamp of the index of files that goes with this one
	keyMediaType  = "m" // media type: the ids that open it, best first
	keyGaps       = "G" // a line for each Gap
	keyUnseen     = "U" // apt had no lists in the usual place, and may have them in another: "1"
	keyEntry      = "e" // id: name, version, summary, commands and note, parted by NUL
	keyName       = "n" // name: id
	keyUnread     = "u" // a package set of nixpkgs whose members are not listed: "1"
	keyAlias      = "a" // folded name: an encoded alias
	keyCommand    = "c" // command: ids, best first
	keyPurpose    = "p" // the sorted head terms of a purpose: ids, best first
	keyTerm       = "t" // term: postings
	keySynonyms   = "y" // term: its group, head first, parted by spaces
	keyNames      = "N" // length: the folded names of that length that are worth a guess, end to end
	keyWords      = "W" // length: likewise, common words
)

// The index of files has these rows beside those of package files, each a line for a Contents file.
const (
	keyContents   = "C"
	keyUnreadable = "X"
)

// An id is a package's number in one index.
type id uint32

func entryKey(i id) string { return string(binary.BigEndian.AppendUint32([]byte(keyEntry), uint32(i))) }

func lengthKey(prefix string, length int) string { return prefix + string([]byte{byte(length)}) }

func purposeKey(heads []string) string {
	return keyPurpose + strings.Join(slices.Compact(slices.Sorted(slices.Values(heads))), " ")
}

func appendIDs(b []byte, ids ...id) []byte {
	for _, i := range ids {
		b = binary.LittleEndian.AppendUint32(b, uint32(i))
	}
	return b
}

func decodeIDs(b []byte) []id {
	ids := make([]id, len(b)/4)
	for i := range ids {
		ids[i] = id(binary.LittleEndian.Uint32(b[4*i:]))
	}
	return ids
}

// A posting is four bytes: an id above, and below it how strongly the term
// describes that package.
const postingSize = 4

func appendPosting(b []byte, i id, weight uint8) []byte { return appendIDs(b, i<<8|id(weight)) }

func postings(b []byte) iter.Seq2[id, uint8] {
	return func(yield func(id, uint8) bool) {
		for ; len(b) >= postingSize && yield(id(binary.LittleEndian.Uint32(b)>>8), b[0]); b = b[postingSize:] {
		}
	}
}

// maxPackages is what a posting can tell apart.
const maxPackages = 1 << 24

// A trust says how far an alias is to be believed.
type trust uint8

const (
	loose     trust = iota // one of several, or a library's short name: a guess, after commands
	derived                // from metadata: exact, after purposes
	curated                // a well-known product: exact, before all but the package's own name
	withdrawn              // the thing is not here: its ids are only alternatives
)

// An alias is another name for some packages.
type alias struct {
	trust trust
	round uint8 // of the build, in which it was claimed
	ids   []id  // best first
	note  string
}

func (a alias) encode() []byte {
	ids := a.ids[:min(len(a.ids), 255)]
	return append(appendIDs([]byte{byte(a.trust), byte(len(ids))}, ids...), a.note...)
}

func decodeAlias(b []byte) (a alias, ok bool) {
	if len(b) < 2 {
		return a, false
	}
	end := 2 + 4*int(b[1])
	return alias{trust: trust(b[0]), ids: decodeIDs(b[2:end]), note: string(b[end:])}, true
}
