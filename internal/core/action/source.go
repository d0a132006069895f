package action

import (
	"errors"

	"reeve/internal/core/ident"
)

// A SourceName names a source of packages.
type SourceName = ident.SourceName

// The sources that reeve knows by itself.
const (
	Contrib         = ident.Contrib
	NonFree         = ident.NonFree
	NonFreeFirmware = ident.NonFreeFirmware
	Restricted      = ident.Restricted
	Universe        = ident.Universe
	Multiverse      = ident.Multiverse
	Backports       = ident.Backports
	I386            = ident.I386
	Flathub         = ident.Flathub
)

// Source turns a source of packages on, or off.
type Source struct {
	Source SourceName `json:"source"`
	Off    bool       `json:"off,omitzero"`
	// Packages are those that a vendor may supply even where another source has them.
	Packages []Package `json:"packages,omitempty"`
}

func (Source) Kind() Kind          { return "source" }
func (Source) ownersAlone() string { return "it changes where packages come from" }

func (a Source) check() error {
	if len(a.Packages) > 0 && (a.Off || a.Source.Official() || a.Source == Flathub) {
		return errors.New("only a vendor's source that is turned on takes packages")
	}
	return errors.Join(a.Source.Check(), checkPackages(a.Packages, 0))
}
