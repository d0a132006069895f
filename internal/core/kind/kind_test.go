package kind

import (
	"slices"
	"testing"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
)

func TestEachSectionAndEachChangeHasOneKind(t *testing.T) {
	var sections []string
	owners := map[action.Kind]int{"undo": 1, "follow": 1, "several": 1}
	for _, k := range All() {
		sections = append(sections, k.Sections()...)
		for _, a := range k.Actions() {
			owners[a]++
		}
	}
	if slices.Sort(sections); !slices.Equal(sections, genome.Sections()) {
		t.Errorf("the kinds have %v, and the genome %v", sections, genome.Sections())
	}
	for _, a := range action.All() {
		if (owners[a.Kind()] == 1) != (a.Kind().Class() == action.Change) {
			t.Errorf("%s has %d kinds", a.Kind(), owners[a.Kind()])
		}
	}
}

func TestOnlyANormalAccountJoinsGroups(t *testing.T) {
	for normal, want := range map[bool]int{true: 1, false: 0} {
		g, _ := Edit(genome.Genome{}, action.Setup{Capability: "docker"}, Caller{Account: "a", Normal: normal})
		if grant, on := g.Capabilities["docker"]; !on || len(grant.Accounts) != want {
			t.Errorf("got %+v", g)
		}
	}
}

func TestATryEndsAtMidnightAndLastsAnHourAtLeast(t *testing.T) {
	htop, _ := action.ParsePackages("htop")
	for began, day := range map[time.Duration]int{9 * time.Hour: 11, 23*time.Hour + 58*time.Minute: 12} {
		g, _ := Edit(genome.Genome{}, action.Try{Packages: htop}, Caller{Now: time.Date(2027, 3, 10, 0, 0, 0, 0, time.UTC).Add(began)})
		if until := g.Packages[htop[0]].Until; !until.Equal(time.Date(2027, 3, day, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("begun at %v, it ends %v", began, until)
		}
	}
}

func TestSeveralActionsEditInTheirOrder(t *testing.T) {
	names, _ := action.ParsePackages("git", "nano")
	g, _ := Edit(genome.Genome{}, action.Join(
		action.Install{Packages: names[:1]}, action.Remove{Packages: names[1:]},
		action.Set{Setting: action.Timezone, Value: "UTC"}, action.Set{Setting: action.Timezone, Value: "Asia/Tokyo"},
	), Caller{})
	if !g.Wants(names[0]) || !g.Packages[names[1]].Absent || g.Settings[action.Timezone].Value != "Asia/Tokyo" {
		t.Errorf("got %+v", g)
	}
}
