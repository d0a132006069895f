package phrase

import "slices"

// A clause is one part of a request, without its courtesies.
type clause struct {
	span
	polite bool // it had a "please", a "can you" or the like
	wish   bool // it began "I want to"
	asked  bool // it was put as a question, and not as "can you"
	adds   bool // it had an "also" or a "too"
	heads  bool // it is one word before a colon
	leans  bool // it follows "and" or a colon, and has no subject of its own
}

func newClause(s span) clause {
	whole := s.bare()
	rest := whole.without("<filler>|<asking>|<wishing>", "")
	lead := whole[:len(whole)-len(rest)]
	c := clause{span: rest.without("", "<thanks>"), wish: lead.holds("<wishing>|help me")}
	if n := len(c.span); n < len(rest) && !rest[n].mark && !rest[n].is("please thanks thank") && isCapitalised(rest[n]) {
		c.span = rest // "Tile Mate"
	}
	c.adds = whole.holds("also|too|as well|and")
	c.polite = len(c.span) < len(rest) || lead.holds("please|<asking>")
	c.asked = s[len(s)-1].is("?") && !c.polite && !rest.starts("can|could|may") || lead.holds("possible to|how about")
	// "can gimp be removed?" asks for it as "can you remove gimp?" does, but may be a real question.
	if m, ok := c.match("(can|could) {x} [please] be {verb=installed|removed|uninstalled|updated|upgraded|restarted|started|stopped}"); ok && !m["x"].has(pointing+" i we") {
		c.span, c.asked = slices.Concat(span{{word: infinitive(m["verb"].words(), "ed")}}, m["x"]), !c.polite
	}
	if len(c.span) > 1 && (lead.holds("mind|how about|chance of") || rest.holds("would be")) {
		c.span = slices.Clone(c.span)
		c.span[0].word = infinitive(c.span[0].word, "ing")
	}
	return c
}

func isCapitalised(t token) bool {
	return len(t.text) > 1 && t.text[:1] != t.word[:1] && t.text[1:] == t.word[1:]
}

// clauses divides a request where a sentence ends, and where a comma or a
// conjunction comes before the start of another clause. Lists stay whole.
func clauses(s span) []clause {
	var parts []clause
	start := 0
	add := func(end int) {
		if part := s[start:end]; len(part.bare()) > 0 {
			c := newClause(part)
			c.leans = start > 0 && s[start-1].is("and then :") && !part.starts("i|we|please|just|can you|could you")
			c.heads = len(c.span) == 1 && end < len(s) && s[end].is(":")
			parts = append(parts, c)
		}
	}
	for i, t := range s {
		rest := s[i+1:]
		switch {
		case i == 0:
			continue
		case t.is(":") && i == 1 && s[0].is("bluetooth wifi hyprland"), t.is(", -") && rest.starts("it is (called|named)"):
			continue
		case t.is(".") && s[i-1].is("e.g etc vs st mr mrs ms dr inc"):
			continue
		case t.is("and") && s[i-1].is("download fetch get grab find update pair ahead go dear pal favour favor"):
			continue
		case t.is(". ? ;"):
			add(i + 1)
		case t.is("but") && !rest.starts("not|only for|just for|no|security"), t.is(", - : ( and then so") && rest.starts("<opener>"):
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
	m, ok := c.match("[if not] {verb=<install>|<remove>|<discard>|<upgrade>|<on>|restart|start|stop|get|add|apply} (it|them|one)")
	if !ok || len(before.span) == 0 {
		return c
	}
	const mention = "(i (<not>|hardly|rarely|barely) (use|need|want|like|have)|i (hate|dislike|tried|installed|am done with)|do i have|is|check for|search for|find|(what|which) package (has|provides)) {x} [installed] [anymore|any more]|" +
		"{x=_|_ _} (is|keeps|has|seems|crashed|broke|sucks) *"
	var thing span
	if about, ok := before.match(mention); ok && !about["x"].has(pointing) {
		thing = about["x"]
	} else {
		thing = slices.DeleteFunc(slices.Clone(before.span), func(t token) bool {
			return t.mark || t.is(grammatical+" "+everyday+" "+pointing+" "+doubting) || r.match(span{t}, asName, nil).Name != t.word
		})
		if len(thing) != 1 {
			return c
		}
	}
	c.span, c.leans = slices.Concat(m["verb"], thing), false
	c.asked = !thing.fits("[any] <updates>")
	return c
}
