package ident

import (
	"fmt"
	"slices"

	"reeve/internal/base/plain"
)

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

// Check bounds a value's form. Only the machine knows which values there are.
func (s SystemSetting) Check(value string) error {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/_+-"
	if len(value) > 64 || !plain.MadeOf(value, alphabet) || value[0] == '/' || value[0] == '-' {
		return fmt.Errorf("%.70q is not the value of a setting", value)
	}
	return CheckEnum("setting", s)
}
