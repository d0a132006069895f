package query

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/stem/setting"
)

// settingsToCome are the names that a setting will have, and that none has yet.
func settingsToCome() []string {
	return strings.Fields("hostname locale keyboard editor browser shell time-sync firewall ssh-password-login ssh-root-login automatic-updates swap")
}

func (a Asker) setting(_ context.Context, name string) (v View, err error) {
	names := action.SystemSetting("").Values()
	switch name = strings.ToLower(name); {
	case slices.Contains(names, name):
		names = []string{name}
	case slices.Contains(settingsToCome(), name):
		return v, notBuilt("the setting "+name).Then("reeve knows %s.", plain.List(names))
	case name != "":
		return v, fault.Usage("there is no setting %.40q", name).Then("reeve knows %s.", plain.List(names))
	}
	values := map[string]string{}
	v.Title, v.Value = "Settings", fields{"settings": values}
	v.add("", each(names, func(name string) Row {
		which := action.SystemSetting(name)
		if values[name] = setting.Of(which).Read(); values[name] == "" {
			return say("The %s has no name that reeve can read.", which.Noun())
		}
		return say("The %s is %s.", which.Noun(), values[name])
	})...)
	return v, nil
}
