package language

import (
	"reflect"
	"slices"

	"reeve/internal/core/action"
)

func packagesOf(a action.Action) []action.Package { return action.PackagesOf(a) }

// both joins the readings of two clauses.
func (r *reader) both(a, b Reading) Reading {
	joined := a.with(b)
	switch joined.Action = merged(a.Action, b.Action); {
	case joined.Action != nil:
		return joined
	case a.acts() && !a.changes() && b.changes():
		return b.sureIf(false) // "is htop there? install it"
	case !a.acts():
		return a
	case !b.acts():
		return b
	}
	return unclear(r.say("two-things"), label(a.Action), label(b.Action))
}

// merged returns the one action that says both, or nil.
func merged(a, b action.Action) action.Action {
	if reflect.DeepEqual(a, b) {
		return a
	} else if a.Kind() != b.Kind() {
		return nil
	}
	packages := unique(slices.Concat(action.PackagesOf(a), action.PackagesOf(b)))
	switch first := a.(type) {
	case action.Install:
		return action.Install{Packages: packages}
	case action.Remove:
		return action.Remove{Packages: packages}
	case action.Hold:
		return action.Hold{Packages: packages}
	case action.Release:
		return action.Release{Packages: packages}
	case action.Upgrade:
		if second := b.(action.Upgrade); (len(first.Packages) == 0) == (len(second.Packages) == 0) {
			return action.Upgrade{Security: first.Security || second.Security, Packages: packages}
		}
	case action.Clean:
		if second := b.(action.Clean); len(first.Targets) > 0 && len(second.Targets) > 0 {
			return action.Clean{Targets: unique(slices.Concat(first.Targets, second.Targets))}
		}
		return action.Clean{}
	case action.Theme:
		if second := b.(action.Theme); (first.Scheme == "" || second.Scheme == "") && (first.Accent == "" || second.Accent == "") {
			return action.Theme{Scheme: first.Scheme + second.Scheme, Accent: first.Accent + second.Accent}
		}
	}
	return nil
}
