package source

import (
	"strings"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

func TestAHostWithoutAptRefusesASourceAndKeepsThoseOfAGenome(t *testing.T) {
	after := genome.Genome{PackageSources: map[action.SourceName]genome.PackageSource{"vscode": {}}}
	_, err := Absent().Plan(t.Context(), host.Request{Action: action.Source{Source: "vscode"}, After: after}, nil)
	if err == nil || !strings.Contains(err.Error(), "nixpkgs") {
		t.Errorf("got %v", err)
	}
	if part, err := Absent().Plan(t.Context(), host.Request{After: after}, nil); err != nil || part == nil || len(part.Genome.PackageSources) != 1 {
		t.Errorf("a sync gets %+v, %v", part, err)
	}
}
