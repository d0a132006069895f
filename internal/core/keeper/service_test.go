package keeper

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"reeve/internal/core/keeper/course"
	"reeve/internal/core/keeper/history"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/stem"
)

func TestAChangeTakesItsTurnBehindPlans(t *testing.T) {
	r := newRig(t)
	proposal, planner := r.propose(install("vim")), r.other()
	var planning sync.WaitGroup
	inPlan, authorized := make(chan struct{}), make(chan struct{})
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		switch step {
		case "plan":
			close(inPlan)
			<-authorized
			time.Sleep(50 * time.Millisecond) // for the change to reach the lock
		case "authorize":
			close(authorized)
		}
		return nil
	})
	planning.Go(func() {
		if err := planner.call("Plan", install("ed"), nil); err != nil {
			t.Error(err)
		}
	})
	<-inPlan
	if c, err := r.confirm(proposal); err != nil || c.Outcome != protocol.Applied {
		t.Errorf("got %s, %v", c.Outcome, err)
	}
	planning.Wait()
}

func TestARollbackThatCannotStartStaysDue(t *testing.T) {
	r := newRig(t)
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		if step == "activate" || step == "rollback" {
			return fault.Failed("the machine is shutting down").WithCode(stem.NotStarted)
		}
		return nil
	})
	_, err := r.confirm(r.propose(install("vim")))
	wantFault(t, err, 1, "has not begun")
	if got := r.history()[0].Outcome; got != protocol.RollingBack {
		t.Errorf("the change is %s", got)
	}
	r.hook(nil)
	// The keeper tries again by itself, and is busy while it does.
	for fault.Has(r.call("Plan", install("ed"), nil), protocol.Busy) {
		time.Sleep(time.Second)
	}
	r.do(install("ed"))
	if got := r.history()[0].Outcome; got != protocol.RolledBack {
		t.Errorf("the change is %s", got)
	}
	r.agrees("ed")
}

func TestAnAccountWhoseLongPlanKeptAnotherOutGivesWay(t *testing.T) {
	t.Parallel()
	const greedy, other = 1, 2
	q := course.NewQueue()
	plans := func(uid uint32) error {
		done, err := q.Plan(t.Context(), uid)
		if err == nil {
			done()
		}
		return err
	}
	done, _ := q.Plan(t.Context(), greedy)
	wantFault(t, plans(other), 1, "busy")
	done()
	wantFault(t, plans(greedy), 1, "another account's turn")
	if err := errors.Join(plans(other), plans(greedy), plans(greedy)); err != nil {
		t.Error(err)
	}
}

func TestACallerWaitsOutABriefTurnOfTheKeepersOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(Config{State: t.TempDir(), Machine: (&machine{at: func(context.Context, string, *host.Plan) error {
			time.Sleep(course.PlanWait / 2)
			return fault.Failed("the try cannot end yet")
		}}).table()})
		tried := genome.Genome{Packages: map[action.Package]genome.Want{packages("htop")[0]: {Until: time.Now().UTC()}}}
		if err := errors.Join(k.course.Store.SetApplied(history.Applied{Genome: tried}), os.Mkdir(k.course.Genome.Dir, 0o755), tried.Write(k.course.Genome.Dir)); err != nil {
			t.Fatal(err)
		}
		var tending sync.WaitGroup
		defer tending.Wait()
		tending.Go(func() { k.doWhatIsDue(t.Context()) })
		synctest.Wait()
		if _, err := k.course.Lock(); err == nil {
			t.Fatal("the keeper is not at work")
		}
		unlock, err := k.course.BeginInTurn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		unlock()
	})
}

func TestAPlanThatComesFirstLeavesRecoveryItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(Config{})
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		go k.dispatch(ctx, &ipc.Call{Method: "Plan"})
		synctest.Wait()
		if err := k.course.Queue.Join(ctx, course.ChangeWait); err != nil {
			t.Error(err)
		}
	})
}

func TestEightProposalsWaitForOneAccountAndSixtyFourForAll(t *testing.T) {
	r := newRig(t)
	until(func(int) error { return r.call("Propose", byAgent(install("vim")), nil) })
	n, err := until(func(int) error { return r.call("Propose", install("vim"), nil) })
	if wantFault(t, err, 1, "too many proposals"); n != 8 {
		t.Errorf("one account had %d", n)
	}
	ps := New(Config{}).proposals
	n, err = until(func(n int) error {
		err := ps.room(uint32(1+n), true)
		ps.add(&proposal{uid: uint32(1 + n)})
		return err
	})
	if wantFault(t, err, 1, "64 in all"); n != 64 || ps.room(0, true) != nil {
		t.Errorf("all accounts had %d, and root got %v", n, ps.room(0, true))
	}
}

// until counts how often try succeeds, up to a thousand times, and returns the error that ended it.
func until(try func(n int) error) (n int, err error) {
	for ; n < 1000; n++ {
		if err = try(n); err != nil {
			break
		}
	}
	return n, err
}
