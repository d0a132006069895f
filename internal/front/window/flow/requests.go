package flow

import (
	"context"
	"fmt"
	"strings"

	"reeve/internal/agent/chat"
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
	"reeve/internal/language"
	"reeve/internal/query"
	"reeve/internal/request"
)

// Submit is Enter in the prompt. It starts a request, and never answers a
// question. A request that is already running for the same words carries on.
func (c *Controller) Submit() {
	c.update(func(s *State) {
		words := strings.TrimSpace(s.Prompt)
		switch {
		case words == "" || s.Committed || c.current != nil && !s.Asking:
		case s.Asking:
			c.start(func(ctx context.Context) error { return c.answer(ctx, words) })
			s.said(words)
		default:
			c.reset()
			c.start(c.inSession(func(ctx context.Context, session *request.Session) error { return c.read(ctx, session, words) }))
		}
	})
}

// SetAsking begins or ends a conversation with the agent.
func (c *Controller) SetAsking(asking bool) {
	c.update(func(s *State) {
		if asking != s.Asking && !s.Committed {
			c.reset()
			s.Asking = asking
		}
	})
}

// Install reviews the installation of a package that a search found.
func (c *Controller) Install(name string) {
	packages, err := action.ParsePackages(name)
	c.exactly("install "+name, action.Install{Packages: packages}, err)
}

// CanUndo reports whether Undo is worth offering for a change.
func CanUndo(c protocol.Change) bool {
	return c.Outcome == protocol.OnTrial || c.Outcome == protocol.Applied && c.UndoneBy == 0
}

// Undo reviews the undoing of a change.
func (c *Controller) Undo(change int) {
	c.exactly(fmt.Sprint("undo ", change), action.Undo{Change: change}, nil)
}

func (c *Controller) exactly(words string, a action.Action, invalid error) {
	c.begin(words, c.inSession(func(ctx context.Context, s *request.Session) error {
		if invalid != nil {
			return invalid
		}
		return c.perform(ctx, s, words, language.Reading{Action: a, Origin: language.Parser, Exact: true})
	}))
}

// Take follows an offer of the answer that is on the page. A fix is only reviewed. The prompt stays, so that Enter asks again.
func (c *Controller) Take(offer query.Offer) {
	c.begin(c.State().Prompt, c.inSession(func(ctx context.Context, s *request.Session) error {
		if offer.Query != nil {
			v, err := s.Ask(ctx, query.Person, offer.Query)
			return c.conclude(ctx, s, request.Job{}, request.Outcome{View: &v}, err)
		}
		job := request.Mend(offer.Fix)
		out, err := s.Do(ctx, job)
		return c.conclude(ctx, s, job, out, err)
	}))
}

// Keep makes the change on trial final.
func (c *Controller) Keep() {
	c.begin("", c.inSession(func(ctx context.Context, s *request.Session) error { return c.showChanged(s.Keep(ctx)) }))
}

// Consider reviews what another agent has proposed: one proposal, or a batch that can share a review.
func (c *Controller) Consider(batch ...request.Proposed) {
	c.begin("", c.inSession(func(ctx context.Context, s *request.Session) error { return c.consider(ctx, s, batch) }))
}

// ConsiderFirst reviews the first batch that waits. It reports false, and interrupts nothing, while the page is in use.
func (c *Controller) ConsiderFirst() bool {
	if s := c.State(); s.Progress != nil || s.Asking {
		return false
	}
	c.begin("", c.inSession(func(ctx context.Context, s *request.Session) error {
		waiting, err := s.Proposed()
		if len(waiting) > 0 {
			return c.consider(ctx, s, request.Batches(waiting)[0])
		} else if err == nil {
			c.add(Item{Text: "No proposal is waiting."})
		}
		return err
	}))
	return true
}

func (c *Controller) consider(ctx context.Context, s *request.Session, batch []request.Proposed) error {
	changed, err := s.Review(ctx, batch...)
	if !fault.Has(err, request.Apart) {
		return c.showChanged(changed, err)
	}
	c.show(func(s *State) { s.Items = nil })
	for _, p := range batch {
		if ctx.Err() != nil {
			break
		} else if err := c.showChanged(s.Review(ctx, p)); err != nil {
			c.add(problem(err))
		}
	}
	return ctx.Err()
}

// inSession gives work a session of its own, as each run of the command line has.
func (c *Controller) inSession(work func(context.Context, *request.Session) error) func(context.Context) error {
	return func(ctx context.Context) error {
		s, err := request.Open(front{c})
		if err != nil {
			return err
		}
		defer c.Refresh()
		defer s.Close()
		return work(ctx, s)
	}
}

func (c *Controller) read(ctx context.Context, s *request.Session, words string) error {
	reading, err := s.Understand(ctx, words)
	if reading.Secret {
		c.show(func(s *State) { s.Prompt = "" })
	}
	if err != nil {
		return err
	}
	return c.perform(ctx, s, words, reading)
}

func (c *Controller) perform(ctx context.Context, s *request.Session, words string, reading language.Reading) error {
	c.noteFiles(reading.Action)
	out, err := s.Perform(ctx, words, reading, 0)
	if out.Question && err == nil {
		c.show(func(s *State) { s.said(words) })
		return c.answer(ctx, words)
	}
	job, _ := request.JobOf(words, reading)
	return c.conclude(ctx, s, job, out, err)
}

// conclude shows what came of a job.
func (c *Controller) conclude(ctx context.Context, s *request.Session, job request.Job, out request.Outcome, err error) error {
	switch {
	case fault.Has(err, protocol.NeedsRoot) && job.Action != nil:
		// Nothing can be applied, but the person can still see what it would do.
		r, planErr := s.Preview(ctx, job)
		if planErr != nil || r.Nothing {
			return c.showChanged(request.Changed{Review: r}, planErr)
		}
		c.add(c.reviewed(r))
	case out.Changed != nil:
		if err = c.showChanged(*out.Changed, err); err == nil {
			return c.offerRestarts(ctx, s, out.Changed.Change)
		}
	case err != nil:
	case out.View != nil:
		return c.showView(*out.View)
	default:
		c.add(Item{Kind: Done, Title: "Done", Text: out.Done})
	}
	return err
}

// said moves words from the prompt into the conversation.
func (s *State) said(words string) {
	s.Asking, s.Prompt = true, ""
	s.add(Item{Kind: Said, Text: secret.Scrub(words)})
}

// A conversation outlasts the request that began it, so it has a session of its own.
type conversation struct {
	*chat.Conversation
	session *request.Session
	end     func()
}

func (c *Controller) answer(ctx context.Context, words string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.conversation == nil {
		s, err := request.Open(front{c})
		if err != nil {
			return err
		}
		opened, end, err := chat.Open(c.ctx, s, chatFront{front{c}})
		if err != nil {
			s.Close()
			return err
		}
		c.conversation = &conversation{opened, s, end}
	}
	_, err := c.conversation.Ask(ctx, words)
	return err
}

func (c *Controller) endConversation() {
	if c.conversation != nil {
		c.conversation.end()
		c.conversation.session.Close()
		c.conversation = nil
	}
}
