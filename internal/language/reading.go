package language

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// The origins of a reading.
const (
	Parser = "parser"
	Model  = "model"
)

// A Reading is what some words were taken to mean.
type Reading struct {
	Action action.Action
	Origin string // Parser or Model

	// Exact says that every word was accounted for and nothing was guessed.
	// It can be false with no Guesses: the doubt is then about the sentence.
	Exact   bool
	Guesses []Guess

	// Unread lists the words that were not understood, and so were left out.
	Unread []string

	// Missing lists the things wanted that the catalogue lacks. Where it
	// lacks them all, the action is Unclear.
	Missing []string

	// Sought is the one thing that the person asked to install, where the
	// catalogue lacks it, and it could be a program's name.
	Sought string

	// Notes are whole sentences from the catalogue about what was wanted.
	Notes []string

	// Results are the best matches for a search or, where nothing fits, the nearest.
	Results []catalogue.Entry

	// Unknown says that the words are unclear for fitting no part of the
	// grammar, and not for a reason that their action gives.
	Unknown bool

	// Secret says that the words were refused for carrying a credential.
	// They must not be echoed, logged or sent anywhere.
	Secret bool

	short string // the words that would have been enough, for someone who asked how
}

// A Guess is a package that was chosen for words that do not name it.
type Guess struct {
	Said    string   `json:"said"`
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Others  []string `json:"others"` // the next best names

	// Rivals are the Others in full. They are close enough for the person to pick from.
	Rivals []catalogue.Entry `json:"-"`
}

// MarshalJSON returns the object that `reeve explain --json` prints: the
// action's own fields, "origin" and "exact"; "packages" for a search; and
// "guesses", "missing", "notes", "unread" and "near" where there are any.
func (r Reading) MarshalJSON() ([]byte, error) {
	fields, err := action.Encode(r.Action)
	if err != nil {
		return nil, err
	}
	var results, near []string
	for _, entry := range r.Results {
		near = append(near, entry.Name)
	}
	if _, search := r.Action.(action.Search); search {
		results, near = append([]string{}, near...), nil
	}
	more, err := json.Marshal(struct {
		Packages []string `json:"packages,omitzero"`
		Origin   string   `json:"origin"`
		Exact    bool     `json:"exact"`
		Guesses  []Guess  `json:"guesses,omitempty"`
		Missing  []string `json:"missing,omitempty"`
		Notes    []string `json:"notes,omitempty"`
		Unread   []string `json:"unread,omitempty"`
		Near     []string `json:"near,omitempty"`
	}{results, r.Origin, r.Exact, r.Guesses, r.Missing, r.Notes, r.Unread, near}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	fields[len(fields)-1] = ','
	return append(fields, more[1:]...), nil
}

func exactly(a action.Action) Reading { return Reading{Action: a, Exact: true} }

func perhaps(a action.Action) Reading { return Reading{Action: a} }

func refuse(reason string) Reading { return perhaps(action.Refuse{Reason: reason}) }

func unclear(format string, args ...any) Reading {
	reason := plain.Line(fmt.Sprintf(format, args...))
	if len(reason) > 500 {
		reason = plain.Clip(reason, 120)
	}
	return perhaps(action.Unclear{Reason: reason})
}

func (r Reading) sureIf(sure bool) Reading {
	r.Exact = r.Exact && sure
	return r
}

// passing records words that the reading leaves out. A verdict leaves out nothing, as it does nothing.
func (r Reading) passing(unread ...match.Span) Reading {
	for _, s := range unread {
		if s = s.Bare(); len(s) > 0 && r.acts() {
			r.Exact, r.Unread = false, append(slices.Clip(r.Unread), quote(s))
		}
	}
	return r
}

// with adds what another reading doubts and has to tell.
func (r Reading) with(other Reading) Reading {
	r.Exact = r.Exact && other.Exact
	r.Guesses, r.Unread = slices.Concat(r.Guesses, other.Guesses), slices.Concat(r.Unread, other.Unread)
	r.Missing, r.Notes = slices.Concat(r.Missing, other.Missing), unique(slices.Concat(r.Notes, other.Notes))
	return r
}

func (r Reading) is(kinds string) bool {
	return r.Action != nil && match.Among(string(r.Action.Kind()), kinds)
}

// has reports whether any part of the action is of one of those kinds.
func (r Reading) has(kinds string) bool {
	return slices.ContainsFunc(action.Each(r.Action), func(part action.Action) bool { return perhaps(part).is(kinds) })
}

// acts reports whether the reading is of something to do, or to show.
func (r Reading) acts() bool { return r.Action != nil && r.Action.Kind().Class() != action.Verdict }

// changes reports whether the reading would change the machine or the desktop.
func (r Reading) changes() bool { return r.Action != nil && r.Action.Kind().Class() <= action.Desktop }

// quote returns words as they are to be shown to the person.
func quote(s match.Span) string { return plain.Clip(s.Typed(), 80) }

func unique[T comparable](all []T) []T {
	var out []T
	for _, v := range all {
		if !slices.Contains(out, v) {
			out = append(out, v)
		}
	}
	return out
}
