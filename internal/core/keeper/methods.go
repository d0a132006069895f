package keeper

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"reeve/internal/core/fault"
	"reeve/internal/core/genome/signing"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
)

//go:embed org.reeve.keeper.varlink
var description string

// An access says who may call a method. The zero value admits nobody.
type access int

const (
	readers    access = iota + 1 // whoever can open the socket; an unprivileged keeper serves these too
	members                      // whoever can open the socket of a keeper that is root
	proposer                     // members, and the method asks for a token of the caller's UID
	authorized                   // the proposer, and the method asks the Authority about that change
	owner                        // members whom the Authority approves, each time
)

type method struct {
	access access
	serve  func(*Keeper, context.Context, *ipc.Call) (any, error)
	prompt string // names the deed to the Authority, for an owner's method
	urgent bool   // it does not wait for recovery from a crash
	// spared reports whether a call is served even past the limits on calls and connections. Nil is never.
	spared func(*Keeper, *ipc.Call) bool
}

// methods is everything that the keeper does for a caller.
func methods() map[string]method {
	return map[string]method{
		"Plan":          {access: readers, serve: (*Keeper).plan},
		"Status":        {access: readers, serve: (*Keeper).status},
		"Genome":        {access: readers, serve: (*Keeper).managed, spared: whileKeepable},
		"History":       {access: readers, serve: (*Keeper).history},
		"Why":           {access: readers, serve: (*Keeper).why},
		"Verify":        {access: readers, serve: (*Keeper).verify},
		"Witness":       {access: readers, serve: (*Keeper).witness},
		"Doctor":        {access: readers, serve: (*Keeper).doctor},
		"Taint":         {access: readers, serve: (*Keeper).taint, spared: always},
		"SpeakFor":      {access: readers, serve: (*Keeper).speakFor, urgent: true, spared: always},
		"ListSecrets":   {access: readers, serve: (*Keeper).listSecrets},
		"Scrub":         {access: readers, serve: (*Keeper).scrubText},
		"Owner":         {access: readers, serve: (*Keeper).showOwner},
		"Export":        {access: readers, serve: (*Keeper).export},
		"PlanRestore":   {access: readers, serve: (*Keeper).planRestore},
		"DraftDecree":   {access: members, serve: (*Keeper).draftDecree},
		"RaiseAirgap":   {access: members, serve: (*Keeper).raiseAirgap, urgent: true, spared: always},
		"Propose":       {access: members, serve: (*Keeper).propose, spared: keepsTried},
		"Cancel":        {access: proposer, serve: (*Keeper).cancel, spared: always},
		"Apply":         {access: authorized, serve: (*Keeper).apply, spared: withToken},
		"Keep":          {access: owner, serve: (*Keeper).keep, spared: always, prompt: "Keep the change that is on trial"},
		"Revert":        {access: owner, serve: (*Keeper).revert, spared: always, prompt: "Revert the change that is on trial"},
		"OpenAuthority": {access: owner, serve: (*Keeper).openAuthority, prompt: "Let the agent change the system without asking, for one conversation"},
		"LowerAirgap":   {access: owner, serve: (*Keeper).lowerAirgap, prompt: "Lower the airgap"},
		"AddSecret":     {access: owner, serve: (*Keeper).addSecret, prompt: "Register a secret"},
		"ForgetSecret":  {access: owner, serve: (*Keeper).forgetSecret, prompt: "Forget a secret"},
		"SetOwner":      {access: owner, serve: (*Keeper).setOwner, prompt: "Record the owner's key"},
		"Decree":        {access: owner, serve: (*Keeper).decree, prompt: "Lock or release a part of the genome, or rotate the owner's key"},
		"Acknowledge":   {access: owner, serve: (*Keeper).acknowledge, prompt: "Acknowledge that the journal's seal was broken"},
		"Restore":       {access: owner, serve: (*Keeper).restore, prompt: "Restore configuration files"},
		"LendSecret":    {access: owner, serve: (*Keeper).lendSecret, prompt: "Give a secret to the program that it is bound to"},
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

func (k *Keeper) dispatch(ctx context.Context, call *ipc.Call) (any, error) {
	m := methods()[call.Method]
	if m.access == 0 {
		return nil, ipc.ErrNoMethod
	}
	if m.access != readers && k.ReadOnly {
		return nil, fault.Refused("cannot change the machine without root, as reeve's service is not installed").
			WithCode(protocol.NeedsRoot).Then("Run the same command with sudo.").Unchanged()
	}
	if !m.urgent {
		if err := k.awaitRecovery(ctx); err != nil {
			return nil, err
		}
	}
	if m.access == owner {
		if connectionOf(ctx).delegated() {
			return nil, fault.Refused("cannot call %s on a connection that speaks for the agent", call.Method)
		}
		if err := k.Authority.Authorize(ctx, call, m.prompt+subject(call)); err != nil {
			return nil, err
		}
	}
	return m.serve(k, ctx, call)
}
