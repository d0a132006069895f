package kind

import (
	"fmt"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
)

// capabilities are the rows of package capability, turned on for some accounts.
type capabilities struct{}

func (capabilities) Actions() []action.Kind { return []action.Kind{"setup"} }
func (capabilities) Sections() []string     { return []string{"capabilities"} }

func (capabilities) Root(a action.Action) policy.Root {
	return policy.Root(a.(action.Setup).Capability.Row().Root)
}

func hasGroups(c action.Capability) bool {
	return len(c.Row().NixOS.Groups)+len(c.Row().Debian.Groups) > 0
}

func (capabilities) Edit(asked action.Action, g *genome.Genome, by Caller) error {
	a := asked.(action.Setup)
	if a.Off {
		delete(g.Capabilities, a.Capability)
		return nil
	}
	accounts := g.Capabilities[a.Capability].Accounts
	if by.Normal && hasGroups(a.Capability) && !slices.Contains(accounts, by.Account) {
		accounts = slices.Sorted(slices.Values(append(slices.Clone(accounts), by.Account)))
	}
	g.Capabilities[a.Capability] = genome.Grant{Accounts: accounts}
	return nil
}

func (capabilities) Word(asked action.Action, in Plan) Wording {
	a := asked.(action.Setup)
	name := string(a.Capability)
	if a.Off {
		return Wording{Name: "Turn off " + name, Nothing: "reeve has not set up " + name + "."}
	}
	w := Wording{Name: "Set up " + name, About: ": " + a.Capability.Row().Summary, Nothing: name + " is already set up."}
	if hasGroups(a.Capability) && len(in.Genome.Capabilities[a.Capability].Accounts) == 0 {
		w.Warning = fmt.Sprintf("No account joins its groups, because %s is not a person's. Ask again from your own.", in.Account)
	}
	return w
}

func (capabilities) Describe(d genome.Difference, _ Plan) Description {
	return comesOrGoes("capability", d)
}

func (capabilities) Judge(d genome.Difference, _ Caller) (policy.Effect, error) {
	return granted(d, nil)
}
