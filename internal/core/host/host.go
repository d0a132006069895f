// Package host is the contract between a change and its drivers, each of which
// makes some kinds of thing real on one host. Nothing above it and the tables in
// host/machine knows whether the machine runs apt or NixOS.
//
// A driver runs inside the keeper, which when installed has no capabilities,
// no network and a read-only view of the system, and which may also be an
// ordinary user's child that only plans. So a driver reads what it likes,
// and does everything else through a Stem.
package host

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/stem/operation"
)

// A Driver turns its sections of one genome into those of another on a real
// machine. It is asked to Plan; then to Stage; then to Activate or Unstage; after
// Activate, to Settle or Rollback. There is one change at a time. After a crash, a
// new Driver is given the stored part, so every step from Activate on must be
// safe to repeat, and safe whatever point the step before it had reached.
type Driver interface {
	// Plan verifies a request and says exactly what it would do, or returns nil
	// for no part in it. It changes nothing that a person could notice.
	Plan(ctx context.Context, request Request, report Report) (*Plan, error)

	// Fingerprint summarizes all of the machine's state that a plan rests on,
	// quickly. The keeper reads it after Plan and again before Stage.
	Fingerprint(ctx context.Context) (string, error)

	// Stage downloads and builds. It stops soon after ctx ends. It may add to
	// the plan's Detail, and set Service, SetID and Grants from what it has fetched.
	Stage(ctx context.Context, plan *Plan, report Report) error

	// Unstage takes back a Stage that failed or will not be activated.
	Unstage(ctx context.Context, plan *Plan) error

	// Activate makes exactly the plan's change, or fails. If it failed before
	// touching the machine, its fault has the code Untouched. Repeated, it
	// finishes what is left, or fails.
	Activate(ctx context.Context, plan *Plan, report Report) (Effects, error)

	// Settle makes an activated change final, once it has passed the health
	// gate and any trial. On NixOS, the boot default moves here and not before.
	Settle(ctx context.Context, plan *Plan) (Effects, error)

	// Rollback returns the machine to how it was before Stage.
	Rollback(ctx context.Context, plan *Plan, report Report) (Effects, error)

	// Inspect compares the machine with what reeve manages. It needs no root.
	Inspect(ctx context.Context, inquiry Inquiry) (*Status, error)

	// Check says what would keep this host from working. It needs no root.
	Check(ctx context.Context) []Finding
}

// Codes of the faults on which the keeper acts.
const (
	Untouched = operation.Untouched // Activate failed, and there is nothing to roll back
	Outdated  = operation.Outdated  // Stage found that the sources have moved on, and a new plan would differ
	Diverged  = "diverged"          // Plan needs an action.Follow first
)

// A Request is a change to be planned.
type Request struct {
	// Action is the driver's share of what was asked for, which may be an action.Several. It is nil
	// when the genome alone gives the target.
	Action action.Action
	// Before is the genome now, and After is the keeper's edit of it.
	Before, After genome.Genome
	// Revision, in an update, is the one of nixpkgs to build from. After names it too.
	Revision string
	// Lacking names the packages that a sync does not look for again: see Unobtainable.
	Lacking []string
	// Unattended is set for an automatic update.
	Unattended *Unattended
	// Account is the caller's.
	Account string
	// Caller is the process that asks, as the kernel names it, or 0.
	Caller int
	// Record is the Record of the last plan that was applied, or empty.
	Record jsontext.Value
	// Planned is what the drivers before this one will do.
	Planned Facts
	// Undoing is the change that an action.Undo takes back.
	Undoing *Past
	// Standing lists the changes that have not been undone, oldest first. It is
	// given for an undo and for a clean, which must name those that they affect.
	Standing []Past
}

// A Past is a change that was applied.
type Past struct {
	ID     int
	Title  string
	Action action.Action
	Plan   *Plan
	Spent  bool // it no longer stands, and only its saved files are of use
}

// An Inquiry asks how the machine stands.
type Inquiry struct {
	Genome   genome.Genome
	Record   jsontext.Value
	Packages []action.Package // asked about by name; when empty, all that the genome has
}

// Status is the answer to an Inquiry.
type Status struct {
	Packages []Installed `json:"packages"`
	Drift    []string    `json:"drift"`            // each way in which the machine has left the genome, as a sentence
	Diverged bool        `json:"diverged"`         // an action.Follow would mend that
	Holds    []Installed `json:"holds"`            // whoever made them
	Updates  []Package   `json:"updates"`          // known without the network
	Reboot   string      `json:"reboot,omitempty"` // why one is due
}

// Installed is the state of one package.
type Installed struct {
	Name      string `json:"name"`
	Installed bool   `json:"installed"`
	Version   string `json:"version,omitempty"`
	Managed   bool   `json:"managed"` // the genome wants it
	// For names the accounts that have it, where not everyone does.
	For []string `json:"for,omitempty"`
	// Format is "flatpak" or "snap" for what is not the package manager's, and ID is then its name there.
	Format string `json:"format,omitempty"`
	ID     string `json:"id,omitempty"`
}
