package nixos

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

func stored(name string) stem.StorePath {
	return stem.StorePath(stem.Store + strings.Repeat("0", stem.HashLength) + "-" + name)
}

func everything() genome.Genome {
	g := genome.Genome{}.Clone()
	for _, row := range capability.All() {
		g.Capabilities[action.Capability(row.Name)] = genome.Grant{Accounts: []string{"alice", "bob"}}
	}
	packages, _ := action.ParsePackages("ripgrep", "python3Packages.requests", "_7zz", "or", "gtk+")
	for _, p := range packages {
		g.Packages[p] = genome.Want{Unfree: []string{"b", "a"}}
	}
	return g
}

func TestTheModuleDependsOnNothingButWhatAGenerationHolds(t *testing.T) {
	want, err := Module(everything())
	if err != nil {
		t.Fatal(err)
	}
	for range 20 { // maps are walked in another order each time
		g := everything()
		g.Themes["alice"], g.Sources["nixpkgs"] = genome.Theme{Scheme: "dark"}, genome.Source{Revision: "abc"}
		for p := range g.Packages {
			g.Packages[p] = genome.Want{Unfree: []string{"a", "b"}, Until: time.Now()}
		}
		if got, _ := Module(g); got != want {
			t.Fatal(cmp.Diff(want, got))
		}
	}
	for _, never := range []string{"mkForce", "users.users.\"", "systemd.", "networking.", "security."} {
		if strings.Contains(want, never) {
			t.Errorf("the module has %s", never)
		}
	}
}

func TestWhatTwoCapabilitiesShareStaysUntilBothHaveGone(t *testing.T) {
	g := genome.Genome{Capabilities: map[action.Capability]genome.Grant{"steam": {}, "controllers": {}}}
	both := stateOf(g).Declarations()
	delete(g.Capabilities, "steam")
	if gone := sets.Without(both.Options, stateOf(g).Declarations().Options); !slices.Equal(gone, []string{"hardware.graphics.enable", "programs.steam.enable"}) {
		t.Errorf("these go: %v", gone)
	}
}

func TestAnAttributeThatTheSystemAlreadyHasIsOnlyAMark(t *testing.T) {
	jq, _ := action.ParsePackage("tools.jq")
	with := stateOf(genome.Genome{Packages: map[action.Package]genome.Want{jq: {}}})
	owners := stem.Evaluation{System: "a", Packages: []string{string(stored("jq-1.8"))}}
	both := stem.Evaluation{System: "b", Packages: slices.Repeat(owners.Packages, 2), Managed: []stem.Managed{{Attribute: "tools.jq", Path: stored("jq-1.8")}}}
	for want, c := range map[string]comparison{
		"manage tools.jq":        {after: with, base: owners, next: both},
		"stop managing tools.jq": {before: with, base: both, next: owners},
	} {
		var facts host.Facts
		if c.packages(&facts, nil); len(facts.Add)+len(facts.Remove) > 0 || len(facts.Marks) != 1 || !strings.HasPrefix(facts.Marks[0], want) {
			t.Errorf("%s: %+v", want, facts)
		}
	}
}
