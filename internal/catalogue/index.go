package catalogue

import (
	"errors"
	"strings"

	"reeve/internal/catalogue/store"
	"reeve/internal/core/action"
)

// An index reads the rows that build wrote. Any method may panic with store.ErrDamaged.
type index struct {
	*store.Table
	files *store.Table // nil where the host does not say who ships what
}

func (x index) close() error { return errors.Join(x.Close(), x.files.Close()) }

func (x index) fields(i id) []string {
	fields := strings.Split(string(x.Get(entryKey(i))), "\x00")
	if len(fields) != 5 {
		panic(store.ErrDamaged)
	}
	return fields
}

func (x index) entry(i id) Entry {
	fields := x.fields(i)
	e := Entry{Name: fields[0], Version: fields[1], Summary: fields[2]}
	if fields[3] != "" {
		e.Commands = strings.Fields(fields[3])
	}
	return e
}

func (x index) note(i id) string { return x.fields(i)[4] }

func (x index) entries(ids []id, limit int) (entries []Entry) {
	for _, i := range ids[:max(min(limit, len(ids)), 0)] {
		entries = append(entries, x.entry(i))
	}
	return entries
}

// named returns the package of that name, as a list of one or none.
func (x index) named(name string) []id { return decodeIDs(x.Get(keyName + name)) }

// providers returns the packages that ship a command, in the letter case given or else in lower.
func (x index) providers(command string) []id {
	if ids := decodeIDs(x.Get(keyCommand + command)); len(ids) > 0 {
		return ids
	}
	return decodeIDs(x.Get(keyCommand + strings.ToLower(command)))
}

func (x index) alias(folded string) (alias, bool) { return decodeAlias(x.Get(keyAlias + folded)) }

// frequency is the number of packages that a term describes.
func (x index) frequency(term string) int { return len(x.Get(keyTerm+term)) / postingSize }

// synonyms returns a term's group, head first.
func (x index) synonyms(term string) []string {
	if group := x.Get(keySynonyms + term); group != nil {
		return strings.Fields(string(group))
	}
	return []string{term}
}

// inUnreadSet reports whether a name may be in a package set whose members are not listed. The keeper verifies every attribute.
func (x index) inUnreadSet(name string) bool {
	set, _, nested := strings.Cut(name, ".")
	_, err := action.ParsePackage(name)
	return nested && err == nil && len(x.Get(keyUnread+set)) > 0
}
