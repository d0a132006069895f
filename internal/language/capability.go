package language

import (
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/capability"
	"reeve/internal/language/match"
)

// capabilityCalled finds the capability that has these words for a name.
func capabilityCalled(words string) (capability.Row, bool) {
	spaced := strings.ReplaceAll(strings.TrimPrefix(words, "qemu/"), "-", " ")
	for _, row := range capability.All() {
		if spaced == strings.ReplaceAll(row.Name, "-", " ") || slices.Contains(row.Words, words) || slices.Contains(row.Words, spaced) ||
			slices.Contains(row.NixOS.Instead, words) {
			return row, true
		}
	}
	return capability.Row{}, false
}

// insteadOf returns the packages whose install means the capability.
func insteadOf(row capability.Row, host string) []string {
	if host == catalogue.NixOS {
		return row.NixOS.Instead
	}
	return row.Debian.Instead
}

// capability is not exact through a slip, or with more words around it: "my HP printer".
func (r *reader) capability(s match.Span, c clause) filling {
	if r.w("trouble").In(s) {
		return filling{}
	}
	s = r.w("capability.tail").TrimEnd(r.w("capability.lead").TrimStart(s))
	for _, name := range []match.Span{s, r.w("capability.noun").TrimEnd(s)} {
		if row, ok := capabilityCalled(name.Words()); ok {
			return filled(row.Name, listed)
		}
	}
	if m, ok := r.w("capability.qualified").Match(s); ok {
		if f := r.capability(m.Slot("x"), c); f.worth > 0 {
			f.Exact, f.Unread, f.worth = false, append(f.Unread, quote(m.Slot("rest"))), guessed
			return f
		}
	}
	if m, ok := r.w("capability.gadget").Match(s); ok {
		f := filled(m.Slots[len(m.Slots)-1].Value, guessed+0.1).sureIf(false)
		if m.Has("make") {
			f.Unread = []string{quote(m.Slot("make"))}
		}
		return f
	}
	for _, row := range capability.All() {
		slip := func(name string) bool { return len(name) > 5 && plain.OneSlip(s.Words(), name) }
		// "set up dockerd" is no slip, if there is such a package.
		if (slip(row.Name) || slices.ContainsFunc(row.Words, slip)) && !(len(s) == 1 && r.match(s, catalogue.Any, nil).Exact) {
			return filled(row.Name, guessed+0.1).sureIf(false)
		}
	}
	return filling{}
}

// feature declines what a package is named for: "install zsh" means the package, and "install printing" has none
// to mean.
func (r *reader) feature(s match.Span, c clause) filling {
	f := r.capability(s, c)
	name, _ := f.value.(string)
	switch {
	case f.worth == 0, r.w("feature.never").In(s), !f.Exact && !r.w("feature.loose").In(s):
		return filling{}
	case (len(s) == 1 || s.Words() == name || r.w("feature.kind").In(s)) && !r.w("feature.always").Is(match.Token{Word: name}):
		return filling{}
	case r.w("feature.packaged").Is(match.Token{Word: name}):
		if known, ok := r.catalogue(); ok && known.Host() != catalogue.NixOS {
			return filling{}
		}
	}
	return f
}
