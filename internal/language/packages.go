package language

import (
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
)

// nearResults is how many near results are shown where nothing fits.
const nearResults = 5

// present is the preference of a request about what is on the machine.
func (r *reader) present(name string) bool { return r.Installed != nil && r.Installed(name) }

// filling makes a slot's filling of the things in s. Its worth is that of the weakest of them.
func (r *reader) filling(t things, s match.Span) filling {
	f := filling{t.Reading, action.Names(t.packages), named}
	switch {
	case t.complaint:
		return filling{}
	case t.Action != nil:
		return filling{Reading: perhaps(t.Action), worth: weak}
	case len(t.packages) == 0 && len(t.Missing) == 0:
		return filling{Reading: unclear("the request does not say which package"), worth: unknown}
	case len(t.packages) == 0:
		f.Action, f.Unread, f.worth = unclear("the catalogue has no package for %s", plain.List(t.Missing)).Action, nil, unknown
		return f
	case t.ranked:
		f.worth = weak
	case !t.Exact:
		f.worth = guessed
	}
	lost := len(strings.Fields(strings.Join(slices.Concat(t.Missing, t.Unread), " ")))
	f.worth = max(unknown, f.worth*float64(s.Count()-lost)/float64(s.Count()))
	return f
}

// installing is the filling of an install, or the setup that stands in for that.
func (r *reader) installing(t things, s match.Span) filling {
	f := r.filling(t, s)
	c, ok := r.catalogue()
	if !ok || t.Action != nil || t.complaint {
		return f
	}
	if len(t.packages) == 0 && len(t.Missing) == 1 {
		f.Results = c.Search(t.Missing[0], nearResults)
		if len(t.nameLike) == 1 {
			f.Sought = t.Missing[0]
		} else {
			f.Action = unclear(r.say("nothing-fits"), t.Missing[0]).Action
		}
	}
	var setups []action.Action
	for _, row := range capability.All() {
		instead := insteadOf(row, c.Host())
		byName := slices.ContainsFunc(t.said, func(said string) bool { return slices.Contains(instead, said) })
		if !byName && !slices.ContainsFunc(t.packages, func(p action.Package) bool { return slices.Contains(instead, p.String()) }) {
			continue
		}
		switch {
		case len(t.said) == 1:
			setup := Reading{Action: action.Setup{Capability: action.Capability(row.Name)}, Unread: t.Unread}
			setup.Exact = t.Exact || byName && len(t.Unread) == 0 && len(t.Guesses)+len(t.Missing) > 0
			return filling{Reading: setup, worth: max(f.worth, guessed)}
		case len(t.packages) > 0:
			setups = append(setups, action.Setup{Capability: action.Capability(row.Name)})
			t.packages = slices.DeleteFunc(t.packages, func(p action.Package) bool { return slices.Contains(instead, p.String()) })
			f.Missing = slices.DeleteFunc(f.Missing, func(said string) bool { return slices.Contains(instead, said) })
		}
	}
	if len(setups) > 0 && len(t.packages) > 0 {
		f.Action = action.Join(append(setups, action.Install{Packages: t.packages})...)
	} else if len(setups) > 0 {
		f.Action = action.Join(setups...)
	}
	return f
}

func (r *reader) wanted(s match.Span, c clause) filling {
	if f, ok := r.formed(s, c); ok {
		return f
	}
	return r.installing(r.things(s, nil, c), s)
}

func (r *reader) hinted(s match.Span, c clause) filling {
	everyday := r.w("everyday")
	if r.w("hinted.never").Fits(s) {
		return filling{}
	} else if f, ok := r.formed(s, c); ok {
		return f
	}
	t := r.things(s, nil, c)
	if t.ranked && !r.w("hinted.program").In(s) || t.byPurpose && everyday.Covers(s) {
		return filling{}
	}
	return r.installing(t, s).sureIf(!everyday.In(s) || len(t.said) > 1)
}

// bare takes names that stand alone, as in "inkscape please".
func (r *reader) bare(s match.Span, c clause) filling {
	if _, isFile := r.paths[s[0].Word]; isFile && len(s) == 1 {
		return r.wanted(s, c).sureIf(false)
	}
	names := s
	if m, ok := r.w("things.excluding").Match(s); ok && r.w("bare.excluding").Starts(m.Slot("rest")) {
		names = m.Slot("x")
	}
	list := names.Has(",") || r.w("things.and").In(names)
	_, slip := r.mend(s[0])
	if r.w("common").In(names) || len(names) > 3 && !list || slip && len(s) > 1 {
		return filling{}
	}
	t := r.things(s, nil, c)
	if !t.named() || len(t.Unread) > 0 && len(names) == len(s) || len(t.Guesses) > 0 && (slip || len(t.said) > 1 || len(s.Words()) < 6) ||
		len(t.said) > 1 && !list && slices.ContainsFunc(t.packages, func(p action.Package) bool { return r.opened.IsCoincidence(p.String(), p.String()) }) {
		return filling{}
	}
	return r.installing(t, s).sureIf(c.is(grammar.Polite) && (len(t.said) == 1 || list))
}

func (r *reader) purpose(s match.Span, _ clause) filling {
	t := newThings()
	if !r.addSet(&t, s) {
		r.add(&t, r.purposeOf(s), catalogue.Purpose, nil)
	}
	return r.installing(t, s)
}

func (r *reader) command(s match.Span, _ clause) filling {
	t := newThings()
	r.addCommand(&t, s, nil)
	if t.Action != nil {
		return filling{}
	}
	return r.installing(t, s)
}

func (r *reader) like(s match.Span, _ clause) filling {
	t := newThings()
	if !r.addLike(&t, s, s) {
		return filling{}
	}
	return r.installing(t, s)
}

// unwanted is the filling of a removal, or the end of the setup that installed the thing.
func (r *reader) unwanted(s match.Span, c clause) filling {
	s = r.w("unwanted.tail").TrimEnd(s)
	if !c.pasted && r.w("unwanted.part").Fits(s) && !r.match(s, catalogue.Any, r.present).Exact && !r.w("trouble").In(s) {
		return filling{Reading: unclear("%s", r.say("whole-packages")), worth: unknown}
	}
	t := r.things(s, r.present, c)
	if len(t.said) == 1 && r.SetUp != nil && t.Action == nil {
		if row, ok := capabilityCalled(t.said[0]); ok && r.SetUp(row.Name) {
			off := exactly(action.Setup{Capability: action.Capability(row.Name), Off: true})
			off.Exact, off.Unread = len(t.Unread) == 0, t.Unread
			return filling{Reading: off, worth: named}
		}
	}
	// What was chosen by its purpose, or from a part of the words, must at least be on the machine.
	doubtful := slices.ContainsFunc(t.Guesses, func(g Guess) bool { return t.byPurpose && !r.present(g.Name) && !strings.HasPrefix(g.Name, g.Said) })
	partial := len(t.Unread) > 0 && !r.w("unwanted.kind").Fits(s) && slices.ContainsFunc(t.packages, func(p action.Package) bool { return !r.present(p.String()) })
	if t.Action == nil && (doubtful || partial) {
		t.Action = unclear(r.say("not-installed"), quote(s)).Action
	}
	return r.filling(t, s)
}

func (r *reader) discarded(s match.Span, c clause) filling {
	x := r.w("thing.noun").TrimEnd(r.w("thing.article").TrimStart(r.w("unwanted.tail").TrimEnd(s)))
	if r.w("everyday").Covers(x) && !r.w("thing.real").Fits(x) || r.w("discarded.vague").In(x) && !r.match(x, catalogue.Any, nil).Exact {
		return filling{}
	}
	return r.unwanted(s, c)
}

func (r *reader) installed(s match.Span, c clause) filling {
	if r.w("installed.never").Fits(s) && !r.isLone(s, r.present) && !r.allNames(s, r.present) {
		return filling{}
	}
	if t := r.things(s, r.present, c); !t.byPurpose {
		return r.filling(t, s)
	}
	return filling{}
}

// outdated never guesses at what other words meant.
func (r *reader) outdated(s match.Span, c clause) filling {
	// "update calendar" and "update my calendar" are about a package only where that is installed.
	english := r.w("outdated.never").Fits(s) || r.w("installed.never").Fits(s)
	if !c.pasted && english && !(r.isLone(s, r.present) && r.present(s[0].Word)) ||
		r.w("thing.owned").Starts(s) && !r.present(r.match(s[1:], catalogue.Any, r.present).Name) {
		return filling{}
	}
	f := r.installed(s, c)
	names, _ := f.value.([]string)
	switch {
	case len(f.Unread) > 0, r.w("trouble").In(s) && slices.ContainsFunc(names, func(name string) bool { return !r.present(name) }):
		return filling{}
	case len(f.Missing) > 0:
		f.Action = unclear("the catalogue has no package for %s", plain.List(f.Missing)).Action
	}
	return f
}

func (r *reader) available(s match.Span, c clause) filling { return r.filling(r.things(s, nil, c), s) }

// asked takes names that the catalogue lacks too: they can still be asked about.
func (r *reader) asked(s match.Span, c clause) filling {
	s = slices.Clone(r.w("asked.tail").TrimEnd(r.w("asked.lead").TrimStart(s)))
	if r.w("asked.never").Fits(s) {
		return filling{}
	}
	for i := range s {
		if r.w("asked.or").Is(s[i]) {
			s[i] = match.Mark(",")
		}
	}
	t := r.things(s, r.present, c)
	for _, said := range t.Missing {
		if p, err := action.ParsePackage(said); err == nil {
			t.packages = unique(append(t.packages, p))
		}
	}
	return r.filling(t, s)
}

func (r *reader) onePackage(s match.Span, _ clause) filling {
	if len(s) > 3 || r.w("nameless").In(s) || r.w("everyday").Covers(s) && !r.w("thing.real").Fits(s) {
		return filling{}
	}
	if found := r.match(s, catalogue.Any, r.present); found.Exact {
		return filled(found.Name, named)
	}
	return filling{}
}

// culprit takes only a word that cannot be there as English.
func (r *reader) culprit(s match.Span, _ clause) filling {
	if r.w("culprit.never").Fits(s) {
		return filling{}
	}
	found := r.match(s, catalogue.Any, nil)
	if !found.Exact || found.How == catalogue.ByCommand || r.opened.IsCoincidence(s.Words(), found.Name) {
		return filling{}
	}
	return filled(s.Words(), named)
}
