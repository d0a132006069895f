package genome

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Key names one entry of a genome.
type Key struct {
	Section string `json:"section"` // a field of Genome, by its JSON name
	Name    string `json:"name"`
}

// A Difference is one entry, before and after. A side on which there is no entry is empty.
type Difference struct {
	Key
	Before jsontext.Value `json:"before,omitzero"`
	After  jsontext.Value `json:"after,omitzero"`
}

// Goes reports whether there is no entry afterwards.
func (d Difference) Goes() bool { return len(d.After) == 0 }

// entries is a genome by section and name, so that one piece of code serves every section.
type entries map[string]map[string]jsontext.Value

func (g Genome) canonical() []byte {
	data, err := json.Marshal(g, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // every field has a JSON form
	}
	return data
}

func (g Genome) entries() (e entries) {
	if err := json.Unmarshal(g.canonical(), &e); err != nil {
		panic(err) // every field is a map
	}
	return e
}

func (e entries) set(k Key, value jsontext.Value) {
	if len(value) == 0 {
		delete(e[k.Section], k.Name)
		return
	}
	if e[k.Section] == nil {
		e[k.Section] = map[string]jsontext.Value{}
	}
	e[k.Section][k.Name] = value
}

func (e entries) genome() (g Genome, err error) {
	data, err := json.Marshal(e)
	if err == nil {
		err = json.Unmarshal(data, &g, json.RejectUnknownMembers(true))
	}
	return g, err
}

// Digest is the same for two genomes exactly when they say the same.
func (g Genome) Digest() string { return fmt.Sprintf("%x", sha256.Sum256(g.canonical())) }

// Diff lists the entries that differ, in order.
func Diff(before, after Genome) []Difference {
	old, now := before.entries(), after.entries()
	var diff []Difference
	for _, section := range keysOf(old, now) {
		for _, name := range keysOf(old[section], now[section]) {
			if a, b := old[section][name], now[section][name]; !bytes.Equal(a, b) {
				diff = append(diff, Difference{Key{section, name}, a, b})
			}
		}
	}
	return diff
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Revert puts each entry of diff back as it was before, and leaves the others alone.
func (g Genome) Revert(diff []Difference) (Genome, error) {
	e := g.entries()
	for _, d := range diff {
		e.set(d.Key, d.Before)
	}
	return e.genome()
}

// Overlap returns the name of an entry that both differences concern, or "".
// A hold concerns its package.
func Overlap(a, b []Difference) string {
	subject := func(k Key) Key {
		if k.Section == "holds" {
			k.Section = "packages"
		}
		return k
	}
	seen := map[Key]bool{}
	for _, d := range a {
		seen[subject(d.Key)] = true
	}
	for _, d := range b {
		if seen[subject(d.Key)] {
			return d.Name
		}
	}
	return ""
}
