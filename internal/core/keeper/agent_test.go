package keeper

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

func byAgent(r protocol.Request) protocol.Request {
	r.Principal = policy.Agent
	return r
}

func (r *rig) unattended(request protocol.Request) (protocol.Change, error) {
	return r.apply(protocol.Apply{Token: r.propose(request).Token})
}

func trusted(t *testing.T) *rig {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	if err := r.call("OpenAuthority", nil, nil); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestInvariant1UnattendedAuthorityBelongsToOneConnection(t *testing.T) {
	r := trusted(t)
	if c, err := r.unattended(install("vim")); err != nil || c.Principal != policy.Agent || len(r.asked()) != 1 {
		t.Errorf("the connection may claim to be the owner, or was asked: %+v, %v, %v", c, err, r.asked())
	}
	other := r.other()
	_, err := other.unattended(byAgent(install("nano")))
	wantFault(t, err, 4, "nobody has confirmed")
	_, err = other.apply(protocol.Apply{Token: r.propose(install("nano")).Token})
	wantFault(t, err, 4, "nobody has confirmed")
	_, err = r.apply(protocol.Apply{Token: other.propose(byAgent(install("nano"))).Token})
	wantFault(t, err, 4, "nobody has confirmed")
	wantFault(t, r.call("Keep", nil, nil), 3, "speaks for the agent")
	r.agrees("vim")
}

func TestAClaimedConfirmationNeverStandsInForTheAuthority(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	r.hook(func(_ context.Context, step string, _ *host.Plan) error {
		if step == "authorize" {
			return fault.Refused("dismissed")
		}
		return nil
	})
	wantFault(t, r.call("OpenAuthority", nil, nil), 3, "dismissed")
	p := r.propose(byAgent(install("vim")))
	_, err := r.confirm(p)
	wantFault(t, err, 3, "dismissed")
	r.hook(nil)
	_, err = r.confirm(p)
	wantFault(t, err, 3, "has been used")
	if r.agrees(); r.asked()[1] != "Install vim (proposed by agent)" {
		t.Errorf("got %q", r.asked())
	}
}

func TestInvariant2TaintIsOneWayAndReachesEarlierProposals(t *testing.T) {
	r := trusted(t)
	before := r.propose(install("vim"))
	r.call("Taint", nil, nil)
	_, err := r.apply(protocol.Apply{Token: before.Token})
	wantFault(t, err, 4, "nobody has confirmed")
	wantFault(t, r.call("OpenAuthority", nil, nil), 3, "speaks for the agent")
	_, err = r.unattended(install("vim"))
	wantFault(t, err, 4, "nobody has confirmed")
	r.agrees()
}

func TestInvariant6TheAgentChangesOnlyGrantedRoots(t *testing.T) {
	r := newRig(t)
	r.do(asking(action.Setup{Capability: "docker"}))
	r.setPolicy("autonomy = 4\noption_roots = [\"packages\"]")
	for _, a := range []action.Action{action.Setup{Capability: "printing"}, action.Theme{Scheme: "dark"}, action.Undo{}} {
		wantFault(t, r.call("Propose", byAgent(asking(a)), nil), 3, "is not granted")
	}
	p := r.propose(byAgent(install("vim")))
	r.setPolicy("autonomy = 0")
	_, err := r.confirm(p)
	wantFault(t, err, 3, "autonomy is 0")
	r.agrees()
}

func TestInvariant1ASourceMovesOnlyForTheOwnerWhateverTheVerb(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 4")
	r.amendPlans(func(p *host.Plan) { p.Genome.Sources["nixpkgs"] = genome.Source{Revision: "new"} })
	wantFault(t, r.call("Propose", byAgent(asking(action.Upgrade{})), nil), 3, "moves a source")
	wantFault(t, r.call("Propose", byAgent(install("vim")), nil), 3, "moves a source")
	r.do(asking(action.Upgrade{}))
	r.amendPlans(nil)
	wantFault(t, r.call("Propose", byAgent(asking(action.Undo{})), nil), 3, "moves a source")
}

func TestInvariant1AMoveThatTheGenomeDoesNotShowIsTheOwnersToo(t *testing.T) {
	r := trusted(t)
	r.amendPlans(func(p *host.Plan) { p.Facts.MovesSource, p.Facts.Marks = true, []string{"move nixpkgs"} })
	wantFault(t, r.call("Propose", asking(action.Upgrade{}), nil), 3, "moves a source")
}

func TestInvariant1OnlyTheOwnerHasAnUpdatePlannedOrUndone(t *testing.T) {
	r := rigAt(t, t.TempDir(), &machine{nixos: true, installed: map[string]bool{}})
	r.setPolicy("autonomy = 4")
	key := "cache-1:" + strings.Repeat("A", 43) + "="
	update := protocol.Request{Update: &protocol.Update{Nixpkgs: strings.Repeat("a", 40), CacheKeys: []string{key}}}
	delegated := r.other()
	delegated.call("OpenAuthority", nil, nil)
	for _, method := range []string{"Plan", "Propose"} {
		for _, claim := range []policy.Principal{policy.Agent, policy.Client("editor"), policy.Server("notes")} {
			wantFault(t, r.call(method, protocol.Request{Update: update.Update, Principal: claim}, nil), 3, "only the owner")
		}
		wantFault(t, delegated.call(method, update, nil), 3, "only the owner")
	}
	member := &proposal{uid: uint32(os.Geteuid() + 1), principal: policy.Owner}
	wantFault(t, r.keeper.targetUpdate(&change.Request{After: genome.Genome{}.Clone()}, member, *update.Update), 3, "without root")
	for _, bad := range []protocol.Request{
		{Update: &protocol.Update{Nixpkgs: "nixos-unstable"}}, {Update: &protocol.Update{CacheKeys: []string{key, key}}},
		{Update: &protocol.Update{CacheKeys: []string{"a\nrequire-sigs = false #" + key}}},
		{Update: update.Update, Sync: true}, {Update: update.Update, Action: install("vim").Action},
	} {
		wantFault(t, r.call("Propose", bad, nil), 2, "")
	}
	if slices.Contains(r.taken(), "plan") {
		t.Fatal("the host was asked for a plan")
	}
	wantFault(t, newRig(t).call("Propose", update, nil), 2, "does not run NixOS")

	r.do(update)
	if now, _ := r.keeper.course.Store.Applied(); now.Genome.Sources["nixpkgs"].Revision != update.Update.Nixpkgs || len(now.Genome.CacheKeys) != 1 {
		t.Errorf("the genome is %+v", now.Genome)
	}
	if got := r.asked()[1]; got != "Update the system's sources: it trusts the cache key cache-1" {
		t.Errorf("the prompt is %q", got)
	}
	r.do(protocol.Request{Update: &protocol.Update{}})
	for range 2 { // the key's removal, and then its coming
		wantFault(t, delegated.call("Propose", asking(action.Undo{}), nil), 3, "moves a source")
		r.do(asking(action.Undo{}))
	}
}

func TestSomeThingsAskAtEveryLevel(t *testing.T) {
	r := trusted(t)
	me, err := account.Lookup(uint32(os.Geteuid()))
	if err != nil {
		t.Fatal(err)
	}
	for name, amend := range map[string]func(*host.Facts){
		"service":  func(f *host.Facts) { f.Add[0].Service = true },
		"set-id":   func(f *host.Facts) { f.Add[0].SetID = true },
		"foreign":  func(f *host.Facts) { f.Remove = []host.Package{{Name: "ed", Foreign: true}} },
		"unfree":   func(f *host.Facts) { f.Unfree = []string{"vim"} },
		"group":    func(f *host.Facts) { f.Groups = []host.Membership{{Account: me.Name, Group: "docker", Join: true}} },
		"another":  func(f *host.Facts) { f.Groups = []host.Membership{{Account: "not-" + me.Name, Group: "lp"}} },
		"sandbox":  func(f *host.Facts) { f.Add[0].Permissions = []string{"all files"} },
		"listener": func(f *host.Facts) { f.Units = []host.UnitChange{{Unit: "ssh.service", Sensitive: true}} },
		"deletion": func(f *host.Facts) { f.Delete = []host.Deletion{{Name: "generation 1"}} },
		"option":   func(f *host.Facts) { f.Options = []host.Option{{Name: "services.printing.enable", On: true}} },
		"pending":  func(f *host.Facts) { f.Pending = []string{"sshd"} },
	} {
		r.amendPlans(func(p *host.Plan) { amend(&p.Facts) })
		if _, err := r.unattended(install("vim")); fault.ExitCode(err) != 4 {
			t.Fatalf("%s: got %v", name, err)
		}
	}
	r.amendPlans(nil)
	r.hook(func(_ context.Context, step string, p *host.Plan) error {
		if step == "stage" {
			p.Facts.Add[0].SetID = true
		}
		return nil
	})
	if c, err := r.unattended(install("vim")); err != nil || c.Outcome != protocol.Failed {
		t.Errorf("a set-id program that only the download showed: %+v, %v", c, err)
	}
	r.agrees()
}

func TestAPromptSaysWhatIsWeightyAndWhatItIsAbout(t *testing.T) {
	r := newRig(t)
	r.amendPlans(func(p *host.Plan) { p.Facts.Remove = []host.Package{{Name: "ed", Foreign: true}} })
	r.do(install("vim"))
	r.call("LendSecret", protocol.LendSecret{Name: "forge", Program: "/usr/bin/git"}, nil)
	r.call("AddSecret", map[string]any{"name": "forge", "value": []byte("x")}, nil)
	for i, want := range []string{"Install vim: it removes what reeve did not install", ": forge, for /usr/bin/git", "Register a secret: forge"} {
		if !strings.HasSuffix(r.asked()[i], want) {
			t.Errorf("got %q, want %q", r.asked()[i], want)
		}
	}
}

func TestAThemeCannotHoldTheMachineOnTrial(t *testing.T) {
	r := newRig(t)
	_, err := r.apply(protocol.Apply{Token: r.propose(asking(action.Theme{Scheme: "dark"})).Token, Confirmed: true, TrialSeconds: 60})
	wantFault(t, err, 2, "no trial")
}

func TestInvariant6OfSeveralActionsTheStrictestIsJudged(t *testing.T) {
	r := newRig(t)
	r.setPolicy("autonomy = 3\noption_roots = [\"packages\", \"dev\"]\n")
	unit, _ := action.ParseUnit("nginx")
	vim, podman := action.Install{Packages: packages("vim")}, action.Setup{Capability: "podman"}
	verdict := func(actions ...action.Action) policy.Verdict {
		var p protocol.Proposal
		if err := r.call("Plan", byAgent(asking(action.Join(actions...))), &p); err != nil {
			t.Fatal(err)
		}
		return p.Decision.Verdict
	}
	if got := verdict(vim, podman); got != policy.Allow {
		t.Errorf("within its roots: %s", got)
	}
	if got := verdict(vim, action.Service{Unit: unit, Verb: action.Stop}); got != policy.Refuse {
		t.Errorf("a service behind a package: %s", got)
	}
	for name, amend := range map[string]func(*host.Facts){
		"a restart":      func(f *host.Facts) { f.Lasting = true },
		"a sudoers file": func(f *host.Facts) { f.Add[0].Grants = []host.Grant{host.GrantSudoers} },
		"a setting":      func(f *host.Facts) { f.Settings = []host.SettingChange{{Name: action.Timezone}} },
		"a lifted hold":  func(f *host.Facts) { f.Released = []string{"ed"} },
		"a conflict":     func(f *host.Facts) { f.Displaced = []string{"ed"} },
	} {
		r.amendPlans(func(p *host.Plan) { amend(&p.Facts) })
		if got := verdict(vim, podman); got != policy.Confirm {
			t.Errorf("%s: %s", name, got)
		}
	}
	r.amendPlans(nil)
	r.setPolicy("autonomy = 3\noption_roots = [\"dev\"]\n")
	if got := verdict(podman, action.Upgrade{}); got != policy.Refuse {
		t.Errorf("an upgrade behind a capability: %s", got)
	}
}
