package keeper

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/core/keeper/history"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/health"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

func TestAFailureAtAnyStepLeavesTheOldMachine(t *testing.T) {
	for step, want := range map[string]protocol.Outcome{
		"stage": protocol.Failed, "activate": protocol.RolledBack, "gate": protocol.RolledBack, "settle": protocol.RolledBack,
	} {
		r := newRig(t)
		r.failAt(step)
		c := r.do(install("vim"))
		if r.agrees(); c.Outcome != want || !strings.Contains(c.Reason, step+" went wrong") || r.history()[0].Outcome != want {
			t.Errorf("%s: got %+v", step, c)
		}
		r.failAt()
		r.do(install("vim"))
		r.agrees("vim")
	}
}

func TestInvariant10ARollbackGatesAgainAndReportsInThreeParts(t *testing.T) {
	r := newRig(t)
	r.failAt("gate")
	c := r.do(install("vim"))
	if got := c.Rollback; len(got.System) == 0 || len(got.Data) != 0 || len(got.Outside) != 1 || got.Outside[0] != "A script ran." || len(c.Wrong) != 1 {
		t.Errorf("got %+v", got)
	}
	r.failAt("gate", "rollback")
	if c := r.do(install("vim")); c.Outcome != protocol.Broken || c.Remedy != "Run the remedy." || len(c.Rollback.System) != 0 {
		t.Errorf("a failed rollback gave %+v", c)
	}
}

func TestAnActivationThatNeverBeganIsNotRolledBack(t *testing.T) {
	r := newRig(t)
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		if step == "activate" {
			return fault.Failed("locked").WithCode(host.Untouched)
		}
		return nil
	})
	if c := r.do(install("vim")); c.Outcome != protocol.Failed || r.taken()[len(r.taken())-1] != "unstage" {
		t.Errorf("got %+v after %v", c, r.taken())
	}
}

func TestCancellingOrHangingUpStopsAChangeThatIsStaging(t *testing.T) {
	for _, hangUp := range []bool{false, true} {
		r := newRig(t)
		other, p := r.other(), r.propose(install("vim"))
		r.hook(func(ctx context.Context, step string, _ *host.Plan) error {
			switch {
			case step == "unstage":
				wantFault(t, other.call("Propose", install("ed"), nil), 1, "busy")
			case step == "stage" && hangUp:
				r.conn.Close()
				<-ctx.Done()
			case step == "stage":
				other.call("Cancel", protocol.Cancel{Token: p.Token}, nil)
			}
			return nil
		})
		r.confirm(p)
		watcher := r.other()
		watcher.await(1, protocol.Stopped)
		watcher.agrees()
	}
}

func (r *rig) await(id int, want protocol.Outcome) {
	r.t.Helper()
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		c, err := r.keeper.course.Store.Change(id)
		if err == nil && c.Outcome == want {
			return
		} else if time.Since(start) > time.Minute {
			r.t.Fatalf("change %d is %+v, %v; want %s", id, c, err, want)
		}
	}
}

func TestNothingInterruptsAnActivation(t *testing.T) {
	r := newRig(t)
	other, p := r.other(), r.propose(install("vim"))
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		if step == "activate" {
			var reply protocol.Cancelled
			if err := other.call("Cancel", protocol.Cancel{Token: p.Token}, &reply); err != nil || !reply.TooLate {
				t.Errorf("got %+v, %v", reply, err)
			}
			r.conn.Close()
		}
		return nil
	})
	r.confirm(p)
	other.await(1, protocol.Applied)
	other.agrees("vim")
}

func TestCancelAndActivationHaveOneWinner(t *testing.T) {
	for range 5 {
		r := newRig(t)
		for i := range 20 {
			p := r.propose(install("p" + string(rune('a'+i))))
			before, found := r.has(), make(chan proposalState, 1)
			r.hook(func(_ context.Context, step string, _ *host.Plan) error {
				if step == "stage" {
					go func() {
						time.Sleep(time.Duration(i*i) * time.Microsecond)
						own, _ := r.keeper.proposals.own(p.Token, uint32(os.Geteuid()))
						was := r.keeper.proposals.cancel(own)
						found <- was
					}()
					time.Sleep(time.Duration(i%3) * 100 * time.Microsecond)
				}
				return nil
			})
			c, err := r.confirm(p)
			won := <-found == staging
			if err != nil || won != (c.Outcome == protocol.Stopped) || won != slices.Equal(before, r.has()) {
				t.Fatalf("cancel won: %v; got %+v, %v", won, c, err)
			}
		}
	}
}

// crashAt runs a change, and returns what the disk and the machine held as a step began.
func crashAt(t *testing.T, step string, trialSeconds int, failing string) (string, *machine) {
	r, dir, m := newRig(t), t.TempDir(), &machine{}
	r.hook(func(_ context.Context, now string, _ *host.Plan) error {
		if now == step && m.installed == nil {
			m.installed = r.copyInstalled()
			if err := os.CopyFS(dir, os.DirFS(r.dir)); err != nil {
				t.Error(err)
			}
		}
		if now == failing {
			return errors.New("it failed")
		}
		return nil
	})
	r.apply(protocol.Apply{Token: r.propose(install("vim")).Token, Confirmed: true, TrialSeconds: trialSeconds})
	if trialSeconds > 0 {
		r.step(t.Context(), "trial", nil)
	}
	return dir, m
}

func editChange(t *testing.T, dir string, edit func(*history.Entry)) {
	s := history.Store{Dir: filepath.Join(dir, "state")}
	c, err := s.Change(1)
	if edit(c); err != nil || s.Save(c) != nil {
		t.Fatal(err)
	}
}

func TestANewKeeperFinishesWhatACrashLeft(t *testing.T) {
	for _, c := range []struct {
		step, failing string
		rebooted      bool
		want          protocol.Outcome
	}{
		{"stage", "", false, protocol.Failed},
		{"activate", "", false, protocol.Applied},
		{"gate", "", false, protocol.Applied},
		{"gate", "", true, protocol.RolledBack},
		{"settle", "", true, protocol.Applied},
		{"rollback", "gate", false, protocol.RolledBack},
	} {
		dir, m := crashAt(t, c.step, 0, c.failing)
		if c.rebooted {
			editChange(t, dir, func(c *history.Entry) { c.Boot = "another" })
		}
		r := rigAt(t, dir, m)
		if got := r.history()[0].Outcome; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if c.want == protocol.Applied {
			r.agrees("vim")
		} else {
			r.agrees()
		}
	}
}

func TestRecordsThatCouldNotBeWrittenAreCompletedLater(t *testing.T) {
	r := newRig(t)
	obstacle := filepath.Join(r.keeper.State, "applied.json")
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		if step == "settle" {
			return os.Mkdir(obstacle, 0o755)
		}
		return nil
	})
	_, err := r.confirm(r.propose(install("vim")))
	wantFault(t, err, 1, "is on the machine, but its records are not complete")
	os.Remove(obstacle)
	r = rigAt(t, r.dir, r.machine)
	r.await(1, protocol.Applied)
	r.agrees("vim")
}

func TestATrialIsKeptRevertedOrRunsOut(t *testing.T) {
	r := newRig(t)
	try := func(name string, seconds int) {
		if c, err := r.apply(protocol.Apply{Token: r.propose(install(name)).Token, Confirmed: true, TrialSeconds: seconds}); c.Outcome != protocol.OnTrial {
			t.Fatalf("got %+v, %v", c, err)
		}
	}
	try("vim", 3600)
	wantFault(t, r.call("Propose", install("ed"), nil), 1, "still on trial")
	if slices.Contains(r.taken(), "settle") {
		t.Error("the boot default moved before keep")
	}
	r.call("Keep", nil, nil)
	r.agrees("vim")
	try("ed", 3600)
	r.call("Revert", nil, nil)
	r.agrees("vim")
	try("nano", 1)
	r.await(3, protocol.RolledBack)
	r.agrees("vim")
}

func TestATrialOutlastsTheKeeperAndAClockThatIsSetBack(t *testing.T) {
	for shift, want := range map[time.Duration]protocol.Outcome{
		0: protocol.OnTrial, -2 * time.Hour: protocol.RolledBack, 2 * time.Hour: protocol.RolledBack,
	} {
		dir, m := crashAt(t, "trial", 3600, "")
		editChange(t, dir, func(c *history.Entry) { c.Until = c.Until.Add(shift) })
		if got := rigAt(t, dir, m).history()[0].Outcome; got != want {
			t.Errorf("deadline moved by %v: got %s", shift, got)
		}
	}
}

func TestATryEndsByItselfUnlessMoreWouldGoWithIt(t *testing.T) {
	for _, needed := range []bool{false, true} {
		r := newRig(t)
		r.do(install("vim"))
		// Midnight may be a moment away, and this first keeper must not end the try.
		r.amendPlans(func(p *host.Plan) {
			p.Genome.Packages[packages("htop")[0]] = genome.Want{Until: time.Now().Add(time.Hour).UTC()}
		})
		r.do(asking(action.Try{Packages: packages("htop")}))
		now, _ := r.keeper.course.Store.Applied()
		now.Genome.Packages[packages("htop")[0]] = genome.Want{Until: time.Now().Add(-time.Minute).UTC()}
		dir, m := t.TempDir(), &machine{installed: r.copyInstalled()}
		state := filepath.Join(dir, "state")
		if err := errors.Join(os.CopyFS(dir, os.DirFS(r.dir)), history.Store{Dir: state}.SetApplied(now), now.Genome.Write(filepath.Join(state, "genome"))); err != nil {
			t.Fatal(err)
		}
		want := []string{"vim"}
		if needed {
			want = []string{"htop", "vim"}
			m.amend = func(p *host.Plan) {
				if len(p.Facts.Remove) > 0 {
					p.Facts.Remove = append(p.Facts.Remove, host.Package{Name: "htop-plugin", Foreign: true})
				}
			}
		}
		r = rigAt(t, dir, m)
		if r.agrees(want...); !r.keeper.nextDue().IsZero() {
			t.Errorf("needed %v: something is still due", needed)
		}
	}
}

func TestWhatHappensDuringAChangeIsKeptAndTold(t *testing.T) {
	r := newRig(t)
	r.do(install("ed"))
	file := filepath.Join(r.keeper.course.Genome.Dir, "packages.toml")
	r.hook(func(_ context.Context, step string, p *host.Plan) error {
		if step == "stage" {
			p.Facts.Add[0].SetID = true
			return os.WriteFile(file, []byte("half an edit"), 0o644)
		}
		return nil
	})
	notes := strings.Join(r.do(install("vim")).Notes, " ")
	kept, _ := os.ReadFile(file + ".reeve-old")
	if r.agrees("ed", "vim"); string(kept) != "half an edit" || !strings.Contains(notes, "reeve-old") || !strings.Contains(notes, "set-id") {
		t.Errorf("kept %q, and said %q", kept, notes)
	}
}

func TestInvariant9OnlyTheOwnerKeepsAChangeWhoseNewServiceFails(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		problem   health.Code
		principal policy.Principal
		unready   protocol.Unready
		want      protocol.Outcome
	}{
		{health.NewUnitDown, policy.Owner, "", protocol.RolledBack},
		{health.NewUnitDown, policy.Agent, protocol.KeepUnready, protocol.RolledBack},
		{health.UnitDown, policy.Owner, protocol.KeepUnready, protocol.RolledBack},
		{health.NoLogin, policy.Owner, protocol.AskUnready, protocol.RolledBack},
		{health.NewUnitDown, policy.Owner, protocol.KeepUnready, protocol.Applied},
	} {
		r.hook(func(_ context.Context, step string, _ *host.Plan) error {
			if step == "gate" {
				return fault.Failed("it is down").WithCode(string(c.problem))
			}
			return nil
		})
		request := install("vim")
		request.Principal = c.principal
		got, err := r.apply(protocol.Apply{Token: r.propose(request).Token, Confirmed: true, Unready: c.unready})
		if err != nil || got.Outcome != c.want {
			t.Errorf("%+v: got %s, %v", c, got.Outcome, err)
		}
	}
}
