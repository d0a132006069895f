package keeper

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

func TestAChangeIsReviewedAppliedCommittedAndJournalled(t *testing.T) {
	r := newRig(t)
	p := r.propose(install("vim"))
	r.agrees()
	if c, err := r.confirm(p); err != nil || c.Outcome != protocol.Applied || c.ID != 1 || c.Principal != "owner" {
		t.Fatalf("got %+v, %v", c, err)
	}
	r.agrees("vim")
	if want := []string{"plan", "authorize", "stage", "activate", "gate", "settle"}; !slices.Equal(r.taken(), want) || r.asked()[0] != "Install vim" {
		t.Errorf("got %v, %v", r.taken(), r.asked())
	}
	journal, _ := os.ReadFile(filepath.Join(r.keeper.State, "journal.jsonl"))
	for i, line := range slices.Collect(strings.Lines(string(journal))) {
		if kind := []string{"proposal", "decision", "outcome"}[i]; !strings.Contains(line, `"kind":"`+kind+`","principal":"owner"`) {
			t.Errorf("want a %s: %s", kind, line)
		}
	}
	log, _ := exec.Command("git", "-C", r.keeper.course.Genome.Dir, "log", "--format=%H %s").Output()
	if c := r.history()[0]; string(log) != c.Commit+" Install vim\n" || !strings.Contains(string(journal), c.Commit) {
		t.Errorf("the log is %q, and the change %+v", log, c)
	}
	if again := r.propose(install("vim")); !again.Review.Nothing || again.Token != "" {
		t.Errorf("got %+v", again)
	}
}

func TestPlanKeepsNothing(t *testing.T) {
	r := newRig(t)
	var p protocol.Proposal
	if err := r.call("Plan", install("vim"), &p); err != nil || p.Token != "" || len(p.Review.Add) != 1 {
		t.Errorf("got %+v, %v", p, err)
	}
	if head, _ := r.keeper.course.Book.Journal.Head(); head.Records != 0 {
		t.Errorf("the journal has %d records", head.Records)
	}
}

func TestATokenServesOnceForItsOwnUIDWithinFiveMinutes(t *testing.T) {
	r := newRig(t)
	p := r.propose(install("vim"))
	stranger := uint32(os.Geteuid() + 1)
	_, err := r.keeper.proposals.take(p.Token, stranger, nil)
	wantFault(t, err, 3, "not yours")
	_, err = r.keeper.proposals.own(p.Token, stranger)
	wantFault(t, err, 3, "not yours")
	if _, err := r.confirm(p); err != nil {
		t.Errorf("another user's attempt used it up: %v", err)
	}
	_, err = r.confirm(p)
	wantFault(t, err, 3, "has been used")

	for name, age := range map[string]func(*proposal){
		"time passed, and the clock was set back": func(p *proposal) {
			p.made, p.madeByWall = p.made.Add(-proposalLife-time.Second), p.madeByWall.Add(time.Hour)
		},
		"the machine slept": func(p *proposal) { p.madeByWall = p.madeByWall.Add(-proposalLife - time.Second) },
	} {
		p = r.propose(install("nano"))
		r.keeper.proposals.mu.Lock()
		age(r.keeper.proposals.byToken[p.Token])
		r.keeper.proposals.mu.Unlock()
		if _, err = r.confirm(p); !fault.Has(err, "no-proposal") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	r.agrees("vim")
}

func TestAReviewIsRefusedOnceItsBaseHasChanged(t *testing.T) {
	for name, disturb := range map[string]func(*rig){
		"host":   func(r *rig) { r.set([]host.Package{{Name: "other"}}, nil) },
		"genome": func(r *rig) { r.do(asking(action.Theme{Scheme: "dark"})) },
		"files": func(r *rig) {
			os.MkdirAll(r.keeper.course.Genome.Dir, 0o755)
			os.WriteFile(filepath.Join(r.keeper.course.Genome.Dir, "packages.toml"), []byte("[packages]\ned = {}"), 0o644)
		},
	} {
		r := newRig(t)
		p := r.propose(install("vim"))
		disturb(r)
		if _, err := r.confirm(p); !fault.Has(err, protocol.Stale) || slices.Contains(r.has(), "vim") {
			t.Errorf("%s: got %v, %v", name, err, r.has())
		}
	}
}

func TestHandEditsWaitForSync(t *testing.T) {
	r := newRig(t)
	r.do(install("vim"))
	os.WriteFile(filepath.Join(r.keeper.course.Genome.Dir, "packages.toml"), []byte("[packages]\r\ned = {}\r\n"), 0o644)
	wantFault(t, r.call("Propose", install("nano"), nil), 1, "edits that are not applied")
	wantFault(t, r.call("Propose", protocol.Request{Sync: true, Principal: "agent"}, nil), 3, "only the owner")
	r.do(protocol.Request{Sync: true})
	r.agrees("ed")
	r.do(asking(action.Undo{}))
	r.agrees("vim")
}

func TestEditsThatTheMachineCannotTakeDoNotHoldItUpForGood(t *testing.T) {
	r := newRig(t)
	r.do(install("vim"))
	os.WriteFile(filepath.Join(r.keeper.course.Genome.Dir, "sources.toml"), []byte("sources.nixpkgs.revision = 'abc'"), 0o644)
	r.amendPlans(func(p *host.Plan) { clear(p.Genome.Sources) })
	r.do(protocol.Request{Sync: true})
	r.do(install("ed"))
	r.agrees("ed", "vim")
}

func TestTheReviewSaysWhenAnExportIsOlderThanTheMachinesGenome(t *testing.T) {
	r := newRig(t)
	export := func(name string, age time.Duration) protocol.Request {
		return protocol.Request{Sync: true, Export: &protocol.Export{Made: time.Now().Add(-age), Files: map[string]string{"packages.toml": "packages." + name + " = {}"}}}
	}
	for _, step := range []struct {
		request protocol.Request
		older   bool
	}{
		{export("vim", 3*time.Hour), false}, {export("ed", time.Hour), false}, {export("vim", 2*time.Hour), true},
		{install("nano"), false}, {export("ed", time.Minute), true},
	} {
		p := r.propose(step.request)
		if strings.Contains(fmt.Sprint(p.Review.Warnings), "is older than the genome") != step.older {
			t.Errorf("%+v: %q", step.request.Export, p.Review.Warnings)
		}
		r.confirm(p)
	}
	r.agrees("ed")
}

func TestASecondChangeIsToldBusyAtOnce(t *testing.T) {
	r := newRig(t)
	second, rival := r.other(), rigAt(t, r.dir, &machine{installed: map[string]bool{}})
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		if step == "plan" || step == "stage" || step == "activate" {
			wantFault(t, rival.call("Propose", install("nano"), nil), 1, "busy")
		}
		if step == "stage" || step == "activate" {
			wantFault(t, second.call("Propose", install("nano"), nil), 1, "busy")
		}
		return nil
	})
	r.do(install("vim"))
	r.agrees("vim")
}

func TestARequestHoldsOneChangeAndNoAccount(t *testing.T) {
	r := newRig(t)
	long := install("vim")
	long.Words = strings.Repeat("a", protocol.MaxRequest+1)
	for _, in := range []any{
		protocol.Request{}, long, asking(action.WiFi{SSID: "x"}), protocol.Request{Action: long.Action, Sync: true},
		protocol.Request{Action: long.Action, Principal: "root"},
		map[string]any{"action": long.Action, "account": "bob"},
		map[string]any{"action": map[string]any{"action": "shell"}},
	} {
		if err := r.call("Propose", in, nil); fault.ExitCode(err) != 2 {
			t.Errorf("%.80v: got %v", in, err)
		}
	}
	r.setPolicy("autonomy = 9")
	wantFault(t, r.call("Propose", install("vim"), nil), 1, "cannot use the policy")
	if len(r.taken()) > 0 {
		t.Errorf("the host was asked to %v", r.taken())
	}
}

func TestAnUnfreePackageNeedsConsentByName(t *testing.T) {
	r := newRig(t)
	r.amendPlans(func(p *host.Plan) { p.Facts.Unfree = []string{"discord"} })
	_, err := r.apply(protocol.Apply{Token: r.propose(install("discord")).Token, Confirmed: true, Unfree: []string{"steam"}})
	wantFault(t, err, 4, "unfree licence")
	r.agrees()
	r.apply(protocol.Apply{Token: r.propose(install("discord")).Token, Confirmed: true, Unfree: []string{"discord"}})
	r.agrees("discord")
}

func TestUndoTakesBackOneChangeOrNamesTheOneInTheWay(t *testing.T) {
	r := newRig(t)
	wantFault(t, r.call("Propose", asking(action.Undo{}), nil), 1, "nothing to undo")
	r.do(install("vim"))
	r.do(install("ed"))
	r.do(install("nano"))
	r.do(asking(action.Hold{Packages: packages("vim")}))
	wantFault(t, r.call("Propose", asking(action.Undo{Change: 1}), nil), 3, "change 4 (Hold vim)")
	r.do(asking(action.Undo{Change: 2}))
	r.agrees("nano", "vim")
	for id, text := range map[int]string{2: "already been undone", 9: "no change 9"} {
		if err := r.call("Propose", asking(action.Undo{Change: id}), nil); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("undo %d: got %v", id, err)
		}
	}
	var why protocol.History
	r.call("Why", protocol.Packages{Packages: packages("ed", "nano")}, &why)
	if len(why.Changes) != 1 || why.Changes[0].ID != 3 || why.Changes[0].Request != "please" {
		t.Errorf("why gave %+v", why.Changes)
	}
	r.amendPlans(func(p *host.Plan) { p.Facts.Irreversible = "it is gone" })
	r.do(install("tmux"))
	wantFault(t, r.call("Propose", asking(action.Undo{}), nil), 3, "it is gone")
}

func TestAnySequenceOfChangesAndTheirUndosReturnsToTheStart(t *testing.T) {
	for seed := range uint64(4) {
		random, r := rand.New(rand.NewPCG(seed, 0)), rigAt(t, t.TempDir(), &machine{nixos: true, installed: map[string]bool{}})
		var digests []string
		digest := func() string {
			now, _ := r.keeper.course.Store.Applied()
			onDisk, err := r.keeper.course.ReadGenome()
			return fmt.Sprint(now.Genome.Digest(), onDisk.Digest(), err, r.has())
		}
		for range 10 {
			some := packages(fmt.Sprint("p", random.IntN(3)))
			a := []action.Action{
				action.Install{Packages: some}, action.Remove{Packages: some}, action.Try{Packages: some}, action.Hold{Packages: some},
				action.Release{Packages: some}, action.Setup{Capability: "printing", Off: random.IntN(2) == 0}, action.Theme{Accent: "red"},
			}[random.IntN(7)]
			request := asking(a)
			if random.IntN(5) == 0 {
				request = protocol.Request{Update: &protocol.Update{
					Nixpkgs: fmt.Sprintf("%040d", random.IntN(2)), CacheKeys: []string{fmt.Sprintf("key-%d:%043d=", random.IntN(2), 0)},
				}}
			}
			if p, before := r.propose(request), digest(); !p.Review.Nothing {
				if c, err := r.confirm(p); c.Outcome != protocol.Applied || digest() == before {
					t.Fatalf("seed %d: %q changed nothing: %+v, %v", seed, p.Review.Title, c, err)
				}
				digests = append(digests, before)
			}
		}
		if len(digests) < 4 {
			t.Errorf("seed %d made only %d changes", seed, len(digests))
		}
		for i, want := range slices.Backward(digests) {
			if r.do(asking(action.Undo{})); digest() != want {
				t.Fatalf("seed %d: undoing change %d gave %s, want %s", seed, i+1, digest(), want)
			}
		}
	}
}

func TestTheInterfaceDescribesEveryMethodAndNoOther(t *testing.T) {
	for name := range New(Config{}).methods() {
		if !strings.Contains(description, "\nmethod "+name+"(") {
			t.Errorf("%s is not described", name)
		}
	}
	if n := strings.Count(description, "\nmethod "); n != len(New(Config{}).methods()) {
		t.Errorf("%d methods are described, and %d served", n, len(New(Config{}).methods()))
	}
}
