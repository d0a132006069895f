package language

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
)

// sentence reads a whole request. Negation and conditions are dealt with here, once, for every kind of action.
func (r *reader) sentence(s match.Span) Reading {
	whole := r.newClause(s)
	// These rules see every word: a title is free text, and a refusal may lie in a courtesy or a reason.
	all := whole
	if rest := r.w("clause.lead").TrimStart(s); len(whole.reason) > 0 {
		all.Span = r.w("thanks").TrimEnd(rest)
	}
	if order, ok := r.howTo(all); ok {
		if reading := r.choose(grammar.Request, order); reading.is("unclear") {
			return reading
		}
	}
	if reading := r.choose(grammar.Request, all); reading.Action != nil {
		return reading
	}
	parts := r.clauses(s)
	var t tally
	var before clause
	for _, c := range parts {
		c = r.referringTo(c, before)
		c.set(grammar.Alone, len(parts) == 1 || c.adds && t.result.is("install")) // "install git. Also curl."
		var reading Reading
		// In "don't stop and upgrade", the second verb is as the first is.
		if !c.leans || !t.astray || !t.negated && !t.question {
			reading = r.clause(c)
		}
		if (c.leans && t.astray || c.heads) && reading.is("upgrade undo") {
			reading = Reading{}
		}
		if reading.is("refuse") {
			return reading
		}
		r.count(&t, c, reading)
		before = c
	}
	if t.result.Action == nil || !t.result.changes() && (!t.result.acts() || len(t.aside) > 0) && r.w("plain-sign").In(s) {
		if reading := r.choose(grammar.Leftovers, all); reading.acts() || reading.Action != nil && t.result.Action == nil && !t.question && !t.negated {
			return reading
		}
	}
	return r.conclude(t, whole.asked && len(s) > 3)
}

// A tally is what the clauses so far have said.
type tally struct {
	result   Reading
	spared   []action.Package // what the person said to leave alone
	aside    []match.Span     // the clauses that were passed over
	wish     match.Span       // the clause of the result, if that only says what the person wants to get done
	order    match.Span       // one of those that asks for something
	question bool
	negated  bool
	hedged   bool // a clause made the request conditional, or took it back
	astray   bool // the last clause was not an order
}

func (r *reader) count(t *tally, c clause, reading Reading) {
	ordered := t.result.Action != nil
	t.astray = reading.Action == nil || reading.is("question")
	switch {
	case reading.is("question"):
		t.question, t.aside = true, append(t.aside, c.Span)
	case r.w("negation").Starts(c.Span) && !c.is(grammar.Complaint) && (reading.Action == nil || ordered && !reading.Exact):
		t.negated, t.astray = true, true
		m, ok := r.w("negation.sparing").Match(c.Span)
		switch {
		case r.w("negation.reason").Starts(c.Span): // "I don't use it"
		case ok && !r.w("negation.vague").In(m.Slot("x")):
			spared := r.things(m.Slot("x"), r.present, c)
			if t.spared = append(t.spared, spared.packages...); !spared.named() || len(spared.Unread) > 0 {
				t.aside = append(t.aside, c.Span)
			}
		case ordered || r.w("negation.retraction").Fits(c.Span):
			t.hedged = true
		}
	case reading.Action == nil:
		if t.aside = append(t.aside, c.Span); r.w("order").Starts(c.Span) && !c.is(grammar.Complaint) {
			t.order = c.Span
		}
		t.hedged = t.hedged || r.w("condition").Fits(c.Span) ||
			ordered && r.w("doubting").In(c.Span) && !r.w("because").Starts(c.Span) && !(c.is(grammar.Complaint) && !r.w("hedging").In(c.Span))
	case ordered && t.wish != nil && reading.is("install") && reading.Exact: // "I need to unzip a file, install unzip"
		t.result, t.aside, t.wish = reading, append(t.aside, t.wish), nil
	case ordered && t.result.is("install") && t.result.Exact && isWish(c, reading):
		t.aside = append(t.aside, c.Span)
	case ordered:
		t.result, t.wish = r.both(t.result, reading), nil
	default:
		if t.result = reading; isWish(c, reading) {
			t.wish = c.Span
		}
	}
}

// isWish holds for "I want to edit photos", which beside a named package is the reason for that.
func isWish(c clause, reading Reading) bool {
	return c.is(grammar.Wish) && reading.is("install") && len(reading.Guesses) == 1 && strings.HasPrefix(reading.Guesses[0].Said, c.Span[0].Word)
}

func (r *reader) conclude(t tally, asked bool) Reading {
	result := t.result
	packages := action.AllPackagesOf(result.Action)
	switch {
	case t.question && (result.Action == nil || result.is("upgrade undo unclear")):
		return exactly(action.Question{})
	case result.Action == nil && t.negated:
		return unclear("%s", r.say("negated"))
	case result.Action == nil && asked:
		return perhaps(action.Question{})
	case result.Action == nil:
		return r.notUnderstood()
	case result.changes() && t.hedged, result.has("upgrade") && (len(t.spared) > 0 || t.negated && result.is("several")):
		return unclear("%s", r.say("condition"))
	case result.changes() && t.order != nil:
		return unclear(r.say("half"), quote(t.order))
	case slices.ContainsFunc(packages, func(p action.Package) bool { return slices.Contains(t.spared, p) }):
		return unclear("%s", r.say("contradiction"))
	case len(packages) > action.MaxPackages:
		return r.tooMany()
	}
	if result.short != "" {
		result.Notes = append(result.Notes, fmt.Sprintf(r.say("next-time"), result.short))
	}
	return result.passing(t.aside...).sureIf(!(t.negated && result.is("upgrade undo")))
}

// clause reads one clause, and returns the zero Reading if it cannot.
func (r *reader) clause(c clause) Reading {
	reading := r.choose(grammar.Clause, c)
	if order, ok := r.howTo(c); ok && !reading.acts() {
		if reading = r.order(order); reading.Action == nil && c.is(grammar.Question) {
			return exactly(action.Question{})
		}
		return reading
	}
	if reading.Action == nil && c.is(grammar.Question) {
		return exactly(action.Question{})
	}
	if verb, ok := r.mend(c.Span[0]); ok && reading.Action == nil {
		c.Span = slices.Concat(match.Span{{Word: verb, Text: verb}}, c.Span[1:])
		reading = r.choose(grammar.Clause, r.judged(c)).sureIf(false)
	}
	if reading.Action == nil && !c.is(grammar.Complaint) {
		reading = r.buried(c)
	}
	if c.asked && reading.is("upgrade undo") {
		return perhaps(action.Question{})
	}
	if r.w("hedging").In(c.reason) {
		reading = reading.passing(c.reason)
	}
	return reading.sureIf(!c.asked || !reading.changes())
}

// howTo returns the order in "how do I install vlc" or "installing vlc".
func (r *reader) howTo(c clause) (clause, bool) {
	rest, framed := r.w("how-to").After(c.Span)
	if framed && len(rest.Bare()) == 0 {
		return c, false
	}
	c.Span, c.howTo = r.w("how-to.tail").TrimEnd(r.w("telling").TrimStart(rest)), framed
	c, gerund := r.ordering(c)
	c.set(grammar.Wish, framed)
	c.set(grammar.Alone, false)
	return r.judged(c), framed || gerund
}

// order reads what someone asked how to do. It is never exact, and tells the short way to say it.
func (r *reader) order(c clause) Reading {
	reading := r.choose(grammar.Clause, c)
	switch {
	case reading.is("upgrade undo") && !c.howTo:
		return Reading{}
	case reading.changes():
		reading.short = c.Typed()
		if len(action.PackagesOf(reading.Action)) > 0 && action.OwnersAlone(reading.Action) == "" {
			reading.short = label(reading.Action)
		}
		return reading.sureIf(false)
	case reading.is("refuse") && r.w("how-to.plain").Starts(c.Span): // nothing was asked for, so nothing is refused
		return unclear("%s", reading.Action.(action.Refuse).Reason)
	case reading.acts(), reading.is("unclear") && (reading.Sought != "" || r.w("how-to.plain").Starts(c.Span)):
		return reading
	}
	return Reading{}
}

// buried reads an install or a removal that comes after words it does not know.
func (r *reader) buried(c clause) Reading {
	m, ok := r.w("clause.buried").Match(c.Span)
	if !ok || r.w("argument").In(c.Span) || r.w("clause.reported").In(m.Slot("before")) {
		return Reading{}
	}
	if reading := r.choose(grammar.Clause, clause{Span: m.Slot("order")}); reading.is("install remove setup") && len(reading.Unread) == 0 {
		return reading.passing(m.Slot("before"))
	}
	return Reading{}
}
