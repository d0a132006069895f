package flow

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"reeve/internal/agent/chat"
	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/catalogue"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/review"
	"reeve/internal/front/window/apps"
	"reeve/internal/request"
)

// An echo finds a package named as the words, once its gate is open.
type echo chan struct{}

func (e echo) close() {}
func (e echo) find(_ context.Context, words string) ([]catalogue.Entry, []string, error) {
	<-e
	return []catalogue.Entry{{Name: words}}, nil, nil
}

// A bench is a controller whose requests are the test's own functions.
type bench struct {
	*Controller
	draws atomic.Int32
}

func onBench(t *testing.T, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b, open := new(bench), make(echo)
		close(open)
		b.Controller = New(account.Account{}, func() { b.draws.Add(1) })
		b.search, b.apps = open, new(apps.Index)
		defer b.Wait()
		defer b.Close()
		test(t, b)
	})
}

// settled is the state once nothing more can happen.
func (b *bench) settled() State {
	synctest.Wait()
	return b.State()
}

// propose puts up a review. The channel gets the answer.
func (b *bench) propose(unfree ...string) chan error {
	answer := make(chan error, 1)
	b.begin("install gimp", func(ctx context.Context) error {
		answer <- front{b.Controller}.Approve(ctx, request.Approval{Review: review.Review{Title: "Install gimp", Facts: host.Facts{Unfree: unfree}}})
		return nil
	})
	synctest.Wait()
	return answer
}

func TestOnlyApplyApplies(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		answer := b.propose()
		b.Submit()
		b.Submit()
		b.Reply(nil, Reply{Agreed: true})
		q := b.settled().Question
		if len(answer) > 0 || q == nil {
			t.Fatal("Enter answered the review")
		}
		b.Reply(q, Reply{Agreed: true})
		b.Reply(q, Reply{Agreed: true})
		if err := <-answer; err != nil {
			t.Fatal(err)
		}
	})
}

func TestEveryOtherWayOutOfAReviewDeclinesIt(t *testing.T) {
	for name, leave := range map[string]func(*bench){
		"cancel": (*bench).Cancel,
		"close":  (*bench).Close,
		"type":   func(b *bench) { b.Typed("install gimp2") },
		"ask":    func(b *bench) { b.SetAsking(true) },
		"newer":  func(b *bench) { b.propose() },
	} {
		onBench(t, func(t *testing.T, b *bench) {
			answer, q := b.propose(), b.State().Question
			leave(b)
			newer := b.settled().Question
			b.Reply(q, Reply{Agreed: true}) // a click on what was still drawn
			if err := <-answer; fault.ExitCode(err) != 4 {
				t.Errorf("%s: the answer is %v", name, err)
			}
			if s := b.settled(); s.Question != newer || s.Committed {
				t.Errorf("%s: the click counted", name)
			}
		})
	}
}

func TestAnUnfreeLicenceNeedsItsOwnConsent(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		answer, q := b.propose("steam"), b.State().Question
		if b.Reply(q, Reply{Agreed: true}); b.settled().Question != q {
			t.Fatal("Apply alone accepted the licence")
		}
		if b.Reply(q, Reply{Agreed: true, Licences: true}); <-answer != nil {
			t.Fatal("the consent did not count")
		}
	})
}

// late starts a request that ignores cancellation, and shows all it can once it is let go.
func (b *bench) late(t *testing.T) (letGo func()) {
	gate := make(chan struct{})
	b.begin("slow", func(ctx context.Context) error {
		<-gate
		f := chatFront{front{b.Controller}}
		f.Text("stale")
		f.Progress(host.Progress{Step: "stale"})
		if yes, _ := f.Confirm(ctx, chat.Question{}); yes || f.Approve(ctx, request.Approval{}) == nil || ctx.Err() == nil {
			t.Error("the request was not cancelled")
		}
		return errors.New("stale")
	})
	synctest.Wait()
	return func() { close(gate) }
}

func TestAStaleAnswerNeverReplacesANewerPrompt(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		letGo := b.late(t)
		b.Typed("vim")
		before := b.settled()
		if letGo(); !reflect.DeepEqual(b.settled(), before) || before.Found[0].Name != "vim" {
			t.Errorf("%+v became %+v", before, b.State())
		}

		letGo = b.late(t)
		b.propose()
		letGo()
		if s := b.settled(); len(s.Items) != 1 || s.Question.Title != "Install gimp" {
			t.Errorf("the newer request shows %+v", s)
		}
	})
}

func TestALateResultNeverReopensTheWindow(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		letGo := b.late(t)
		b.Close()
		draws := b.draws.Load()
		letGo()
		b.Refresh()
		front{b.Controller}.Badge(egress.Badge{})
		if b.Wait(); b.draws.Load() != draws {
			t.Error("the window was drawn after it had closed")
		}
	})
}

func TestStaleSearchResultsAreDropped(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		gate := make(echo)
		b.search = gate
		b.Typed("vi")
		synctest.Wait()
		b.Typed("vim")
		if gate <- struct{}{}; b.settled().Found != nil {
			t.Error("the older words' results were shown")
		}
		if close(gate); b.settled().Found[0].Name != "vim" {
			t.Error("the newer words' results were not shown")
		}
	})
}

func TestOnlyCancelInterruptsAChangeThatWasApplied(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.begin("install gimp", func(ctx context.Context) error {
			front{b.Controller}.Approve(ctx, request.Approval{})
			<-ctx.Done()
			return errors.New("rolled back")
		})
		b.Reply(b.settled().Question, Reply{Agreed: true})
		b.Typed("vim")
		b.Submit()
		b.Undo(1)
		b.SetAsking(true)
		if s := b.settled(); s.Progress == nil || s.Prompt != "install gimp" || len(s.Items) != 1 {
			t.Fatalf("it was interrupted: %+v", s)
		}
		b.Cancel()
		if s := b.settled(); s.Committed || s.Items[1].Title != "Rolled back" {
			t.Errorf("its outcome was not shown: %+v", s)
		}
	})
}

func TestAPasswordGoesToItsAskerAndIsNotShown(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		var got []byte
		b.begin("join home", func(context.Context) (err error) {
			got, err = front{b.Controller}.Password("Password for home")
			return err
		})
		b.Reply(b.settled().Question, Reply{Agreed: true, Secret: []byte("hunter22")})
		want := State{Items: []Item{{Kind: Asked, Title: "Password for home"}}}
		if s := b.settled(); string(got) != "hunter22" || !reflect.DeepEqual(s, want) {
			t.Errorf("it got %q, and the state is %+v", got, s)
		}
	})
}

func TestInvariant1ADoubleClickAllowsOneThing(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		var allowed atomic.Int32
		b.begin("tidy up", func(ctx context.Context) error {
			for range 2 {
				if yes, _ := (chatFront{front{b.Controller}}).Confirm(ctx, chat.Question{Title: "Write a file"}); yes {
					allowed.Add(1)
				}
			}
			return nil
		})
		for range 2 {
			b.Reply(b.settled().Question, Reply{Agreed: true})
			time.Sleep(400 * time.Millisecond) // GTK's longest double click
		}
		if s := b.settled(); allowed.Load() != 1 || s.Question == nil {
			t.Errorf("%d were allowed, and the question is %v", allowed.Load(), s.Question)
		}
	})
}

func TestTheSettingsNeverTakeOverARequestsQuestion(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.propose()
		review := b.State().Question
		go quiet{front{b.Controller}}.Password("The owner key's passphrase:")
		if q := b.settled().Question; q != review {
			t.Errorf("the question became %+v", q)
		}
	})
}

func TestUndoIsOfferedOnlyWhereItCanWork(t *testing.T) {
	for i, c := range []protocol.Change{
		{Outcome: protocol.Applied}, {Outcome: protocol.OnTrial},
		{Outcome: protocol.Applied, Undoes: 1}, {Outcome: protocol.Applied, UndoneBy: 2}, {Outcome: protocol.RolledBack},
	} {
		if CanUndo(c) != (i < 3) {
			t.Errorf("%+v: got %v", c, CanUndo(c))
		}
	}
}
