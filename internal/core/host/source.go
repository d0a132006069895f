package host

import (
	"slices"

	"reeve/internal/core/action"
)

// A SourceChange is a source of packages that is turned on or off, or that may now supply more.
type SourceChange struct {
	Name    action.SourceName `json:"name"`
	On      bool              `json:"on"`
	Where   string            `json:"where,omitempty"`   // its addresses and suites, without a password
	Voucher string            `json:"voucher,omitempty"` // who vouches for what it supplies, in whole sentences
	// Unreached says why its lists could not be fetched for the review.
	Unreached string `json:"unreached,omitempty"`
}

// AddsSource reports whether one of apt's sources comes into use, so that the packages are planned from a preview.
func (f Facts) AddsSource() bool {
	return slices.ContainsFunc(f.Sources, func(c SourceChange) bool { return c.On && c.Name != action.Flathub })
}
