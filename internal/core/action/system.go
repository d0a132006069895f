package action

import (
	"errors"
	"slices"

	"reeve/internal/core/ident"
)

// Install adds packages to the machine.
type Install struct {
	Packages []Package `json:"packages"`
}

func (Install) Kind() Kind     { return "install" }
func (a Install) check() error { return checkPackages(a.Packages, 1) }

// Remove takes packages off the machine.
type Remove struct {
	Packages []Package `json:"packages"`
}

func (Remove) Kind() Kind     { return "remove" }
func (a Remove) check() error { return checkPackages(a.Packages, 1) }

// Upgrade moves packages to their newest versions: those named, or all.
type Upgrade struct {
	Security bool      `json:"security"` // security fixes only
	Packages []Package `json:"packages,omitempty"`
}

func (Upgrade) Kind() Kind     { return "upgrade" }
func (a Upgrade) check() error { return checkPackages(a.Packages, 0) }

// Setup turns a capability on for the caller, or off.
type Setup struct {
	Capability Capability `json:"capability"`
	Off        bool       `json:"off,omitzero"`
}

func (Setup) Kind() Kind     { return "setup" }
func (a Setup) check() error { return ident.CheckEnum("capability", a.Capability) }

// Undo takes back one change: the one named, or the last that still stands.
type Undo struct {
	Change int `json:"change,omitzero"`
}

func (Undo) Kind() Kind { return "undo" }
func (a Undo) check() error {
	if a.Change < 0 || a.Change > 1<<30 {
		return errors.New("changes are numbered from 1")
	}
	return nil
}

// Follow makes the genome agree with the running system, after someone has
// moved the machine to another NixOS generation.
type Follow struct{}

func (Follow) Kind() Kind   { return "follow" }
func (Follow) check() error { return nil }

// Service acts on a unit that already exists.
type Service struct {
	Unit Unit `json:"unit"`
	Verb Verb `json:"verb"`
}

func (Service) Kind() Kind { return "service" }
func (a Service) check() error {
	if a.Unit == (Unit{}) {
		return errors.New("it names no unit")
	}
	return ident.CheckEnum("verb", a.Verb)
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

// Clean frees disk space: from the targets named, or from all of them.
type Clean struct {
	Targets []Target `json:"targets,omitempty"`
}

func (Clean) Kind() Kind { return "clean" }
func (a Clean) check() error {
	for i, target := range a.Targets {
		if slices.Contains(a.Targets[:i], target) {
			return errors.New("it names a target twice")
		}
		if err := ident.CheckEnum("target", target); err != nil {
			return err
		}
	}
	return nil
}

// AppImage installs or removes the AppImage that a repository publishes.
type AppImage struct {
	Repository Repository `json:"repository"`
	Remove     bool       `json:"remove,omitzero"`
}

func (AppImage) Kind() Kind { return "appimage" }
func (a AppImage) check() error {
	if a.Repository == (Repository{}) {
		return errors.New("it names no repository")
	}
	return nil
}

// PackagesOf returns the packages that a change names, and nil for any other action.
func PackagesOf(a Action) []Package {
	switch a := a.(type) {
	case Install:
		return a.Packages
	case Remove:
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
