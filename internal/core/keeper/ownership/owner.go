// Package ownership keeps the owner's key, the locks that it has signed, and the exports that it vouches for.
package ownership

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/core/keeper/book"
	"reeve/internal/core/keeper/course"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/genome"
	"reeve/internal/core/genome/signing"
	"reeve/internal/core/journal"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// An Office serves the methods that concern the owner's key. It checks signatures, and not who is calling.
type Office struct {
	*course.Course
	Keys signing.Keyring
}

func (k Office) ShowOwner(context.Context, *ipc.Call) (any, error) {
	o, err := k.Keys.Owner()
	return describeOwner(o), err
}

func describeOwner(o signing.Owner) protocol.Owner {
	locked, _ := o.Locked() // in doubt, that is every root
	return protocol.Owner{Account: o.Account, Key: o.Key, Fingerprint: signing.Fingerprint(o.Key), KeyFile: o.KeyFile, Locked: locked}
}

// LockOn says why the roots are the owner's alone, if one is.
func (k Office) LockOn(roots []policy.Root) (string, error) {
	o, err := k.Keys.Owner()
	if err != nil {
		return "", err
	}
	locked, err := o.Locked()
	for _, root := range roots {
		if slices.Contains(locked, root) {
			return "it changes the locked file " + genome.FileName(root), err
		}
	}
	return "", err
}

func (k Office) SetOwner(ctx context.Context, call *ipc.Call) (any, error) {
	var in protocol.SetOwner
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	key, err := k.ownerKey(in.Key)
	if err != nil {
		return nil, err
	}
	who, err := book.Person(call)
	if err != nil {
		return nil, err
	}
	unlock, err := k.BeginInTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	o, err := k.Keys.Owner()
	result := "owner key " + signing.Fingerprint(key) + " recorded"
	switch {
	case err != nil:
		return nil, err
	case o.Key == key && (in.KeyFile == "" || in.KeyFile == o.KeyFile):
		return describeOwner(o), nil
	case o.Key != key && o.Key != "" && !in.Recover:
		return nil, fault.Refused("cannot record the key: the owner's key is %s", signing.Fingerprint(o.Key)).WithCode("other-owner").
			Then("Give --rotate to sign the change with that key, or --recover if it is lost.")
	case o.Key != key && o.Key != "":
		result += " in place of " + signing.Fingerprint(o.Key) + ", without its signature"
	}
	o.Account = who.Name
	o.PassTo(key, in.KeyFile)
	if err := k.Book.RecordSetting(call, result); err != nil {
		return nil, err
	}
	if _, err := k.Keys.Sign(nil); err != nil { // which makes the agent key
		return nil, err
	}
	return describeOwner(o), k.Keys.SetOwner(o)
}

// ownerKey refuses the agent's key, with which the keeper could sign as the owner.
func (k Office) ownerKey(line string) (string, error) {
	key, err := signing.ParseKey(line)
	if err != nil {
		return "", err
	}
	names, err := k.Keys.Allowed()
	if names[key] == signing.ByAgent {
		return "", fault.Refused("cannot use the owner key: it is this machine's agent key")
	}
	return key, err
}

// An ownerCommit is the owner's signed commit, and the record as it will be afterwards.
type ownerCommit struct {
	subject       string
	commit        genome.Object
	before, after signing.Owner
}

// withOwnerCommit composes an owner's commit from the history as it is now, so that a
// signature serves once, on one machine, for one meaning.
func (k Office) withOwnerCommit(ctx context.Context, call *ipc.Call, use func(ownerCommit) (any, error)) (any, error) {
	var in protocol.OwnerCommit
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	unlock, err := k.BeginInTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	o, err := k.Keys.Owner()
	if err != nil {
		return nil, err
	}
	d := ownerCommit{before: o, after: o}
	locked := slices.DeleteFunc(describeOwner(o).Locked, func(r policy.Root) bool { return r == in.Lock || r == in.Unlock })
	switch {
	case o.Key == "":
		return nil, fault.Failed("cannot sign as the owner: no owner key is recorded").WithCode("no-owner").Then("Run `sudo reeve setup`.")
	case in.Lock.Valid() && in.Unlock == "" && in.Key == "":
		d.subject, locked = "Lock "+genome.FileName(in.Lock), append(locked, in.Lock)
	case in.Unlock.Valid() && in.Lock == "" && in.Key == "":
		d.subject = "Release " + genome.FileName(in.Unlock)
	case in.Key != "" && in.Lock == "" && in.Unlock == "":
		key, err := k.ownerKey(in.Key)
		if err != nil {
			return nil, err
		}
		d.subject = "Pass to the owner key " + signing.Fingerprint(key)
		d.after.PassTo(key, in.KeyFile)
	default:
		return nil, fault.Usage("an owner's commit names a new key, or one of the roots %v", policy.Roots())
	}
	slices.Sort(locked)
	if d.commit, err = k.Genome.Draft(ctx, o.Account, in.Time.UTC(), signing.OwnerCommitMessage(d.subject, d.after.Key, locked)); err != nil {
		return nil, fmt.Errorf("cannot read the genome's history: %w", err)
	}
	d.commit.Signature = in.Signature
	d.after.OwnerCommit = d.commit
	return use(d)
}

func (k Office) DraftOwnerCommit(ctx context.Context, call *ipc.Call) (any, error) {
	return k.withOwnerCommit(ctx, call, func(d ownerCommit) (any, error) { return protocol.Draft{Payload: d.commit.Payload}, nil })
}

func (k Office) OwnerCommit(ctx context.Context, call *ipc.Call) (any, error) {
	return k.withOwnerCommit(ctx, call, func(d ownerCommit) (any, error) {
		if err := d.before.Check(d.commit.Payload, d.commit.Signature, genome.CommitNamespace); err != nil {
			return nil, fault.Refused("cannot commit %q: %w", d.subject, err).Unchanged()
		}
		who, err := book.Person(call)
		if err != nil {
			return nil, err
		}
		id, err := k.Genome.Append(context.WithoutCancel(ctx), d.commit)
		if err == nil {
			_, err = k.Book.Record(journal.Record{Kind: journal.Setting, Principal: string(policy.Owner), Account: who.Name, Result: d.subject, Commit: id})
		}
		if err == nil {
			err = k.Keys.SetOwner(d.after)
		}
		return describeOwner(d.after), err
	})
}

// Signatures checks every commit that names one of the machine's keys. The
// last change's commit must be there, and its ID vouches for all before it.
func (k Office) Signatures(ctx context.Context) (*protocol.Signatures, error) {
	now, err := k.Store.Applied()
	if err != nil {
		return nil, err
	}
	var objects map[string]genome.Object
	if k.Genome.Exists() {
		if objects, err = k.Genome.Objects(ctx); err != nil && k.ReadOnly {
			return nil, nil // the history may be root's alone
		} else if err != nil {
			return &protocol.Signatures{Broken: err.Error()}, nil
		}
	}
	names, err := k.Keys.Allowed()
	if err != nil {
		return nil, err
	}
	var s protocol.Signatures
	for id, o := range objects {
		switch key, valid := signing.Signer(o.Payload, o.Signature, genome.CommitNamespace); {
		case names[key] == "":
			s.Others++
		case !valid:
			s.Broken = fmt.Sprintf("commit %.12s is not what the %s key signed", id, names[key])
		case names[key] == signing.ByAgent:
			s.Agent++
		default:
			s.Owner++
		}
	}
	if c, err := k.Store.Change(now.Change); err == nil && c.Commit != "" && objects[c.Commit].Payload == "" && s.Broken == "" {
		s.Broken = fmt.Sprintf("commit %.12s, of change %d, is no longer in the history", c.Commit, c.ID)
	}
	o, err := k.Keys.Owner()
	if _, invalid := o.Locked(); invalid != nil {
		s.Broken = invalid.Error()
	}
	return &s, err
}

// Verify checks the whole journal, every seal, and the genome's signatures.
func (k Office) Verify(ctx context.Context) (v protocol.Verified, err error) {
	if v, err = k.Book.Verify(); err == nil {
		v.Genome, err = k.Signatures(ctx)
	}
	return v, err
}

func (k Office) Audit(ctx context.Context, _ *ipc.Call) (any, error) {
	k.Book.CheckSeal()
	return k.Verify(ctx)
}

func (k Office) Acknowledge(ctx context.Context, call *ipc.Call) (any, error) {
	who, err := book.Person(call)
	if err == nil {
		err = k.Book.Acknowledge(who.Name)
	}
	if err != nil {
		return nil, err
	}
	return k.Verify(ctx)
}
