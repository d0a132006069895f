package setting

import (
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
)

func TestInvariant13TheFirstLayoutHasLatinLetters(t *testing.T) {
	for layout, exit := range map[string]int{"de": 0, "us,ru": 0, "ru": 3, "gr,us": 3} {
		err := noteKeyboard(t.Context(), Asked{SettingChange: host.SettingChange{To: layout}}, new(host.Facts))
		if fault.ExitCode(err) != exit {
			t.Errorf("%s: %v", layout, err)
		}
	}
}
