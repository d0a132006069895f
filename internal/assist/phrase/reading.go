package phrase

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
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

	// Missing lists the things wanted that the catalogue lacks. Where it
	// lacks them all, the action is Unclear.
	Missing []string

	// Sought is the one thing that the person asked to install, where the
	// catalogue lacks it, and it could be looked for elsewhere.
	Sought string

	// Notes are whole sentences from the catalogue about what was wanted.
	Notes []string

	// Results are the best matches for a search.
	Results []catalogue.Entry

	// Unknown says that the words are unclear for fitting no part of the
	// grammar, and not for a reason that their action gives.
	Unknown bool

	// Secret says that the words were refused for carrying a credential.
	// They must not be echoed, logged or sent anywhere.
	Secret bool
}

// A Guess is a package that was chosen for words that do not name it.
type Guess struct {
	Said    string   `json:"said"`
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Others  []string `json:"others"` // the next best names
}

// MarshalJSON returns the object that `reeve explain --json` prints: the
// action's own fields, "origin" and "exact"; "packages" for a search; and
// "guesses", "missing" and "notes" where there are any.
func (r Reading) MarshalJSON() ([]byte, error) {
	fields, err := action.Encode(r.Action)
	if err != nil {
		return nil, err
	}
	var results []string
	if _, search := r.Action.(action.Search); search {
		results = []string{}
		for _, entry := range r.Results {
			results = append(results, entry.Name)
		}
	}
	more, err := json.Marshal(struct {
		Packages []string `json:"packages,omitzero"`
		Origin   string   `json:"origin"`
		Exact    bool     `json:"exact"`
		Guesses  []Guess  `json:"guesses,omitempty"`
		Missing  []string `json:"missing,omitempty"`
		Notes    []string `json:"notes,omitempty"`
	}{results, r.Origin, r.Exact, r.Guesses, r.Missing, r.Notes}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	fields[len(fields)-1] = ','
	return append(fields, more[1:]...), nil
}
