// Package setting is the table of the machine's settings, and the operation that writes one.
package setting

import (
	"context"

	"reeve/internal/core/ident"
)

// A Row is one setting. Only Read and write must be given. What a review has to find out or say beyond this is a
// hook in host/setting.
type Row struct {
	When string // it takes effect, as a sentence
	// Read returns the present value, or "" where there is none or it has no name. It needs no root, and starts nothing.
	Read func() string
	// spell returns a value as Read would give it, where it has several names.
	spell func(value string) string
	// Lacks says, as a clause, why the present value is not wholly in force, or "". Writing it again mends that.
	Lacks func() string
	// Needs names the packages that a value needs and the machine does not have. They join the same review.
	Needs func(value string) []string
	// Check refuses a value that the machine does not have. The stem runs it, and so does a plan that Needs nothing.
	Check func(value string) error
	// write runs as root, and is safe to repeat. Afterwards Read gives the value, or the change fails.
	write func(ctx context.Context, value string) error

	// files are those that write may change. The way back writes the old value, and then puts back each of
	// these, byte for byte, unless someone has changed it since.
	files []string
	// Former are values that Read may give and nobody can ask for. Only the way back writes one.
	Former []string
	// keep returns what else the way back needs, and restore is given that, last of all. It may also reload the files.
	keep    func() string
	restore func(ctx context.Context, kept string) error

	// back, if set, gives the row for the way back from what keep returned. It is for a value that files and restore
	// cannot bring back by themselves, so a Check that fails stops the way back too.
	back func(kept string) Row

	// Apart says that on Debian a driver of its own plans, writes and inspects the setting, which then needs no write.
	Apart bool
	NixOS NixOS
}

// NixOS is how the generated module holds a setting.
type NixOS struct {
	// Refusal, if set, says in a clause why NixOS cannot have the setting.
	Refusal string
	// Options are the module's assignments for a value. None is forced.
	Options func(value string) []Option
	// Value gives the setting's value from that of the first option, as text, where the two are not the same.
	Value func(option string) string
	Unset string // the value once nothing sets that option
	// ByHand says that a value which no option declares lives on the machine, where write can put it.
	ByHand bool
	// These stand in for the row's own. With no When, the row's holds.
	When  string
	Needs func(value string) []string
	Check func(value string) error
}

// An Option is one assignment. Its Value is a bool, an int, a string, Joined, a Package, or a []any or map[string]any of those.
type Option struct {
	Name  string // its path, with dots
	Value any
}

// Joined is a string that NixOS joins to the owner's own, so that the two do not conflict.
type Joined string

// A Package is an attribute of nixpkgs.
type Package string

// Of returns the row of a valid setting.
func Of(name ident.SystemSetting) Row {
	return map[ident.SystemSetting]func() Row{
		ident.Timezone:         timezone,
		ident.AutomaticUpdates: automaticUpdates,
		ident.Firewall:         firewall, ident.PasswordLogin: passwordLogin, ident.RootLogin: rootLogin,
		ident.TimeSync: timeSync,
		ident.Hostname: hostname,
		ident.Locale:   locale,
		ident.Keyboard: keyboard,
		ident.Editor:   editor,
		ident.Browser:  browser,
		ident.Shell:    func() Row { return shell(name.Account()) },
		ident.Swap:     swap,
	}[name.Bare()]()
}

// Spelt returns a value as Read would give it.
func (r Row) Spelt(value string) string {
	if r.spell == nil || value == "" {
		return value
	}
	return r.spell(value)
}

// Restores reports whether the way back can bring back a value that could not be asked for.
func (r Row) Restores() bool { return r.back == nil && (len(r.files) > 0 || r.restore != nil) }

// Has reports whether a value is wholly in force.
func (r Row) Has(value string) bool { return r.Read() == value && (r.Lacks == nil || r.Lacks() == "") }

// OnNixOS returns the row as it is there.
func (r Row) OnNixOS() Row {
	if r.Needs, r.Check, r.Lacks = r.NixOS.Needs, r.NixOS.Check, nil; r.NixOS.When != "" {
		r.When = r.NixOS.When
	}
	return r
}

// Options are the assignments by which NixOS has a value.
func (r Row) Options(value string) []Option {
	if r.NixOS.Options == nil {
		return nil
	}
	return r.NixOS.Options(r.Spelt(value))
}

// option is the Options of a setting that is one string.
func option(name string) func(string) []Option {
	return func(value string) []Option { return []Option{{name, value}} }
}
