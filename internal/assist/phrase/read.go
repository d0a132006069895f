// Package phrase reads a request in ordinary English as one action, with no
// model. What it cannot account for is Unclear, or is marked as not exact:
// doubt never becomes a change.
package phrase

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/plain"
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
}

// Read returns the action that the words ask for; it is always valid. The
// error is for a catalogue that cannot be opened, or for a request past a limit.
func Read(words string, c Context) (Reading, error) {
	if len(words) > MaxRequest {
		return Reading{}, fault.Usage("cannot read the request: it is %d bytes long, and the limit is %d", len(words), MaxRequest).
			Then("Ask in fewer words.")
	}
	r := reader{Context: c, answers: map[question]catalogue.Match{}}
	reading := r.request(words)
	if r.err != nil {
		return Reading{}, r.err
	}
	if err := action.Validate(reading.Action); err != nil {
		reading = unclear("%v", errors.Unwrap(err))
	}
	reading.Origin = Parser
	return reading, nil
}

// A reader holds the state of one call of Read. Its first error ends the
// reading: from then on nothing is found.
type reader struct {
	Context
	opened  *catalogue.Catalogue
	answers map[question]catalogue.Match
	err     error
}

func (r *reader) catalogue() (*catalogue.Catalogue, bool) {
	if r.opened == nil && r.err == nil {
		r.opened, r.err = r.Catalogue()
	}
	return r.opened, r.err == nil
}

func (r *reader) tooMany() Reading {
	r.err = fault.Usage("cannot read the request: it names more than %d packages", action.MaxPackages).
		Then("Split it into several requests.")
	return notUnderstood()
}

func (r *reader) request(words string) Reading {
	switch {
	case CarriesSecret(words):
		reading := refuse("the request seems to hold a password or a token; ask again without it, and reeve will prompt for one where it needs one")
		reading.Secret = true
		return reading
	case !utf8.ValidString(words):
		return unclear("the request is not UTF-8 text")
	case strings.ContainsFunc(words, func(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) }):
		return unclear("the request holds a control character")
	}
	s := split(words)
	if !s.has("wifi network ssid hotspot join pair bluetooth schedule calendar event") { // where they may be part of a name
		s = slices.DeleteFunc(s, isPicture)
	}
	if whole := s.bare(); len(whole) == 1 && whole[0].quoted {
		s = split(whole[0].text)
	}
	switch {
	case len(s.bare()) == 0:
		return unclear("the request has no words")
	case len(s) > maxTokens && s[:12].holds("<install>|<remove>"):
		return r.tooMany()
	case len(s) > maxTokens:
		return unclear("the request is too long to read without a model")
	}
	if reading, ok := r.pasted(s); ok {
		return reading
	}
	if hasShellSyntax(s) {
		if isQuestion(newClause(s).span) {
			return exactly(action.Question{})
		}
		return refuse(noShell)
	}
	reading := r.sentence(s)
	if again, changed := mended(s); changed && reading.is("unclear question") && len(reading.Missing) == 0 {
		// A second try needs a firmer result than the first: slips can be found in anything.
		second := r.sentence(again)
		if second.Action.Kind().Class() != action.Verdict && (second.Exact || len(second.Guesses) > 0) {
			return second.sureIf(false)
		}
	}
	return reading
}

// A rule reads the clauses that fit its pattern. It may still decline one, by
// returning the zero Reading.
type rule struct {
	pattern string
	read    func(slots) Reading
}

// first returns the reading of the first rule that takes the span.
func first(s span, rules []rule) Reading {
	for _, rule := range rules {
		if m, ok := s.match(rule.pattern); ok {
			if reading := rule.read(m); reading.Action != nil {
				return reading
			}
		}
	}
	return Reading{}
}

// means is the read function of a rule that needs nothing from the words.
func means(reading Reading) func(slots) Reading { return func(slots) Reading { return reading } }

// unsure makes a read function's readings inexact.
func unsure(read func(slots) Reading) func(slots) Reading {
	return func(m slots) Reading { return read(m).sureIf(false) }
}

func exactly(a action.Action) Reading { return Reading{Action: a, Exact: true} }

func perhaps(a action.Action) Reading { return Reading{Action: a} }

func (r Reading) sureIf(sure bool) Reading {
	r.Exact = r.Exact && sure
	return r
}

func (r Reading) is(kinds string) bool {
	return r.Action != nil && among(string(r.Action.Kind()), kinds)
}

func refuse(reason string) Reading { return perhaps(action.Refuse{Reason: reason}) }

func unclear(format string, args ...any) Reading {
	reason := plain.Line(fmt.Sprintf(format, args...))
	if len(reason) > 500 {
		reason = plain.Clip(reason, 120)
	}
	return perhaps(action.Unclear{Reason: reason})
}

func notUnderstood() Reading {
	reading := unclear(`these words are not a request that reeve knows; try "install ripgrep", "remove vlc", "search markdown editor", "set up printing" or "undo"`)
	reading.Unknown = true
	return reading
}
