package genome

import (
	"cmp"
	"slices"
	"time"

	"reeve/internal/core/action"
)

// A Caller is all that an edit knows of who asked, and when.
type Caller struct {
	Account string
	Normal  bool      // the account is a person's, and so may join groups
	Now     time.Time // on the machine's own clock
}

// Edit returns the genome that an action asks for. An action whose target only
// the host can work out, such as an upgrade, leaves the genome as it is.
func (g Genome) Edit(a action.Action, by Caller) Genome {
	g = g.Clone()
	switch a := a.(type) {
	case action.Install:
		for _, p := range a.Packages {
			g.Packages[p] = Want{Unfree: g.Packages[p].Unfree}
		}
	case action.Try:
		year, month, day := by.Now.Date()
		midnight := time.Date(year, month, day+1, 0, 0, 0, 0, by.Now.Location()).UTC()
		for _, p := range a.Packages {
			if !g.Wants(p) {
				g.Packages[p] = Want{Until: midnight}
			}
		}
	case action.Remove:
		for _, p := range a.Packages {
			if g.Wants(p) {
				delete(g.Packages, p)
			} else {
				g.Packages[p] = Want{Absent: true}
			}
		}
	case action.Hold:
		for _, p := range a.Packages {
			g.Holds[p] = Hold{Version: g.Holds[p].Version} // the host fills in the version of a new hold
		}
	case action.Release:
		for _, p := range a.Packages {
			delete(g.Holds, p)
		}
	case action.Setup:
		if a.Off {
			delete(g.Capabilities, a.Capability)
			break
		}
		row, accounts := a.Capability.Row(), g.Capabilities[a.Capability].Accounts
		if by.Normal && len(row.NixOS.Groups)+len(row.Debian.Groups) > 0 && !slices.Contains(accounts, by.Account) {
			accounts = slices.Sorted(slices.Values(append(slices.Clone(accounts), by.Account)))
		}
		g.Capabilities[a.Capability] = Grant{Accounts: accounts}
	case action.Theme:
		old := g.Themes[by.Account]
		g.Themes[by.Account] = Theme{Scheme: cmp.Or(a.Scheme, old.Scheme), Accent: cmp.Or(a.Accent, old.Accent)}
	}
	return g
}

// Wants reports whether the genome asks for a package to be installed.
func (g Genome) Wants(p action.Package) bool {
	want, listed := g.Packages[p]
	return listed && !want.Absent
}
