package kind

import (
	"cmp"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
)

// themes are each person's own choice of scheme and accent.
type themes struct{}

func (themes) Actions() []action.Kind         { return []action.Kind{"theme"} }
func (themes) Sections() []string             { return []string{"themes"} }
func (themes) Root(action.Action) policy.Root { return "desktop" }

func (themes) Edit(asked action.Action, g *genome.Genome, by Caller) error {
	a, old := asked.(action.Theme), g.Themes[by.Account]
	g.Themes[by.Account] = genome.Theme{Scheme: cmp.Or(a.Scheme, old.Scheme), Accent: cmp.Or(a.Accent, old.Accent)}
	return nil
}

func (themes) Word(a action.Action, _ Plan) Wording {
	return Wording{Name: "Set the theme to " + look(genome.Theme(a.(action.Theme)))}
}

func look(t genome.Theme) string {
	parts := []string{string(t.Scheme)}
	if t.Accent != "" {
		parts = append(parts, string(t.Accent)+" accent")
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ", ")
}

func (themes) Describe(d genome.Difference, _ Plan) Description {
	detail := cmp.Or(look(entry[genome.Theme](d.After)), "as it was before reeve set it")
	return Description{Mark: "~", Name: "theme of " + d.Name, Detail: detail, Always: true}
}

func (themes) Judge(d genome.Difference, by Caller) (policy.Effect, error) {
	e, err := granted(d, map[string]bool{"it changes another person's theme": d.Name != by.Account})
	if d.Name == by.Account {
		e.Reach = policy.Own
	}
	return e, err
}
