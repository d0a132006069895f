// Package catalogue finds packages by name, command, file, spelling and purpose, in a
// memory-mapped index of the host's own metadata.
//
// It is trusted with nothing: the keeper checks every name against the host.
package catalogue

import (
	"context"
	"errors"
	"runtime/debug"
	"strings"
	"sync"

	"reeve/internal/catalogue/files"
	"reeve/internal/catalogue/source"
	"reeve/internal/catalogue/store"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/host"
)

// The kinds of catalogue, as change.Machine names the hosts.
const (
	Apt   = "apt"
	NixOS = "nixos"
)

// Options say which catalogue to open.
type Options struct {
	File     string // the output of `nix-env -qa --json --meta`; empty for the host's catalogue
	CacheDir string // where the index is kept; empty for the account's usual place
	Offline  bool   // go by the lists that are there, and fetch none
	Wait     bool   // build an index that is due, where the last one would otherwise serve
	// Seeking, if set, are the words of the one search that it is opened for. On a new machine the lists at hand may then
	// answer, while another process fetches the rest.
	Seeking string
	Report  host.Report // takes the progress of a build; may be nil
}

// An Entry is one package.
type Entry struct {
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	Summary  string   `json:"summary"`
	Commands []string `json:"-"` // the programs that it puts on PATH, as far as is known
	// Origin names the source that has it, where that is not among the machine's own.
	Origin string `json:"origin,omitempty"`
}

// A Hint says what the words around a wanted thing made of it.
type Hint int

// The hints.
const (
	Any     Hint = iota
	Command      // "the convert command"
	Purpose      // "something to edit photos"
)

// A How is the way in which a match was found.
type How string

// The ways.
const (
	ByName     How = "name"
	ByAlias    How = "alias"
	ByCommand  How = "command"
	BySpelling How = "spelling"
	ByFile     How = "file"
	ByPurpose  How = "purpose"
)

// A Match is the best package for one thing wanted.
type Match struct {
	Entry
	Found  bool
	Exact  bool // by name, by alias, or by a command that only this package provides
	How    How
	Others []Entry // the next best, where the match is not exact
	Note   string  // whole sentences worth telling the person, found or not
}

// Limits on a query. Text past MaxQuery finds nothing.
const (
	MaxQuery   = 4096 // bytes
	MaxResults = 1000
)

// A Catalogue is an open index. It is safe for concurrent use, and what its
// methods return outlives it. Its text is safe to print.
type Catalogue struct {
	// Warnings says which sources a build had to do without, a sentence each.
	Warnings []string

	mu           sync.Mutex
	table, files *store.Table
	rebuild      func() (index, error) // nil once it has been used
	err          error
	outdated     bool // a newer index is being built

	consult   func(context.Context, []string) map[string]knownName // nil where there is no apt to ask
	consulted sync.Map                                             // a Match for each name that only apt knew
}

// FromEntries returns a catalogue of those entries, held in memory. The kind is Apt or NixOS.
func FromEntries(kind string, entries ...Entry) *Catalogue {
	var set source.Set
	for _, e := range entries {
		set.Packages = append(set.Packages, source.Package{Name: e.Name, Version: e.Version, Summary: e.Summary, Commands: e.Commands, Class: source.Program})
	}
	table, err := store.Decode(store.Encode(store.Stamp{}, build(kind, set)))
	return &Catalogue{table: table, err: err}
}

// Close releases the index.
func (c *Catalogue) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = errors.New("the catalogue is closed")
	return index{c.table, c.files}.close()
}

// Err says why the methods have begun to find nothing: a query came upon
// damage, and the index could not be built again. It is otherwise nil.
func (c *Catalogue) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Host is Apt or NixOS.
func (c *Catalogue) Host() string {
	return ask(c, func(x index) string { return string(x.Get(keyHost)) })
}

// Len is the number of packages.
func (c *Catalogue) Len() int {
	return ask(c, func(x index) int { return len(x.Get(keyStanding)) })
}

// Lookup returns the package of exactly that name.
func (c *Catalogue) Lookup(name string) (Entry, bool) {
	if found := ask(c, func(x index) []Entry { return x.entries(x.named(name), 1) }); len(found) > 0 {
		return found[0], true
	}
	return Entry{}, false
}

// Has reports whether a name is a package's own, as far as the index and Consult know.
func (c *Catalogue) Has(name string) bool {
	if match, ok := c.told(name); ok && match.Exact && match.Name == name {
		return true
	}
	return ask(c, func(x index) bool { return len(x.named(name)) > 0 || x.inUnreadSet(name) })
}

// Providers returns the packages that ship a command, best first.
func (c *Catalogue) Providers(command string) []Entry {
	return ask(c, func(x index) []Entry { return x.entries(x.providers(command), MaxResults) })
}

// Search returns at most limit packages, best first.
func (c *Catalogue) Search(query string, limit int) []Entry {
	if limit = min(limit, MaxResults); limit < 1 || len(query) > MaxQuery {
		return nil
	}
	query = strings.TrimPrefix(query, "for ") // "search for ripgrep"
	if match, ok := c.told(query); ok {
		return append([]Entry{match.Entry}, match.Others[:min(len(match.Others), limit-1)]...)
	}
	return ask(c, func(x index) []Entry { return x.entries(x.find(query, limit), limit) })
}

// Resolve returns the best package for one thing wanted: a name, a display
// name, a command, a misspelling or a purpose. Nothing is exact under Purpose.
func (c *Catalogue) Resolve(text string, hint Hint) Match {
	if len(text) > MaxQuery {
		return Match{}
	}
	if match, ok := c.told(text); ok && hint == Any {
		return match
	}
	return ask(c, func(x index) Match {
		if x.inUnreadSet(text) {
			return Match{Entry: Entry{Name: text}, Found: true, Exact: true, How: ByName}
		}
		f := x.query(text).resolve(hint)
		if !f.exact && f.how != ByCommand && f.how != ByName {
			if ids := x.byFile(text); len(ids) > 0 {
				return x.guess(ids)
			} else if files.Typed(text) && f.how != ByAlias { // nothing is guessed from the words of a file's name
				return Match{Note: x.whyNot(wanted.Thing{Kind: wanted.File, Name: text})}
			}
		}
		if len(f.ids) == 0 {
			return Match{Note: f.note}
		}
		m := Match{Entry: x.entry(f.ids[0]), Found: true, Exact: f.exact, How: f.how, Note: f.note}
		if !f.exact {
			m.Others = x.entries(distinct(f.ids)[1:], maxOthers)
		}
		return m
	})
}

// Note returns the Note that Resolve would for a name, at less cost.
func (c *Catalogue) Note(name string) string {
	return ask(c, func(x index) string { return x.naming(name).byName().note })
}

// ask answers a question from the index. If that comes upon damage, it builds
// the index again and asks once more.
func ask[T any](c *Catalogue, question func(index) T) (answer T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && damaged(func() { answer = question(index{c.table, c.files}) }) {
		rebuild := c.rebuild
		if c.rebuild, c.err = nil, store.ErrDamaged; rebuild != nil {
			var rebuilt index
			if rebuilt, c.err = rebuild(); c.err == nil {
				index{c.table, c.files}.close()
				c.table, c.files = rebuilt.Table, rebuilt.files
			}
		}
	}
	return answer
}

// damaged reports whether read met a bad checksum, or a page that the file no longer has.
func damaged(read func()) (bad bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		_, fault := cause.(interface{ Addr() uintptr })
		if bad = fault || cause == store.ErrDamaged; cause != nil && !bad {
			panic(cause)
		}
	}()
	read()
	return false
}
