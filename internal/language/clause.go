package language

import (
	"slices"

	"reeve/internal/catalogue"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
)

// A clause is one part of a request, without its courtesies.
type clause struct {
	match.Span
	mood   grammar.Mood
	reason match.Span // "because …", which follows it
	howTo  bool       // it began "how do I"
	asked  bool       // it was put as a question, and not as "can you"
	adds   bool       // it had an "also" or a "too"
	heads  bool       // it is one word before a colon
	leans  bool       // it follows "and" or a colon, and has no subject of its own
	pasted bool       // it is a command line, in which each word is one argument
}

func (c clause) is(mood grammar.Mood) bool { return c.mood&mood != 0 }

func (c *clause) set(mood grammar.Mood, so bool) {
	if c.mood &^= mood; so {
		c.mood |= mood
	}
}

func (r *reader) newClause(s match.Span) clause {
	whole := s.Bare()
	rest := r.w("clause.lead").TrimStart(whole)
	lead := whole[:len(whole)-len(rest)]
	c := clause{Span: r.w("thanks").TrimEnd(rest), adds: r.w("clause.adding").In(whole)}
	// A name may end like a courtesy: "Tile Mate".
	if n := len(c.Span); n < len(rest) && !rest[n].Mark && !r.w("thanks.plain").Starts(rest[n:]) &&
		(rest[n].IsCapitalised() || r.w("naming").In(rest) && r.w("thanks.name").Starts(rest[n:])) {
		c.Span = r.w("thanks.plain").TrimEnd(rest)
	}
	c.set(grammar.Wish, r.w("clause.wish").In(lead))
	c.set(grammar.Polite, len(c.Span) < len(rest) || r.w("clause.polite").In(lead))
	c.asked = s[len(s)-1].Is("?") && !c.is(grammar.Polite) && !r.w("clause.may").Starts(rest) || r.w("clause.wondering").In(lead)
	if m, ok := r.w("clause.reasoned").Match(c.Span); ok && !m.Slot("why")[0].IsCapitalised() {
		c.Span, c.reason = r.w("thanks").TrimEnd(m.Slot("x")), m.Slot("why")
	}
	// "can gimp be removed?" asks for it as "can you remove gimp?" does, but may be a real question.
	if m, ok := r.w("clause.passive").Match(c.Span); ok && !r.w("nameless").Covers(m.Slot("x")) {
		verb, _ := r.infinitive(m.Slot("verb")[0], "ed")
		c.Span, c.asked = slices.Concat(match.Span{verb}, m.Slot("x")), !c.is(grammar.Polite)
	}
	if r.w("clause.gerund").In(whole) {
		c, _ = r.ordering(c)
	}
	return r.judged(c)
}

// judged sets the moods that a clause's own words decide.
func (r *reader) judged(c clause) clause {
	c.set(grammar.Question, r.w("question").Starts(c.Span) && !r.w("question.not").Starts(c.Span))
	c.set(grammar.Complaint, r.w("trouble").In(c.Span) && !r.w("prohibition").Starts(c.Span))
	return c
}

// ordering turns "installing vlc" into "install vlc".
func (r *reader) ordering(c clause) (clause, bool) {
	verb, ok := r.infinitive(c.Span[0], "ing")
	if ok = ok && len(c.Span) > 1; ok {
		c.Span = slices.Concat(match.Span{verb}, c.Span[1:])
	}
	return c, ok
}

// clauses divides a request where a sentence ends, and where a comma or a
// conjunction comes before the start of another clause. Lists stay whole.
func (r *reader) clauses(s match.Span) []clause {
	var parts []clause
	start := 0
	add := func(end int) {
		if part := s[start:end]; len(part.Bare()) > 0 {
			c := r.newClause(r.withVerbOf(parts, part))
			c.leans = start > 0 && r.w("clause.leaning").Is(s[start-1]) && !r.w("clause.subject").Starts(part)
			c.heads = len(c.Span) == 1 && end < len(s) && s[end].Is(":")
			if !r.w("clause.empty").Fits(c.Span) {
				parts = append(parts, c)
			}
		}
	}
	for i, t := range s {
		switch {
		case i == 0:
			continue
		case r.w("clause.unbroken").Starts(s[i-1:]) && !s[i-1].Mark, r.w("clause.continued").Starts(s[i:]):
			continue
		case t.Is(". ? ;"):
			add(i + 1)
		case !t.Mark && r.w("clause.break").Starts(s[i:]), t.Is(", - : (") && r.w("opener").Starts(s[i+1:]):
			add(i)
		default:
			continue
		}
		start = i + 1
	}
	add(len(s))
	return parts
}

// referringTo puts what the clause before was about in the place of "it".
func (r *reader) referringTo(c, before clause) clause {
	m, ok := r.w("clause.referring").Match(c.Span)
	if !ok || len(before.Span) == 0 {
		return c
	}
	var thing match.Span
	if about, ok := r.w("clause.mention").Match(before.Span); ok && !r.w("pointing").In(about.Slot("x")) {
		thing = about.Slot("x")
	} else {
		thing = slices.DeleteFunc(slices.Clone(before.Span), func(t match.Token) bool {
			return t.Mark || r.w("common").Is(t) || r.match(match.Span{t}, catalogue.Any, nil).Name != t.Word
		})
		if len(thing) != 1 {
			return c
		}
	}
	c.Span, c.leans = slices.Concat(m.Slot("verb"), thing, m.Slot("when")), false
	// What "it" means is plain only after an order about one thing.
	c.asked = m.Has("how") || !r.w("clause.updates").Fits(thing) && !(len(before.Span) == 2 && r.w("clause.plain-order").Starts(before.Span))
	return r.judged(c)
}
