package admin

import (
	"cmp"
	"os"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/stem/nixos"
)

// findFlake looks in the person's home for the flake that the system is built from.
// A clone of a stranger's can name this machine too, so under --yes, where nobody confirms the link, it takes none.
func (a Admin) findFlake(in Setup, rules policy.Policy) (string, error) {
	host, _ := os.Hostname()
	all, named := nixos.FlakesIn(a.session.Person.Home, cmp.Or(rules.NixOS.Name, host))
	if len(named) == 1 && !in.Yes {
		return named[0], nil
	} else if len(all) > 0 && !in.Yes {
		n, err := a.front.Choose("This system is built from a flake. Which is it?", append(slices.Clone(all), "another"))
		if err != nil {
			return "", err
		} else if n < len(all) {
			return all[n], nil
		}
	}
	found := "there is none in " + a.session.Person.Home
	if len(all) > 0 {
		found = "it may be in " + plain.Line(plain.Some(all, 4))
	}
	return "", fault.Failed("cannot tell which flake this system is built from: %s", found).WithCode(nixos.Elsewhere).
		Then("Give its folder: `sudo reeve setup --flake FOLDER`.")
}
