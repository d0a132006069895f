// Package ident has the names that actions, the genome and the stem's operations
// have in common, each with its validator. It does no I/O.
package ident

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
)

const (
	digits  = "0123456789"
	lower   = "abcdefghijklmnopqrstuvwxyz"
	letters = lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// A Package is a Debian package name, perhaps with ":i386", or a Nix attribute path. It is safe as an
// argument; each host also asks that the name be of its own kind.
type Package struct{ name string }

// MaxPackageName is the limit on the name of a package, in bytes.
const MaxPackageName = 128

// ParsePackage checks a name.
func ParsePackage(s string) (Package, error) {
	p := Package{s}
	if len(s) > MaxPackageName || !p.IsDebian() && !p.IsNix() && !p.isForeign() {
		return Package{}, fmt.Errorf("%.60q is not a package name", s)
	}
	return p, nil
}

// IsDebian reports whether the name follows Debian policy, section 5.6.1.
func (p Package) IsDebian() bool {
	return len(p.name) >= 2 && plain.MadeOf(p.name[:1], lower+digits) && plain.MadeOf(p.name, lower+digits+"+-.")
}

// IsNix reports whether the name is an attribute path that reeve accepts.
func (p Package) IsNix() bool {
	for segment := range strings.SplitSeq(p.name, ".") {
		if !plain.MadeOf(segment, letters+digits+"_+-") {
			return false
		}
	}
	return p.name[0] != '-'
}

func (p Package) String() string { return p.name }

// Compare orders packages by name.
func (p Package) Compare(q Package) int { return strings.Compare(p.name, q.name) }

// MarshalText returns the name.
func (p Package) MarshalText() ([]byte, error) { return []byte(p.name), nil }

// UnmarshalText is ParsePackage.
func (p *Package) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePackage(string(text))
	return err
}

// A Unit is the name of a systemd unit, with or without its suffix. It is
// never a path or a pattern.
type Unit struct{ name string }

// ParseUnit checks a name against the characters of systemd.unit(5).
func ParseUnit(s string) (Unit, error) {
	if len(s) > 255 || !plain.MadeOf(s, letters+digits+`:_.\@-`) || !plain.MadeOf(s[:1], letters+digits) {
		return Unit{}, fmt.Errorf("%.60q is not a unit name", s)
	}
	return Unit{s}, nil
}

func (u Unit) String() string { return u.name }

// MarshalText returns the name.
func (u Unit) MarshalText() ([]byte, error) { return []byte(u.name), nil }

// UnmarshalText is ParseUnit.
func (u *Unit) UnmarshalText(text []byte) (err error) {
	*u, err = ParseUnit(string(text))
	return err
}

// A Repository is a GitHub repository, as owner/name.
type Repository struct{ name string }

// ParseRepository checks a name.
func ParseRepository(s string) (Repository, error) {
	owner, name, _ := strings.Cut(s, "/")
	if len(owner) > 39 || !plain.MadeOf(owner, letters+digits+"-") || owner[0] == '-' ||
		len(name) > 100 || !plain.MadeOf(name, letters+digits+"._-") || plain.MadeOf(name, ".") {
		return Repository{}, fmt.Errorf("%.60q is not a repository of the form owner/name", s)
	}
	return Repository{s}, nil
}

func (r Repository) String() string { return r.name }

// MarshalText returns the name.
func (r Repository) MarshalText() ([]byte, error) { return []byte(r.name), nil }

// UnmarshalText is ParseRepository.
func (r *Repository) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRepository(string(text))
	return err
}

// An Enum is a string type with a fixed list of values.
type Enum interface{ Values() []string }

// CheckEnum accepts only one of the values of its type.
func CheckEnum[E interface {
	~string
	Enum
}](field string, value E) error {
	if !slices.Contains(value.Values(), string(value)) {
		return fmt.Errorf("%s %.40q is not one of %s", field, string(value), strings.Join(value.Values(), ", "))
	}
	return nil
}
