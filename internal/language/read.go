// Package language reads a request in ordinary words as one action, with no model. The words are data, in en/.
// What it cannot account for is Unclear, or is named and makes the reading inexact: doubt never becomes a change.
package language

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language/en"
	"reeve/internal/language/grammar"
	"reeve/internal/language/match"
	"reeve/internal/language/pasted"
	"reeve/internal/language/pasted/apterror"
)

// MaxRequest is the limit on a request, in bytes.
const MaxRequest = 4 << 10

// maxTokens bounds the work of matching. It leaves room for the longest list of packages.
const maxTokens = 200

// A Context is what words are read against.
type Context struct {
	// Now is the moment that dates count from, in the person's time zone.
	Now time.Time
	// Catalogue is called at most once, and only when a package must be found.
	Catalogue func() (*catalogue.Catalogue, error)
	// Installed, which may be nil, lets a request about what is on the
	// machine prefer a package that is there.
	Installed func(name string) bool
	// SetUp, which may be nil, reports whether a capability is on, so that
	// "remove docker" takes back what "install docker" did.
	SetUp func(capability string) bool
	// Unit, which may be nil, reports whether the machine has a service of that name. Its error says that it could
	// not look.
	Unit func(name string) (bool, error)
	// Zoneinfo, which may be nil, is the machine's time zone database.
	Zoneinfo fs.FS
	// Elsewhere, which may be nil, returns the package that another origin has for a name which the catalogue lacks.
	Elsewhere func(name string) (catalogue.Entry, bool)
	// IsSource, which may be nil, reports whether the machine knows a source of that name.
	IsSource func(action.SourceName) bool
	Flatpaks Flatpaks
	// Files, which may be nil, lets a request name a package by its path.
	Files Files
	// Root, which may be nil, is the machine's, for its lists of keyboard layouts and locales.
	Root fs.FS
}

// Read returns the action that the words ask for; it is always valid. The
// error is for a catalogue that cannot be opened, or for a request past a limit.
func Read(words string, c Context) (Reading, error) {
	if len(words) > MaxRequest {
		return Reading{}, fault.Usage("cannot read the request: it is %d bytes long, and the limit is %d", len(words), MaxRequest).
			Then("Ask in fewer words. A command's long output can go through a pipe: `COMMAND 2>&1 | reeve fix`.")
	}
	return newReader(load(), c).read(words)
}

// load reads the grammar. That is done for each request, and never at start-up.
func load() *grammar.Grammar {
	g, err := grammar.Load(en.Files(), pasted.Files())
	if err != nil {
		panic(err) // the files are part of the program
	}
	return g
}

// A reader holds the state of one call of Read. Its first error ends the
// reading: from then on nothing is found.
type reader struct {
	Context
	*grammar.Grammar
	opened  *catalogue.Catalogue
	answers map[question]catalogue.Match
	units   map[string]presence
	winners []grammar.Candidate // of each choice so far
	paths   map[string]string   // of the files, by the words that stand in for them
	sawFile bool
	err     error
}

func newReader(g *grammar.Grammar, c Context) *reader {
	return &reader{Context: c, Grammar: g, answers: map[question]catalogue.Match{}, units: map[string]presence{}}
}

func (r *reader) read(words string) (Reading, error) {
	reading := r.aboutFiles(words)
	if reading.Action == nil {
		reading = r.request(words)
	}
	if r.err != nil {
		return Reading{}, r.err
	}
	if err := action.Validate(reading.Action); err != nil {
		reading = unclear("%v", errors.Unwrap(err))
	}
	reading.Origin = Parser
	return reading, nil
}

// w returns the pattern of that name in the vocabulary.
func (r *reader) w(name string) match.Pattern { return r.Words.Named(name) }

// say returns a reason that rules and code share.
func (r *reader) say(name string) string { return r.w("say." + name).Text }

func (r *reader) catalogue() (*catalogue.Catalogue, bool) {
	if r.opened == nil && r.err == nil {
		r.opened, r.err = r.Catalogue()
	}
	return r.opened, r.err == nil
}

func (r *reader) tooMany() Reading {
	r.err = fault.Usage("cannot read the request: it names more than %d packages", action.MaxPackages).
		Then("Split it into several requests.")
	return r.notUnderstood()
}

func (r *reader) notUnderstood() Reading {
	reading := unclear("%s", r.say("unknown"))
	reading.Unknown = true
	return reading
}

func (r *reader) request(words string) Reading {
	switch {
	case carriesSecret(r.Words, words):
		reading := refuse(r.say("secret"))
		reading.Secret = true
		return reading
	case !utf8.ValidString(words):
		return unclear("the request is not UTF-8 text")
	}
	if printed := apterror.Lines(words); printed != "" {
		return exactly(action.Diagnose{Area: "packages", Printed: printed})
	}
	s := r.Words.Split(words)
	if reading := r.printed(words, s); reading.Action != nil {
		return reading
	} else if strings.ContainsFunc(words, isControl) {
		return unclear("the request holds a control character")
	}
	if !r.w("naming").In(s) { // where a picture may be part of a name
		s = slices.DeleteFunc(s, match.Token.IsPicture)
	}
	if whole := s.Bare(); len(whole) == 1 && whole[0].Quoted {
		s = r.Words.Split(whole[0].Text)
	}
	switch {
	case len(s.Bare()) == 0:
		return unclear("the request has no words")
	case len(s) > maxTokens && r.w("listing").In(s[:12]):
		return r.tooMany()
	case len(s) > maxTokens:
		return unclear("the request is too long to read without a model")
	}
	if reading := r.commandLines(s); reading.Action != nil {
		return reading
	}
	if pasted.HasShellSyntax(r.Words, s) {
		if r.newClause(s).is(grammar.Question) {
			return exactly(action.Question{})
		}
		return refuse(r.say("shell"))
	}
	reading := r.sentence(s)
	if again, changed := r.mended(s); changed && reading.is("unclear question") && len(reading.Missing) == 0 {
		// A second try needs a firmer result than the first: slips can be found in anything.
		if second := r.sentence(again); second.acts() && (second.Exact || len(second.Guesses) > 0) {
			return second.sureIf(false)
		}
	}
	if reading.Unknown {
		return r.nearest(s)
	}
	return reading
}

func isControl(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) }
