package keeper

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"reeve/internal/core/keeper/custody"
	"reeve/internal/core/keeper/report"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/genome/signing"
	"reeve/internal/core/keeper/protocol"
)

//go:embed org.reeve.keeper.varlink
var description string

// An access says who may call a method. The zero value admits nobody.
type access int

const (
	readers    access = iota + 1 // whoever can open the socket; an unprivileged keeper serves these too
	members                      // whoever can open the socket of a keeper that is root
	proposer                     // members who give a token of their own UID's
	authorized                   // the proposer, once the policy or the Authority has let that change through; it uses the token up
	owner                        // members whom the Authority approves, each time
	timer                        // root, and the account of the timer of automatic updates, which is refused every other method
)

type handler = func(context.Context, *ipc.Call) (any, error)

type method struct {
	access access
	serve  handler
	// act stands in for serve where the access is by a token. Only the dispatcher turns one into a proposal.
	act    func(context.Context, *ipc.Call, *proposal) (any, error)
	prompt string // names the deed to the Authority, for an owner's method
	urgent bool   // it does not wait for recovery from a crash
	plans  bool   // it waits its turn behind other plans
	// spared reports whether a call is served even past the limits on calls and connections. Nil is never.
	spared func(*Keeper, *ipc.Call) bool
}

// methods is everything that the keeper does for a caller.
func (k *Keeper) methods() map[string]method {
	reports, safe := report.Desk{Course: k.course}, custody.Desk{Book: k.course.Book}
	if installed, ok := k.Authority.(interface{ Check(context.Context) error }); ok {
		reports.CheckAuthority = installed.Check
	}
	return map[string]method{
		"Plan":          {access: readers, serve: k.plan, plans: true},
		"TakeFile":      {access: readers, serve: k.takeFile},
		"Status":        {access: readers, serve: reports.Status},
		"Genome":        {access: readers, serve: reports.Managed, spared: whileKeepable},
		"History":       {access: readers, serve: reports.History},
		"Why":           {access: readers, serve: reports.Why},
		"Verify":        {access: readers, serve: k.office.Audit},
		"Witness":       {access: readers, serve: k.course.Book.Witness},
		"Doctor":        {access: readers, serve: reports.Doctor},
		"Taint":         {access: readers, serve: k.taint, spared: always},
		"SpeakFor":      {access: readers, serve: k.speakFor, urgent: true, spared: always},
		"ListSecrets":   {access: readers, serve: safe.ListSecrets},
		"Scrub":         {access: readers, serve: safe.ScrubText},
		"Owner":         {access: readers, serve: k.office.ShowOwner},
		"Export":        {access: readers, serve: k.office.Export},
		"PlanRestore":   {access: readers, serve: k.planRestore},
		"ReadLog":       {access: members, serve: k.Sight.ReadLog, urgent: true},
		"SocketHolders": {access: members, serve: k.Sight.SocketHolders},
		"DeletedFiles":  {access: members, serve: forPerson(k.Sight.DeletedFiles)},
		"CheckDaemon":   {access: members, serve: forPerson(k.Sight.CheckDaemon)},
		"DaemonLogs":    {access: members, serve: forPerson(k.Sight.DaemonLogs)},
		"DraftDecree":   {access: members, serve: k.office.DraftOwnerCommit},
		"RaiseAirgap":   {access: members, serve: safe.RaiseAirgap, urgent: true, spared: always},
		"Propose":       {access: members, serve: k.propose, plans: true, spared: keepsTried},
		"Cancel":        {access: proposer, act: k.cancel, spared: always},
		"Apply":         {access: authorized, act: k.apply, spared: withToken},
		"Keep":          {access: owner, serve: k.keep, spared: always, prompt: "Keep the change that is on trial"},
		"Revert":        {access: owner, serve: k.endTrial(k.course.Revert), spared: always, prompt: "Revert the change that is on trial"},
		"OpenAuthority": {access: owner, serve: k.openAuthority, prompt: "Let the agent change the system without asking, for one conversation"},
		"LowerAirgap":   {access: owner, serve: safe.LowerAirgap, prompt: "Lower the airgap"},
		"AddSecret":     {access: owner, serve: safe.AddSecret, prompt: "Register a secret"},
		"ForgetSecret":  {access: owner, serve: safe.ForgetSecret, prompt: "Forget a secret"},
		"SetOwner":      {access: owner, serve: k.office.SetOwner, prompt: "Record the owner's key"},
		"Decree":        {access: owner, serve: k.office.OwnerCommit, prompt: "Lock or release a part of the genome, or rotate the owner's key"},
		"Acknowledge":   {access: owner, serve: k.office.Acknowledge, prompt: "Acknowledge that the journal's seal was broken"},
		"Restore":       {access: owner, serve: k.restore, prompt: "Restore configuration files"},
		"LendSecret":    {access: owner, serve: safe.LendSecret, prompt: "Give a secret to the program that it is bound to"},

		"UpdateAutomatically": {access: timer, serve: k.updateAutomatically},
	}
}

// subject words what an owner's method is about, for the prompt, so that one
// approval cannot be spent on another secret, change or key. It never reads a secret's value.
func subject(call *ipc.Call) string {
	var in struct {
		Name    string `json:"name"`
		Which   string `json:"which"`
		Program string `json:"program"`
		Change  int    `json:"change"`
		Lock    string `json:"lock"`
		Unlock  string `json:"unlock"`
		Key     string `json:"key"`
		Recover bool   `json:"recover"`
	}
	call.Peek(&in)
	var parts []string
	say := func(when bool, text string) {
		if when {
			parts = append(parts, plain.Clip(text, 120))
		}
	}
	say(in.Name+in.Which != "", in.Name+in.Which)
	say(in.Program != "", "for "+in.Program)
	say(in.Change != 0, fmt.Sprint("change ", in.Change))
	say(in.Lock != "", "lock "+in.Lock)
	say(in.Unlock != "", "release "+in.Unlock)
	if key, err := signing.ParseKey(in.Key); err == nil {
		say(true, "the key "+signing.Fingerprint(key))
	}
	say(in.Recover, "in place of the present one, without its signature")
	if len(parts) == 0 {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

// dispatch enforces a method's row, and then serves it.
func (k *Keeper) dispatch(ctx context.Context, call *ipc.Call) (any, error) {
	m := k.methods()[call.Method]
	if m.access == 0 {
		return nil, ipc.ErrNoMethod
	}
	if m.access != readers && k.ReadOnly {
		return nil, fault.Refused("cannot change the machine without root, as reeve's service is not installed").
			WithCode(protocol.NeedsRoot).Then("Run the same command with sudo.").Unchanged()
	}
	if err := admitTimer(ctx, call, m); err != nil {
		return nil, err
	}
	if !m.urgent { // before the queue, as recovery needs a turn of its own
		if err := k.awaitRecovery(ctx); err != nil {
			return nil, err
		}
	}
	if m.plans {
		done, err := k.course.Queue.Plan(ctx, call.Peer.UID)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	switch m.access {
	case proposer:
		return k.asProposer(ctx, call, m)
	case authorized:
		return k.asAuthorized(ctx, call, m)
	case owner:
		if connectionOf(ctx).delegated() {
			return nil, fault.Refused("cannot call %s on a connection that speaks for the agent", call.Method)
		}
		if err := k.Authority.Authorize(ctx, call, m.prompt+subject(call)); err != nil {
			return nil, err
		}
	}
	return m.serve(ctx, call)
}

func (k *Keeper) asProposer(ctx context.Context, call *ipc.Call, m method) (any, error) {
	var in protocol.Cancel
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	p, err := k.proposals.own(in.Token, call.Peer.UID)
	if err != nil {
		return nil, err
	}
	return m.act(ctx, call, p)
}

func (k *Keeper) asAuthorized(ctx context.Context, call *ipc.Call, m method) (any, error) {
	in, err := termsOf(ctx, call)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p, err := k.proposals.take(in.Token, call.Peer.UID, stop)
	if err != nil {
		return nil, err
	}
	defer k.proposals.drop(in.Token)
	p.terms = in
	if p.unattended, err = k.authorize(ctx, call, p, in); err != nil {
		return nil, k.deny(p, err)
	}
	return m.act(ctx, call, p)
}
