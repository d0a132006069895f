package language

import (
	"cmp"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/flatpak"
	"reeve/internal/language/match"
)

// Flatpaks is what is known of a machine's Flatpak. The zero value knows nothing.
type Flatpaks struct {
	// Installed returns the IDs of the applications that a word may mean, or of all for "".
	Installed func(word string) []string
	// Remote returns the remote that has an application of that name, or "", and whether that remote is on.
	Remote func(word string) (remote string, on bool)
	// IsRemote reports whether the machine has a remote of that name, and it is on.
	IsRemote func(name string) bool
}

func (f Flatpaks) installed(word string) []string {
	if f.Installed == nil {
		return nil
	}
	return f.Installed(word)
}

func (f Flatpaks) remote(word string) (string, bool) {
	if f.Remote == nil {
		return "", false
	}
	return f.Remote(word)
}

func (f Flatpaks) isRemote(name string) bool { return f.IsRemote != nil && f.IsRemote(name) }

// applicationNames reads a list of applications. A name of several words is joined by hyphens. It returns
// nothing for words that are no list of names.
func (r *reader) applicationNames(s match.Span, c clause) (names []string) {
	known := func(word string) bool {
		remote, _ := r.Flatpaks.remote(word)
		return remote != "" || ident.CheckFlatpakID(word) == nil || flatpak.WellKnown(word) != "" || len(r.Flatpaks.installed(word)) > 0
	}
	for _, part := range r.listed(s) {
		part = r.w("flatpak.noun").TrimEnd(r.w("thing.article").TrimStart(part)).Bare()
		var words []string
		for _, token := range part {
			word := strings.TrimSuffix(strings.TrimPrefix(match.Plainly(token.Text), "app/"), ".flatpakref")
			if id, _, _ := strings.Cut(word, "/"); ident.CheckFlatpakID(id) == nil && (id == word || strings.HasSuffix(word, "/stable")) {
				words = append(words, id) // letter case matters in an ID
			} else {
				words = append(words, strings.Fields(token.Word)...)
			}
		}
		whole := strings.Join(words, "-")
		switch {
		case len(words) == 0, slices.ContainsFunc(part, match.Token.IsFlag), r.w("flatpak.never").In(part) && !known(whole):
			return nil
		case c.pasted, !known(whole) && !slices.ContainsFunc(words, func(word string) bool { return !known(word) }):
			names = append(names, words...)
		default:
			names = append(names, whole)
		}
	}
	if _, err := action.ParsePackages(names...); err != nil {
		return nil
	}
	return unique(names)
}

// applications keeps the names as they were said: only a remote can say what they mean.
func (r *reader) applications(s match.Span, c clause) filling {
	if names := r.applicationNames(s, c); len(names) > 0 {
		return filled(names, named)
	}
	return filling{}
}

// anyRemotes is the install of applications whose remote was not named. Flathub is a guess until it is on.
func (r *reader) anyRemotes(s match.Span, c clause) filling {
	var from string
	if c.pasted && len(s) > 1 && (s[0].Word == flatpak.Flathub || r.Flatpaks.isRemote(s[0].Text) ||
		!strings.Contains(s[0].Text, ".") && ident.CheckFlatpakID(s[1].Text) == nil) {
		from, s = s[0].Word, s[1:]
	}
	names := r.applicationNames(s, c)
	if len(names) == 0 {
		return filling{}
	} else if from != "" && from != flatpak.Flathub && !r.Flatpaks.isRemote(from) {
		return filling{Reading: unclear(r.say("flatpak.remote"), from), worth: named}
	}
	remote, _ := r.Flatpaks.remote(names[0])
	packages, _ := action.ParsePackages(names...)
	install := action.Install{Packages: packages, From: action.SourceName(cmp.Or(from, remote, flatpak.Flathub))}
	f := filling{Reading: exactly(install).sureIf(from != "" || r.Flatpaks.isRemote(string(install.From))), worth: named}
	if install.From.Check() != nil {
		install.From = "flatpak" // any remote
		f.Action = install
	}
	return f
}

// remoteName is Flathub, or one of the machine's remotes.
func (r *reader) remoteName(s match.Span, _ clause) filling {
	if name := s.Words(); name == flatpak.Flathub || r.Flatpaks.isRemote(name) {
		return filled(name, present)
	}
	return filling{}
}

// installedApplications gives IDs, so that no package of the same name is taken for one.
func (r *reader) installedApplications(s match.Span, c clause) filling {
	var ids []string
	for _, name := range r.applicationNames(s, c) {
		switch found := r.Flatpaks.installed(name); {
		case len(found) > 1:
			return filling{Reading: unclear(r.say("flatpak.several"), name, strings.Join(found, ", ")), worth: named}
		case len(found) == 1:
			ids = append(ids, found[0])
		case ident.CheckFlatpakID(name) == nil:
			ids = append(ids, name)
		default:
			return filling{Reading: unclear(r.say("flatpak.absent"), name), worth: guessed}
		}
	}
	if len(ids) == 0 {
		return filling{}
	}
	return filled(unique(ids), named)
}

// everyApplication stands for all that are installed. Past the limit of one action, the whole system's upgrade covers them.
func (r *reader) everyApplication(match.Span, clause) filling {
	switch ids := r.Flatpaks.installed(""); {
	case len(ids) == 0:
		return filling{Reading: unclear("%s", r.say("flatpak.none")), worth: listed}
	case len(ids) > action.MaxPackages:
		return filling{Reading: perhaps(action.Upgrade{}), worth: listed}
	default:
		return filled(ids, listed)
	}
}
