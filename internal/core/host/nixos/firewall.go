package nixos

import (
	"cmp"
	"context"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/host/access"
	"reeve/internal/core/ident"
	ways "reeve/internal/core/stem/access"
	stem "reeve/internal/core/stem/nixos"
)

// A wall is the firewall's share of a plan. It is nil where the plan has none.
type wall struct {
	host.Request
	ways.Ways
	plan    *host.Plan
	comesOn bool
	forSSH  []ident.Port
}

// surveyWall looks at the machine if a plan changes the firewall, and refuses where another is in charge.
func (b *backend) surveyWall(ctx context.Context, plan *host.Plan, r host.Request) (*wall, error) {
	before, after := r.Before.Settings[ident.Firewall], plan.Genome.Settings[ident.Firewall]
	if before == after && !slices.ContainsFunc(genome.Diff(r.Before, plan.Genome), func(d genome.Difference) bool { return d.Section == "ports" }) {
		return nil, nil
	}
	w := &wall{Request: r, plan: plan, comesOn: before != after && ways.FirewallNow() == "off"}
	if err := b.stem.Do(ctx, &ways.Survey{Caller: r.Caller, Firewall: true}, &w.Ways, nil); err != nil {
		return nil, err
	} else if w.Rival != "" && r.Undoing == nil {
		return nil, access.InCharge(w.Rival)
	}
	return w, nil
}

// keepSSH adds SSH's ports where the firewall would come on without them, and reports whether it did.
// services.openssh opens its own, unless the owner has turned openFirewall off.
func (w *wall) keepSSH(next stem.Firewall) (added bool) {
	if w == nil || !w.comesOn || !next.On || w.Undoing != nil {
		return false
	}
	w.SSH.Ports = next.SSH
	for _, port := range access.SSHPorts(w.Ways, host.Facts{}) {
		if !next.Opens(port) && !access.Names(w.Action, port) && !slices.Contains(w.forSSH, port) {
			w.plan.Genome.Ports[port], w.forSSH, added = genome.Opening{}, append(w.forSSH, port), true
		}
	}
	return added
}

// describe adds the ports that open and close, and refuses one that would not come out as asked.
func (w *wall) describe(base, next stem.Firewall) error {
	if w == nil {
		return nil
	}
	facts, ports := &w.plan.Facts, w.plan.Genome.Ports
	for _, port := range sets.Distinct(sets.Keys(ports), sets.Keys(w.Before.Ports)) {
		entry, stays := ports[port]
		was, managed := w.Before.Ports[port]
		asked := stays && w.Undoing == nil && (!managed || was != entry)
		switch open := next.Opens(port); {
		case asked && entry.Closed && !managed && !next.On:
			return access.Off(port)
		case asked && open == entry.Closed:
			return overruled(port, open, next)
		case open != base.Opens(port):
			why := map[bool]string{true: "for SSH"}[slices.Contains(w.forSSH, port)]
			facts.Ports = append(facts.Ports, host.PortChange{Port: port, Open: open, Why: why})
		}
	}
	if !next.On && len(facts.Ports) > 0 {
		facts.Warnings = append(facts.Warnings, access.NoEffect)
	}
	facts.Warnings = append(facts.Warnings, access.Consequences(w.Ways, *facts, next.On, next.Opens)...)
	return nil
}

func overruled(port ident.Port, open bool, next stem.Firewall) error {
	var files []string
	for _, d := range next.Definers {
		if d.Port == port.String() && !stem.IsModule(d.File) {
			files = append(files, d.File)
		}
	}
	failure := fault.Failed("cannot open port %s: the configuration forces the list of ports in networking.firewall", port)
	if open {
		failure = fault.Failed("cannot close port %s: %s opens it", port, cmp.Or(plain.Line(plain.Some(sets.Distinct(files), 3)), "the configuration"))
	}
	return failure.WithCode("nix-conflict").Unchanged().
		Then("Change it there, or with the service's own openFirewall option. reeve never overrides a setting of yours.")
}
