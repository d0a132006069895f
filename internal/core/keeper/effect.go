package keeper

import (
	"fmt"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
)

// decide applies the policy as it stands now to a proposal as it stands now.
// It runs at Propose, at Apply, and again once the packages are in hand.
func (k *Keeper) decide(p *proposal) (policy.Decision, error) {
	rules, err := k.policy()
	if err == nil {
		err = k.approveAppImages(p)
	}
	if err != nil {
		return policy.Decision{}, err
	}
	effect := effectOf(p)
	if p.principal != policy.Owner && effect.OwnerOnly == "" {
		if effect.OwnerOnly, err = k.lockOn(effect.Roots); err != nil {
			return policy.Decision{}, err
		}
	}
	return rules.Decide(p.principal, p.principal != policy.Owner && p.connection.tainted.Load(), effect), nil
}

// effectOf judges the difference, not the verb: what the plan changes in the
// genome and on the host.
func effectOf(p *proposal) policy.Effect {
	facts := p.plan.Facts
	e := policy.Effect{Reach: policy.System}
	if p.ownTheme() {
		e.Reach = policy.Own
	} else if facts.Irreversible != "" || len(facts.Delete) > 0 {
		e.Reach = policy.Permanent
	}
	touch := func(root policy.Root) {
		if !slices.Contains(e.Roots, root) {
			e.Roots = append(e.Roots, root)
		}
	}
	ask := func(when bool, format string, args ...any) {
		if why := fmt.Sprintf(format, args...); when && !slices.Contains(e.Asks, why) {
			e.Asks = append(e.Asks, why)
		}
	}

	if facts.MovesSource {
		e.OwnerOnly = "it moves a source"
	}
	viaCapability := false
	for _, d := range p.diff {
		ask(d.Section == "cache_keys" && len(d.After) > 0, "it trusts the cache key %s", d.Name)
		if d.Root() == "" {
			e.OwnerOnly = "it moves a source"
			continue
		}
		touch(d.Root())
		viaCapability = viaCapability || d.Section == "capabilities"
		ask(d.Section == "holds" && len(d.After) == 0, "it releases a hold")
		ask(d.Section == "appimages" && len(d.After) > 0, "it installs a third party's AppImage")
		ask(d.Section == "themes" && d.Name != p.account, "it changes another person's theme")
	}
	packages := len(facts.Add)+len(facts.Remove)+len(facts.Upgrade)+len(facts.Marks)+len(facts.Delete) > 0
	switch a := p.action.(type) {
	case nil, action.Follow:
		e.OwnerOnly = "it chooses the revision that the machine follows"
	case action.Setup:
		touch(policy.Root(a.Capability.Row().Root))
		viaCapability = true
	}
	// A capability's packages and units belong to its own root, and a package's units to the package.
	if !viaCapability && (packages || len(e.Roots)+len(facts.Units) == 0) {
		touch("packages")
	} else if !viaCapability && len(facts.Units) > 0 && !slices.Contains(e.Roots, "packages") {
		touch("services")
	}

	for _, m := range facts.Groups {
		group, listed := capability.LookupGroup(m.Group)
		ask(m.Join && (group.Powerful || !listed), "the %s group amounts to root", m.Group)
		ask(m.Account != p.account, "it changes another person's groups")
	}
	for _, pkg := range slices.Concat(facts.Add, facts.Upgrade) {
		ask(pkg.Service, "a package brings a service")
		ask(pkg.SetID, "a package brings a set-id program")
		for _, grant := range pkg.Grants {
			ask(true, "a package brings %s", grant.Noun())
		}
	}
	ask(len(facts.Displaced) > 0, "it removes %s, which the request did not name", plain.Some(facts.Displaced, 4))
	ask(len(facts.Released) > 0, "it releases a hold")
	for _, pkg := range facts.Remove {
		ask(pkg.Foreign, "it removes what reeve did not install")
	}
	for _, option := range facts.Options {
		ask(option.On, "a NixOS option can bring a service or a set-id program")
	}
	for _, unit := range facts.Units {
		ask(unit.Sensitive, "it would %s %s", unit.Verb, unit.Unit)
	}
	ask(len(facts.Unfree) > 0, "a licence is not free")
	ask(len(facts.Delete) > 0, "it deletes things for good")
	ask(len(facts.Pending) > 0, "it activates the owner's pending edits")
	return e
}

// ownTheme reports whether the proposal changes the caller's theme and nothing else.
func (p *proposal) ownTheme() bool {
	return p.hostless && len(p.diff) == 1 && p.diff[0].Section == "themes" && p.diff[0].Name == p.account
}
