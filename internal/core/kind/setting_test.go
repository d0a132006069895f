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

func TestSomeValuesAreTheOwnersAlone(t *testing.T) {
	for set, alone := range map[action.Set]bool{
		{Setting: "hostname", Value: "security.debian.org"}: true, {Setting: "hostname", Value: "atlas"}: false,
		{Setting: "keyboard", Value: "us(rus)"}: true, {Setting: "keyboard", Value: "brai"}: true, {Setting: "keyboard", Value: "ru,us"}: true,
		{Setting: "keyboard", Value: "de(neo)"}: false, {Setting: "keyboard", Value: "us,ru"}: false,
	} {
		g, _ := Edit(genome.Genome{}, set, Caller{})
		effect, _ := (settings{}).Judge(genome.Diff(genome.Genome{}, g)[0], Caller{})
		if why := action.OwnersAlone(set); (why != "") != alone || (len(effect.Roots) == 0) != alone {
			t.Errorf("%+v: %q, %+v", set, why, effect)
		}
	}
}
