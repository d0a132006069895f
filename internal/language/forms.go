package language

import (
	"cmp"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// A form is what the words say of how packages are to be had: apt's NAME=VERSION, "from backports" and the like.
type form struct {
	action.Install        // with no packages
	version        string // of each package
	foreign        bool   // they are for i386
	again          bool
	vague          bool // "a newer vim" is only taken to mean backports
}

// from takes a suite's name. Whatever release's backports are named, the machine has its own.
func (f *form) from(suite string) {
	if f.From, f.Suite = "", action.Suite(suite); strings.HasSuffix(suite, "-backports") || suite == "backports" {
		f.From, f.Suite = action.Backports, ""
	}
}

// sharedForm takes out of s the words that speak of all its packages.
func (r *reader) sharedForm(s match.Span) (f form, rest match.Span) {
	rest = s
	cut := func(name string) (fit match.Fit, found bool) {
		for i := range rest {
			if tail, ok := r.w(name).After(rest[i:]); ok && !rest[i].Mark {
				fit, _ = r.w(name).Match(rest[i : len(rest)-len(tail)])
				rest = slices.Concat(rest[:i], tail)
				return fit, true
			}
		}
		return fit, false
	}
	if _, ok := cut("form.lean"); ok {
		f.Recommends = new(false)
	} else if _, ok := cut("form.ample"); ok {
		f.Recommends = new(true)
	}
	_, f.again = cut("form.again")
	_, f.foreign = cut("form.foreign")
	if fit, ok := cut("form.version"); ok {
		f.version = strings.TrimLeft(spelling(fit.Slot("x")), "vV")
	}
	_, f.vague = cut("form.newer")
	if fit, ok := cut("form.suite"); ok {
		suite := fit.Slot("x").Words()
		f.from(suite[strings.Index(suite, "=")+1:])
		f.vague = false
	} else if _, ok := cut("form.backports"); ok || f.vague {
		f.From, f.vague = action.Backports, !ok
	}
	return f, rest.Bare()
}

// ownForm divides one word such as vim=2:9.1 or vim/trixie-backports, and adds what it says to a form.
func (r *reader) ownForm(word match.Token, f form, c clause) (name string, _ form, ok bool) {
	if word.Mark || word.IsFlag() || r.w("address").Is(word) {
		return "", f, false
	}
	if name, version, ok := strings.Cut(spelling(match.Span{word}), "="); ok && name != "" {
		f.version = strings.TrimRight(strings.TrimPrefix(strings.Trim(version, `"'`), "="), "*")
		f.version = cmp.Or(strings.TrimRight(f.version, ".-"), "=")
		return match.Fold(name), f, true
	}
	name, suite, ok := strings.Cut(word.Word, "/")
	if !ok || name == "" || !r.w("form.release").Is(match.Token{Word: suite}) && !(c.pasted && action.Suite(suite).Check() == nil) {
		return "", f, false
	}
	f.from(suite)
	return name, f, true
}

// formed is the filling of an install whose words have a form or a file. It reports false for plain names.
func (r *reader) formed(s match.Span, c clause) (filling, bool) {
	if fit, ok := r.w("form.divided").Match(s); ok && !c.pasted {
		if first, ok := r.formed(fit.Slot("first"), c); ok && first.worth > 0 {
			return r.andInstall(first, r.wanted(fit.Slot("second"), c)), true
		}
	}
	shared, rest := r.sharedForm(s)
	all := newThings()
	var parts []action.Action
	add := func(t things, f form) {
		if all.Reading, all.Action = all.with(t.Reading), cmp.Or(all.Action, t.Action); f.version != "" && len(t.packages) > 1 {
			all.Action = unclear("%s", r.say("which-version")).Action
		}
		all.packages, all.complaint = unique(slices.Concat(all.packages, t.packages)), all.complaint || t.complaint
		if len(t.packages) > 0 {
			parts = joinForms(parts, f.of(t.packages))
		}
	}
	var plain match.Span
	for _, word := range rest {
		t, f := newThings(), shared
		if path, isFile := r.paths[word.Word]; isFile {
			f = form{Install: action.Install{Recommends: shared.Recommends}}
			r.addFile(&t, &f, path)
		} else if name, own, ok := r.ownForm(word, shared, c); ok {
			f = own
			r.addLiteral(&t, r.Words.Split(name))
		} else {
			plain = append(plain, word)
			continue
		}
		add(t, f)
	}
	if len(plain) == len(s.Bare()) || len(rest) == 0 {
		return filling{}, false
	}
	if len(plain) < len(rest) {
		plain = r.w("form.spare").TrimEnd(r.w("form.spare").TrimStart(plain))
	}
	if plain = plain.Bare(); len(plain) > 0 && !r.w("form.spare").Covers(plain) {
		add(r.formedThings(plain, shared, c), shared)
	}
	if slices.ContainsFunc(parts, func(a action.Action) bool { return action.OwnersAlone(a) != "" }) {
		for i := range all.Guesses {
			all.Guesses[i].Rivals = nil // a form is for the package that it stands beside
		}
	}
	if shared.vague && (!all.Exact && !r.w("form.kernel").Fits(plain) || r.w("everyday").Covers(plain)) {
		return filling{}, false // "a later train"
	}
	f := r.filling(all, s).sureIf(!shared.vague)
	if f.Action == nil && f.worth > 0 {
		f.Action = action.Join(parts...)
	}
	return f, true
}

// andInstall joins the filling of an install that has a form to that of another.
func (r *reader) andInstall(first, second filling) filling {
	if names, _ := second.value.([]string); second.worth == 0 {
		return second
	} else if second.Action == nil {
		packages, _ := action.ParsePackages(names...)
		second.Action = action.Install{Packages: packages}
	}
	return filling{Reading: r.both(first.Reading, second.Reading), worth: min(first.worth, second.worth)}
}

// formedThings reads the names beside a shared form. The catalogue may not know what another suite or architecture has.
func (r *reader) formedThings(s match.Span, f form, c clause) things {
	t := newThings()
	if kernel := "linux-image-" + runtime.GOARCH; r.w("form.kernel").Fits(s) && r.isPackage(kernel) {
		r.addLiteral(&t, r.Words.Split(kernel))
		t.Exact = false
		return t
	}
	words := slices.DeleteFunc(slices.Clone(s), func(t match.Token) bool { return t.Mark || r.w("things.and").Is(t) })
	unnamed := func(word match.Token) bool {
		_, err := action.ParsePackage(word.Word)
		return err != nil || r.w("english").Is(word) || r.w("not-a-name").Is(word) || r.w("trouble").Is(word)
	}
	elsewhere := f.From != "" && !f.vague || f.Suite != "" || f.foreign
	if !elsewhere || slices.ContainsFunc(words, unnamed) || len(r.runs(words, nil)) < len(words) {
		return r.things(s, nil, c)
	}
	for _, word := range words {
		r.addLiteral(&t, match.Span{word})
	}
	return t
}

// addLiteral takes one word for a package's name, unless the catalogue is sure that it stands for another.
func (r *reader) addLiteral(t *things, s match.Span) {
	name, architecture, foreign := catalogue.CutArchitecture(s.Words())
	if found := r.match(r.Words.Split(name), catalogue.Any, nil); found.Exact {
		name = found.Name
	}
	if foreign && !catalogue.Native(architecture) {
		name += ":" + architecture
	}
	r.take(t, s.Words(), catalogue.Match{Entry: catalogue.Entry{Name: name}, Found: true, Exact: true, How: catalogue.ByName})
}

// of returns the action that has packages in the form.
func (f form) of(packages []action.Package) action.Action {
	a := f.Install
	for _, p := range packages {
		if foreign, err := action.ParsePackage(p.String() + ":i386"); err == nil && f.foreign && !catalogue.Native("i386") {
			p = foreign
		}
		if a.Packages = append(a.Packages, p); f.version != "" {
			a.Versions = map[action.Package]action.Version{p: action.Version(f.version)}
		}
	}
	if f.again && action.OwnersAlone(a) == "" {
		return action.Reinstall{Packages: a.Packages}
	}
	return a
}

func joinForms(parts []action.Action, next action.Action) []action.Action {
	for i, part := range parts {
		if both := merged(part, next); both != nil {
			parts[i] = both
			return parts
		}
	}
	return append(parts, next)
}

// mergedForms is merged, for the actions that have forms.
func mergedForms(a, b action.Action, packages []action.Package) action.Action {
	switch first := a.(type) {
	case action.Install:
		second := b.(action.Install)
		versions, sameVersions := united(first.Versions, second.Versions)
		files, sameFiles := united(first.Files, second.Files)
		if sameVersions && sameFiles && first.From == second.From && first.Suite == second.Suite && reflect.DeepEqual(first.Recommends, second.Recommends) {
			first.Packages, first.Versions, first.Files = packages, versions, files
			return first
		}
	case action.Remove:
		if first.Purge == b.(action.Remove).Purge {
			return action.Remove{Packages: packages, Purge: first.Purge}
		}
	case action.Reinstall:
		return action.Reinstall{Packages: packages}
	case action.Downgrade:
		if versions, same := united(first.Versions, b.(action.Downgrade).Versions); same {
			return action.Downgrade{Packages: packages, Versions: versions}
		}
	}
	return nil
}

// united returns the entries of both maps, and whether they agree.
func united[V comparable](a, b map[action.Package]V) (all map[action.Package]V, agree bool) {
	if len(a) == 0 {
		return b, true
	}
	all = maps.Clone(a)
	for p, value := range b {
		if old, twice := all[p]; twice && old != value {
			return nil, false
		}
		all[p] = value
	}
	return all, true
}

// purged is the filling of a purge, which is of packages even where a setup brought them. What is left
// of a removed package may be in no catalogue.
func (r *reader) purged(s match.Span, c clause) filling {
	setUp := r.SetUp
	r.SetUp = nil
	f := r.discarded(s, c)
	r.SetUp = setUp
	if p, err := action.ParsePackage(s.Words()); err == nil && len(f.Missing) == 1 && !r.w("english").Fits(s) {
		return filled([]string{p.String()}, guessed)
	}
	return f
}

// older is the filling of a downgrade: "vim", "vim=9.0" or "vim to 9.0".
func (r *reader) older(s match.Span, c clause) filling {
	version := ""
	if fit, ok := r.w("form.older").Match(s); ok {
		s, version = fit.Slot("x"), strings.TrimLeft(spelling(fit.Slot("version")), "vV")
	} else if name, f, ok := r.ownForm(s[0], form{}, c); ok && len(s) == 1 && f.version != "" {
		s, version = r.Words.Split(name), f.version
	} else if f, ok := r.formed(s, c); ok {
		return f // "downgrade vim/stable" is an install from there
	}
	f := r.outdated(s, c)
	if names, _ := f.value.([]string); f.Action == nil && version != "" && len(names) > 1 {
		f.Action = unclear("%s", r.say("which-version")).Action
	} else if packages, err := action.ParsePackages(names...); f.Action == nil && version != "" && len(names) == 1 && err == nil {
		f.Action = action.Downgrade{Packages: packages, Versions: map[action.Package]action.Version{packages[0]: action.Version(version)}}
	}
	return f
}

// renewed is the filling of a reinstall. With a file or a version, that is an install.
func (r *reader) renewed(s match.Span, c clause) filling {
	if _, formed := r.formed(s, c); !formed {
		return r.outdated(s, c)
	}
	f, _ := r.formed(slices.Concat(match.Span{{Word: "--reinstall"}}, s), c)
	return f
}
