package kind

import (
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
)

func TestAnotherPersonsShellIsTheOwnersAlone(t *testing.T) {
	ada := Caller{Account: "ada"}
	g, err := Edit(genome.Genome{}, action.Set{Setting: "shell", Value: "zsh"}, ada)
	diff := genome.Diff(genome.Genome{}, g)
	if err != nil || g.Validate() != nil || len(diff) != 1 || diff[0].Name != "shell@ada" {
		t.Fatalf("%v, %v: %+v", err, g.Validate(), diff)
	}
	if own, _ := (settings{}).Judge(diff[0], ada); len(own.Roots) != 1 || own.Roots[0] != "user" {
		t.Errorf("for ada: %+v", own)
	}
	if other, _ := (settings{}).Judge(diff[0], Caller{Account: "bob"}); len(other.Roots) != 0 {
		t.Errorf("for bob: %+v", other)
	}
	if action.Validate(action.Set{Setting: "shell@root", Value: "zsh"}) == nil {
		t.Error("an action names an account")
	}
}
