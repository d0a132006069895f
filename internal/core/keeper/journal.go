package keeper

import (
	"context"
	"fmt"
	"log"

	"reeve/internal/core/durable"
	"reeve/internal/core/ipc"
	"reeve/internal/core/journal"
	"reeve/internal/core/journal/seal"
	"reeve/internal/core/keeper/protocol"
)

// Trust is a keeper's way to what lies beyond its own files. The zero value uses none of it.
type Trust struct {
	// Seal has the journal sealed to the TPM that the policy names.
	Seal bool
	// Copy is given each record once it is on the disk.
	Copy func(line []byte, r journal.Record, head journal.Head)
}

// record is the keeper's one way into the journal. It seals the end of each change.
func (k *Keeper) record(r journal.Record) (journal.Head, error) {
	if err := durable.Mkdir(k.State, 0o755); err != nil {
		return journal.Head{}, err
	}
	k.CheckSeal()
	r.Request, r.Detail = k.scrub(r.Request), k.scrub(r.Detail)
	if k.scrub(string(r.Action)) != string(r.Action) {
		r.Action = nil
	}
	head, err := k.journal.Append(r)
	if err == nil && r.Kind == journal.Outcome {
		k.seal()
	}
	return head, err
}

// CheckSeal checks the seal and renews it, once in a keeper's life and before its first record.
func (k *Keeper) CheckSeal() {
	if !k.ReadOnly {
		k.started.Do(k.seal)
	}
}

// seal logs its trouble and no more: a TPM must not stand in the way of a rollback.
func (k *Keeper) seal() {
	status, err := k.withSeal(seal.Sealer.Seal)
	if err != nil {
		log.Printf("cannot seal the journal: %v", err)
	} else if status.Broken != "" {
		log.Printf("the journal's seal is broken: %s", status.Broken)
	} else if status.Unchecked {
		log.Printf("cannot seal the journal: %s", status.Text)
	}
}

func (k *Keeper) withSeal(use func(seal.Sealer) (seal.Status, error)) (seal.Status, error) {
	if !k.Trust.Seal {
		return seal.Status{Text: seal.NotSealed}, nil
	}
	rules, err := k.policy()
	if err != nil {
		return seal.Status{Text: "seal not checked, as the policy cannot be read"}, nil
	}
	if !k.ReadOnly {
		if err := durable.Mkdir(k.State, 0o755); err != nil {
			return seal.Status{}, err
		}
	}
	return use(seal.Sealer{Journal: k.journal, TPM: rules.TPM, ReadOnly: k.ReadOnly})
}

// checked adds the seal's status to a report. A break counts even if it could not be put on record.
func (k *Keeper) checked(report journal.Report, check func(seal.Sealer) (seal.Status, error)) protocol.Verified {
	status, err := k.withSeal(check)
	if err != nil {
		status.Text = fmt.Sprintf("%s (%v)", status.Text, err)
	}
	return protocol.Verified{Report: report, Seal: status.Text, SealBroken: status.Broken, SealUnchecked: status.Unchecked}
}

// glance is the check that comes with the history. It does not slow down as the journal grows.
func (k *Keeper) glance(context.Context) (protocol.Verified, error) {
	k.CheckSeal()
	report, err := k.journal.Glance()
	return k.checked(report, func(s seal.Sealer) (seal.Status, error) { return s.Check(nil) }), err
}

// Verify checks the whole chain, every seal, and the genome's signatures.
func (k *Keeper) Verify(ctx context.Context) (v protocol.Verified, err error) {
	if _, err := k.policy(); err != nil { // it names the TPM
		return v, err
	}
	var audit seal.Audit
	report, err := k.journal.Verify(audit.Each)
	if err != nil {
		return v, err
	}
	v = k.checked(report, func(s seal.Sealer) (seal.Status, error) { return s.Check(whole(report, &audit)) })
	v.Genome, err = k.signatures(ctx)
	return v, err
}

// whole returns the audit only if it reached the end, where an acknowledgement may stand.
func whole(report journal.Report, audit *seal.Audit) *seal.Audit {
	if report.Break != nil {
		return nil
	}
	return audit
}

func (k *Keeper) verify(ctx context.Context, _ *ipc.Call) (any, error) {
	k.CheckSeal()
	return k.Verify(ctx)
}

func (k *Keeper) acknowledge(ctx context.Context, call *ipc.Call) (any, error) {
	who, err := person(call)
	if err != nil {
		return nil, err
	}
	if _, err := k.verify(ctx, call); err != nil { // which puts any break on record
		return nil, err
	}
	if _, err := k.withSeal(func(s seal.Sealer) (seal.Status, error) { return s.Acknowledge(who.Name) }); err != nil {
		return nil, err
	}
	return k.Verify(ctx)
}

func (k *Keeper) witness(_ context.Context, call *ipc.Call) (any, error) {
	k.CheckSeal()
	var w protocol.Witness
	err := call.Decode(&w)
	switch {
	case err != nil:
	case w.Line == "":
		w.Line, err = k.journal.Witness()
	default:
		_, err = k.journal.Holds(w.Line)
	}
	return w, err
}
