package keeper

import (
	"context"
	"fmt"
	"slices"
	"time"

	"reeve/internal/core/keeper/book"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/limit"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/kind"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/reserve"
	"reeve/internal/core/review"
)

func (k *Keeper) plan(ctx context.Context, call *ipc.Call) (any, error) {
	p, decision, err := k.consider(ctx, call)
	if err != nil {
		return nil, err
	}
	return protocol.Proposal{Review: p.review, Decision: decision}, nil
}

func (k *Keeper) propose(ctx context.Context, call *ipc.Call) (any, error) {
	if err := k.proposals.room(call.Peer.UID, connectionOf(ctx).speaker(call) == limit.ThePerson); err != nil {
		return nil, err
	}
	p, decision, err := k.consider(ctx, call)
	if err != nil {
		return nil, err
	}
	reply := protocol.Proposal{Review: p.review, Decision: decision}
	if p.review.Nothing {
		return reply, nil
	}
	if err := k.recordProposal(p); err != nil {
		return nil, err
	}
	if decision.Verdict == policy.Refuse {
		return nil, k.deny(p, refusal(p, decision))
	}
	if slices.ContainsFunc(p.diff, func(d genome.Difference) bool { return d.Section == "themes" && d.Name == p.account }) {
		reply.Theme = new(p.plan.Genome.Themes[p.account])
	}
	reply.Token = k.proposals.add(p)
	return reply, nil
}

func refusal(p *proposal, decision policy.Decision) error {
	return fault.Refused("the policy refuses %q: %s", p.name, decision.Reason).WithCode("policy").
		Then("The owner can ask for it in their own words.").Unchanged()
}

// consider turns a call into a proposal, and says what the policy makes of it.
func (k *Keeper) consider(ctx context.Context, call *ipc.Call) (*proposal, policy.Decision, error) {
	var in protocol.Request
	if err := call.Decode(&in); err != nil {
		return nil, policy.Decision{}, err
	}
	p := &proposal{uid: call.Peer.UID, connection: connectionOf(ctx), words: plain.Line(book.Scrub(in.Words))}
	p.principal = p.connection.principal(in)
	if in.Action != nil {
		p.action = in.Action.Action
	}
	who, err := book.Person(call)
	switch {
	case err != nil:
	case len(in.Words) > protocol.MaxRequest:
		err = fault.Usage("the request is longer than %d bytes", protocol.MaxRequest)
	case !p.principal.Valid():
		err = fault.Usage("%.40q is not a principal", p.principal)
	case !asksOneChange(in):
		err = fault.Usage("a request needs one action that changes the machine")
	default:
		_, err = k.policy() // a policy that cannot be read stops the work before it starts
	}
	if err != nil {
		return nil, policy.Decision{}, err
	}
	p.account, p.imported, p.update = who.Name, in.Export != nil, in.Update != nil

	if err := k.refuseUnplanned(call, p, p.action); err != nil {
		return nil, policy.Decision{}, err
	}
	if _, cleaning := p.action.(action.Clean); cleaning && !k.ReadOnly {
		reserve.In(k.State).Spend() // a clean is recorded like any change, and that takes room
	}
	unlock, err := k.course.Begin(ctx)
	if err != nil {
		return nil, policy.Decision{}, err
	}
	defer unlock()
	request, err := k.target(ctx, p, in, who)
	request.Caller = call.Peer.PID
	if err == nil && request.Undoing != nil {
		err = k.refuseUnplanned(call, p, request.Undoing.Action)
	}
	if err == nil && in.Export != nil {
		p.exported = in.Export.Made
		request.After, p.notes, err = k.office.Imported(*in.Export)
	}
	if err == nil {
		err = k.draft(ctx, p, request, reporter(call))
	}
	if err != nil {
		return nil, policy.Decision{}, err
	}
	decision, err := k.decide(p)
	return p, decision, err
}

// refuseUnplanned turns down what is the owner's alone by its words, before a plan for it can fetch or read anything.
// Follow is left to the policy, as Plan has always answered it with a decision.
func (k *Keeper) refuseUnplanned(call *ipc.Call, p *proposal, a action.Action) error {
	why := action.OwnersAlone(a)
	if _, follow := a.(action.Follow); why == "" || follow || p.principal == policy.Owner {
		return nil
	}
	p.name = string(p.action.Kind())
	refused := refusal(p, policy.Decision{Reason: why + ", which only the owner may ask for"})
	if call.Method == "Plan" { // which records nothing
		return refused
	} else if err := k.recordProposal(p); err != nil {
		return err
	}
	return k.deny(p, refused)
}

func asksOneChange(in protocol.Request) bool {
	if in.Action != nil {
		return in.Action.Kind().Class() == action.Change && !in.Sync && in.Export == nil && in.Update == nil
	}
	return in.Sync != (in.Update != nil) && (in.Sync || in.Export == nil)
}

// target works out the genome that a request asks for.
func (k *Keeper) target(ctx context.Context, p *proposal, in protocol.Request, who account.Account) (change.Request, error) {
	now, err := k.course.Store.Applied()
	if err != nil {
		return change.Request{}, err
	}
	request := change.Request{Action: p.action, Before: now.Genome.Clone(), Memory: now.Memory, Account: who.Name}
	onDisk, err := k.course.ReadGenome()
	if err != nil {
		return request, err
	}
	if in.Sync && in.Export == nil {
		request.After = onDisk.Clone()
		return request, nil
	}
	if onDisk.Digest() != now.Genome.Digest() {
		return request, fault.Failed("the genome in %s has edits that are not applied", k.course.Genome.Dir).WithCode("genome-edited").
			Then("Run `reeve sync` to review and apply them. `git restore` discards them for good.").Unchanged()
	}
	if request.Action, p.notes, err = k.recast(p.action, now.Genome); err != nil {
		return request, err
	}
	by := k.caller(who.Name)
	by.Normal, by.Release = who.Normal(), in.AppImage
	if request.After, err = kind.Edit(now.Genome, request.Action, by); err != nil {
		return request, err
	}
	if in.Update != nil {
		err = k.targetUpdate(&request, p, *in.Update)
	}
	switch a := p.action.(type) {
	case action.Undo:
		err = k.targetUndo(ctx, &request, p, a)
	case action.Clean:
		request.Standing, err = k.course.Store.Pasts()
	}
	return request, err
}

// recast returns the actions by which this host does what was asked, and what the review says of that.
func (k *Keeper) recast(asked action.Action, before genome.Genome) (_ action.Action, notes []string, err error) {
	var actions []action.Action
	for _, a := range action.Each(asked) {
		var note string
		if k.Machine.Recast != nil {
			a, note, err = k.Machine.Recast(a, before)
		}
		if err != nil {
			return nil, nil, err
		} else if actions = append(actions, action.Each(a)...); note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return action.Join(actions...), notes, nil
}

// caller is an account as the kinds see it.
func (k *Keeper) caller(account string) kind.Caller {
	return kind.Caller{Account: account, Now: time.Now(), Approve: func(repository, hash string) error {
		rule, err := policyfile.LoadAppImages(k.Policy)
		if err != nil {
			return err
		}
		return rule.Allow(repository, hash)
	}}
}

// draft has the host plan a request, and fills in the proposal.
func (k *Keeper) draft(ctx context.Context, p *proposal, request change.Request, report host.Report) (err error) {
	subject := review.Subject{Action: p.action, Update: p.update}
	// Edits to the files hold up every other change until a sync is applied.
	edited := p.action == nil && !p.update && !p.imported && request.After.Digest() != request.Before.Digest()
	if p.concerns = request.Action; request.Undoing != nil {
		past := request.Undoing
		p.concerns, p.undoes, subject.Undoes, subject.Undoing = past.Action, past.ID, past.ID, past.Title
	}
	plan := k.Machine.Plan
	if p.action == nil && !p.update {
		plan = k.Machine.PlanSync
	}
	if p.plan, err = plan(ctx, request, report); err != nil {
		return err
	}
	p.touches = k.Machine.Touches(p.plan)
	if err := p.plan.Genome.Validate(); err != nil {
		return fmt.Errorf("cannot plan the change: %w", err)
	}
	p.diff = genome.Diff(request.Before, p.plan.Genome)
	if edited && len(p.diff) == 0 {
		p.plan.Facts.Marks = append(p.plan.Facts.Marks, "put the genome's files back, as this machine can take none of their edits")
	}
	subject.Plan = kind.Plan{Facts: p.plan.Facts, Genome: p.plan.Genome, Account: p.account}
	subject.Diff, subject.Personal = p.diff, !p.touches
	p.name, p.review = subject.Name(), review.Make(subject)
	p.review.Warnings = append(p.review.Warnings, p.notes...)
	p.base, err = k.base(ctx, p)
	return err
}

// base summarizes everything that a proposal rests on.
func (k *Keeper) base(ctx context.Context, p *proposal) (string, error) {
	now, err := k.course.Store.Applied()
	if err != nil {
		return "", err
	}
	onDisk, err := k.course.ReadGenome()
	if err != nil {
		return "", err
	}
	machine, err := k.Machine.Fingerprint(ctx, p.plan)
	return fmt.Sprintln(now.Change, now.Genome.Digest(), onDisk.Digest(), machine), err
}

// reporter sends progress to a caller that asked for it.
func reporter(call *ipc.Call) host.Report {
	return func(p host.Progress) { call.More(protocol.Event{Progress: &p}) }
}

func (k *Keeper) recordProposal(p *proposal) error {
	r := p.record(journal.Proposal, "", p.name)
	r.Request = p.words
	if p.action != nil {
		var err error
		if r.Action, err = action.Encode(p.action); err != nil {
			return err
		}
	}
	head, err := k.course.Book.Record(r)
	p.number = head.Records
	return err
}

func (p *proposal) record(kind journal.Kind, result, detail string) journal.Record {
	return journal.Record{
		Kind: kind, Principal: string(p.principal), Tainted: p.connection.tainted.Load(),
		Account: p.account, Proposal: p.number, Result: result, Detail: detail,
	}
}

// deny puts a proposal's end on the record, and returns why it ended.
func (k *Keeper) deny(p *proposal, why error) error {
	f := fault.From(why)
	if _, err := k.course.Book.Record(p.record(journal.Decision, string(f.Class), f.Message)); err != nil {
		return fmt.Errorf("%w; also, %v", why, err)
	}
	return why
}
