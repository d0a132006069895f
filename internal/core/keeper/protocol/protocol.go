// Package protocol holds the messages of the keeper's Varlink interface, for
// both of its ends.
package protocol

import (
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/journal"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
)

// Interface is the name of the keeper's interface.
const Interface = "org.reeve.keeper"

// Limits on a request.
const (
	MaxRequest = 4096 // bytes of the person's words
	MaxTrial   = 24 * time.Hour
)

// Codes of the keeper's faults on which a client acts.
const (
	Busy          = "busy"
	NeedsRoot     = "needs-root"
	Stale         = "stale"
	Limit         = "limit"
	Crowded       = "too-many-connections"
	NoTrial       = "no-trial"
	NothingToUndo = "nothing-to-undo"
	NotReady      = "new-service-failed"
)

// A Request is the input of Plan and Propose. It has no room for an account:
// the keeper knows the caller from the kernel.
type Request struct {
	Action *action.Box `json:"action,omitzero"`
	// Sync, in place of an action, asks for the genome as the owner has edited it.
	Sync bool `json:"sync,omitzero"`
	// Export, with Sync, gives the genome to have in place of the machine's own.
	Export *Export `json:"export,omitzero"`
	// Update, in place of an action, asks for other sources. Only root may, as the owner.
	Update *Update `json:"update,omitzero"`
	// AppImage is the release that an AppImage action installs.
	AppImage *genome.AppImage `json:"appimage,omitzero"`
	// Words are what the person said. They are kept on record, and decide nothing.
	Words string `json:"words,omitempty"`
	// Principal and Tainted can only lower the caller's rights. Empty means the owner.
	Principal policy.Principal `json:"principal,omitempty"`
	Tainted   bool             `json:"tainted,omitzero"`
}

// An Update is what a signed manifest says of a NixOS system's sources.
type Update struct {
	Nixpkgs   string   `json:"nixpkgs,omitempty"`    // a git revision; without one, nixpkgs stays
	CacheKeys []string `json:"cache_keys,omitempty"` // NAME:BASE64, in place of all that the genome has
}

// A Proposal is the reply to Plan and Propose.
type Proposal struct {
	Review   review.Review   `json:"review"`
	Decision policy.Decision `json:"decision"`
	// Token is empty from Plan, and where there is nothing to do.
	Token string `json:"token,omitempty"`
	// Theme is the caller's own theme after the change, if the change alters it.
	// Showing it is the caller's job.
	Theme *genome.Theme `json:"theme,omitzero"`
}

// Apply is the input of Apply.
type Apply struct {
	Token string `json:"token"`
	// Confirmed says that a person has approved the review. It never stands in for polkit.
	Confirmed bool `json:"confirmed,omitzero"`
	// Unfree names each package to whose licence the person has agreed.
	Unfree       []string `json:"unfree,omitempty"`
	TrialSeconds int      `json:"trial_seconds,omitzero"`
	// Unready is what to do if the change's own new services fail, and all else
	// is well. It counts only for the owner's own request.
	Unready Unready `json:"unready,omitempty"`
}

// An Unready is what becomes of a change whose own new services do not start. The zero value rolls it back.
type Unready string

// The other choices.
const (
	KeepUnready Unready = "keep"
	AskUnready  Unready = "ask" // it goes on trial, so that the person can look and decide
)

// An Event is one reply to Apply. The last holds the change as it ended.
type Event struct {
	Progress *host.Progress `json:"progress,omitzero"`
	Change   *Change        `json:"change,omitzero"`
}

// Cancel is the input of Cancel.
type Cancel struct {
	Token string `json:"token"`
}

// Cancelled is the reply to Cancel.
type Cancelled struct {
	// TooLate says that activation had begun. The change runs to its end.
	TooLate bool `json:"too_late"`
}

// A Change is one entry of the history.
type Change struct {
	ID        int              `json:"id"`
	Time      time.Time        `json:"time"`
	Principal policy.Principal `json:"principal"`
	Account   string           `json:"account"`
	Request   string           `json:"request"`
	Action    action.Kind      `json:"action"`
	Title     string           `json:"title"`
	Outcome   Outcome          `json:"outcome"`
	Reason    string           `json:"reason,omitempty"` // why it was not applied
	Remedy    string           `json:"remedy,omitempty"`
	Class     fault.Class      `json:"class,omitempty"` // of the fault behind Reason,
	Code      string           `json:"code,omitempty"`  // and its code
	Undoes    int              `json:"undoes,omitzero"`
	UndoneBy  int              `json:"undone_by,omitzero"`
	Commit    string           `json:"commit,omitempty"`
	Until     time.Time        `json:"until,omitzero"` // the end of its trial
	Notes     []string         `json:"notes,omitempty"`
	Rollback  *Rollback        `json:"rollback,omitzero"`
	// An undo of more than one change of reeve's, or of other programs', has these in place of Undoes.
	UndoesAll  []int    `json:"undoes_all,omitempty"`
	UndoesRuns []string `json:"undoes_runs,omitempty"` // by their marks
	// Remote is set where it changes SSH or the firewall from a remote login. Only a new connection can keep it.
	Remote host.Route `json:"remote,omitempty"`
	// Packages is what its plan moves. Only History gives it, when asked.
	Packages *Moves `json:"packages,omitzero"`
	// Wrong is what it left wrong with the machine, whether it stayed or not.
	Wrong []Trouble `json:"wrong,omitempty"`
	// Output is the last lines of what failed. Only root and the change's own account are told.
	Output []string `json:"output,omitempty"`
	Saved  bool     `json:"saved,omitzero"` // `reeve restore` has files of it to bring back
	// After an upgrade or a removal: what runs old code, and why a reboot is due, if one is.
	Stale  *host.Stale `json:"stale,omitzero"`
	Reboot string      `json:"reboot,omitempty"`
}

// A Trouble is something that a change left wrong.
type Trouble struct {
	Change  int    `json:"change"`
	Code    string `json:"code"`
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"` // a clause: "nginx.service has stopped"
}

// A Rollback says what was restored, in three parts that are never merged.
type Rollback struct {
	System  []string `json:"system"`  // system state restored
	Data    []string `json:"data"`    // data restored, which only a snapshot can do
	Outside []string `json:"outside"` // effects that were not undone
}

// An Outcome is how a change ended, or the step that it has reached.
type Outcome string

// The steps of a change.
const (
	Staging     Outcome = "staging"
	Activating  Outcome = "activating"
	OnTrial     Outcome = "on-trial"
	Settling    Outcome = "settling"
	RollingBack Outcome = "rolling-back"
)

// The ends of a change.
const (
	Applied    Outcome = "applied"
	Stopped    Outcome = "cancelled"   // nothing was changed
	Failed     Outcome = "failed"      // nothing was changed
	RolledBack Outcome = "rolled-back" // the machine has what it had before
	Broken     Outcome = "broken"      // the rollback failed too
)

// Ended reports whether the keeper has no more to do for the change.
func (o Outcome) Ended() bool {
	return o == Applied || o == Stopped || o == Failed || o == RolledBack || o == Broken
}

// Recall is the input of History.
type Recall struct {
	// Output asks for each change's Output too, which is no text for a model.
	Output bool `json:"output,omitzero"`
	// Packages asks for each change's Packages too.
	Packages bool `json:"packages,omitzero"`
}

// Moves are the packages of a change.
type Moves struct {
	Add     []host.Package `json:"add"`
	Remove  []host.Package `json:"remove"`
	Upgrade []host.Package `json:"upgrade"`
	// Irreversible says why the change has no undo, if it has none.
	Irreversible string `json:"irreversible,omitempty"`
	// FormerZone is the time zone that it replaced, in which the package manager's logs were written until then.
	FormerZone string `json:"former_zone,omitempty"`
	// System is the store path of the NixOS system for which it would make a generation.
	System string `json:"system,omitempty"`
}

// History is the reply to History and Why.
type History struct {
	Changes []Change `json:"changes"` // oldest first
	Journal Verified `json:"journal"`
}

// Verified is the reply to Verify.
type Verified struct {
	journal.Report
	Seal string `json:"seal"` // such as "not sealed"
	// SealBroken says how the seal was broken, until the owner acknowledges it.
	SealBroken string `json:"seal_broken,omitempty"`
	// SealUnchecked says that the TPM could not be asked about the seal.
	SealUnchecked bool `json:"seal_unchecked,omitzero"`
	// Genome is given by Verify alone.
	Genome *Signatures `json:"genome,omitzero"`
}

// Packages is the input of Status and Why.
type Packages struct {
	Packages []action.Package `json:"packages,omitempty"`
}

// Status is the reply to Status.
type Status struct {
	Host string `json:"host"`
	host.Status
	Genome genome.Genome `json:"genome"`
	// Unfinished is the change that is on trial or under way.
	Unfinished *Change `json:"unfinished,omitzero"`
	// Wrong is what changes have left wrong, until it is mended.
	Wrong []Trouble `json:"wrong,omitempty"`
	// Automatic is given while automatic updates are on.
	Automatic *Automatic `json:"automatic_updates,omitzero"`
}

// Managed is the reply to Genome.
type Managed struct {
	Genome genome.Genome `json:"genome"`
	// Last is the change that an undo would take back, if any stands.
	Last *Change `json:"last,omitzero"`
}

// Witness is the input and the reply of Witness. Without a line, the reply has a new one.
type Witness struct {
	Line string `json:"line,omitempty"`
}

// Findings is the reply to Doctor.
type Findings struct {
	Findings []host.Finding `json:"findings"`
}
