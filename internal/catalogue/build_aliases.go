package catalogue

import (
	"cmp"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue/knowledge"
	"reeve/internal/catalogue/source"
	"reeve/internal/catalogue/words"
)

// maxProvides keeps out the libraries that provide a name for each feature and version.
const maxProvides = 3

// writeAliases gives each folded name to its best claimants. It needs the common terms.
func (b *builder) writeAliases(retired []source.Alias) {
	this := uint8(0) // the round
	aliases := make(map[string]alias, len(b.docs))
	// round lets every package claim names that no earlier round has given out.
	// A name with several claimants is a guess.
	round := func(t trust, claims func(d *document) []string) {
		this++
		for _, d := range b.docs {
			for _, name := range claims(d) {
				key := words.Fold(name)
				a, taken := aliases[key]
				if taken && a.round != this || key == "" || slices.Contains(a.ids, d.id) {
					continue
				}
				a = alias{trust: t, round: this, ids: append(a.ids, d.id)}
				if len(a.ids) > 1 {
					a.trust = loose
				}
				if len(a.ids) <= maxOthers+1 {
					aliases[key] = a
				}
			}
		}
	}

	for row := range knowledge.Products(b.host) {
		for _, name := range row.Words {
			aliases[words.Fold(name)] = b.product(name, row)
		}
	}
	round(derived, func(d *document) []string { return []string{d.Name} })
	for _, old := range retired {
		if key := words.Fold(old.Name); aliases[key].ids == nil && aliases[key].note == "" {
			if a := b.retired(old); a.ids != nil || a.note != "" {
				aliases[key] = a
			}
		}
	}
	round(derived, func(d *document) []string {
		if leaf := b.leaf(d.Name); b.byLeaf[leaf] == d {
			return []string{leaf}
		}
		return nil
	})
	round(derived, func(d *document) []string {
		if len(d.Provides) > maxProvides && d.Class <= source.Library {
			return nil
		}
		return d.Provides
	})
	round(derived, func(d *document) []string { return slices.DeleteFunc(slices.Clone(d.Titles), b.generic) })
	// Of the libraries with one name, people mostly mean Python's.
	round(loose, func(d *document) []string {
		if short := b.pythonLibrary(d); short != "" {
			return []string{short, "python " + short, "python3 " + short}
		}
		return nil
	})
	round(loose, func(d *document) []string { return []string{b.leaf(d.Name)} })

	var guessable []string
	for key, a := range aliases {
		b.rows.Add(keyAlias+key, a.encode())
		if a.trust >= curated || b.docs[a.ids[0]].Class >= source.Extra || b.docs[a.ids[0]].standing >= popularLibrary {
			guessable = append(guessable, key)
		}
	}
	slices.Sort(guessable)
	for _, key := range guessable {
		appendByLength(b.rows, keyNames, key)
	}
}

// pythonLibrary returns the bare name of a library for the default Python, or "".
func (b *builder) pythonLibrary(d *document) string {
	if short, ok := strings.CutPrefix(d.Name, "python3-"); ok {
		return short
	}
	if !strings.HasPrefix(d.Name, "python3") {
		return ""
	}
	lasting := "python3Packages." + b.leaf(d.Name)
	if cmp.Or(b.byName[lasting], b.python(lasting)) == d {
		return b.leaf(d.Name)
	}
	return ""
}

func (b *builder) product(name string, row knowledge.Row) alias {
	found := b.usable(row.Packages)
	if found = append(found, b.find(row.Packages)...); len(found) > 0 {
		return alias{trust: curated, ids: idsOf(found)}
	}
	where := map[string]string{Apt: "apt's sources", NixOS: "this nixpkgs"}[b.host]
	return alias{trust: withdrawn, ids: idsOf(b.usable(row.Instead)), note: name + " is not in " + where + "."}
}

func (b *builder) retired(old source.Alias) (a alias) {
	a = alias{trust: derived, note: plain.Clip(old.Note, 400)}
	if old.Removed {
		a.trust = withdrawn
	}
	if target := b.byName[old.Target]; target != nil {
		a.ids = []id{target.id}
	}
	return a
}

// generic reports whether a display name, such as "Text Editor", is made of
// words so common that it names a kind of thing and not one thing.
func (b *builder) generic(title string) bool {
	return !slices.ContainsFunc(words.Terms(title), func(term string) bool {
		return !b.common[term]
	})
}
