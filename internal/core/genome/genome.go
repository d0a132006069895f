// Package genome is the state that reeve manages: its value, its files,
// and their history in git.
package genome

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/ident"
)

// A Genome says what the machine should have. It holds nothing that is true of
// one machine only, so it can be carried to another. The zero value is empty.
type Genome struct {
	Packages     map[action.Package]Want          `json:"packages,omitempty"`
	Holds        map[action.Package]Hold          `json:"holds,omitempty"`
	AppImages    map[action.Repository]AppImage   `json:"appimages,omitempty"`
	Capabilities map[action.Capability]Grant      `json:"capabilities,omitempty"`
	Units        map[action.Unit]Boot             `json:"units,omitempty"`
	Themes       map[string]Theme                 `json:"themes,omitempty"`     // by account
	Sources      map[string]Source                `json:"sources,omitempty"`    // by name, such as "nixpkgs"
	CacheKeys    map[string]CacheKey              `json:"cache_keys,omitempty"` // by name
	Settings     map[action.SystemSetting]Setting `json:"settings,omitempty"`
	Ports        map[ident.Port]Opening           `json:"ports,omitempty"`

	PackageSources map[action.SourceName]PackageSource `json:"package_sources,omitempty"`

	Flatpaks       map[string]Flatpak       `json:"flatpaks,omitempty"` // these two by ID
	FlatpakHolds   map[string]Hold          `json:"flatpak_holds,omitempty"`
	FlatpakSources map[string]FlatpakSource `json:"flatpak_sources,omitempty"`
}

// A Want is what the genome says of one package. The zero value wants it installed.
type Want struct {
	// Absent records the removal of a package that reeve did not install.
	Absent bool `json:"absent,omitzero"`
	// Unfree lists the unfree packages, this one or its dependencies, to whose
	// licences the person agreed for its sake.
	Unfree []string `json:"unfree,omitempty"`
	// Until is the end of a try, and zero for a package that stays.
	Until time.Time `json:"until,omitzero"`
	Form
}

// A Hold keeps a package from being upgraded.
type Hold struct {
	Version string `json:"version,omitempty"` // when it was held
}

// Boot says whether a unit starts with the machine.
type Boot struct {
	Enabled bool `json:"enabled"`
}

// A Theme is one person's choice. An empty field is left to the desktop.
type Theme struct {
	Scheme action.Scheme `json:"scheme,omitempty"`
	Accent action.Accent `json:"accent,omitempty"`
}

// A Setting is the value that reeve gave one of the machine's settings.
type Setting struct {
	Value string `json:"value"`
}

// Wants reports whether the genome asks for a package to be installed.
func (g Genome) Wants(p action.Package) bool {
	want, listed := g.Packages[p]
	return listed && !want.Absent
}

// SameCapabilities reports whether two genomes have the same capabilities, for the same accounts.
func (g Genome) SameCapabilities(other Genome) bool {
	return maps.EqualFunc(g.Capabilities, other.Capabilities, func(a, b Grant) bool { return slices.Equal(a.Accounts, b.Accounts) })
}

// Clone returns a genome whose maps exist and can be changed without changing
// g. Slices inside entries are shared: replace them, and never edit them.
func (g Genome) Clone() Genome {
	return Genome{
		Packages: clone(g.Packages), Holds: clone(g.Holds), AppImages: clone(g.AppImages),
		Capabilities: clone(g.Capabilities), Units: clone(g.Units), Themes: clone(g.Themes), Sources: clone(g.Sources),
		Flatpaks: clone(g.Flatpaks), FlatpakHolds: clone(g.FlatpakHolds), FlatpakSources: clone(g.FlatpakSources),
		CacheKeys: clone(g.CacheKeys), Settings: clone(g.Settings), Ports: clone(g.Ports), PackageSources: clone(g.PackageSources),
	}
}

func clone[K comparable, V any](m map[K]V) map[K]V {
	out := make(map[K]V, len(m))
	maps.Copy(out, m)
	return out
}

// Architecture is this machine's, as AppImages name it.
func Architecture() string {
	return map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
}
