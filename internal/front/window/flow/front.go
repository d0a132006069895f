package flow

import (
	"context"
	"fmt"
	"time"

	"reeve/internal/agent/chat"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/request"
)

// A front is the page as a request.Front, for whichever request is running.
type front struct{ c *Controller }

func (f front) Interactive() bool { return true }
func (f front) Tell(text string)  { f.c.add(Item{Text: text}) }

// Authenticate has nothing to do: a desktop has its own polkit agent.
func (f front) Authenticate(context.Context) func() { return func() {} }

func (f front) Progress(p host.Progress) { f.c.show(func(s *State) { s.Progress = &p }) }

// Badge is shown even for a request that has been replaced, whose data may yet leave.
func (f front) Badge(b egress.Badge) {
	f.c.update(func(s *State) { s.Badge = fmt.Sprintf("Cloud: %s data goes to %s", b.Class, b.Host) })
}

func declined() error { return fault.Declined("cancelled").Unchanged() }

// settling keeps a question off the page after a yes, so that the second half
// of a double click finds no button to press.
const settling = 700 * time.Millisecond

// ask shows an item with its question, and returns nil only if the person agrees.
func (f front) ask(item Item, q Question) (Reply, error) {
	f.c.mu.Lock()
	wait := settling - time.Since(f.c.agreed)
	f.c.mu.Unlock()
	time.Sleep(wait)

	q.Title, q.replies = item.Title, make(chan Reply, 1)
	var ctx context.Context
	f.c.show(func(s *State) {
		ctx, s.Question = f.c.current.ctx, &q
		s.add(item)
	})
	if ctx == nil {
		return Reply{}, declined()
	}
	select {
	case r := <-q.replies:
		if r.Agreed && ctx.Err() == nil {
			return r, nil
		}
		clear(r.Secret)
	case <-ctx.Done():
	}
	return Reply{}, declined()
}

// MaxDoubt is how many characters of a doubt are kept in sight.
const MaxDoubt = 120

// doubt puts a sentence beside the buttons. Where it has to be cut, the item gets the whole.
func (q *Question) doubt(item *Item, sentence string) {
	short := plain.Clip(sentence, MaxDoubt)
	if q.Doubts = append(q.Doubts, short); short != sentence {
		item.Warnings = append(item.Warnings, sentence)
	}
}

func (f front) Approve(_ context.Context, a request.Approval) error {
	item := f.c.reviewed(a.Review)
	if a.Unattended {
		f.c.show(func(s *State) {
			s.add(item)
			s.Committed = true
		})
		return nil
	}
	q := Question{Verb: "Apply", Licences: a.Review.Unfree, Warnings: len(item.Review.Warnings)}
	if a.Doubt != "" {
		q.doubt(&item, "Check this one: "+a.Doubt+".")
	}
	_, err := f.ask(item, q)
	return err
}

func (f front) Confirm(question string) (bool, error) {
	_, err := f.ask(Item{Kind: Asked, Title: question}, Question{Verb: "Confirm"})
	return err == nil, nil
}

func (f front) Password(prompt string) ([]byte, error) {
	r, err := f.ask(Item{Kind: Asked, Title: prompt}, Question{Verb: "Continue", Secret: true})
	return r.Secret, err
}

func (f front) Choose(question string, options []string) (int, error) {
	r, err := f.ask(Item{Kind: Asked, Title: question}, Question{Options: options})
	return r.Option, err
}

// A chatFront is the page as a chat.Front.
type chatFront struct{ front }

func (f chatFront) Call(line string)           { f.c.add(Item{Kind: Call, Text: line}) }
func (f chatFront) Notice(sentence string)     { f.Tell(sentence) }
func (f chatFront) Changed(c *protocol.Change) { f.c.showChange(c) }

func (f chatFront) Text(piece string) {
	f.c.show(func(s *State) {
		if last := len(s.Items) - 1; last >= 0 && s.Items[last].Kind == Answer {
			s.Items, piece = s.Items[:last], s.Items[last].Text+piece
		}
		if piece != "" {
			s.add(Item{Kind: Answer, Text: piece})
		}
	})
}

func (f chatFront) Confirm(_ context.Context, asked chat.Question) (bool, error) {
	item, q := Item{Kind: Asked, Title: asked.Title, Text: "This asks because " + asked.Because + ".", Diff: asked.Diff}, Question{Verb: "Allow"}
	if asked.Warning != "" {
		q.doubt(&item, asked.Warning)
	}
	if asked.Tainted != "" {
		q.doubt(&item, "The model has read untrusted content: "+asked.Tainted+".")
	}
	_, err := f.ask(item, q)
	return err == nil, nil
}
