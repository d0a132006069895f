package chat

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"reeve/internal/agent/confined"
	"reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/desktop"
	"reeve/internal/query"
	"reeve/internal/request"
)

// Open starts a conversation with the person's model, on the real machine.
// Under sudo the process becomes the person, for good. The session stays the
// caller's, and its front reviews the actions that the model proposes. The
// caller must call end.
func Open(ctx context.Context, s *request.Session, front Front) (c *Conversation, end func(), err error) {
	rules, err := policyfile.Load(layout.Policy)
	if err != nil {
		return nil, nil, err
	}
	settings, err := provider.Load(s.Person)
	if err != nil {
		return nil, nil, err
	}
	out, err := egress.Connect(ctx, s.Person) // as root, if it can be, to know the registered secrets
	if err != nil {
		return nil, nil, err
	}
	out.Announce = front.Badge
	var b *confined.Model
	if err = s.BecomePerson(); err == nil {
		b, err = confined.Start(ctx, confined.Options{Person: s.Person, Settings: settings, Egress: out, Notice: front.Notice})
	}
	if err != nil {
		out.Close()
		return nil, nil, err
	}
	dir, _ := os.Getwd()
	c = New(Options{Person: s.Person, Policy: rules, Dir: dir, Front: front, Model: b, Egress: out, Offer: offer(ctx, rules),
		Machine: &sessionMachine{session: s, front: front, unattended: rules.Autonomy >= int(policy.System)}})
	if s.Heard {
		c.taint.Add(provenance.Label{Kind: provenance.Speech, Source: "from the microphone", Class: policy.Request})
	}
	stop := c.startServers(ctx)
	s.Keeper.Speaker = policy.Agent
	return c, func() {
		s.Keeper.Speaker = ""
		stop()
		b.Close()
		out.Close()
	}, nil
}

// offer admits the actions that this machine, as it is now, can do for the agent.
func offer(ctx context.Context, rules policy.Policy) func(action.Action) bool {
	offerable, lacks := request.Offerable(rules, policy.Agent), desktop.Lacks(ctx)
	return func(a action.Action) bool { return offerable(a) && !slices.Contains(lacks, a.Kind()) }
}

// A sessionMachine is a session as a Machine.
type sessionMachine struct {
	session    *request.Session
	front      Front
	unattended bool // the owner has yet to be asked for the authority that the policy offers
}

func (m *sessionMachine) Scrub(ctx context.Context, text string) (string, error) {
	return m.session.Keeper.ScrubValues(ctx, text)
}

func (m *sessionMachine) Secret(ctx context.Context, handle, program string) ([]byte, error) {
	real, err := filepath.EvalSymlinks(program)
	if err != nil {
		return nil, fault.Failed("cannot run %s: it is not there", program)
	}
	lent, err := m.session.Keeper.LendSecret(ctx, protocol.LendSecret{Name: handle, Program: real})
	return lent.Value, err
}

func (m *sessionMachine) Ask(ctx context.Context, q query.Query) (query.View, error) {
	return m.session.Ask(ctx, query.Agent, q)
}

func (m *sessionMachine) Act(ctx context.Context, a action.Action, words, tainted string) (string, error) {
	job := request.Job{Request: protocol.Request{
		Action: &action.Box{Action: a}, Words: plain.Clip(words, protocol.MaxRequest/4), Principal: policy.Agent, Tainted: tainted != "",
	}}
	if job.Tainted {
		job.Doubt = "a model chose it after reading untrusted content: " + tainted
		m.session.Taint(ctx)
	} else if _, theme := a.(action.Theme); m.unattended && a.Kind().Class() == action.Change && !theme {
		m.unattended = false
		if err := m.session.OpenAuthority(ctx); err != nil && !fault.Has(err, protocol.NeedsRoot) && ctx.Err() == nil {
			m.front.Notice(sentence(err.Error()) + ". Each change will be asked for.")
		}
	}
	out, err := m.session.Do(ctx, job)
	switch {
	case out.Changed != nil && out.Changed.Change != nil:
		m.front.Changed(out.Changed.Change)
		return fmt.Sprintf("Change %d, %s: %s.", out.Changed.Change.ID, out.Changed.Change.Title, out.Changed.Change.Outcome), err
	case err != nil:
		return "", err
	case out.Changed != nil:
		return "Nothing to do. " + out.Changed.Review.Summary, nil
	}
	m.front.Notice(out.Done) // it may name a device, so it is for the person alone
	return "Done.", nil
}
