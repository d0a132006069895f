package query

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/stem/setting"
)

func (a Asker) setting(_ context.Context, asked string) (v View, err error) {
	names := action.SystemSetting("").Values()
	if asked != "" {
		name, err := settingCalled(strings.ToLower(asked), names)
		if err != nil {
			return v, err
		}
		names = []string{name}
	}
	person, err := account.Person()
	if err != nil {
		return v, err
	}
	values := map[string]string{}
	v.Title, v.Value = "Settings", fields{"settings": values}
	v.add("", each(names, func(name string) Row {
		which := action.SystemSetting(name)
		row := setting.Of(which.For(person.Name))
		if values[name] = row.Read(); values[name] == "" {
			return say("The %s is not set, or reeve cannot read it.", which.Noun())
		} else if !row.Has(values[name]) {
			return say("The %s is %s, but %s.", which.Noun(), values[name], row.Lacks())
		}
		return say("The %s is %s.", which.Noun(), values[name])
	})...)
	return v, nil
}

// settingCalled finds a setting by its name, or by the words that a review has for it.
func settingCalled(said string, names []string) (string, error) {
	if i := slices.IndexFunc(names, func(name string) bool {
		return said == name || strings.EqualFold(strings.ReplaceAll(said, "-", " "), action.SystemSetting(name).Noun())
	}); i >= 0 {
		return names[i], nil
	}
	missing := fault.Usage("there is no setting %.40q", said)
	if i := slices.IndexFunc(names, func(name string) bool { return plain.OneSlip(said, name) }); i >= 0 {
		return "", missing.Then("Did you mean %s?", names[i])
	}
	return "", missing.Then("reeve knows %s.", plain.List(names))
}
