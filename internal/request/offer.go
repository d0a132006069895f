package request

import (
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/kind"
	"reeve/internal/core/policy"
	"reeve/internal/hosts"
)

// Offerable returns the test of which changes a model or another agent is told of: those that
// this host can make, and that the policy could let through. It is a courtesy; the keeper decides.
func Offerable(rules policy.Policy, who policy.Principal) func(action.Action) bool {
	lacks := hosts.This().Lacks
	return func(a action.Action) bool {
		effect := policy.Effect{Reach: policy.System, OwnerOnly: action.OwnersAlone(a)}
		if k, owned := kind.Of(a); owned {
			effect.Roots = []policy.Root{k.Root(a)}
		} else if a.Kind().Class() == action.Desktop {
			effect.Roots = []policy.Root{"desktop"}
		}
		acts := a.Kind().Class() == action.Change || a.Kind().Class() == action.Desktop
		return acts && !slices.Contains(lacks, a.Kind()) && rules.Decide(who, true, effect).Verdict != policy.Refuse
	}
}
