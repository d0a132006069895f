package action

import (
	"fmt"
	"slices"

	"reeve/internal/core/plain"
)

// Set gives one of the machine's settings a value.
type Set struct {
	Setting SystemSetting `json:"setting"`
	Value   string        `json:"value"`
}

func (Set) Kind() Kind { return "set" }

// check bounds the value's form. Only the machine knows which values there are.
func (a Set) check() error {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/_+-"
	if len(a.Value) > 64 || !plain.MadeOf(a.Value, alphabet) || a.Value[0] == '/' || a.Value[0] == '-' {
		return fmt.Errorf("%.70q is not the value of a setting", a.Value)
	}
	return checkEnum("setting", a.Setting)
}

// A SystemSetting is something about the machine that has one value.
type SystemSetting string

// The settings.
const Timezone SystemSetting = "timezone"

// settings has each one's name in everyday words, and its option root.
func settings() map[SystemSetting]struct{ noun, root string } {
	return map[SystemSetting]struct{ noun, root string }{
		Timezone: {"time zone", "desktop"},
	}
}

// Values lists the settings.
func (SystemSetting) Values() (names []string) {
	for name := range settings() {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// Noun is the setting's name in everyday words.
func (s SystemSetting) Noun() string { return settings()[s].noun }

// Root is the option root that holds the setting. One with none is the owner's alone.
func (s SystemSetting) Root() string { return settings()[s].root }
