package language

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"reeve/internal/catalogue"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
	"reeve/internal/language/pasted"
)

// things are the packages that the object of a verb stands for.
type things struct {
	// Reading has the doubts, and a verdict where the words cannot be a list of packages.
	Reading
	packages  []action.Package
	said      []string // the words for each thing, found or not
	nameLike  []string // of those that are missing, the ones that could be a program's name
	byPurpose bool     // some package was chosen by what it does,
	ranked    bool     // and by a ranking, for a purpose that is not a well-known one
	complaint bool     // words that tell of trouble stand where a name should
}

func newThings() things { return things{Reading: Reading{Exact: true}} }

// skip names words that were not understood.
func (t *things) skip(s match.Span) {
	if s = s.Bare(); len(s) > 0 {
		t.Exact, t.Unread = false, append(t.Unread, quote(s))
	}
}

// named reports whether each thing was found, by its name or by a slip from it.
func (t things) named() bool {
	return len(t.packages) > 0 && len(t.Missing) == 0 && !t.byPurpose && t.Action == nil
}

// A preference says which packages a request is likelier to mean. It may be nil.
type preference func(name string) bool

// things reads the object of a verb.
func (r *reader) things(s match.Span, prefer preference, c clause) things {
	t := newThings()
	if r.isLone(s, prefer) {
		r.add(&t, s, catalogue.Any, prefer)
		return t
	} else if c.pasted {
		r.arguments(&t, s, prefer)
		return t
	}
	s = slices.DeleteFunc(slices.Clone(r.w("things.tail").TrimEnd(s)), r.w("things.yes").Is)
	if slices.ContainsFunc(s, r.quotesCommand) {
		t.Action = refuse(r.say("shell")).Action
		return t
	} else if i := slices.IndexFunc(s, match.Token.IsFlag); i >= 0 {
		t.Action = r.noSuchOption(s[i])
		return t
	}
	var excluded []action.Package
	if m, ok := r.w("things.excluding").Match(s); ok {
		other := r.things(m.Slot("y"), prefer, c)
		if s, excluded = m.Slot("x"), other.packages; m.Has("?") || !other.named() || len(other.Unread) > 0 {
			t.skip(m.Slot("rest"))
		}
	}
	s = r.w("things.tail").TrimEnd(s)
	switch parts := r.listed(s); {
	case r.w("things.elsewhere").In(s):
		t.Action = unclear("%s", r.say("elsewhere")).Action
	case len(s) > 1 && !r.w("things.described").Starts(s) && r.w("things.conditional").In(s):
		t.Action = unclear("%s", r.say("choice")).Action
	case len(parts) > action.MaxPackages:
		t.Action = r.tooMany().Action
	default:
		for _, part := range parts {
			r.thing(&t, part, prefer)
		}
	}
	t.complaint = t.complaint || t.Action != nil && r.w("trouble").In(s)
	for _, p := range excluded {
		t.exclude(p)
	}
	return t
}

// exclude takes a package out. Where it was a guess, the next best takes its place.
func (t *things) exclude(p action.Package) {
	if i := slices.Index(t.packages, p); i >= 0 {
		t.packages, t.Exact = slices.Delete(t.packages, i, i+1), false
	}
	guesses := t.Guesses
	t.Guesses = nil
	for _, g := range guesses {
		all := append([]catalogue.Entry{{Name: g.Name, Summary: g.Summary}}, g.Rivals...)
		if all = slices.DeleteFunc(all, func(e catalogue.Entry) bool { return e.Name == p.String() }); len(all) == 0 {
			continue
		}
		if next, err := action.ParsePackage(all[0].Name); err == nil {
			t.packages, t.Guesses = unique(append(t.packages, next)), append(t.Guesses, newGuess(g.Said, all[0], all[1:]))
		}
	}
}

// isLone reports whether the object is one word that is a package's name, whatever else it is in English.
func (r *reader) isLone(s match.Span, prefer preference) bool {
	return len(s) == 1 && !r.w("lone.never").Fits(s) && (r.isPackage(s[0].Word) || prefer != nil && prefer(s[0].Word))
}

// arguments reads the rest of a command line, in which each word is a name.
func (r *reader) arguments(t *things, s match.Span, prefer preference) {
	for i, word := range s {
		switch one := s[i : i+1]; {
		case word.Mark, r.w("line.joint").Is(word):
		case r.w("address").Is(word):
			t.Action = refuse(r.say("file")).Action
		case word.IsFlag():
			t.Action = r.noSuchOption(word)
		case r.w("line.prose").Is(word) || r.w("trouble").Starts(s[i:]) && !r.isPackage(word.Word):
			t.complaint = true
		default:
			r.add(t, one, catalogue.Any, prefer)
		}
	}
}

func (r *reader) noSuchOption(t match.Token) action.Action {
	if r.w("option.simulate").Is(t) {
		return unclear(r.say("simulate"), t.Text).Action
	}
	return unclear("there is no option %.40s here", t.Text).Action
}

func (r *reader) quotesCommand(t match.Token) bool {
	if !t.Quoted {
		return false
	}
	inside := r.Words.Split(t.Text)
	return pasted.HasShellSyntax(r.Words, inside) || slices.ContainsFunc(r.Candidates(grammar.Clause, inside, 0), func(c grammar.Candidate) bool {
		return len(inside) > 1 && c.Kind == action.Refuse{}.Kind()
	})
}

// listed divides a list. A description keeps its own "and": "a tool to cut and join video".
func (r *reader) listed(s match.Span) []match.Span {
	for more := true; more; {
		s, more = r.w("things.joint").Take(s)
	}
	var parts []match.Span
	for _, part := range s.Cut(func(t match.Token) bool { return t.Is(", - ;") || r.w("things.and").Is(t) }) {
		if last := len(parts) - 1; last >= 0 && r.w("things.open").Starts(parts[last]) && !r.w("things.new").Starts(part) {
			parts[last] = slices.Concat(parts[last], part)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// thing reads one member of a list.
func (r *reader) thing(t *things, s match.Span, prefer preference) {
	s = r.w("thing.tail").TrimEnd(r.w("thing.lead").TrimStart(s))
	exact := func(s match.Span) bool { return r.match(s, catalogue.Any, prefer).Exact }
	if m, ok := r.w("thing.command").Match(s); ok && !(len(s) == 2 && exact(s)) {
		r.addCommand(t, m.Slot("x"), prefer)
		return
	}
	if m, ok := r.w("thing.like").Match(s); ok && r.addLike(t, s, m.Slot("x")) {
		return
	}
	switch {
	case len(s) == 1 && r.w("path").Is(s[0]):
		r.addCommand(t, s, prefer)
		return
	case prefer == nil && r.addSet(t, s):
		return
	case r.addPart(t, s, "thing.headers", wanted.Dependency), r.addPart(t, s, "thing.module", wanted.Python):
		return
	case r.w("things.described").Starts(s) && len(s) > 1:
		r.described(t, s, prefer)
		return
	case len(s) > 1 && exact(s): // "the silver searcher"
		r.add(t, s, catalogue.Any, prefer)
		return
	}
	if r.w("thing.owned").Starts(s) {
		t.Exact = false
	}
	one := r.w("thing.one").Starts(s)
	if !r.allNames(s, prefer) { // a package may be called "app"
		s = r.w("thing.noun").TrimEnd(r.w("thing.article").TrimStart(s))
	}
	if r.w("thing.unnamed").Fits(s) && !r.allNames(s, prefer) || len(s) == 1 && len(s[0].Word) < 3 && !strings.ContainsFunc(s[0].Word, unicode.IsLetter) {
		t.Action = unclear("the request does not say which package %q is", s.Words()).Action
		return
	}
	if i := slices.IndexFunc(s, func(t match.Token) bool { return t.Is("(") }); i > 0 {
		t.skip(s[i:])
		s = s[:i]
	}
	m, ok := r.w("thing.qualified").Match(s)
	if !ok || exact(s) || !exact(m.Slot("x")) || r.w("common").Covers(m.Slot("x")) && !r.w("thing.real").Fits(m.Slot("x")) {
		r.names(t, s, one, prefer)
		return
	}
	r.names(t, m.Slot("x"), one, prefer)
	switch rest := m.Slot("rest"); {
	case m.Has("companion") && r.allNames(m.Slot("companion"), prefer): // "nginx with certbot"
		r.names(t, m.Slot("companion"), false, prefer)
	case prefer == nil && r.w("thing.reason").Fits(rest) && !r.w("hedging").In(rest): // "git for my course"
	default:
		t.complaint = t.complaint || r.w("trouble").In(rest)
		t.skip(rest)
	}
}

// described reads a thing by what it is for. "A wireguard tunnel" is the package that it names.
func (r *reader) described(t *things, s match.Span, prefer preference) {
	purpose := r.purposeOf(s)
	if m, ok := r.w("thing.instance").Match(s); ok && r.isName(m.Slot("x"), prefer) && !r.opened.IsKnownPurpose(purpose.Words()) &&
		r.match(m.Slot("x"), catalogue.Any, prefer).How != catalogue.ByCommand {
		t.skip(m.Slot("rest"))
		r.add(t, m.Slot("x"), catalogue.Any, prefer)
		return
	}
	r.add(t, purpose, catalogue.Purpose, prefer)
}

// purposeOf reduces "a good tool for editing photos" to "editing photos".
func (r *reader) purposeOf(s match.Span) match.Span {
	s = r.w("purpose.tail").TrimEnd(r.w("purpose.lead").TrimStart(s))
	return slices.Concat(s[:1], slices.DeleteFunc(slices.Clone(s[1:]), r.w("purpose.count").Is))
}

// runs divides words into the longest runs that are each a name. A word that is in none is a run by itself.
func (r *reader) runs(s match.Span, prefer preference) (runs []match.Span) {
	for len(s) > 0 {
		n := min(len(s), 3)
		for n > 1 && !r.match(s[:n], catalogue.Any, prefer).Exact {
			n--
		}
		runs, s = append(runs, s[:n]), s[n:]
	}
	return runs
}

// isName reports whether one of several words stands for a package beyond doubt, and is not there as English.
func (r *reader) isName(run match.Span, prefer preference) bool {
	found := r.match(run, catalogue.Any, prefer)
	if len(run) > 1 || !found.Exact || r.w("thing.real").Fits(run) || prefer != nil && r.w("program").Fits(run) && prefer(found.Name) {
		return found.Exact
	}
	if found.How == catalogue.ByName && r.w("modifier").Fits(run) { // a package may be called "beta"
		return true
	}
	return !r.w("english").Fits(run) && (found.How == catalogue.ByName || !r.opened.IsCoincidence(run.Words(), found.Name))
}

func (r *reader) allNames(s match.Span, prefer preference) bool {
	return !slices.ContainsFunc(r.runs(s, prefer), func(run match.Span) bool { return !r.isName(run, prefer) })
}

// names reads words with no commas: one name ("visual studio code"), a name and its kind ("the Chromium browser"),
// or several names ("git curl wget"), unless an article has said that they are one thing.
func (r *reader) names(t *things, s match.Span, one bool, prefer preference) {
	if len(s) > 2*action.MaxPackages {
		t.Action = r.tooMany().Action
		return
	}
	whole := r.match(s, catalogue.Any, prefer)
	_, _, qualified := catalogue.CutArchitecture(s.Words())
	if len(s) == 1 || whole.Exact || qualified && len(s) == 2 {
		r.add(t, s, catalogue.Any, prefer)
		return
	}
	kind := r.w("kind")
	for _, name := range []match.Span{kind.TrimEnd(s), kind.TrimStart(s)} {
		found := r.match(name, catalogue.Any, prefer)
		if len(name) < len(s) && !kind.In(name) && !r.w("everyday").In(name) && (found.Exact || found.How == catalogue.BySpelling && len(name[0].Word) > 5) {
			// "Postgres client" need not be Postgres.
			for _, word := range s {
				if !slices.Contains(name, word) && (!strings.Contains(match.Fold(found.Summary), word.Word) || r.w("kind.side").Is(word)) {
					t.skip(match.Span{word})
				}
			}
			r.add(t, name, catalogue.Any, prefer)
			return
		}
	}
	if m, ok := r.w("thing.numbered").Match(s); ok && r.match(m.Slot("x"), catalogue.Any, prefer).Exact {
		only := r.match(m.Slot("x"), catalogue.Any, prefer)
		t.Exact = false
		t.Notes = append(t.Notes, fmt.Sprintf("The catalogue has one version of %s: %s.", only.Name, cmp.Or(only.Version, "the one that is installed")))
		r.add(t, m.Slot("x"), catalogue.Any, prefer)
		return
	}
	if one && !r.w("modifier").In(s) && !r.w("nameless").In(s) {
		r.add(t, s, catalogue.Any, prefer)
		return
	}
	r.several(t, s, whole, prefer)
}

// several reads words that are not one exact name. A word that is no name is never made into a package.
func (r *reader) several(t *things, s match.Span, whole catalogue.Match, prefer preference) {
	runs := r.runs(s, prefer)
	var names, exact, slips int
	for _, run := range runs {
		found := r.match(run, catalogue.Any, prefer)
		switch {
		case r.isName(run, prefer):
			names, exact = names+1, exact+1
		case found.Exact:
			exact++
		case found.Found && found.How != catalogue.ByPurpose && !r.w("english").Fits(run):
			slips++
		}
	}
	switch sentence := r.w("nameless").In(s); {
	case names == len(runs), names > 0 && names+slips == len(runs) && (!whole.Found || whole.How == catalogue.ByPurpose && whole.Note == ""):
		// Two words may be one thing that the catalogue calls otherwise: "python requests".
		t.Exact = t.Exact && !(len(runs) == 2 && r.w("thing.family").Starts(s))
		for _, run := range runs {
			r.add(t, run, catalogue.Any, prefer)
		}
	case whole.Found, whole.Note != "", names == 0, sentence && !r.isName(runs[0], prefer), r.w("trouble").In(s):
		r.add(t, s, catalogue.Any, prefer)
	case !sentence && exact == len(runs) && !r.w("modifier").In(s) && !r.w("belonging").In(s):
		t.Exact = false // each is a package, though one is an English word too
		for _, run := range runs {
			r.add(t, run, catalogue.Any, prefer)
		}
	case !r.isName(runs[0], prefer) && names < 2 && !r.w("modifier").Fits(runs[0]):
		r.add(t, s, catalogue.Any, prefer) // "adobe reader pro" is one thing, whatever its parts are
	default:
		at := 0
		for _, run := range runs {
			if r.w("nameless").Fits(run) { // the list has ended, and a sentence goes on
				t.skip(s[at:])
				return
			} else if at += len(run); r.isName(run, prefer) {
				r.add(t, run, catalogue.Any, prefer)
			} else {
				t.skip(run)
			}
		}
	}
}
