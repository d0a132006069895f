package language

import (
	"reflect"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// both joins the readings of two clauses. If either cannot be done, neither is.
func (r *reader) both(a, b Reading) Reading {
	switch {
	case !a.acts():
		return a
	case !b.acts():
		return b
	case !a.changes() && b.changes():
		return b.sureIf(false) // "is htop there? install it"
	}
	parts := action.Each(a.Action)
	for _, next := range action.Each(b.Action) {
		if i := slices.IndexFunc(parts, func(part action.Action) bool { return merged(part, next) != nil }); i >= 0 {
			parts[i] = merged(parts[i], next)
		} else if parts[0].Kind().Combines() && next.Kind().Combines() {
			parts = append(parts, next)
		} else {
			return unclear(r.say("apart"), label(parts[0]), label(next))
		}
	}
	joined := a.with(b)
	joined.Action, joined.short = action.Join(parts...), ""
	return joined
}

// each fills a slot that lists several things, by a type that takes one.
func (r *reader) each(s match.Span, c clause, fill func(match.Span, clause) filling) filling {
	parts := r.listed(s)
	if c.pasted {
		parts = slices.Collect(slices.Chunk(s, 1))
	}
	if len(parts) < 2 {
		return filling{}
	}
	all, values := filled(nil, 1), oneEach{}
	for _, part := range parts {
		f := fill(r.w("a").TrimStart(part), c)
		if f.worth == 0 || f.Action != nil {
			return f
		}
		all.Reading, all.worth, values = all.with(f.Reading), min(all.worth, f.worth), append(values, f.value)
	}
	all.value = values
	return all
}

// oneEach is a slot's value that makes an action for each of its members.
type oneEach []any

func (r *reader) services(s match.Span, c clause) filling { return r.each(s, c, r.unit) }

func (r *reader) capabilities(s match.Span, c clause) filling { return r.each(s, c, r.capability) }

// merged returns the one action that says both, or nil.
func merged(a, b action.Action) action.Action {
	if reflect.DeepEqual(a, b) {
		return a
	} else if a.Kind() != b.Kind() {
		return nil
	}
	packages := unique(slices.Concat(action.PackagesOf(a), action.PackagesOf(b)))
	switch first := a.(type) {
	case action.Install, action.Remove, action.Reinstall, action.Downgrade:
		return mergedForms(a, b, packages)
	case action.Hold:
		return action.Hold{Packages: packages}
	case action.Release:
		return action.Release{Packages: packages}
	case action.Upgrade:
		if second := b.(action.Upgrade); (len(first.Packages) == 0) == (len(second.Packages) == 0) {
			security := first.Security || second.Security
			return action.Upgrade{Security: security, Packages: packages, Full: (first.Full || second.Full) && !security}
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
