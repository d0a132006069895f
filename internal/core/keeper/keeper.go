// Package keeper decides: who may call what, and whether a change may go ahead.
// It takes nothing from a caller but closed actions. The packages below it carry
// out and record what it has let through, and decide nothing.
package keeper

import (
	"context"
	"path/filepath"
	"sync"

	"reeve/internal/core/keeper/book"
	"reeve/internal/core/keeper/course"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/limit"
	"reeve/internal/core/keeper/ownership"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/keeper/sight"

	"reeve/internal/base/ipc"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/genome/signing"
	"reeve/internal/core/journal"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
)

// Config is a keeper's surroundings.
type Config struct {
	State  string // the folder of the genome, the journal and the changes
	Run    string // the folder for what must not outlast a boot
	Policy string // the policy file, read anew for each decision

	// ReadOnly is set for an ordinary user's child, which plans and reports.
	ReadOnly bool

	Machine   change.Machine
	Authority Authority
	Gate      course.Gate
	// Seal has the journal sealed to the TPM that the policy names, and Copy is given each record once it is on the disk.
	Seal bool
	Copy func(line []byte, r journal.Record, head journal.Head)
	// Idle waits until no stem is at work, such as one that a dead keeper started.
	Idle func() error
	// Sight reads for an administrator what is closed to their account.
	Sight sight.Desk
	// StayAwake, if set, holds off sleep and shutdown.
	StayAwake    func(why string) (release func())
	Surroundings Surroundings
}

// An Authority decides whether the process behind a call may act as the owner.
type Authority interface {
	// Authorize returns nil, or a refusal. what is the deed, for the prompt:
	// "Install ripgrep". It gives up when ctx ends.
	Authorize(ctx context.Context, call *ipc.Call, what string) error
}

// Parent is the Authority of a standalone keeper. Its only caller is the
// process that started it, and having started it as root is the authorization.
type Parent struct{}

// Authorize implements Authority. A read-only keeper never gets this far.
func (Parent) Authorize(context.Context, *ipc.Call, string) error { return nil }

// A Keeper serves one machine.
type Keeper struct {
	Config
	course    *course.Course
	office    ownership.Office
	proposals *proposals
	callers   limit.Callers
	updating  sync.Mutex // one run of automatic updates at a time

	recovered chan struct{} // closed once what a crash left has been dealt with
	wake      chan struct{} // tells watch that something may have fallen due
}

// New returns a keeper. It touches nothing until Serve.
func New(config Config) *Keeper {
	keys := signing.Keyring(config.State)
	c := &course.Course{
		Store:  history.Store{Dir: config.State},
		Genome: genome.Repository{Dir: filepath.Join(config.State, "genome"), Sign: keys.Sign, Signers: keys.Signers()},
		Book: &book.Book{
			Journal: journal.At(filepath.Join(config.State, "journal.jsonl")).CopiedTo(config.Copy),
			State:   config.State, Policy: config.Policy, Sealed: config.Seal, ReadOnly: config.ReadOnly,
		},
		Machine: config.Machine, Gate: config.Gate, Idle: config.Idle, ReadOnly: config.ReadOnly, Queue: course.NewQueue(),
		StayAwake: config.StayAwake,
	}
	return &Keeper{
		Config: config, course: c, office: ownership.Office{Course: c, Keys: keys},
		proposals: &proposals{byToken: map[string]*proposal{}},
		recovered: make(chan struct{}), wake: make(chan struct{}, 1),
	}
}

// CheckSeal checks the journal's seal and renews it.
func (k *Keeper) CheckSeal() { k.course.Book.CheckSeal() }

// Verify checks the whole journal, every seal, and the genome's signatures.
func (k *Keeper) Verify(ctx context.Context) (protocol.Verified, error) { return k.office.Verify(ctx) }

func (k *Keeper) policy() (policy.Policy, error) { return policyfile.Load(k.Policy) }
