package phrase

import (
	"reflect"
	"slices"

	"reeve/internal/core/action"
)

// sentence reads a whole request. Its clauses must agree on one action.
func (r *reader) sentence(s span) Reading {
	whole := newClause(s)
	if reading := forbiddenAnywhere(s); reading.Action != nil && !isQuestion(whole.span) {
		return reading
	}
	// A title is free text, with commas and verbs of its own.
	if reading := r.event(whole); reading.Action != nil {
		return reading
	}
	// What follows the colon belongs to the search, and not to the verb that is ruled out.
	const looking, nothingElse = "[only|just] (search|look) [only]", "[but|and] (do not|without) (install|installing|change|changing) [anything|it]"
	if m, ok := whole.match("(" + looking + " [" + nothingElse + "]|" + nothingElse + " " + looking + ") : {x}"); ok {
		return r.search(m)
	}
	parts := slices.DeleteFunc(clauses(s), func(c clause) bool { return c.fits("<filler>|<thanks>|<asking>") })
	var t tally
	var before clause
	for _, c := range parts {
		c = r.referringTo(c, before)
		var reading Reading
		// In "don't stop and upgrade", the second verb is as the first is.
		if !c.leans || !t.astray || !t.negated && !t.question {
			reading = r.clause(c, len(parts) == 1)
		}
		if (c.leans && t.astray || c.heads) && reading.is("upgrade undo") {
			reading = Reading{}
		}
		if reading.Action == nil && t.result.is("install") && c.adds {
			reading = r.verbless(c) // "install git. Also curl."
		}
		if reading.is("refuse") {
			return reading
		}
		r.count(&t, c, reading)
		before = c
	}

	result := t.result
	changes := result.Action != nil && result.Action.Kind().Class() <= action.Desktop
	switch {
	case t.question && (result.Action == nil || result.is("upgrade undo unclear")):
		return exactly(action.Question{})
	case result.Action == nil && t.negated:
		return unclear("the request says what not to do, and not what to do")
	case result.Action == nil && whole.asked && len(s) > 3:
		return perhaps(action.Question{})
	case result.Action == nil:
		return notUnderstood()
	case changes && t.hedged, result.is("upgrade") && len(t.spared) > 0:
		return unclear("the request has a condition or an exception that reeve cannot follow; say only what should be done now")
	case slices.ContainsFunc(action.PackagesOf(result.Action), func(p action.Package) bool { return slices.Contains(t.spared, p) }):
		return unclear("the request both asks for a package and rules it out")
	case len(action.PackagesOf(result.Action)) > action.MaxPackages:
		return r.tooMany()
	}
	return result.sureIf(!t.aside && !t.question && !(t.negated && result.is("upgrade undo")))
}

// A tally is what the clauses so far have said.
type tally struct {
	result   Reading
	spared   []action.Package // what the person said to leave alone
	question bool
	negated  bool
	aside    bool // a clause was passed over
	hedged   bool // a clause made the request conditional, or took it back
	astray   bool // the last clause was not an order
}

func (r *reader) count(t *tally, c clause, reading Reading) {
	ordered := t.result.Action != nil
	t.astray = reading.Action == nil || reading.is("question")
	switch {
	case reading.is("question"):
		t.question = true
	case c.starts("<not>|keep|leave") && (reading.Action == nil || ordered && !reading.Exact):
		t.negated, t.astray = true, true
		m, ok := c.match("(<not> [want to|need to] _|keep|leave out|leave) {x} [alone|out|installed|anymore|any more|yet]")
		switch {
		case c.starts("<not> (use|like|need|want|have|ask for|mean to) _") && !c.starts("<not> (need|want) (to|you)"):
			// It gives a reason: "I don't use it".
		case ok && !m["x"].has(pointing+" circumstances account means"):
			t.spared = append(t.spared, r.things(m["x"], r.present).packages...)
		case ordered || c.fits("<not> [_]") && !c.starts("not") || c.has("circumstances account means"):
			t.hedged = true
		}
	case reading.Action == nil:
		t.aside = true
		t.hedged = t.hedged || ordered && c.has(doubting) && !c.starts("because|since") ||
			c.starts("if|unless|when|once|after|before|later|tomorrow|maybe|perhaps|suppose|imagine|pretend|someday|yesterday") ||
			c.has("said says say told tells suggests suggested recommends wrote asked hypothetically")
	case ordered:
		t.result = both(t.result, reading)
	default:
		t.result = reading
	}
}

// clause reads one clause, and returns the zero Reading if it cannot. Names
// with no verb are a request only when they stand alone.
func (r *reader) clause(c clause, alone bool) Reading {
	reading := r.order(c)
	if reading.Action == nil && alone {
		reading = r.verbless(c)
	}
	if verb, ok := mend(c.span[0]); ok && reading.Action == nil {
		c.span = slices.Concat(span{{word: verb}}, c.span[1:])
		reading = r.order(c).sureIf(false)
	}
	if reading.Action == nil {
		reading = r.buried(c)
	}
	if c.asked && reading.is("upgrade undo") {
		return perhaps(action.Question{})
	}
	return reading.sureIf(!c.asked || reading.is("status search question"))
}

// buried reads an install or a removal that comes after words it does not know.
func (r *reader) buried(c clause) Reading {
	m, ok := c.match("{before} {order=(install|uninstall|remove) _ *}")
	if !ok || slices.ContainsFunc(c.span, isArgument) || m["before"].has(doubting+" tried forgot refuse was were had did failed used the an my this he she they") {
		return Reading{}
	}
	if reading := r.order(clause{span: m["order"]}); reading.is("install remove setup") {
		return reading.sureIf(false)
	}
	return Reading{}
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
	packages := unique(slices.Concat(action.PackagesOf(a.Action), action.PackagesOf(b.Action)))
	switch first := a.Action.(type) {
	case action.Status:
		if !b.is("status unclear") {
			return b.sureIf(false) // "is htop there? install it"
		}
	case action.Upgrade:
		if second, ok := b.Action.(action.Upgrade); ok && (len(first.Packages) == 0) == (len(second.Packages) == 0) {
			joined.Action = action.Upgrade{Security: first.Security || second.Security, Packages: packages}
		}
	case action.Search:
		if b.is("install") {
			return b.sureIf(false)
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
