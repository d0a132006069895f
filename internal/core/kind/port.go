package kind

import (
	"fmt"
	"slices"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/policy"
)

// ports are the firewall's. They belong to no option root.
type ports struct{}

func (ports) Actions() []action.Kind         { return []action.Kind{"port"} }
func (ports) Sections() []string             { return []string{"ports"} }
func (ports) Root(action.Action) policy.Root { return "" }

func (ports) Edit(asked action.Action, g *genome.Genome, _ Caller) error {
	a := asked.(action.Port)
	for _, port := range a.Ports() {
		g.Ports[port] = genome.Opening{Closed: a.Off}
	}
	return nil
}

func (ports) Word(asked action.Action, _ Plan) Wording {
	a := asked.(action.Port)
	var names []string
	for _, port := range a.Ports() {
		names = append(names, port.String())
	}
	name := plain.List(names)
	return Wording{
		Name:    map[bool]string{false: "Open", true: "Close"}[a.Off] + " port " + name,
		Nothing: fmt.Sprintf("The firewall's rules already leave port %s %s.", name, host.OpenOrClosed(!a.Off)),
	}
}

func (ports) Describe(d genome.Difference, in Plan) Description {
	if slices.ContainsFunc(in.Facts.Ports, func(p host.PortChange) bool { return p.Port.String() == d.Name }) {
		return Description{}
	} else if d.Goes() {
		return Description{Mark: "=", Name: "port " + d.Name, Detail: "no longer managed by reeve"}
	}
	state := host.OpenOrClosed(!entry[genome.Opening](d.After).Closed)
	return Description{Mark: "=", Name: "port " + d.Name, Detail: state + "; managed by reeve from now on"}
}

func (ports) Judge(genome.Difference, Caller) (policy.Effect, error) {
	return policy.Effect{Reach: policy.System, OwnerOnly: "it changes the firewall"}, nil
}
