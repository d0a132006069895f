package kind

import (
	"fmt"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
)

// sources say where packages come from, and whose signature vouches for them.
// No action names one: they move with an update, an upgrade or a sync.
type sources struct{}

func (sources) Actions() []action.Kind                           { return nil }
func (sources) Sections() []string                               { return []string{"sources", "cache_keys"} }
func (sources) Root(action.Action) policy.Root                   { return "" }
func (sources) Edit(action.Action, *genome.Genome, Caller) error { return nil }
func (sources) Word(action.Action, Plan) Wording                 { return Wording{} }

func (sources) Describe(d genome.Difference, _ Plan) Description {
	switch {
	case d.Section == "sources":
		moves := entry[genome.Source](d.Before).Revision + " → " + entry[genome.Source](d.After).Revision
		return Description{Mark: "~", Name: "source " + d.Name, Detail: strings.TrimSpace(moves), Always: true}
	case d.Goes():
		return Description{Mark: "-", Name: "cache key " + d.Name, Detail: "what it signed stays installed", Always: true}
	}
	warning := fmt.Sprintf("Whoever holds the cache key %s can supply any program of a NixOS system that trusts it.", d.Name)
	return Description{"+", "cache key " + d.Name, entry[genome.CacheKey](d.After).Key, true, warning}
}

func (sources) Judge(d genome.Difference, _ Caller) (policy.Effect, error) {
	e, err := granted(d, map[string]bool{"it trusts the cache key " + d.Name: d.Section == "cache_keys" && !d.Goes()})
	e.OwnerOnly = "it moves a source"
	return e, err
}
