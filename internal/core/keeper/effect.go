package keeper

import (
	"cmp"
	"fmt"
	"slices"

	"reeve/internal/base/sets"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/kind"
	"reeve/internal/core/policy"
)

// decide applies the policy as it stands now to a proposal as it stands now.
// It runs at Propose, at Apply, and again once the packages are in hand.
func (k *Keeper) decide(p *proposal) (policy.Decision, error) {
	if p.principal == policy.Automatic {
		return decideAutomatic(p)
	}
	rules, err := k.policy()
	if err == nil {
		p.effect, err = effectOf(p, k.caller(p.account))
	}
	if err != nil {
		return policy.Decision{}, err
	}
	effect := p.effect
	if p.principal != policy.Owner && effect.OwnerOnly == "" {
		if effect.OwnerOnly, err = k.office.LockOn(effect.Roots); err != nil {
			return policy.Decision{}, err
		}
	}
	return rules.Decide(p.principal, p.principal != policy.Owner && p.connection.tainted.Load(), effect), nil
}

// effectOf judges the difference, not the verb: what the plan changes in the
// genome and on the host. Of several parts, the strictest counts.
func effectOf(p *proposal, by kind.Caller) (policy.Effect, error) {
	facts := p.plan.Facts
	e := policy.Effect{Reach: policy.Own}
	touch := func(roots ...policy.Root) { e.Roots = sets.Distinct(e.Roots, roots) }
	ask := func(when bool, format string, args ...any) {
		if when {
			e.Asks = sets.Distinct(e.Asks, []string{fmt.Sprintf(format, args...)})
		}
	}

	viaCapability := false
	for _, d := range p.diff {
		part, err := kind.Owning(d.Section).Judge(d, by)
		if err != nil {
			return e, err
		} else if len(part.Roots) == 0 {
			e.OwnerOnly = cmp.Or(e.OwnerOnly, part.OwnerOnly, "it changes "+d.Name)
		}
		touch(part.Roots...)
		e.Reach, e.Asks = max(e.Reach, part.Reach), sets.Distinct(e.Asks, part.Asks)
		viaCapability = viaCapability || d.Section == "capabilities"
	}
	// What leaves no trace in the genome, such as an upgrade or a restart, still has a root.
	for _, a := range action.Each(p.concerns) {
		if k, owned := kind.Of(a); owned && k.Root(a) != "" {
			touch(k.Root(a))
		} else if owned {
			e.OwnerOnly = cmp.Or(e.OwnerOnly, "it belongs to no option root")
		}
		viaCapability = viaCapability || a.Kind() == action.Setup{}.Kind()
	}
	// A capability's packages and units belong to its own root, and a package's units to the package.
	packages := len(facts.Add)+len(facts.Remove)+len(facts.Upgrade)+len(facts.Marks)+len(facts.Delete) > 0
	if !viaCapability && (packages || len(e.Roots)+len(facts.Units) == 0) {
		touch("packages")
	} else if !viaCapability && len(facts.Units) > 0 && !slices.Contains(e.Roots, "packages") {
		touch("services")
	}

	if facts.Access {
		e.OwnerOnly = "it changes SSH or the firewall"
	}
	if facts.MovesSource || len(facts.Sources) > 0 {
		e.OwnerOnly = "it moves a source"
	}
	if p.action == nil { // a sync or an update
		e.OwnerOnly = action.OwnersAlone(action.Follow{})
	}
	e.OwnerOnly = cmp.Or(action.OwnersAlone(p.action), e.OwnerOnly, action.OwnersAlone(p.concerns))
	if facts.Irreversible != "" || facts.Lasting || len(facts.Delete) > 0 {
		e.Reach = policy.Permanent
	} else if p.touches || len(p.diff) == 0 {
		e.Reach = max(e.Reach, policy.System)
	}

	for _, m := range facts.Groups {
		group, listed := capability.LookupGroup(m.Group)
		ask(m.Join && (group.Powerful || !listed), "the %s group amounts to root", m.Group)
		ask(m.Account != p.account, "it changes another person's groups")
	}
	for _, pkg := range slices.Concat(facts.Add, facts.Upgrade) {
		ask(pkg.Service, "a package brings a service")
		ask(len(pkg.Permissions) > 0, "an application gets permissions outside its sandbox")
		ask(pkg.SetID, "a package brings a set-id program")
		for _, grant := range pkg.Grants {
			ask(true, "a package brings %s", grant.Noun())
		}
	}
	ask(len(facts.Displaced) > 0, "it removes %s, which the request did not name", plain.Some(facts.Displaced, 4))
	ask(p.undoes != 0 && len(facts.Upgrade) > 0, "it goes back to earlier versions, which may lack security fixes")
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
	ask(len(facts.Settings) > 0, "it changes a setting for every account")
	ask(len(facts.Unfree) > 0, "a licence is not free")
	ask(len(facts.Delete) > 0, "it deletes things for good")
	ask(len(facts.Pending) > 0, "it activates the owner's pending edits")
	return e, nil
}
