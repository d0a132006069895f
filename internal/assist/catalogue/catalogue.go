// Package catalogue finds packages by name, command, spelling and purpose.
package catalogue

import (
	"context"
	"io"
	"slices"
	"strings"

	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
)

// The kinds of catalogue, as host.Host names them.
const (
	Apt   = "apt"
	NixOS = "nixos"
)

// Options say which catalogue to open.
type Options struct {
	File     string      // the output of `nix-env -qa --json --meta`; empty for the host's catalogue
	CacheDir string      // where the index is kept; empty for the account's usual place
	Report   host.Report // takes the progress of a build; may be nil
}

// An Entry is one package.
type Entry struct {
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	Summary  string   `json:"summary"`
	Commands []string `json:"-"` // the programs that it puts on PATH, as far as is known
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

// A Catalogue is an index of packages.
type Catalogue struct {
	host    string
	entries []Entry
}

// FromEntries returns a catalogue of those entries, held in memory. The kind is Apt or NixOS.
func FromEntries(kind string, entries ...Entry) *Catalogue { return &Catalogue{kind, entries} }

// Open returns the catalogue.
func Open(ctx context.Context, options Options) (*Catalogue, error) {
	files, err := lists.Find(lists.System)
	c := FromEntries(Apt)
	for _, file := range files {
		if file.Kind != lists.Packages || err != nil {
			continue
		}
		err = file.Read(func(r io.Reader) error {
			return lists.Stanzas(r, func(s lists.Stanza) {
				f := map[string]string{}
				for name, value := range s.Fields() {
					f[string(name)] = string(value)
				}
				c.entries = append(c.entries, Entry{Name: f["Package"], Version: f["Version"], Summary: f["Description"]})
			})
		})
	}
	return c, err
}

// Close releases the catalogue.
func (c *Catalogue) Close() error { return nil }

// Host is Apt or NixOS.
func (c *Catalogue) Host() string { return c.host }

// Lookup returns the package of exactly that name.
func (c *Catalogue) Lookup(name string) (Entry, bool) {
	if found := c.where(func(e Entry) bool { return e.Name == name }); len(found) > 0 {
		return found[0], true
	}
	return Entry{}, false
}

// Providers returns the packages that ship a command, best first.
func (c *Catalogue) Providers(command string) []Entry {
	return c.where(func(e Entry) bool { return slices.Contains(e.Commands, command) })
}

// Search returns at most limit packages, best first.
func (c *Catalogue) Search(query string, limit int) []Entry {
	found := c.where(func(e Entry) bool {
		return strings.Contains(strings.ToLower(e.Name+" "+e.Summary), strings.ToLower(query))
	})
	return found[:min(limit, len(found))]
}

// Resolve returns the best package for one thing wanted.
func (c *Catalogue) Resolve(text string, hint Hint) Match {
	if e, ok := c.Lookup(strings.ToLower(text)); ok {
		return Match{Entry: e, Found: true, Exact: true, How: ByName}
	}
	if found := c.Providers(text); len(found) > 0 {
		return Match{Entry: found[0], Found: true, Exact: len(found) == 1, How: ByCommand, Others: found[1:]}
	}
	if found := c.Search(text, 5); len(found) > 0 {
		return Match{Entry: found[0], Found: true, How: ByPurpose, Others: found[1:]}
	}
	return Match{}
}

func (c *Catalogue) where(keep func(Entry) bool) (found []Entry) {
	for _, e := range c.entries {
		if keep(e) {
			found = append(found, e)
		}
	}
	return found
}
