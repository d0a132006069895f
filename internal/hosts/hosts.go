// Package hosts is the table of what differs between hosts, for all that stands
// above the keeper. Code there asks for a fact, and never for a host's name.
package hosts

import (
	"cmp"
	"context"

	"reeve/internal/base/account"
	"reeve/internal/core/action"
	"reeve/internal/core/host/nixos"
	"reeve/internal/core/policy"
	stem "reeve/internal/core/stem/nixos"
	"reeve/internal/machine"
	"reeve/internal/machine/dpkg"
	"reeve/internal/machine/nixstore"
)

// Facts are one host's row.
type Facts struct {
	Name string // as the keeper's Status and the catalogue give it
	// KnowsUpdates says that the updates can be listed without building anything.
	KnowsUpdates bool
	// FollowsSources says that the channel moves the system's sources, from which reeve too
	// is built. Otherwise it names a release of the package reeve.
	FollowsSources bool
	// Configuration returns the folder that the system is built from. It is nil where there is none.
	Configuration func(policy.Policy) string
	// Connect works out what that configuration needs before reeve can manage the system.
	// It takes the folder of a flake that is kept elsewhere, or "".
	Connect func(context.Context, policy.Policy, string) (*stem.Connection, error)
	// Personal returns the version of each package that one person has for themselves. It is nil where nobody can.
	Personal func(context.Context, account.Account) map[string]string
	Packages machine.Packages
	// Store is a folder on the disk that packages fill.
	Store string
	// Lacks are the kinds of action that the host refuses.
	Lacks []action.Kind
	// Generations lists the systems that can be booted. It is nil where there is only one.
	Generations func() []machine.Generation

	present func() bool
}

// table ends with the host that a machine is taken for when it is no other.
func table() []Facts {
	folder := func(p policy.Policy) string {
		c, _ := stem.Locate(stem.Place(p.NixOS))
		if !c.Flake { // only a flake may be linked by its one file
			c.Folder = ""
		}
		return cmp.Or(c.Folder, p.NixOS.Configuration, "/etc/nixos")
	}
	return []Facts{{
		Name: "nixos", Store: "/nix/store", FollowsSources: true, Lacks: []action.Kind{"hold", "release", "adopt", "reinstall", "downgrade"}, present: nixos.Present,
		Configuration: folder, Packages: nixstore.Reader{Configuration: folder}, Generations: nixstore.Generations,
		Connect: func(ctx context.Context, p policy.Policy, flake string) (*stem.Connection, error) {
			return nixos.Connect(ctx, p.NixOS, flake)
		},
		Personal: nixos.Personal,
	}, {
		Name: "apt", Store: "/usr", KnowsUpdates: true, Lacks: []action.Kind{"rebuild"}, Packages: dpkg.Reader{Root: "/"}, present: func() bool { return true },
	}}
}

// This returns the facts of this machine's host.
func This() (facts Facts) {
	for _, facts = range table() {
		if facts.present() {
			break
		}
	}
	return facts
}
