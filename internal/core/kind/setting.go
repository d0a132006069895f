package kind

import (
	"fmt"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

// settings are the things about the machine that have one value, such as its time zone.
type settings struct{}

func (settings) Actions() []action.Kind { return []action.Kind{"set"} }
func (settings) Sections() []string     { return []string{"settings"} }

func (settings) Root(a action.Action) policy.Root { return policy.Root(a.(action.Set).Setting.Root()) }

func (settings) Edit(asked action.Action, g *genome.Genome, by Caller) error {
	a := asked.(action.Set)
	g.Settings[a.Setting.For(by.Account)] = genome.Setting{Value: a.Value}
	return nil
}

func (settings) Word(asked action.Action, _ Plan) Wording {
	a := asked.(action.Set)
	noun := a.Setting.Noun()
	w := Wording{Name: fmt.Sprintf("Set the %s to %s", noun, a.Value), Nothing: fmt.Sprintf("The %s is already %s.", noun, a.Value)}
	if a.Value == "on" || a.Value == "off" {
		w.Name = fmt.Sprintf("Turn the %s %s", noun, a.Value)
	}
	return w
}

func (settings) Describe(d genome.Difference, in Plan) Description {
	name := action.SystemSetting(d.Name)
	if slices.ContainsFunc(in.Facts.Settings, func(s host.SettingChange) bool { return s.Name == name }) {
		return Description{}
	} else if d.Goes() {
		return Description{Mark: "=", Name: name.Noun(), Detail: "no longer managed by reeve", Always: true}
	}
	return Description{Mark: "=", Name: name.Noun(), Detail: entry[genome.Setting](d.After).Value + "; managed by reeve from now on", Always: true}
}

func (settings) Judge(d genome.Difference, by Caller) (policy.Effect, error) {
	if account := action.SystemSetting(d.Name).Account(); account != "" && account != by.Account {
		return policy.Effect{OwnerOnly: "it changes another person's setting"}, nil
	}
	if why := action.SystemSetting(d.Name).OwnersAlone(entry[genome.Setting](d.After).Value); why != "" && !d.Goes() {
		return policy.Effect{OwnerOnly: why}, nil
	}
	return granted(d, nil)
}
