package language

import (
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// maxRivals is how many other packages a guess names.
const maxRivals = 4

// A question is something that the catalogue was asked.
type question struct {
	text string
	hint catalogue.Hint
}

// spelling returns the words as the catalogue should see them. Letter case matters in a Nix attribute or a file's name.
func spelling(s match.Span) string {
	if len(s) == 1 && match.Fold(s[0].Text) == s[0].Word {
		return match.Plainly(s[0].Text)
	}
	return s.Words()
}

// match asks the catalogue about one thing.
func (r *reader) match(s match.Span, hint catalogue.Hint, prefer preference) catalogue.Match {
	c, ok := r.catalogue()
	if !ok || len(s.Bare()) == 0 {
		return catalogue.Match{}
	}
	text := spelling(s)
	if prefer != nil && hint == catalogue.Any && prefer(text) {
		entry, _ := c.Lookup(text) // it may have come from elsewhere
		entry.Name = text
		return catalogue.Match{Entry: entry, Found: true, Exact: true, How: catalogue.ByName}
	}
	found, asked := r.answers[question{text, hint}]
	if !asked {
		found = c.Resolve(text, hint)
		r.answers[question{text, hint}] = found
	}
	if prefer == nil && hint == catalogue.Any {
		if other, ok := r.elsewhere(text, found); ok {
			return other
		}
	}
	if prefer != nil && found.Found && !prefer(found.Name) {
		if i := slices.IndexFunc(found.Others, func(e catalogue.Entry) bool { return prefer(e.Name) }); i >= 0 {
			others := slices.Concat([]catalogue.Entry{found.Entry}, found.Others[:i], found.Others[i+1:])
			found.Entry, found.Others, found.Exact = found.Others[i], others, false
		}
	}
	return found
}

func (r *reader) isPackage(name string) bool {
	c, ok := r.catalogue()
	if ok {
		_, ok = c.Lookup(name)
	}
	return ok
}

// add takes the words for one thing.
func (r *reader) add(t *things, s match.Span, hint catalogue.Hint, prefer preference) {
	found := r.match(s, hint, prefer)
	if !found.Exact && hint == catalogue.Any {
		if name, architecture, ok := catalogue.CutArchitecture(s.Words()); ok && catalogue.Native(architecture) {
			r.add(t, r.Words.Split(name), hint, prefer)
			return
		} else if ok {
			r.addLiteral(t, s)
			return
		} else if len(s) == 1 && strings.Contains(strings.Trim(s[0].Word, "/"), "/") && !strings.Contains(s[0].Word, ".") &&
			found.How != catalogue.ByFile {
			t.Exact = false // "jq/fzf"
			for _, name := range r.Words.Split(strings.ReplaceAll(s[0].Text, "/", " ")) {
				r.add(t, match.Span{name}, hint, prefer)
			}
			return
		}
		t.complaint = t.complaint || r.w("trouble").In(s)
	}
	if found.How == catalogue.ByPurpose && found.Note == "" && !r.opened.IsKnownPurpose(s.Words()) &&
		(r.w("vague").Covers(s) || hint == catalogue.Any && r.w("pointing").In(s)) {
		found = catalogue.Match{}
	}
	// "remove sleep" does not plainly mean the package that has that command.
	found.Exact = found.Exact && !(hint == catalogue.Any && found.How == catalogue.ByCommand && r.w("everyday").In(s))
	if !found.Found && hint == catalogue.Any && len(s) <= 3 && !r.w("not-a-name").In(s) && !r.w("english").Covers(s) {
		t.nameLike = append(t.nameLike, s.Words())
	}
	r.take(t, s.Words(), found)
}

// take records what was found for some words.
func (r *reader) take(t *things, words string, found catalogue.Match) {
	said := plain.Clip(words, 80)
	if t.said = append(t.said, said); len(t.said) > action.MaxPackages {
		t.Action = r.tooMany().Action
	}
	if found.Note != "" {
		t.Notes = append(t.Notes, found.Note)
	}
	p, err := action.ParsePackage(found.Name)
	if !found.Found || err != nil {
		t.Exact, t.Missing = false, append(t.Missing, said)
		return
	}
	if slices.Contains(t.packages, p) {
		return
	}
	t.packages = append(t.packages, p)
	if found.How == catalogue.ByPurpose {
		t.byPurpose, t.ranked = true, t.ranked || found.Note == "" && !r.opened.IsKnownPurpose(said)
	}
	if !found.Exact {
		t.Exact, t.Guesses = false, append(t.Guesses, newGuess(said, found.Entry, found.Others))
	}
}

func newGuess(said string, best catalogue.Entry, rivals []catalogue.Entry) Guess {
	guess := Guess{Said: said, Name: best.Name, Summary: best.Summary, Rivals: rivals}
	for _, rival := range rivals {
		guess.Others = append(guess.Others, rival.Name)
	}
	return guess
}

// addCommand takes a command or another file that a package ships. It may be given by its path.
func (r *reader) addCommand(t *things, s match.Span, prefer preference) {
	if _, command, ok := strings.Cut(s[0].Word, "bin/"); ok && command != "" {
		s = r.Words.Split(command)
	} else if file := r.match(s, catalogue.Any, nil); file.How == catalogue.ByFile {
		r.take(t, spelling(s), file)
		return
	} else if r.w("path").Is(s[0]) {
		t.Action = refuse(r.say("file")).Action
		return
	}
	r.add(t, s, catalogue.Command, prefer)
}

// addSet takes a well-known set, if the words name one and no package.
func (r *reader) addSet(t *things, s match.Span) bool {
	c, ok := r.catalogue()
	name := r.w("set.tail").TrimEnd(r.w("set.lead").TrimStart(s))
	if !ok || r.match(s, catalogue.Any, nil).Exact {
		return false
	}
	members, lacking := c.Set(name.Words())
	if len(members) == 0 {
		return false
	}
	var names []string
	for _, member := range members {
		if p, err := action.ParsePackage(member.Name); err == nil {
			t.packages, names = unique(append(t.packages, p)), append(names, member.Name)
		}
	}
	t.Exact, t.said, t.Missing = false, append(t.said, name.Words()), append(t.Missing, lacking...)
	t.Notes = append(t.Notes, fmt.Sprintf("%q is taken to mean %s.", quote(name), plain.List(names)))
	return true
}

// addPart takes the package that has a library's headers or a module, if the words fit the pattern and there is one.
func (r *reader) addPart(t *things, s match.Span, pattern string, kind wanted.Kind) bool {
	m, fits := r.w(pattern).Match(s)
	if !fits {
		return false
	}
	c, ok := r.catalogue()
	if !ok {
		return false
	}
	found := c.Supply(wanted.Thing{Kind: kind, Name: m.Slot("x").Words()})
	if found.Found {
		r.take(t, s.Words(), found)
	}
	return found.Found
}

// addLike takes the best stand-in for a program, if one is known.
func (r *reader) addLike(t *things, all, program match.Span) bool {
	c, ok := r.catalogue()
	if !ok {
		return false
	}
	others := c.Alternatives(program.Words(), maxRivals+1)
	if len(others) > 0 {
		r.take(t, all.Words(), catalogue.Match{Entry: others[0], Found: true, How: catalogue.ByAlias, Others: others[1:]})
		t.byPurpose = true
	}
	return len(others) > 0
}
