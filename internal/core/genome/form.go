package genome

import (
	"reeve/internal/core/action"
)

// A Form is how a package was asked for, so that another machine can get it the same way. It has no version: a
// hold keeps one.
type Form struct {
	From       action.SourceName `json:"from,omitempty"`
	Suite      action.Suite      `json:"suite,omitempty"`
	File       action.Hash       `json:"file,omitempty"`
	Recommends *bool             `json:"recommends,omitzero"`
	// Font says that NixOS must also list it among the fonts. Its plan finds that out, and no action says it.
	Font bool `json:"font,omitzero"`
}

// Place names where the package comes from. It is empty where that is left to the machine's sources.
func (f Form) Place() string { return string(f.From) + string(f.Suite) + string(f.File) }

// With returns the form after an install of p. What the install does not speak of stays as it was.
func (f Form) With(a action.Install, p action.Package) Form {
	if asked := (Form{From: a.From, Suite: a.Suite, File: a.Files[p]}); asked.Place() != "" || a.Versions[p] != "" {
		f.From, f.Suite, f.File = asked.From, asked.Suite, asked.File
	}
	if a.Recommends != nil {
		f.Recommends = a.Recommends
	}
	return f
}

// Equal reports whether two forms say the same.
func (f Form) Equal(other Form) bool {
	a, b := f.Recommends, other.Recommends
	return f.Place() == other.Place() && (a == b || a != nil && b != nil && *a == *b)
}

func (f Form) check(p action.Package) error {
	a := action.Install{Packages: []action.Package{p}, From: f.From, Suite: f.Suite}
	if f.File != "" {
		a.Files = map[action.Package]action.Hash{p: f.File}
	}
	return action.Validate(a)
}

// since is the format that a file needs to hold an entry.
func (g Genome) since(k Key) int {
	if k.Section == "packages" || k.Section == "holds" {
		p, _ := action.ParsePackage(k.Name)
		if _, architecture := p.Cut(); architecture != "" || g.Packages[p].Form != (Form{}) {
			return 2
		}
	}
	if k == (Key{"capabilities", "ssh-server"}) {
		return 2
	}
	return sections()[k.Section].since
}
