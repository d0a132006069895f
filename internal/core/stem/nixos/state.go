package nixos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/genome/entry"
	"reeve/internal/core/ident"
)

const StateFormat = 1

// A State is the part of a genome that a generation holds. Each system that
// reeve builds carries its own, so the running system can always say what it is.
type State struct {
	Format       int                                 `json:"format"`
	Packages     map[ident.Package]Consents          `json:"packages,omitempty"`
	Capabilities map[ident.Capability]entry.Grant    `json:"capabilities,omitempty"`
	AppImages    map[ident.Repository]entry.AppImage `json:"appimages,omitempty"`
	CacheKeys    map[string]entry.CacheKey           `json:"cache_keys,omitempty"`
	Settings     map[ident.SystemSetting]string      `json:"settings,omitempty"`
	Ports        map[ident.Port]entry.Opening        `json:"ports,omitempty"`
	Fonts        []ident.Package                     `json:"fonts,omitempty"` // those of Packages, sorted
}

// Consents are the unfree packages that were agreed to for one package's sake.
type Consents []string

func parseState(data []byte) (s State, err error) {
	if err = json.Unmarshal(data, &s); err != nil {
		return s, err
	}
	return s, s.Validate()
}

func (s State) Validate() error {
	if s.Format != StateFormat {
		return fmt.Errorf("another release of reeve wrote it (format %d)", s.Format)
	}
	for name := range s.Packages {
		if !name.IsNix() {
			return fmt.Errorf("%s is not the name of an attribute of nixpkgs", name)
		}
	}
	for _, name := range s.Fonts {
		if _, has := s.Packages[name]; !has {
			return fmt.Errorf("the font %s is not among the packages", name)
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
	if err := checkSettings(s.Settings); err != nil {
		return err
	}
	if _, err := json.Marshal(s); err != nil {
		return err
	}
	return entry.CheckCacheKeys(s.CacheKeys)
}

// text is the canonical form of a valid state.
func (s State) text() string {
	data, _ := json.Marshal(s, json.Deterministic(true))
	return string(data)
}

func (s State) Equal(t State) bool { return s.text() == t.text() }

func (s State) empty() bool {
	return len(s.Packages)+len(s.Capabilities)+len(s.AppImages)+len(s.CacheKeys)+len(s.Settings)+len(s.Ports) == 0
}

// Declarations are what a state comes to once its capabilities are spelt out. Each
// list is sorted and holds nothing twice, so what two capabilities share stays
// until both have gone.
type Declarations struct {
	Packages, Options, Unfree, Units []string
	Members                          map[string][]string // accounts, by group
}

func (s State) Declarations() Declarations {
	out := Declarations{Members: map[string][]string{}}
	for name, unfree := range s.Packages {
		out.Packages, out.Unfree = append(out.Packages, name.String()), append(out.Unfree, unfree...)
	}
	for name, grant := range s.Capabilities {
		row := name.Row().NixOS
		out.Packages, out.Options = append(out.Packages, row.Packages...), append(out.Options, row.Options...)
		out.Unfree, out.Units = append(out.Unfree, row.Unfree...), append(out.Units, row.Units...)
		for _, group := range row.Groups {
			if len(grant.Accounts) > 0 {
				out.Members[group] = sets.Sorted(slices.Concat(out.Members[group], grant.Accounts))
			}
		}
	}
	out.Packages, out.Options, out.Unfree, out.Units = sets.Sorted(out.Packages), sets.Sorted(out.Options), sets.Sorted(out.Unfree), sets.Sorted(out.Units)
	return out
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
