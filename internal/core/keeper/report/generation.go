package report

import (
	"reeve/internal/core/change"
	"reeve/internal/core/host/nixos"
)

// systemOf returns the NixOS system that a plan builds, or "".
func systemOf(plan *change.Plan) string {
	for _, part := range plan.Parts {
		if part.Driver == change.Packages && nixos.Present() {
			return nixos.Built(part.Detail)
		}
	}
	return ""
}
