package nixos

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/plain"
)

const stateFormat = 1

// A state is the part of a genome that a generation holds. Each system that
// reeve builds carries its own, so the running system can always say what it is.
type state struct {
	Format       int                                   `json:"format"`
	Packages     map[action.Package]consents           `json:"packages,omitempty"`
	Capabilities map[action.Capability]genome.Grant    `json:"capabilities,omitempty"`
	AppImages    map[action.Repository]genome.AppImage `json:"appimages,omitempty"`
	CacheKeys    map[string]genome.CacheKey            `json:"cache_keys,omitempty"`
}

// consents are the unfree packages that were agreed to for one package's sake.
type consents []string

func stateOf(g genome.Genome) state {
	g = g.Clone()
	s := state{stateFormat, map[action.Package]consents{}, g.Capabilities, g.AppImages, g.CacheKeys}
	for name, want := range g.Packages {
		if !want.Absent {
			s.Packages[name] = sorted(want.Unfree)
		}
	}
	return s
}

// into returns g as it would be had it led to s.
func (s state) into(g genome.Genome) genome.Genome {
	wants := g.Packages
	g.Packages, g.Capabilities, g.AppImages, g.CacheKeys = nil, s.Capabilities, s.AppImages, s.CacheKeys
	g = g.Clone()
	for name, unfree := range s.Packages {
		g.Packages[name] = genome.Want{Unfree: sorted(unfree), Until: wants[name].Until}
	}
	return g
}

func parseState(data []byte) (s state, err error) {
	if err = json.Unmarshal(data, &s); err != nil {
		return s, err
	}
	return s, s.validate()
}

func (s state) validate() error {
	if s.Format != stateFormat {
		return fmt.Errorf("another release of reeve wrote it (format %d)", s.Format)
	}
	for name := range s.Packages {
		if !name.IsNix() {
			return fmt.Errorf("%s is not the name of an attribute of nixpkgs", name)
		}
	}
	for name := range s.Capabilities {
		if row := name.Row().NixOS; len(row.Options)+len(row.Packages)+len(row.Groups) == 0 {
			return fmt.Errorf("NixOS has no capability %.40q", name)
		}
	}
	for name, image := range s.AppImages {
		// fetchurl's builder splits its URLs at white space.
		if !strings.HasPrefix(image.URL, "https://") || strings.ContainsFunc(image.URL, func(r rune) bool { return r <= ' ' }) {
			return fmt.Errorf("the AppImage of %s has no https address", name)
		}
		if sum, ok := strings.CutPrefix(image.Hash, "sha256-"); !ok || len(sum) != 44 || !plain.MadeOf(sum, alphanumeric+"+/=") {
			return fmt.Errorf("the AppImage of %s has no SHA-256 hash", name)
		}
	}
	if _, err := json.Marshal(s); err != nil {
		return err
	}
	return genome.CheckCacheKeys(s.CacheKeys)
}

// text is the canonical form of a valid state.
func (s state) text() string {
	data, _ := json.Marshal(s, json.Deterministic(true))
	return string(data)
}

func (s state) equal(t state) bool { return s.text() == t.text() }

func (s state) empty() bool {
	return len(s.Packages)+len(s.Capabilities)+len(s.AppImages)+len(s.CacheKeys) == 0
}

// settings are what a state comes to once its capabilities are spelt out. Each
// list is sorted and holds nothing twice, so what two capabilities share stays
// until both have gone.
type settings struct {
	packages, options, unfree, units []string
	members                          map[string][]string // accounts, by group
}

func (s state) settings() settings {
	out := settings{members: map[string][]string{}}
	for name, unfree := range s.Packages {
		out.packages, out.unfree = append(out.packages, name.String()), append(out.unfree, unfree...)
	}
	for name, grant := range s.Capabilities {
		row := name.Row().NixOS
		out.packages, out.options = append(out.packages, row.Packages...), append(out.options, row.Options...)
		out.unfree, out.units = append(out.unfree, row.Unfree...), append(out.units, row.Units...)
		for _, group := range row.Groups {
			if len(grant.Accounts) > 0 {
				out.members[group] = sorted(slices.Concat(out.members[group], grant.Accounts))
			}
		}
	}
	out.packages, out.options, out.unfree, out.units = sorted(out.packages), sorted(out.options), sorted(out.unfree), sorted(out.units)
	return out
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// sorted returns a sorted copy of list, without repeats.
func sorted(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// keys returns the keys of m, in the order of their text.
func keys[K comparable, V any](m map[K]V) []K {
	return slices.SortedFunc(maps.Keys(m), func(a, b K) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

// without returns what is in list and not in other.
func without[T comparable](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(other, item) })
}
