// Package book keeps the journal for the keeper: it scrubs what goes in, and seals and checks the chain.
package book

import (
	"context"
	"fmt"
	"log"
	"sync"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/secret"

	"reeve/internal/base/durable"
	"reeve/internal/base/ipc"
	"reeve/internal/core/journal"
	"reeve/internal/core/journal/seal"
	"reeve/internal/core/keeper/protocol"
)

// A Book is one machine's journal.
type Book struct {
	Journal  journal.Journal
	State    string // its folder
	Policy   string // the policy file, which names the TPM
	Sealed   bool   // it is sealed, where there is a TPM
	ReadOnly bool

	started sync.Once // for CheckSeal
}

// Record is the keeper's one way into the journal. It seals the end of each change.
func (b *Book) Record(r journal.Record) (journal.Head, error) {
	if err := durable.Mkdir(b.State, 0o755); err != nil {
		return journal.Head{}, err
	}
	b.CheckSeal()
	r.Request, r.Detail = Scrub(r.Request), Scrub(r.Detail)
	if Scrub(string(r.Action)) != string(r.Action) {
		r.Action = nil
	}
	head, err := b.Journal.Append(r)
	if err == nil && r.Kind == journal.Outcome {
		b.seal()
	}
	return head, err
}

// CheckSeal checks the seal and renews it, once in a keeper's life and before its first record.
func (b *Book) CheckSeal() {
	if !b.ReadOnly {
		b.started.Do(b.seal)
	}
}

// seal logs its trouble and no more: a TPM must not stand in the way of a rollback.
func (b *Book) seal() {
	status, err := b.withSeal(seal.Sealer.Seal)
	if err != nil {
		log.Printf("cannot seal the journal: %v", err)
	} else if status.Broken != "" {
		log.Printf("the journal's seal is broken: %s", status.Broken)
	} else if status.Unchecked {
		log.Printf("cannot seal the journal: %s", status.Text)
	}
}

func (b *Book) withSeal(use func(seal.Sealer) (seal.Status, error)) (seal.Status, error) {
	if !b.Sealed {
		return seal.Status{Text: seal.NotSealed}, nil
	}
	rules, err := policyfile.Load(b.Policy)
	if err != nil {
		return seal.Status{Text: "seal not checked, as the policy cannot be read"}, nil
	}
	if !b.ReadOnly {
		if err := durable.Mkdir(b.State, 0o755); err != nil {
			return seal.Status{}, err
		}
	}
	return use(seal.Sealer{Journal: b.Journal, TPM: rules.TPM, ReadOnly: b.ReadOnly})
}

// checked adds the seal's status to a report. A break counts even if it could not be put on record.
func (b *Book) checked(report journal.Report, check func(seal.Sealer) (seal.Status, error)) protocol.Verified {
	status, err := b.withSeal(check)
	if err != nil {
		status.Text = fmt.Sprintf("%s (%v)", status.Text, err)
	}
	return protocol.Verified{Report: report, Seal: status.Text, SealBroken: status.Broken, SealUnchecked: status.Unchecked}
}

// Glance is the check that comes with the history. It does not slow down as the journal grows.
func (b *Book) Glance() (protocol.Verified, error) {
	b.CheckSeal()
	report, err := b.Journal.Glance()
	return b.checked(report, func(s seal.Sealer) (seal.Status, error) { return s.Check(nil) }), err
}

// whole returns the audit only if it reached the end, where an acknowledgement may stand.
func whole(report journal.Report, audit *seal.Audit) *seal.Audit {
	if report.Break != nil {
		return nil
	}
	return audit
}

// Verify checks the whole chain and every seal.
func (b *Book) Verify() (v protocol.Verified, err error) {
	if _, err := policyfile.Load(b.Policy); err != nil { // it names the TPM
		return v, err
	}
	var audit seal.Audit
	report, err := b.Journal.Verify(audit.Each)
	if err != nil {
		return v, err
	}
	v = b.checked(report, func(s seal.Sealer) (seal.Status, error) { return s.Check(whole(report, &audit)) })
	return v, nil
}

// Acknowledge puts on record that an account knows of a broken seal.
func (b *Book) Acknowledge(account string) error {
	b.CheckSeal()
	if _, err := b.Verify(); err != nil { // which puts any break on record
		return err
	}
	_, err := b.withSeal(func(s seal.Sealer) (seal.Status, error) { return s.Acknowledge(account) })
	return err
}

// Witness serves the method of that name.
func (b *Book) Witness(_ context.Context, call *ipc.Call) (any, error) {
	b.CheckSeal()
	var w protocol.Witness
	err := call.Decode(&w)
	switch {
	case err != nil:
	case w.Line == "":
		w.Line, err = b.Journal.Witness()
	default:
		_, err = b.Journal.Holds(w.Line)
	}
	return w, err
}

// RecordSetting puts something that the caller did, and that is not a change, in the journal.
func (b *Book) RecordSetting(call *ipc.Call, result string) error {
	who, err := Person(call)
	if err != nil {
		return err
	}
	_, err = b.Record(journal.Record{Kind: journal.Setting, Principal: string(policy.Owner), Account: who.Name, Result: result})
	return err
}

// RecordDone is RecordSetting for what has taken effect, and stands even if it cannot be recorded.
func (b *Book) RecordDone(call *ipc.Call, result string) error {
	if err := b.RecordSetting(call, result); err != nil {
		return fault.Failed("%s, but cannot record that: %w", result, err)
	}
	return nil
}

// Scrub makes text fit to be stored, by identity and by shape. If the
// registered secrets cannot be read, none of it is.
func Scrub(text string) string {
	if text == "" {
		return ""
	}
	set, err := secret.Machine().Load()
	if err != nil {
		return secret.Redacted
	}
	return set.Scrub(text)
}

// Person is the account for which a call is made: the peer, or whoever is behind its sudo.
func Person(call *ipc.Call) (account.Account, error) {
	return account.Lookup(account.Behind(call.Peer.UID, call.Peer.PID))
}
