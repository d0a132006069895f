// Package request takes one request from words to outcome. Every front end
// goes through it, and none has logic of its own.
package request

import (
	"cmp"
	"context"
	"io"
	"os"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/catalogue"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/client"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
	"reeve/internal/desktop"
	"reeve/internal/hosts"
	"reeve/internal/proposed"
	"reeve/internal/query"
	"reeve/internal/recent"
)

// A Front is the person's side of a session.
type Front interface {
	// Person answers the questions that come up along the way.
	desktop.Person
	// Interactive reports whether a person is there to answer them.
	Interactive() bool
	Progress(host.Progress)
	// Badge is shown before anything goes to a cloud.
	Badge(egress.Badge)
	// Approve shows a review, and returns nil only if it is approved. Otherwise
	// it returns a fault of the class Declined.
	Approve(context.Context, Approval) error
	// Authenticate makes ready for polkit to prompt, until done is called.
	Authenticate(context.Context) (done func())
}

// An Approval is a review that waits for an answer.
type Approval struct {
	Review    review.Review
	Principal policy.Principal
	// Doubt, if set, says why only a person can approve: "it is a guess". A
	// standing yes, such as the --yes flag, does not count then.
	Doubt string
	// Unattended says that the policy allows the change, so the review is only to be shown.
	Unattended bool
}

// Options say how words are to be read.
type Options struct {
	Model, NoModel bool      // always, or never, ask the model
	ShowSent       io.Writer // takes what would go to the model, in place of the model
	Catalogue      string    // a file to read in place of the host's catalogue
	Seeking        string    // the words of a search that is the session's only request
	Now            time.Time // zero for the present
}

// A Session is one person's dealings with reeve. It starts what it needs when
// first needed, and serves one request at a time.
type Session struct {
	Person  account.Account
	Options Options
	Keeper  *client.Client
	// KeepFailed keeps a change whose own new services do not start, without asking.
	KeepFailed bool
	// Heard says that the words came through a microphone, so they taint a conversation.
	Heard bool

	front     Front
	catalogue *catalogue.Catalogue
	debs      map[string]debFile // those of the last request, by their paths

	agent *client.Client // from OpenAuthority: the one connection on which the agent may act unattended
}

// Open returns a session for the person who runs this process, or who is behind its sudo.
func Open(front Front) (*Session, error) {
	person, err := account.Person()
	return &Session{Person: person, Keeper: client.New(front), front: front}, err
}

// Front returns the person's side.
func (s *Session) Front() Front { return s.front }

// Close ends the session. A standalone keeper stays only if it has a trial or a try to see out.
func (s *Session) Close() {
	if s.agent != nil {
		s.agent.Close()
	}
	s.Keeper.Close()
	s.closeDebs()
	if s.catalogue != nil {
		s.catalogue.Close()
	}
}

// Catalogue returns the catalogue, which stays the session's to close.
func (s *Session) Catalogue(ctx context.Context) (_ *catalogue.Catalogue, err error) {
	if s.catalogue == nil {
		s.catalogue, err = catalogue.Open(ctx, catalogue.Options{File: s.Options.Catalogue, Seeking: s.Options.Seeking, Report: s.front.Progress})
	}
	return s.catalogue, err
}

// BecomePerson gives up root for good, where there is a person behind it. A
// standalone keeper is started first, so that it is root's.
func (s *Session) BecomePerson() error {
	if s.IsPerson() {
		return nil
	}
	if err := s.Keeper.Start(); err != nil {
		return err
	}
	return s.Person.Become()
}

// IsPerson reports whether this process runs as the person.
func (s *Session) IsPerson() bool { return uint32(os.Geteuid()) == s.Person.UID }

// Ask answers a query, for an audience.
func (s *Session) Ask(ctx context.Context, audience query.Audience, q query.Query) (query.View, error) {
	asker := query.Asker{
		Audience: audience, Host: hosts.This(), Keeper: s.Keeper, Index: s, Report: s.front.Progress,
		Home: s.Person.HomeDir(), Proposed: proposed.Of(s.Person), Now: cmp.Or(s.Options.Now, time.Now()),
	}
	v, err := asker.Ask(ctx, q)
	if found, _ := v.Value.([]catalogue.Entry); len(found) > 0 && audience == query.Person {
		recent.Mention(s.Person, found[0].Name)
	}
	return v, err
}
