package nixos

import (
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
)

// noSuchForm refuses the ways to install and remove that only apt has.
func noSuchForm(a action.Action) error {
	switch a := a.(type) {
	case action.Install:
		switch {
		case len(a.Files) > 0:
			return fault.Failed("cannot install a .deb: NixOS does not run Debian's packages").
				Then("Look for the program with `reeve search`.")
		case len(a.Versions) > 0 || a.Suite != "" || a.From == action.Backports:
			return fault.Failed("cannot choose a version: on NixOS every package comes from one revision of nixpkgs").
				Then("Where nixpkgs has several versions, each has a name of its own, which `reeve search` finds.")
		case a.Recommends != nil:
			return fault.Failed("cannot choose among recommended packages: a Nix package brings only what it needs").
				Then("Ask for the package alone.")
		}
	case action.Remove:
		if a.Purge {
			return fault.Failed("cannot purge: a Nix package has no configuration or data of its own to delete").
				Then("`reeve remove %s` takes it away.", a.Packages[0])
		}
	case action.Reinstall:
		return fault.Failed("cannot reinstall: the Nix store is read-only, so a package stays as it was built").
			Then("If the disk has damaged it, run `sudo nix-store --verify --check-contents --repair`.")
	case action.Downgrade:
		return fault.Failed("cannot downgrade %s alone: on NixOS all packages move together", a.Packages[0]).
			Then("`reeve undo` takes an upgrade back.")
	}
	return nil
}
