package genome

import "reeve/internal/core/action"

// A PackageSource is a named source that reeve has turned on.
type PackageSource struct {
	// Off records instead that reeve has switched off one that the machine had.
	Off bool `json:"off,omitzero"`
	// Packages are those that were asked for from a vendor, sorted.
	Packages []action.Package `json:"packages,omitempty"`
}

func (s PackageSource) validate(name action.SourceName) error {
	return action.Validate(action.Source{Source: name, Off: s.Off, Packages: s.Packages[:min(len(s.Packages), 1)]})
}
