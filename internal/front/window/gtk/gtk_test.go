package gtk

import (
	"strings"
	"testing"

	"reeve/internal/base/fault"
)

func TestAMissingOrWrongLibrarySaysWhatToInstall(t *testing.T) {
	for _, name := range []string{"libadwaita-0.so.404", "libc.so.6"} {
		if _, err := Load(name); err == nil || !strings.Contains(fault.From(err).Remedy, "libadwaita-1-0") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
