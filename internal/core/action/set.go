package action

import (
	"fmt"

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

// Values lists the settings.
func (SystemSetting) Values() []string { return []string{"timezone"} }
