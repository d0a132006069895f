package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/plain"
)

// things are the packages that the object of a verb stands for.
type things struct {
	packages  []action.Package
	said      []string // the words for each thing, found or not
	guesses   []Guess
	missing   []string
	notes     []string
	unsure    bool    // some words were passed over, or might be plain English
	byPurpose bool    // some package was chosen by what it does
	verdict   Reading // set where the words cannot be a list of packages
}

// as returns the reading in which the things are the object of an action.
func (t things) as(a action.Action) Reading {
	switch {
	case t.verdict.Action != nil:
		return t.verdict
	case len(t.packages) == 0 && len(t.missing) == 0:
		return unclear("the request does not say which package")
	}
	reading := Reading{Action: a, Exact: !t.unsure && len(t.guesses)+len(t.missing) == 0, Guesses: t.guesses, Missing: t.missing, Notes: t.notes}
	if len(t.packages) == 0 {
		reading.Action = unclear("the catalogue has no package for %s", plain.List(t.missing)).Action
	}
	return reading
}

// named reports whether each thing was found, by its name or by a slip from it.
func (t things) named() bool {
	return len(t.packages) > 0 && len(t.missing) == 0 && !t.byPurpose && t.verdict.Action == nil
}

// A manner is the way in which words refer to a package.
type manner int

const (
	asName manner = iota
	asCommand
	asPurpose
)

// things reads the object of a verb. Where present is not nil, a package for
// which it is true is preferred.
func (r *reader) things(s span, present func(string) bool) things {
	var t things
	s = s.without("", "<here>|<thanks>|again|(from|with|using|via|through) <sources>|installed")
	if slices.ContainsFunc(s, func(t token) bool {
		return t.quoted && (hasShellSyntax(split(t.text)) || forbidden(clause{span: split(t.text + " .")}).is("refuse"))
	}) {
		t.verdict = refuse(noShell)
		return t
	}
	s = slices.DeleteFunc(slices.Clone(s), func(t token) bool { return t.is("-y --yes") })
	if i := slices.IndexFunc(s, isFlag); i >= 0 {
		t.verdict = noSuchOption(s[i])
		return t
	}
	s = s.without("", "(and|with|along with) [all] (its|their) (dependencies|deps)")
	var excluded []action.Package
	if m, ok := s.match("{x} ([but|and] (not|no)|instead of|rather than|in place of|to replace|[but] without|except [for]|excluding) {y}"); ok {
		s, excluded = m["x"], r.things(m["y"], present).packages
		t.unsure = len(excluded) == 0
	}
	if m, ok := s.match("{x} {why=(because|since|so [that] (i|we)|as i) *}"); ok {
		s, t.unsure = m["x"], t.unsure || m["why"].has(doubting)
	}
	if s.holds("(on|onto|from) [my|the|his|her|their] (other|another|remote) (laptop|computer|machine|server|phone|pc)") {
		t.verdict = unclear("reeve changes only the machine that it runs on")
		return t
	}
	s = s.without("", "<here>|instead")
	described := s.starts("a|an|some|something|any")
	if !described && (s.has(doubting) && len(s) > 1 || s.holds("in # (hour~|minute~|day~)|at (#|noon|midnight)")) {
		t.verdict = unclear("the request has a choice or a condition that reeve cannot follow; say only what should be done now")
		return t
	}
	parts := listed(s)
	if len(parts) > action.MaxPackages {
		t.verdict = r.tooMany()
		return t
	}
	for _, part := range parts {
		r.thing(&t, part, present)
	}
	for _, p := range excluded {
		if i := slices.Index(t.packages, p); i >= 0 {
			t.packages, t.unsure = slices.Delete(t.packages, i, i+1), true
		}
	}
	return t
}

// listed divides a list. A description keeps its own "and": "a tool to cut and join video".
func listed(s span) []span {
	for {
		rest, _, ok := s.take("as well as|along with|together with")
		if !ok {
			break
		}
		s = rest
	}
	var parts []span
	for _, part := range s.cut(", and plus - ;") {
		last := len(parts) - 1
		if last >= 0 && parts[last].starts("(a|an|some|something) * (to|for|that|which)") && !part.starts("a|an|some|something|the") {
			parts[last] = slices.Concat(parts[last], part)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// thing reads one member of a list.
func (r *reader) thing(t *things, s span, present func(string) bool) {
	s = s.without("also|both|then|just|only|me|(the following|these) [<program>]|<program> :|[a|the] (copy|[latest|newest|new|current] version) of|"+
		"[a|the|that] <program> (called|named)|something called", "<here>|too")
	for _, pattern := range []string{
		"[the] {x=_} (command|binary|executable)|[the] (command|binary) {x=_}",
		"(whatever|whichever|what|something|[the|a] (<program>|thing|one)) [<program>] [that|which] (provides|has|contains|ships|includes|owns|gives me|providing|with) [the] [command] {x=_} [command|binary|in it]",
		"the package for [the] {x=_} [command]",
	} {
		if m, ok := s.match(pattern); ok && !m["x"].has(grammatical) && !(s.starts("a|something") && s.has("with has")) && !s.fits("midnight command") {
			s = m["x"]
			if !isPath(s[0]) {
				r.add(t, s, asCommand, present)
				return
			}
		}
	}
	if len(s) == 1 && isPath(s[0]) {
		if _, command, ok := strings.Cut(s[0].word, "bin/"); ok {
			r.add(t, split(command), asCommand, present)
		} else {
			t.verdict = refuse(noSources)
		}
		return
	}
	if len(s) == 1 && strings.Contains(s[0].word, "/") && !r.match(s, asName, present).Exact {
		t.unsure = true // "jq/fzf"
		for _, name := range split(strings.ReplaceAll(s[0].text, "/", " ")) {
			r.add(t, span{name}, asName, present)
		}
		return
	}
	if s.starts("(a|an|some|something|any|anything|<program> (to|for|that)) _") {
		r.add(t, purposeOf(s), asPurpose, present)
		return
	}
	if r.match(s, asName, present).Exact && len(s) > 1 {
		r.add(t, s, asName, present) // "the silver searcher"
		return
	}
	mine := s.starts("my|all|every|old|our")
	s = s.without("the|my|our|that|this|latest|newest|<program>", "<program>|thing")
	if len(s) == 1 && (s[0].is(pointing+" "+grammatical) || !strings.ContainsFunc(s[0].word, unicode.IsLetter) && len(s[0].word) < 3) || s.fits("<program>") {
		t.verdict = unclear("the request does not say which package %q is", s.words())
		return
	}
	t.unsure = t.unsure || mine
	if m, ok := s.match("{x} ({reason=for|to|so}|which|that|at|on|in|with|from|as|by|via) {why}"); ok && r.match(m["x"], asName, present).Exact && !r.match(s, asName, present).Exact {
		// "git for my course" gives a reason; "git for emacs" may mean another package.
		t.unsure = t.unsure || present != nil || !m.has("reason") || m["x"].has(everyday+" "+belongings) || !m["why"].starts("my|a|an|work|school|i|_ _")
		s = m["x"]
	}
	if i := slices.IndexFunc(s, func(t token) bool { return t.is("(") }); i > 0 {
		s, t.unsure = s[:i], true
	}
	r.names(t, s, present)
}

// purposeOf reduces "a good tool for editing photos" to "editing photos".
func purposeOf(s span) span {
	return s.without("a|an|some|any|something|anything|me|good|decent|nice|simple|new|better|proper|free|(kind|sort|type) of|"+
		"(<program>|way|thing) (to|for|that|which|i|so)|to|for|that|which|so|[i] can [use to]|(lets|let|helps|will let) (me|us) [to]", "with|<program>")
}

// names reads words with no commas: one name ("visual studio code"), several
// ("git curl wget"), or a name and its kind ("the Chromium browser").
func (r *reader) names(t *things, s span, present func(string) bool) {
	if len(s) > 2*action.MaxPackages {
		t.verdict = r.tooMany()
		return
	}
	whole := r.match(s, asName, present)
	if _, _, qualified := catalogue.CutArchitecture(s.words()); len(s) == 1 || whole.Exact || qualified && len(s) == 2 {
		r.add(t, s, asName, present)
		return
	}
	for _, name := range []span{s.without("", anyOf(kinds)), s.without(anyOf(kinds), "")} {
		if match := r.match(name, asName, present); len(name) < len(s) && !name.has(kinds+" "+everyday) && (match.Exact || match.How == catalogue.BySpelling && len(name[0].word) > 5) {
			// "Postgres client" need not be Postgres.
			t.unsure = t.unsure || !strings.Contains(fold(match.Summary), s[len(s)-1].word) || s.has("client server")
			r.add(t, name, asName, present)
			return
		}
	}
	if m, ok := s.match("{x} [version] {v=#}"); ok && strings.Trim(m["v"].words(), "0123456789.") == "" && r.match(m["x"], asName, present).Exact {
		only := r.match(m["x"], asName, present)
		t.unsure, t.notes = true, append(t.notes, fmt.Sprintf("The catalogue has one version of %s: %s.", only.Name, cmp.Or(only.Version, "the one that is installed")))
		r.add(t, m["x"], asName, present)
		return
	}

	var runs []span
	exact, named := 0, 0
	for rest := s; len(rest) > 0; {
		n := min(len(rest), 3)
		for n > 1 && (n == len(s) || !r.match(rest[:n], asName, present).Exact) {
			n--
		}
		match := r.match(rest[:n], asName, present)
		if match.Exact {
			exact++
		}
		if match.Found && match.How != catalogue.ByPurpose {
			named++
		}
		runs, rest = append(runs, rest[:n]), rest[n:]
	}
	english := slices.ContainsFunc(runs, func(run span) bool {
		return len(run) == 1 && run[0].is(grammatical+" "+pointing+" "+belongings+" "+kinds+" "+everyday) && !run[0].is("tree screen file less time")
	})
	switch {
	case !english && (exact == len(runs) || exact > 0 && (!whole.Found || named == len(runs) && whole.How == catalogue.ByPurpose)):
		// Two words may be one thing that the catalogue calls otherwise: "python requests".
		t.unsure = t.unsure || len(runs) == 2 && s[0].is("python python3 perl ruby node nodejs php lua rust gnome kde")
		for _, run := range runs {
			r.add(t, run, asName, present)
		}
	case exact == len(runs) && !whole.Found && !s.has(grammatical+" "+pointing+" "+belongings):
		t.unsure = true // each is a package, though one is an English word too
		for _, run := range runs {
			r.add(t, run, asName, present)
		}
	default:
		r.add(t, s, asName, present)
	}
}

// match asks the catalogue about one thing.
func (r *reader) match(s span, how manner, present func(string) bool) catalogue.Match {
	c, ok := r.catalogue()
	if !ok || len(s.bare()) == 0 {
		return catalogue.Match{}
	}
	text := s.words()
	if len(s) == 1 && fold(s[0].text) == text {
		text = plainly(s[0].text) // letter case matters in a Nix attribute
	}
	if present != nil && how == asName && present(text) {
		entry, _ := c.Lookup(text) // it may have come from elsewhere
		entry.Name = text
		return catalogue.Match{Entry: entry, Found: true, Exact: true, How: catalogue.ByName}
	}
	key := question{text, how}
	match, asked := r.answers[key]
	if !asked {
		match = c.Resolve(text, []catalogue.Hint{catalogue.Any, catalogue.Command, catalogue.Purpose}[how])
		r.answers[key] = match
	}
	if present != nil && match.Found && !present(match.Name) {
		if i := slices.IndexFunc(match.Others, func(e catalogue.Entry) bool { return present(e.Name) }); i >= 0 {
			others := slices.Concat([]catalogue.Entry{match.Entry}, match.Others[:i], match.Others[i+1:])
			match.Entry, match.Others, match.Exact = match.Others[i], others, false
		}
	}
	return match
}

func (r *reader) isPackage(name string) bool {
	c, ok := r.catalogue()
	if ok {
		_, ok = c.Lookup(name)
	}
	return ok
}

// A question is something that the catalogue was asked.
type question struct {
	text string
	how  manner
}

// add takes the words for one thing.
func (r *reader) add(t *things, s span, how manner, present func(string) bool) {
	if name, architecture, ok := catalogue.CutArchitecture(s.words()); ok && !r.isPackage(s.words()) {
		if !catalogue.Native(architecture) {
			t.verdict = unclear("reeve does not install or change packages of another architecture (%s) yet", architecture)
			return
		}
		s = split(name)
	}
	match := r.match(s, how, present)
	said := plain.Clip(s.words(), 80)
	if t.said = append(t.said, said); len(t.said) > action.MaxPackages {
		t.verdict = r.tooMany()
	}
	if match.Note != "" {
		t.notes = append(t.notes, match.Note)
	}
	p, err := action.ParsePackage(match.Name)
	if !match.Found || err != nil {
		t.missing = append(t.missing, said)
		return
	}
	if slices.Contains(t.packages, p) {
		return
	}
	t.packages = append(t.packages, p)
	t.byPurpose = t.byPurpose || match.How == catalogue.ByPurpose
	// "remove sleep" does not plainly mean the package that has that command.
	if !match.Exact || how == asPurpose || how == asName && match.How == catalogue.ByCommand && s.has(everyday) {
		guess := Guess{Said: said, Name: match.Name, Summary: match.Summary}
		for _, other := range match.Others {
			guess.Others = append(guess.Others, other.Name)
		}
		t.guesses = append(t.guesses, guess)
	}
}
