package action

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"reeve/internal/base/plain"
	"reeve/internal/core/ident"
)

// The names that the stem knows too.
type (
	Package       = ident.Package
	Unit          = ident.Unit
	Repository    = ident.Repository
	Capability    = ident.Capability
	SystemSetting = ident.SystemSetting
	Verb          = ident.Verb
	Target        = ident.Target
	Enum          = ident.Enum
)

// The verbs, the targets and the settings.
const (
	Start   = ident.Start
	Stop    = ident.Stop
	Restart = ident.Restart
	Reload  = ident.Reload
	Enable  = ident.Enable
	Disable = ident.Disable

	Downloads   = ident.Downloads
	Orphans     = ident.Orphans
	Kernels     = ident.Kernels
	Logs        = ident.Logs
	Generations = ident.Generations
	Store       = ident.Store

	Timezone = ident.Timezone
)

// ParsePackage checks the name of a package.
func ParsePackage(s string) (Package, error) { return ident.ParsePackage(s) }

// ParseUnit checks the name of a unit.
func ParseUnit(s string) (Unit, error) { return ident.ParseUnit(s) }

// ParseRepository checks the name of a repository.
func ParseRepository(s string) (Repository, error) { return ident.ParseRepository(s) }

// Limits on packages.
const (
	MaxPackageName = ident.MaxPackageName
	MaxPackages    = 32 // in one action
)

// ParsePackages checks several names.
func ParsePackages(names ...string) ([]Package, error) {
	packages := make([]Package, len(names))
	for i, name := range names {
		var err error
		if packages[i], err = ParsePackage(name); err != nil {
			return nil, err
		}
	}
	return packages, nil
}

// Names returns the name of each package.
func Names(packages []Package) []string {
	names := make([]string, len(packages))
	for i, p := range packages {
		names[i] = p.String()
	}
	return names
}

func checkPackages(packages []Package, least int) error {
	if len(packages) < least {
		return errors.New("it names no package")
	}
	if len(packages) > MaxPackages {
		return fmt.Errorf("it names %d packages, and the limit is %d", len(packages), MaxPackages)
	}
	for i, p := range packages {
		if p == (Package{}) {
			return errors.New("a package has no name")
		}
		if slices.Contains(packages[:i], p) {
			return fmt.Errorf("it names %s twice", p)
		}
	}
	return nil
}

// checkText accepts one line of visible text, of 1 to limit bytes.
func checkText(field, text string, limit int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("%s is empty", field)
	case len(text) > limit:
		return fmt.Errorf("%s is longer than %d bytes", field, limit)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, plain.Hidden):
		return fmt.Errorf("%s holds a control character", field)
	}
	return nil
}
