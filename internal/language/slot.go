package language

import (
	"strconv"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/language/en/event"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
)

// What one word in a typed slot is worth, where a word that a rule spells out is worth 1.
const (
	listed   = 0.98 // it is in a closed table
	present  = 0.95 // the machine has it
	named    = 0.9  // the catalogue has it
	guessed  = 0.6
	free     = 0.5 // it is a name that nothing can check
	searched = 0.4
	weak     = 0.35 // it is a guess from a ranking
	unknown  = 0.1
)

// A filling is what a slot's words resolve to. The zero filling declines them.
type filling struct {
	// Reading has the doubts. Its action, if it has one, stands in for the rule's.
	Reading
	value any
	worth float64
}

func filled(value any, worth float64) filling { return filling{Reading{Exact: true}, value, worth} }

func (f filling) sureIf(sure bool) filling {
	f.Reading = f.Reading.sureIf(sure)
	return f
}

// A slotType resolves the words of a typed slot.
type slotType struct {
	most float64 // that a word can be worth
	fill func(*reader, match.Span, clause) filling
}

func slotTypeCalled(name string) slotType {
	switch name {
	case "wanted": // packages to install
		return slotType{named, (*reader).wanted}
	case "hinted": // the same after a verb such as "get", which may be about anything
		return slotType{named, (*reader).hinted}
	case "bare": // the same with no verb
		return slotType{named, (*reader).bare}
	case "purpose": // something to do, which a package would serve
		return slotType{guessed, (*reader).purpose}
	case "command":
		return slotType{named, (*reader).command}
	case "like": // a program, in place of which another is wanted
		return slotType{named, (*reader).like}
	case "unwanted": // packages to remove
		return slotType{named, (*reader).unwanted}
	case "discarded": // the same after a verb such as "drop"
		return slotType{named, (*reader).discarded}
	case "purged": // the same, with their configuration
		return slotType{named, (*reader).purged}
	case "renewed": // packages to install again
		return slotType{named, (*reader).renewed}
	case "older": // packages to downgrade, perhaps with a version
		return slotType{named, (*reader).older}
	case "installed": // packages on the machine, by name
		return slotType{named, (*reader).installed}
	case "outdated": // the same, where a part of them would not do
		return slotType{named, (*reader).outdated}
	case "available": // packages in the catalogue
		return slotType{named, (*reader).available}
	case "asked": // packages that need not exist
		return slotType{named, (*reader).asked}
	case "query":
		return slotType{searched, (*reader).query}
	case "provided": // a command or a file, whose packages are searched for
		return slotType{named, (*reader).provided}
	case "rivalled": // a program, whose alternatives are searched for
		return slotType{named, (*reader).rivalled}
	case "capability":
		return slotType{listed, (*reader).capability}
	case "feature": // a capability that has no package of its name
		return slotType{listed, (*reader).feature}
	case "unit": // a service, after a verb that has other objects too
		return slotType{present, (*reader).unit}
	case "ailing": // a service that the machine has, where a symptom may be of anything
		return slotType{present, (*reader).ailing}
	case "daemon": // a service, where nothing else can be meant
		return slotType{present, (*reader).daemon}
	case "services": // one or more, of which each gets the rule's action
		return slotType{present, (*reader).services}
	case "capabilities": // likewise
		return slotType{listed, (*reader).capabilities}
	case "parts": // of the distribution's archive, of which each gets the rule's action
		return slotType{listed, (*reader).parts}
	case "source": // of packages, where nothing else can be meant
		return slotType{listed, (*reader).source}
	case "sources":
		return slotType{listed, (*reader).sources}
	case "known":
		return slotType{listed, (*reader).knownSource}
	case "vendor": // the same after a verb that has other objects too
		return slotType{guessed, (*reader).bareSource}
	case "offered": // packages of a source that may be off
		return slotType{named, (*reader).offered}
	case "exact": // one package to install, beyond doubt
		return slotType{named, (*reader).exactPackage}
	case "applications": // Flatpak's, from a remote that the rule names
		return slotType{named, (*reader).applications}
	case "flatpakked": // the same, from whichever has them
		return slotType{named, (*reader).anyRemotes}
	case "deployed":
		return slotType{named, (*reader).installedApplications}
	case "flatpaks":
		return slotType{listed, (*reader).everyApplication}
	case "remote":
		return slotType{present, (*reader).remoteName}
	case "opened": // ports, by number or by a service's name
		return slotType{listed, (*reader).toOpen}
	case "closed":
		return slotType{listed, (*reader).toClose}
	case "layout", "locale", "size", "hostname", "program":
		return settingSlot(name)
	case "zone":
		return slotType{present, (*reader).zone}
	case "package": // one, to ask about
		return slotType{named, (*reader).onePackage}
	case "culprit": // a program among other words
		return slotType{named, (*reader).culprit}
	case "text": // words that are kept as they were typed
		return slotType{named, (*reader).text}
	case "ssid":
		return slotType{free, (*reader).ssid}
	case "device":
		return slotType{free, (*reader).device}
	case "repository":
		return slotType{named, (*reader).repository}
	case "event":
		return slotType{listed, (*reader).event}
	case "number":
		return slotType{listed, (*reader).number}
	case "share": // a number from 0 to 1, or a percentage
		return slotType{listed, (*reader).share}
	case "change": // a change's number
		return slotType{listed, (*reader).change}
	case "generation":
		return slotType{listed, (*reader).generation}
	case "inputs": // of a flake
		return slotType{free, (*reader).inputs}
	case "run": // the mark of another program's change
		return slotType{listed, (*reader).run}
	case "past": // a time that has gone by
		return slotType{listed, (*reader).past}
	case "moved": // one package, which may have been removed
		return slotType{named, (*reader).moved}
	}
	panic("language: there is no slot of the type " + name)
}

func (r *reader) number(s match.Span, _ clause) filling {
	if n, ok := event.Number(strings.TrimSuffix(strings.TrimSuffix(s.Words(), "px"), "%")); ok {
		return filled(n, listed)
	}
	return filling{}
}

func (r *reader) share(s match.Span, c clause) filling {
	f := r.number(s, c)
	if n, ok := f.value.(float64); ok && (n > 1 || strings.HasSuffix(s.Words(), "%")) {
		f.value = n / 100
	}
	return f
}

func (r *reader) change(s match.Span, _ clause) filling {
	n, err := strconv.Atoi(strings.TrimPrefix(s.Words(), "#"))
	switch {
	case err != nil:
		return filling{}
	case n < 1:
		return filling{Reading: unclear("%s", r.say("change-number")), worth: listed}
	}
	return filled(n, listed)
}

func (r *reader) text(s match.Span, _ clause) filling { return filled(match.Plainly(s.Typed()), named) }

// ssid keeps a network's name exactly as it was typed.
func (r *reader) ssid(s match.Span, _ clause) filling {
	if quoted, ok := s.Quotation(); ok {
		f := filled(quoted, free)
		if len(s) > 1 {
			f.Exact, f.Unread = false, []string{quote(s.Cut(func(t match.Token) bool { return t.Quoted })[0])}
		}
		return f
	}
	if r.complains(s) {
		return filling{}
	}
	return filled(s.Typed(), free)
}

// device keeps a device's name as it was typed, without the kind of thing that it is: "my Sony XM5 headphones".
func (r *reader) device(s match.Span, c clause) filling {
	last := s[len(s)-1]
	if len(s) > 1 && r.w("gadget").Is(last) && last.Text == last.Word && s.Typed() != strings.ToLower(s.Typed()) {
		s = s[:len(s)-1]
	}
	return r.ssid(s, c).sureIf(!r.w("gadget").Covers(s))
}

// complains reports whether words that would be a name tell of trouble, and were not typed as a name.
func (r *reader) complains(s match.Span) bool {
	return r.w("trouble").In(s) && !s[len(s)-1].IsCapitalised()
}

// repository reads owner/name, or the address of that on GitHub.
func (r *reader) repository(s match.Span, _ clause) filling {
	address := match.Plainly(s[0].Text)
	for _, prefix := range []string{"https://", "http://", "www.", "github.com/", "github:"} {
		if len(address) > len(prefix) && strings.EqualFold(address[:len(prefix)], prefix) {
			address = address[len(prefix):]
		}
	}
	owner, path, _ := strings.Cut(address, "/")
	name, deeper, _ := strings.Cut(path, "/")
	switch {
	case r.w("path").In(s):
		return filling{}
	case strings.Contains(owner, ".") || deeper != "" && !strings.HasPrefix(deeper, "releases"):
		return filling{Reading: refuse(r.say("appimage-address")), worth: named}
	}
	return filled(owner+"/"+strings.TrimSuffix(name, ".git"), named).sureIf(!strings.Contains(deeper, "/"))
}

// event reads a calendar entry. A change to the machine is not one, whatever time it is given.
func (r *reader) event(s match.Span, _ clause) filling {
	e, ok := event.Read(r.Words, s, r.Now)
	switch {
	case !ok:
		return filling{}
	case len(e.Subject) > 0 && r.isJob(e.Subject):
		return filling{Reading: unclear("%s", r.say("later")), worth: listed}
	case e.Problem != "":
		return filling{Reading: unclear("%s", e.Problem), worth: listed}
	}
	return filling{Reading: Reading{Action: e.Calendar, Exact: e.Sure}, worth: listed}
}

// isJob reports whether words are something for the machine to do.
func (r *reader) isJob(s match.Span) bool {
	if r.w("calendar.job").Fits(s) {
		return true
	}
	if !r.w("calendar.order").Starts(s) {
		return false
	}
	reading := r.choose(grammar.Clause, clause{Span: s})
	return reading.Exact && reading.Action.Kind().Class() == action.Change
}
