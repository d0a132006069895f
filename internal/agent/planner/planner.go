// Package planner has a model read the words that the parser could not. The
// model has no tools: it answers with one action, from real packages only.
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"reeve/internal/agent/confined"
	"reeve/internal/agent/model"
	"reeve/internal/agent/provider"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/genome"
	"reeve/internal/core/secret"
	"reeve/internal/language"
)

// An Input is all that a model's request can be made of, beside the words, and
// the means to send it.
type Input struct {
	Now       time.Time // on the person's clock
	Catalogue func() (*catalogue.Catalogue, error)
	Genome    genome.Genome
	Recent    action.Package // what "it" may mean; zero for nothing
	Profile   Profile        // from MachineProfile; an invalid one is left out
	// Installed, which may be nil, lets the model name a package that is on the
	// machine and not in the catalogue. What it knows is not sent.
	Installed func(name string) bool

	// Person, Egress, Badge and Notice are as in confined.Options.
	Person account.Account
	Egress *egress.Client
	Badge  func(egress.Badge)
	Notice func(sentence string)

	// ShowOnly, if set, takes the body that would be sent first, byte for byte,
	// and a line feed. Nothing is sent, and Read returns ErrShown.
	ShowOnly io.Writer
}

// ErrShown is what Read returns when it has done what ShowOnly asks.
var ErrShown = errors.New("the request was shown, and not sent")

// Read returns the action that the person's model takes the words to mean. It
// is never exact, and must be given the agent principal. Words that hold a
// credential are refused unsent, as by the parser. Where no model is set, the
// fault has the code provider.Unset.
func Read(ctx context.Context, words string, in Input) (language.Reading, error) {
	s := NewSession(in)
	defer s.Close()
	return s.Read(ctx, words)
}

// A Session reads several requests with one agent. No request knows of another.
type Session struct {
	in    Input
	model *confined.Model
}

// NewSession returns a session, which starts nothing until it is used.
func NewSession(in Input) *Session {
	in.Catalogue = sync.OnceValues(in.Catalogue)
	return &Session{in: in}
}

// Close ends the session's agent.
func (s *Session) Close() {
	if s.model != nil {
		s.model.Close()
	}
}

// Read is the package's Read.
func (s *Session) Read(ctx context.Context, words string) (language.Reading, error) {
	in := s.in
	settings, err := provider.Load(in.Person)
	switch {
	case err != nil:
	case len(words) > language.MaxRequest:
		err = fault.Usage("cannot ask the model: the request is %d bytes long, and the limit is %d", len(words), language.MaxRequest).
			Then("Ask in fewer words.")
	case language.CarriesSecret(words) || secret.Looks(words):
		refusal := action.Refuse{Reason: "the request seems to hold a password or a token, so it was sent nowhere"}
		return language.Reading{Action: refusal, Origin: language.Parser, Secret: true}, nil
	default:
		err = provider.CheckKeyless(in.Person, []byte(words))
	}
	if err == nil && s.model == nil && in.ShowOnly == nil {
		s.model, err = confined.Start(ctx, confined.Options{Person: in.Person, Settings: settings, Egress: in.Egress, Badge: in.Badge, Notice: in.Notice})
	}
	if err != nil {
		return language.Reading{}, err
	}
	if in.ShowOnly != nil {
		return language.Reading{}, in.show(settings.Endpoint(), words)
	}
	return in.read(words, settings.Endpoint().Room(), func(r model.Request) (action.Action, error) { return s.model.Choose(ctx, r) })
}

func (in Input) show(endpoint model.Endpoint, words string) error {
	request, _, err := in.opening(words, in.candidates(words), endpoint.Room()).Fit(endpoint.Room())
	if err != nil {
		return err
	}
	body, err := endpoint.Body(request)
	if err == nil {
		_, err = fmt.Fprintf(in.ShowOnly, "%s\n", body)
	}
	return cmp.Or(err, ErrShown)
}

// maxResults is the number of matches that a search gives.
const maxResults = 10

// read is the conversation, with ask standing for the model.
func (in Input) read(words string, room int, ask func(model.Request) (action.Action, error)) (language.Reading, error) {
	a, err := ask(in.opening(words, in.candidates(words), room))
	if err != nil {
		return language.Reading{}, err
	}
	reading := language.Reading{Action: a}
	if search, ok := a.(action.Search); ok {
		c, err := in.Catalogue()
		if err != nil {
			return language.Reading{}, err
		}
		reading.Results = c.Search(search.Query, maxResults)
	} else if len(packagesOf(a)) > 0 {
		if reading, err = in.ground(words, a, ask); err != nil {
			return language.Reading{}, err
		}
	}
	reading.Origin = language.Model
	return reading, action.Validate(reading.Action)
}
