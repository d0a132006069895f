package ident

import (
	"fmt"
	"slices"

	"reeve/internal/base/plain"
)

// A SourceName names a source of packages: one of the constants, a vendor in Debian's list of them, or an entry that
// the machine already has. It is never an address, and is safe as part of a file's name.
type SourceName string

// The sources that reeve knows by itself.
const (
	Contrib         SourceName = "contrib"
	NonFree         SourceName = "non-free"
	NonFreeFirmware SourceName = "non-free-firmware"
	Restricted      SourceName = "restricted"
	Universe        SourceName = "universe"
	Multiverse      SourceName = "multiverse"
	Backports       SourceName = "backports"
	I386            SourceName = "i386"
	Flathub         SourceName = "flathub"
)

// MaxSourceName is the limit on the name of a source, in bytes.
const MaxSourceName = 96

// Check accepts a well-formed name. Only a machine can say whether there is such a source.
func (n SourceName) Check() error {
	if len(n) > MaxSourceName || !plain.MadeOf(string(n), lower+digits+"._-") || !plain.MadeOf(string(n[:1]), lower+digits) {
		return fmt.Errorf("%.60q is not the name of a source", string(n))
	}
	return nil
}

// Component reports whether it is a component of Debian's archive or of Ubuntu's.
func (n SourceName) Component() bool {
	return slices.Contains([]SourceName{Contrib, NonFree, NonFreeFirmware, Restricted, Universe, Multiverse}, n)
}

// Official reports whether it is a part of the distribution's own archive.
func (n SourceName) Official() bool { return n.Component() || n == Backports || n == I386 }
