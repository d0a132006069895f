package phrase

import (
	"reflect"
	"slices"
	"strings"

	"reeve/internal/core/action"
)

// A clause is one part of a request, without its courtesies.
type clause struct {
	span
	polite bool // it had a "please", a "can you" or the like
	wish   bool // it began "I want to"
	asked  bool // it ended in a question mark, and did not begin "can you"
}

func newClause(s span) clause {
	rest := s.without("<filler>|<asking>|<wishing>", "")
	lead := s[:len(s)-len(rest)-trailingMarks(s)]
	c := clause{span: rest.without("", "<thanks>"), wish: lead.holds("<wishing>|help me")}
	c.polite = len(c.span) < len(rest) || lead.holds("please|<asking>")
	c.asked = s[len(s)-1].is("?") && !c.polite && !rest.starts("can|could|may")
	if len(c.span) > 0 && lead.holds("mind|how about") {
		c.span = slices.Concat(span{{word: infinitive(c.span[0].word)}}, c.span[1:])
	}
	return c
}

func trailingMarks(s span) int {
	n := 0
	for n < len(s) && s[len(s)-1-n].mark {
		n++
	}
	return n
}

// clauses divides a request where a sentence ends, and where a comma or a
// conjunction comes before the start of another clause. Lists stay whole.
func clauses(s span) []span {
	var parts []span
	start := 0
	for i, t := range s {
		rest := s[i+1:]
		switch {
		case t.is(". ? ;") && !s[start:i].fits("* (e.g|etc|vs)"):
		case t.is("but") && !rest.starts("not|only for|just for|no"):
		case t.is("and") && i > 0 && s[i-1].is("download fetch get grab find update ahead go dear pal favour favor"):
			continue
		case t.is(", - : ( and then so") && rest.starts("<opener>"):
		default:
			continue
		}
		if len(s[start:i].bare()) > 0 {
			if end := i; t.mark {
				parts = append(parts, s[start:end+1])
			} else {
				parts = append(parts, s[start:end])
			}
		}
		start = i + 1
	}
	if len(s[start:].bare()) > 0 {
		parts = append(parts, s[start:])
	}
	return parts
}

// sentence reads a whole request. Its clauses must agree on one action.
func (r *reader) sentence(s span) Reading {
	whole := newClause(s)
	if len(whole.span) == 0 {
		return notUnderstood()
	}
	if reading := forbiddenAnywhere(s); reading.Action != nil && !isQuestion(whole.span) {
		return reading
	}
	// Titles and names are free text, with commas and verbs of their own.
	if reading := r.event(whole); reading.Action != nil {
		return reading
	}

	var (
		result      Reading
		aside       bool             // some clause was passed over
		hedged      bool             // and may have taken the request back
		spared      []action.Package // what the person said not to touch
		last        span             // what "it" would mean
		negated     bool
		hasQuestion bool
	)
	parts := clauses(s)
	for i, part := range parts {
		c := newClause(part)
		if c.fits("<filler>|<thanks>|<asking>") && len(parts) > 1 {
			continue
		}
		reading := r.clause(c.referringTo(last), len(parts) == 1)
		if m, ok := c.match(mention); ok && !m["x"].has(pointing) {
			last = m["x"]
		}
		switch {
		case reading.is("refuse"):
			return reading
		case reading.is("question"):
			hasQuestion = true
		case (reading.Action == nil || !reading.Exact && len(parts) > 1) && c.starts("<not>|keep|leave"):
			negated = true
			if m, ok := c.match("(<not> [want to|need to] _|keep|leave out|leave) {x} [alone|out|installed|anymore|any more|yet]"); ok && !m["x"].has(pointing) {
				if !c.starts("<not> (use|like|need|want|have)") {
					spared = append(spared, r.things(m["x"], r.present).packages...)
				}
			} else if result.Action != nil && !c.fits("(i|we) <not> (use|like|need|want|have) *") {
				hedged = true
			}
		case reading.Action == nil:
			aside = true
			hedged = hedged || c.has(doubting) && (result.Action != nil || c.starts("if|unless|when|once|suppose|imagine|pretend") && !c.fits("if not") ||
				c.has("said says say told tells suggests suggested recommends wrote asked hypothetically") && i+1 < len(parts))
		case result.Action == nil:
			result = reading
		default:
			result = both(result, reading)
		}
	}

	changes := result.Action != nil && result.Action.Kind().Class() <= action.Desktop
	switch {
	case hasQuestion && (result.Action == nil || result.is("upgrade undo unclear")):
		return exactly(action.Question{})
	case result.Action == nil && negated:
		return unclear("the request says what not to do, and not what to do")
	case result.Action == nil && s[len(s)-1].is("?") && len(s) > 3:
		return perhaps(action.Question{})
	case result.Action == nil:
		return notUnderstood()
	case changes && hedged, result.is("upgrade") && len(spared) > 0:
		return unclear("the request has a condition or an exception that reeve cannot follow; say only what should be done now")
	case changes && slices.ContainsFunc(packagesOf(result.Action), func(p action.Package) bool { return slices.Contains(spared, p) }):
		return unclear("the request both asks for a package and rules it out")
	case len(packagesOf(result.Action)) > action.MaxPackages:
		return r.tooMany()
	}
	return result.sureIf(!aside && !hasQuestion)
}

// mention matches a clause that brings up a package, which a later "it" may mean.
const mention = "(i (<not>|hardly|rarely|barely) (use|need|want|like|have)|i (hate|dislike|tried|installed|am done with)|do i have|is) {x} [installed] [anymore|any more]|" +
	"{x=_|_ _} (is|keeps|has|seems|crashed|broke|sucks) *"

// referringTo puts the thing last mentioned in the place of "it".
func (c clause) referringTo(thing span) clause {
	m, ok := c.match("[if not] {verb=<install>|<remove>|<discard>|<upgrade>|restart|start|stop|get|add} (it|them)")
	if ok && len(thing) > 0 {
		c.span, c.asked = slices.Concat(m["verb"], thing), true
	}
	return c
}

// clause reads one clause, and returns the zero Reading if it cannot. Names
// with no verb are a request only when they stand alone.
func (r *reader) clause(c clause, alone bool) Reading {
	reading := r.order(c)
	if reading.Action == nil && alone {
		reading = r.verbless(c)
	}
	if verb, ok := misspeltVerb(c.span[0]); ok && reading.Action == nil {
		c.span = slices.Concat(span{{word: verb}}, c.span[1:])
		reading = r.order(c).sureIf(false)
	}
	if c.asked && reading.is("upgrade undo") {
		return perhaps(action.Question{})
	}
	return reading.sureIf(!c.asked || reading.is("status search question"))
}

// order tries each part of the grammar, the more particular first.
func (r *reader) order(c clause) Reading {
	if reading := r.query(c); reading.Action != nil {
		return reading
	}
	if isQuestion(c.span) {
		return exactly(action.Question{})
	}
	for _, read := range []func(clause) Reading{
		appImage, theme, hyprland, r.setup, clean, forbidden, wireless, undo, r.hold, service, r.upgrade, r.keeping, r.remove, r.install,
	} {
		if reading := read(c); reading.Action != nil {
			return reading
		}
	}
	return Reading{}
}

// both joins the readings of two clauses.
func both(a, b Reading) Reading {
	joined := Reading{Exact: a.Exact && b.Exact, Guesses: slices.Concat(a.Guesses, b.Guesses), Missing: slices.Concat(a.Missing, b.Missing), Notes: slices.Concat(a.Notes, b.Notes)}
	packages := unique(slices.Concat(packagesOf(a.Action), packagesOf(b.Action)))
	switch first := a.Action.(type) {
	case action.Status:
		if !b.is("status unclear") {
			return b.sureIf(false) // "is htop there? install it"
		}
	case action.Install:
		if b.is("install") {
			joined.Action = action.Install{Packages: packages}
		}
	case action.Remove:
		if b.is("remove") {
			joined.Action = action.Remove{Packages: packages}
		}
	case action.Clean:
		if second, ok := b.Action.(action.Clean); ok {
			joined.Action = action.Clean{Targets: unique(slices.Concat(first.Targets, second.Targets))}
		}
	case action.Theme:
		if second, ok := b.Action.(action.Theme); ok && (first.Scheme == "" || second.Scheme == "") && (first.Accent == "" || second.Accent == "") {
			joined.Action = action.Theme{Scheme: first.Scheme + second.Scheme, Accent: first.Accent + second.Accent}
		}
	}
	switch {
	case joined.Action != nil:
		return joined
	case reflect.DeepEqual(a.Action, b.Action), a.is("unclear"):
		return a.sureIf(b.Exact)
	case b.is("unclear"):
		return b
	}
	return unclear("the request asks for two things (%s, then %s); ask for one at a time", a.Action.Kind(), b.Action.Kind())
}

func unique[T comparable](all []T) []T {
	var out []T
	for _, v := range all {
		if !slices.Contains(out, v) {
			out = append(out, v)
		}
	}
	return out
}

func packagesOf(a action.Action) []action.Package {
	switch a := a.(type) {
	case action.Install:
		return a.Packages
	case action.Remove:
		return a.Packages
	case action.Upgrade:
		return a.Packages
	case action.Hold:
		return a.Packages
	case action.Release:
		return a.Packages
	case action.Try:
		return a.Packages
	case action.Adopt:
		return a.Packages
	}
	return nil
}

// infinitive turns "installing" into "install".
func infinitive(word string) string {
	const verbs = "install uninstall remove delete upgrade update undo revert roll get grab add put take set enable disable turn switch " +
		"search look find show check tell list start stop restart connect join pair schedule clean free hold pin make change give"
	stem, ok := strings.CutSuffix(word, "ing")
	for verb := range strings.FieldsSeq(verbs) {
		if ok && (stem == verb || stem+"e" == verb || stem == verb+verb[len(verb)-1:]) {
			return verb
		}
	}
	return word
}

// misspeltVerb returns the one verb that is a single slip away from the token.
func misspeltVerb(t token) (string, bool) {
	const (
		verbs = "install uninstall remove delete upgrade update undo revert rollback search enable disable restart setup connect schedule status adopt"
		words = "remote unable unto uno undone reverb revere revery adapt adept adopt statue states stats starch getup letup setups restate reinstall"
	)
	if t.quoted || among(t.word, words) {
		return "", false
	}
	var near []string
	for verb := range strings.FieldsSeq(verbs) {
		ending, extended := strings.CutPrefix(t.word, verb)
		if extended && (ending == "" || among(ending, "s d r")) {
			return "", false // "removed" and "updates" are not slips
		}
		if oneSlip(t.word, verb) {
			near = append(near, verb)
		}
	}
	if len(near) != 1 {
		return "", false
	}
	return near[0], true
}

// oneSlip reports whether a is b with one letter added, dropped or changed, or two swapped.
func oneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
