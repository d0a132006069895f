package nixos

import (
	"slices"

	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	stem "reeve/internal/core/stem/nixos"
)

func stateOf(g genome.Genome) stem.State {
	g = g.Clone()
	s := stem.State{
		Format: stem.StateFormat, Packages: map[action.Package]stem.Consents{},
		Capabilities: g.Capabilities, AppImages: g.AppImages, CacheKeys: g.CacheKeys, Ports: g.Ports,
		Settings: map[action.SystemSetting]string{},
	}
	for name, setting := range g.Settings {
		s.Settings[name] = setting.Value
	}
	for _, name := range sets.Keys(g.Packages) {
		if want := g.Packages[name]; !want.Absent {
			if s.Packages[name] = sets.Sorted(want.Unfree); want.Font {
				s.Fonts = append(s.Fonts, name)
			}
		}
	}
	return s
}

// genomeWith returns g as it would be had it led to s.
func genomeWith(s stem.State, g genome.Genome) genome.Genome {
	wants := g.Packages
	g.Packages, g.Capabilities, g.AppImages, g.CacheKeys = nil, s.Capabilities, s.AppImages, s.CacheKeys
	g.Settings, g.Ports = nil, s.Ports
	g = g.Clone()
	for name, value := range s.Settings {
		g.Settings[name] = genome.Setting{Value: value}
	}
	for name, unfree := range s.Packages {
		g.Packages[name] = genome.Want{Unfree: sets.Sorted(unfree), Until: wants[name].Until, Form: genome.Form{Font: slices.Contains(s.Fonts, name)}}
	}
	return g
}

// Module returns the text of .reeve/managed.nix for a genome. Equal genomes
// give equal bytes, and the empty genome leaves the system as it would be
// without the module.
func Module(g genome.Genome) (string, error) {
	s := stateOf(g)
	if err := s.Validate(); err != nil {
		return "", err
	}
	return s.Module(), nil
}
