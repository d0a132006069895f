package language

import (
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// A presence is what the machine says of a unit.
type presence int

const (
	unasked presence = iota
	unseen           // it could not be asked
	absent
	there
)

// unitName returns the name that systemd would have for the words, or "" if they cannot be one.
func (r *reader) unitName(s match.Span) string {
	name := match.Plainly(s.Typed())
	if m, ok := r.w("unit.alias").Match(s); ok {
		return m.Slots[0].Value
	} else if len(s) > 1 {
		return ""
	} else if name == strings.ToUpper(name) || s[0].IsCapitalised() || r.w("unit.known").Fits(s) {
		name = s.Words() // capitals from the sentence, not from the unit
	}
	return name
}

func (r *reader) presenceOf(name string) presence {
	if r.units[name] == unasked {
		r.units[name] = unseen
		if _, err := action.ParseUnit(name); err == nil && r.Unit != nil {
			if exists, err := r.Unit(name); err == nil {
				r.units[name] = map[bool]presence{true: there, false: absent}[exists]
			}
		}
	}
	return r.units[name]
}

// isUnit reports whether the words are beyond doubt a service's name: a well-known one, one with a unit's suffix, or
// one that the machine has. The keeper says so where the machine lacks one of the first two sorts.
func (r *reader) isUnit(s match.Span) bool {
	name := r.unitName(s)
	return name != "" && (r.w("unit.known").Fits(s) || r.w("unit.alias").Fits(s) || !r.w("unit.never").In(s) && r.presenceOf(name) == there)
}

// unit resolves against the machine, so that "enable hibernation" is not taken for a service.
func (r *reader) unit(s match.Span, _ clause) filling {
	name := r.unitName(s)
	switch {
	case r.isUnit(s):
		return filled(name, present)
	case name == "" || r.w("unit.never").In(s):
		return filling{}
	case r.presenceOf(name) == absent:
		return filling{Reading: unclear(r.say("no-unit"), quote(s)), worth: unknown}
	}
	return filling{Reading: unclear(r.say("unseen-unit"), quote(s)), worth: unknown}
}

// ailing leaves any other word to the other rules.
func (r *reader) ailing(s match.Span, _ clause) filling {
	if !r.isUnit(s) {
		return filling{}
	}
	return filled(r.unitName(s), present)
}

// daemon takes any name. The keeper chooses from systemd's own list, and suggests what is near.
func (r *reader) daemon(s match.Span, _ clause) filling {
	name := r.unitName(s)
	switch {
	case r.isUnit(s):
		return filled(name, present)
	case name == "" || r.w("unit.never").In(s):
		return filling{}
	}
	return filled(name, free).sureIf(false)
}
