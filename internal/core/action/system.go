package action

import (
	"errors"
	"slices"

	"reeve/internal/core/ident"
)

// Setup turns a capability on for the caller, or off.
type Setup struct {
	Capability Capability `json:"capability"`
	Off        bool       `json:"off,omitzero"`
}

func (Setup) Kind() Kind     { return "setup" }
func (a Setup) check() error { return ident.CheckEnum("capability", a.Capability) }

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
