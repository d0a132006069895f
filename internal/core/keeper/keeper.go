// Package keeper plans, authorizes, applies and records every change to the
// machine. It takes nothing from a caller but closed actions, and does nothing
// to the machine except through a host and its stem.
package keeper

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/account"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/genome/signing"
	"reeve/internal/core/health"
	"reeve/internal/core/host"
	"reeve/internal/core/ipc"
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
	Gate      Gate
	Trust     Trust
	// Idle waits until no stem is at work, such as one that a dead keeper started.
	Idle func() error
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

// A Gate judges the machine's health after a change, against how it was before.
type Gate interface {
	// Baseline describes the machine now. It is stored with the change.
	Baseline(ctx context.Context) (jsontext.Value, error)
	// Check says what has happened since the baseline, beyond what the facts led it to expect.
	Check(ctx context.Context, baseline jsontext.Value, expected host.Facts) (health.Verdict, error)
	// Unmended returns those of the problems that are still there.
	Unmended(ctx context.Context, problems []health.Problem) []health.Problem
}

// A Keeper serves one machine.
type Keeper struct {
	Config
	journal   journal.Journal
	genome    genome.Repository
	keys      signing.Keyring
	started   sync.Once // for CheckSeal
	store     store
	proposals *proposals
	callers   *callers
	queue     *queue

	busy      sync.Mutex    // one plan or change at a time in this process
	troubles  sync.Mutex    // guards the file of what is unmended
	recovered chan struct{} // closed once what a crash left has been dealt with
	wake      chan struct{} // tells tend that something may have fallen due
}

// New returns a keeper. It touches nothing until Serve.
func New(config Config) *Keeper {
	keys := signing.Keyring(config.State)
	return &Keeper{
		Config:    config,
		journal:   journal.At(filepath.Join(config.State, "journal.jsonl")).CopiedTo(config.Trust.Copy),
		genome:    genome.Repository{Dir: filepath.Join(config.State, "genome"), Sign: keys.Sign, Signers: keys.Signers()},
		keys:      keys,
		store:     store{config.State},
		proposals: &proposals{byToken: map[string]*proposal{}},
		callers:   &callers{byUID: map[uint32]*allowance{}},
		queue:     &queue{front: make(chan struct{}, 1)},
		recovered: make(chan struct{}),
		wake:      make(chan struct{}, 1),
	}
}

func (k *Keeper) policy() (policy.Policy, error) { return policyfile.Load(k.Policy) }

// person is the account for which a call is made: the peer, or whoever is behind its sudo.
func person(call *ipc.Call) (account.Account, error) {
	return account.Lookup(account.Behind(call.Peer.UID, call.Peer.PID))
}

// bootID tells one boot of the machine from the next.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}
