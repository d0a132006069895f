package turn

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/assist/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/fault"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/layout"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/secret"
	"reeve/internal/request"
	"reeve/internal/request/box"
	"reeve/internal/request/provider"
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
	var b *box.Box
	if err = s.BecomePerson(); err == nil {
		b, err = box.Start(ctx, box.Options{Person: s.Person, Settings: settings, Egress: out, Notice: front.Notice})
	}
	if err != nil {
		out.Close()
		return nil, nil, err
	}
	dir, _ := os.Getwd()
	c = New(Options{Person: s.Person, Policy: rules, Dir: dir, Front: front, Model: b, Egress: out,
		Machine: &machine{session: s, front: front, unattended: rules.Autonomy >= int(policy.System)}})
	stop := c.startServers(ctx)
	s.Speaker = policy.Agent
	return c, func() {
		s.Speaker = ""
		stop()
		b.Close()
		out.Close()
	}, nil
}

// A machine is a session as a Machine.
type machine struct {
	session    *request.Session
	front      Front
	unattended bool // the owner has yet to be asked for the authority that the policy offers
}

func (m *machine) Scrub(ctx context.Context, text string) (string, error) {
	return ScrubValues(ctx, m.session, text)
}

// ScrubValues removes the registered secrets from text. It asks the keeper only
// where there are some that this process may not read, and refuses where the
// keeper may not either.
func ScrubValues(ctx context.Context, s *request.Session, text string) (string, error) {
	set, unreadable := secret.Machine().Load()
	if unreadable == nil {
		return set.ScrubValues(text), nil
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	// A call is bounded, so a long text goes in pieces, and then again with other seams.
	const piece = 128 << 10
	for _, first := range []int{piece, piece / 2} {
		var clean strings.Builder
		for rest, size := text, first; rest != ""; size = piece {
			size = len(strings.ToValidUTF8(rest[:min(size, len(rest))], ""))
			var reply protocol.Scrub
			if err := s.Call(ctx, "Scrub", protocol.Scrub{Text: rest[:size], ValuesOnly: true}, &reply); err != nil {
				return "", err
			} else if reply.ShapesOnly {
				return "", unreadable
			}
			clean.WriteString(reply.Text)
			rest = rest[size:]
		}
		whole := len(text) <= piece
		if text = clean.String(); whole {
			break
		}
	}
	return text, nil
}

func (m *machine) Secret(ctx context.Context, handle, program string) ([]byte, error) {
	real, err := filepath.EvalSymlinks(program)
	if err != nil {
		return nil, fault.Failed("cannot run %s: it is not there", program)
	}
	var lent protocol.Lent
	err = m.session.CallAsOwner(ctx, "LendSecret", protocol.LendSecret{Name: handle, Program: real}, &lent)
	return lent.Value, err
}

func (m *machine) Search(ctx context.Context, query string, limit int) (found []catalogue.Entry, caveats []string, err error) {
	c, err := m.session.Catalogue(ctx)
	if err != nil {
		return nil, nil, err
	}
	found, caveats = m.session.Search(ctx, c, query, limit)
	return found, caveats, nil
}

func (m *machine) Status(ctx context.Context, packages []action.Package) (protocol.Status, error) {
	return m.session.Status(ctx, protocol.Packages{Packages: packages})
}

func (m *machine) History(ctx context.Context) ([]protocol.Change, error) {
	history, err := m.session.History(ctx)
	return history.Changes, err
}

func (m *machine) Act(ctx context.Context, a action.Action, words, tainted string) (string, error) {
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
