package nixos

import (
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/host"
)

// Built returns the system that a stored plan switches to, or "".
func Built(stored jsontext.Value) string {
	if d, err := detailOf(&host.Plan{Detail: stored}); err == nil && d.Build != nil {
		return string(d.Build.System)
	}
	return ""
}
