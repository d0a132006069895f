package language

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/sets"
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

// byRole fills a slot with the one service of the machine's that does what the words say, as for "the web server".
func (r *reader) byRole(s match.Span) (f filling, isRole bool) {
	m, ok := r.w("unit.role").Match(s)
	if !ok || r.isUnit(s) {
		return filling{}, false
	}
	known := strings.Split(m.Slots[0].Value, ",")
	had := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return r.presenceOf(name) != there })
	if slices.Contains(had, "mariadb") { // it answers to both names
		had = sets.Without(had, []string{"mysql"})
	}
	switch len(had) {
	case 0:
		return filling{Reading: unclear(r.say("no-role"), s.Words(), strings.Join(known, ", ")), worth: guessed}, true
	case 1:
		f = filled(had[0], present).sureIf(false)
		f.Notes = []string{fmt.Sprintf(r.say("role"), s.Words(), had[0])}
		return f, true
	}
	return filling{Reading: unclear(r.say("many-roles"), s.Words(), strings.Join(had, ", ")), worth: present}, true
}

// unit resolves against the machine, so that "enable hibernation" is not taken for a service.
func (r *reader) unit(s match.Span, _ clause) filling {
	if f, isRole := r.byRole(s); isRole {
		return f
	}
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
	if f, isRole := r.byRole(s); isRole && f.Action == nil {
		return f
	} else if !r.isUnit(s) {
		return filling{}
	}
	return filled(r.unitName(s), present)
}

// daemon takes any name. The keeper chooses from systemd's own list, and suggests what is near.
func (r *reader) daemon(s match.Span, _ clause) filling {
	if f, isRole := r.byRole(s); isRole {
		return f
	}
	name := r.unitName(s)
	switch {
	case r.isUnit(s):
		return filled(name, present)
	case name == "" || r.w("unit.never").In(s):
		return filling{}
	}
	return filled(name, free).sureIf(false)
}
