package action

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reeve/internal/core/ident"
)

// What tells one release of a package from another.
type (
	Version = ident.Version
	Suite   = ident.Suite
	Hash    = ident.Hash
)

// Install adds packages to the machine. With only Packages, each is the version that the machine's sources prefer.
type Install struct {
	Packages []Package `json:"packages"`
	// From or Suite, if either is set, is where the packages come from.
	From     SourceName          `json:"from,omitempty" model:"-"`
	Suite    Suite               `json:"suite,omitempty" model:"-"`
	Versions map[Package]Version `json:"versions,omitempty" model:"-"`
	// Recommends says whether what they recommend comes too. Nil leaves that to the machine's configuration.
	Recommends *bool `json:"recommends,omitzero" model:"-"`
	// Files has the packages that come from a file, which the caller has handed to the keeper.
	Files map[Package]Hash `json:"files,omitempty" model:"-"`
}

func (Install) Kind() Kind { return "install" }

func (a Install) check() error {
	switch {
	case a.From != "" && a.Suite != "", len(a.Files) > 0 && (a.From != "" || a.Suite != ""):
		return errors.New("it names two places for a package to come from")
	case slices.ContainsFunc(a.Packages, func(p Package) bool { return a.Files[p] != "" && a.Versions[p] != "" }):
		return errors.New("a file has a version of its own")
	}
	return cmp.Or(checkPackages(a.Packages, 1), checkGiven(a.From), checkGiven(a.Suite),
		checkEach(a.Packages, a.Versions), checkEach(a.Packages, a.Files))
}

// An older version may have holes that are known, so the choice of one is as much the owner's as that of a source.
func (a Install) ownersAlone() string {
	switch {
	case len(a.Files) > 0:
		return "it installs a file that nobody vouches for"
	case a.From != "" || a.Suite != "":
		return "it chooses where a package comes from"
	case len(a.Versions) > 0:
		return "it chooses a package's version"
	}
	return ""
}

// Remove takes packages off the machine.
type Remove struct {
	Packages []Package `json:"packages"`
	// Purge deletes their configuration too, and whatever their own scripts then delete.
	Purge bool `json:"purge,omitzero" model:"-"`
}

func (Remove) Kind() Kind     { return "remove" }
func (a Remove) check() error { return checkPackages(a.Packages, 1) }

func (a Remove) ownersAlone() string {
	if a.Purge {
		return "a purge may destroy data"
	}
	return ""
}

// Reinstall unpacks and configures packages again, in the versions that they have.
type Reinstall struct {
	Packages []Package `json:"packages"`
}

func (Reinstall) Kind() Kind     { return "reinstall" }
func (a Reinstall) check() error { return checkPackages(a.Packages, 1) }

// Downgrade moves packages to older versions: those given, or the newest before the present ones.
type Downgrade struct {
	Packages []Package           `json:"packages"`
	Versions map[Package]Version `json:"versions,omitempty"`
}

func (Downgrade) Kind() Kind          { return "downgrade" }
func (Downgrade) ownersAlone() string { return "it chooses a package's version" }
func (a Downgrade) check() error {
	return cmp.Or(checkPackages(a.Packages, 1), checkEach(a.Packages, a.Versions))
}

// A checked is a name that can say whether it is well formed.
type checked interface {
	~string
	Check() error
}

func checkGiven[T checked](value T) error {
	if value == "" {
		return nil
	}
	return value.Check()
}

// checkEach accepts a value for any of the packages, and for no other.
func checkEach[T checked](packages []Package, values map[Package]T) error {
	for _, p := range slices.SortedFunc(maps.Keys(values), Package.Compare) {
		if !slices.Contains(packages, p) {
			return fmt.Errorf("%s is not among its packages", p)
		} else if err := values[p].Check(); err != nil {
			return err
		}
	}
	return nil
}

// Upgrade moves packages to their newest versions: those named, or all.
type Upgrade struct {
	Security bool      `json:"security"` // security fixes only
	Packages []Package `json:"packages,omitempty"`
	// Full lets an upgrade of everything remove what stands in its way.
	Full bool `json:"full,omitzero" model:"-"`
}

func (Upgrade) Kind() Kind { return "upgrade" }

func (a Upgrade) check() error {
	if a.Full && (a.Security || len(a.Packages) > 0) {
		return errors.New("a full upgrade is of everything")
	}
	return checkPackages(a.Packages, 0)
}

// Hold keeps packages at their present versions.
type Hold struct {
	Packages []Package `json:"packages"`
}

func (Hold) Kind() Kind     { return "hold" }
func (a Hold) check() error { return checkPackages(a.Packages, 1) }

// Release lets held packages be upgraded again.
type Release struct {
	Packages []Package `json:"packages"`
}

func (Release) Kind() Kind     { return "release" }
func (a Release) check() error { return checkPackages(a.Packages, 1) }

// Adopt takes installed packages into the genome and leaves the machine as it
// is: those named, or all that were chosen by hand.
type Adopt struct {
	Packages []Package `json:"packages"`
}

func (Adopt) Kind() Kind     { return "adopt" }
func (a Adopt) check() error { return checkPackages(a.Packages, 0) }

// Try installs packages until the end of the day.
type Try struct {
	Packages []Package `json:"packages"`
}

func (Try) Kind() Kind     { return "try" }
func (a Try) check() error { return checkPackages(a.Packages, 1) }

// PackagesOf returns the packages that a change names, and nil for any other action.
func PackagesOf(a Action) []Package {
	switch a := a.(type) {
	case Install:
		return a.Packages
	case Remove:
		return a.Packages
	case Reinstall:
		return a.Packages
	case Downgrade:
		return a.Packages
	case Upgrade:
		return a.Packages
	case Hold:
		return a.Packages
	case Release:
		return a.Packages
	case Try:
		return a.Packages
	case Adopt:
		return a.Packages
	}
	return nil
}
