package keeper

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/ipc"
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
	q := &queue{front: make(chan struct{}, 1)}
	plans := func(uid uint32) error {
		done, err := q.plan(t.Context(), uid)
		if err == nil {
			done()
		}
		return err
	}
	done, _ := q.plan(t.Context(), greedy)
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
			time.Sleep(planWait / 2)
			return fault.Failed("the try cannot end yet")
		}}).table()})
		tried := genome.Genome{Packages: map[action.Package]genome.Want{packages("htop")[0]: {Until: time.Now().UTC()}}}
		if err := errors.Join(k.store.setApplied(applied{Genome: tried}), os.Mkdir(k.genome.Dir, 0o755), tried.Write(k.genome.Dir)); err != nil {
			t.Fatal(err)
		}
		var tending sync.WaitGroup
		defer tending.Wait()
		tending.Go(func() { k.attend(t.Context()) })
		synctest.Wait()
		if k.busy.TryLock() {
			t.Fatal("the keeper is not at work")
		}
		unlock, err := k.inTurn(t.Context(), k.begin)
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
		go k.handle(ctx, &ipc.Call{Method: "Plan"})
		synctest.Wait()
		if _, err := k.inTurn(ctx, func(context.Context) (func(), error) { return nil, nil }); err != nil {
			t.Error(err)
		}
	})
}
