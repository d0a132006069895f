package catalogue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue/knowledge"
	"reeve/internal/catalogue/source"
	"reeve/internal/catalogue/store"
	"reeve/internal/catalogue/words"
	"reeve/internal/core/action"
)

// A document is a package on its way into the index.
type document struct {
	*source.Package
	id       id
	standing uint8
	fame     float64  // from 0 to 1, by the tables of knowledge
	names    []string // as a product
	purposes []string
}

// A builder makes the rows of an index.
type builder struct {
	host   string
	docs   []*document
	byName map[string]*document
	byLeaf map[string]*document // the programs of nixpkgs' package sets, by their last segment
	rows   *store.Rows
	common map[string]bool // the terms that describe many packages, or have synonyms
}

// build returns the rows of the index for a host's packages, in memory.
func build(host string, set source.Set) *store.Rows {
	rows := store.NewRows("")
	buildInto(rows, host, set)
	return rows
}

// buildInto uses the set up.
func buildInto(rows *store.Rows, host string, set source.Set) {
	n := len(set.Packages)
	b := &builder{host: host, byName: make(map[string]*document, n), byLeaf: map[string]*document{}, rows: rows, common: map[string]bool{}}
	b.rows.Add(keyHost, []byte(host))
	for i := range min(n, maxPackages/2) {
		b.add(&set.Packages[i])
	}
	if host == NixOS {
		b.addUnlisted()
	}
	for _, name := range set.Unread {
		b.rows.Add(keyUnread+name, []byte("1"))
	}
	b.learn()
	var aside sync.WaitGroup
	defer aside.Wait()
	aside.Go(func() { // these read nothing that the rest write
		b.writeEntries()
		b.writeCommands()
	})
	b.writeTerms()
	b.writePurposes()
	b.writeAliases(set.Aliases)
}

// add takes a package whose name an action can hold.
func (b *builder) add(p *source.Package) {
	if _, err := action.ParsePackage(p.Name); err != nil || b.byName[p.Name] != nil {
		return
	}
	d := &document{Package: p}
	b.docs, b.byName[p.Name] = append(b.docs, d), d
	if leaf := b.leaf(p.Name); leaf != p.Name && p.Class >= source.Extra {
		if other := b.byLeaf[leaf]; other == nil || p.Name < other.Name {
			b.byLeaf[leaf] = d
		}
	}
}

// leaf is a name without its package set.
func (b *builder) leaf(name string) string {
	if b.host == NixOS {
		return name[strings.LastIndexByte(name, '.')+1:]
	}
	return name
}

// addUnlisted puts back the attributes that nix-env leaves out for equalling another.
func (b *builder) addUnlisted() {
	for row := range knowledge.Unlisted() {
		if twins := b.find(row.Packages); len(twins) > 0 {
			for _, name := range row.Words {
				p := *twins[0].Package
				p.Name, p.Class = name, source.Program
				b.add(&p)
			}
		}
	}
}

// find returns those of a table's packages that the catalogue has.
func (b *builder) find(names []string) (found []*document) {
	for _, name := range names {
		if d := cmp.Or(b.byName[name], b.byLeaf[name], b.python(name)); d != nil && !slices.Contains(found, d) {
			found = append(found, d)
		}
	}
	return found
}

// python finds a member of python3Packages in nix-env's listing, which has only
// the sets of each version. The oldest is the default.
func (b *builder) python(name string) *document {
	member, ok := strings.CutPrefix(name, "python3Packages.")
	for minor := 11; ok && minor < 20; minor++ {
		if d := b.byName[fmt.Sprintf("python3%dPackages.%s", minor, member)]; d != nil {
			return d
		}
	}
	return nil
}

// usable is find, without what is broken or transitional.
func (b *builder) usable(names []string) []*document {
	return slices.DeleteFunc(b.find(names), func(d *document) bool { return d.Class == source.Obsolete })
}

func idsOf(docs []*document) []id {
	ids := make([]id, len(docs))
	for i, d := range docs {
		ids[i] = d.id
	}
	return ids
}

// learn applies the tables of knowledge, then numbers the packages by standing.
func (b *builder) learn() {
	for row := range knowledge.Products(b.host) {
		for _, d := range b.usable(row.Packages) {
			d.fame, d.names = 1, append(d.names, row.Words...)
			break
		}
	}
	for row := range knowledge.Purposes(b.host) {
		for place, d := range b.usable(row.Packages) {
			d.fame, d.purposes = max(d.fame, 1-0.05*float64(min(place, 8))), append(d.purposes, row.Words...)
		}
	}
	for row := range knowledge.Commands(b.host) {
		for _, d := range b.usable(row.Packages) {
			d.fame = max(d.fame, 0.7)
			break
		}
	}
	for _, d := range b.docs {
		if d.fame > 0 {
			d.Class = max(d.Class, source.Program)
		}
		if b.host == NixOS && b.pythonLibrary(d) != "" { // ahead of its copies for other versions and programs
			d.Popularity = min(d.Popularity+0.15, 1)
		}
		base := [...]float64{source.Obsolete: 0, source.Support: 20, source.Library: 40, source.Extra: 70, source.Program: 110, source.Application: 125}
		d.standing = uint8(base[d.Class] + 65*d.Popularity + 65*d.fame)
	}
	slices.SortFunc(b.docs, func(x, y *document) int {
		if order := cmp.Or(cmp.Compare(y.standing, x.standing), cmp.Compare(len(x.Name), len(y.Name))); order != 0 {
			return order
		}
		return strings.Compare(x.Name, y.Name)
	})
	for i, d := range b.docs {
		d.id = id(i)
	}
}

// Standings from which a package is of a kind.
const (
	famous         = 170 // most people have heard of it
	popularLibrary = 68  // or anything better than a library
)

func (b *builder) writeEntries() {
	standing, popularity := make([]byte, len(b.docs)), make([]byte, len(b.docs))
	for _, d := range b.docs {
		if standing[d.id] = d.standing; d.Class != source.Obsolete {
			popularity[d.id] = uint8(55 + 200*d.Popularity)
		}
		for _, kind := range slices.Compact(slices.Sorted(slices.Values(d.MediaTypes))) {
			b.rows.Add(keyMediaType+kind, appendIDs(nil, d.id))
		}
		b.rows.Add(keyName+d.Name, appendIDs(nil, d.id))
		fields := []string{d.Name, plain.Clip(d.Version, 100), plain.Clip(d.Summary, 300), plain.Line(strings.Join(d.Commands, " ")), plain.Line(d.Note)}
		b.rows.Add(entryKey(d.id), []byte(strings.Join(fields, "\x00")))
	}
	b.rows.Add(keyStanding, standing)
	b.rows.Add(keyPopularity, popularity)
}

func (b *builder) writeCommands() {
	providers := map[string][]*document{}
	for _, d := range b.docs {
		for _, command := range d.Commands {
			providers[command] = append(providers[command], d)
		}
	}
	for command, docs := range providers {
		// A package that is named for the command leads.
		if i := slices.IndexFunc(docs, func(d *document) bool { return d.Name == command && d.Class != source.Obsolete }); i > 0 {
			docs = slices.Concat(docs[i:i+1], docs[:i], docs[i+1:])
		}
		// In nixpkgs, a program's variants and versions are not its rivals.
		if first := docs[0]; b.host == NixOS {
			docs = slices.DeleteFunc(docs, func(d *document) bool {
				return d != first && d.Class < source.Program && d.Summary == first.Summary
			})
		}
		providers[command] = docs
	}
	for row := range knowledge.Commands(b.host) {
		known := b.usable(row.Packages)
		for _, command := range row.Words {
			rest := slices.DeleteFunc(providers[command], func(d *document) bool { return slices.Contains(known, d) })
			providers[command] = slices.Concat(known, rest)
		}
	}
	for command, docs := range providers {
		if len(docs) > 0 {
			b.rows.Add(keyCommand+command, appendIDs(nil, idsOf(docs)...))
		}
	}
}

func (b *builder) writePurposes() {
	heads, rows := map[string]string{}, map[string][]byte{}
	for row := range knowledge.Synonyms() {
		group := slices.Compact(words.Terms(strings.Join(row.Words, " ")))
		for _, term := range group {
			heads[term], rows[keySynonyms+term], b.common[term] = group[0], []byte(strings.Join(group, " ")), true
		}
	}
	for row := range knowledge.Purposes(b.host) {
		ids := appendIDs(nil, idsOf(b.usable(row.Packages))...)
		for _, phrase := range row.Words {
			terms := words.Terms(phrase)
			for i, term := range terms {
				terms[i] = cmp.Or(heads[term], term)
			}
			if key := purposeKey(terms); len(ids) > 0 && rows[key] == nil {
				rows[key] = ids
			}
		}
	}
	for key, value := range rows {
		b.rows.Add(key, value)
	}
}
