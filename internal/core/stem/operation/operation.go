// Package operation is the contract between the stem and what it performs.
package operation

import (
	"cmp"
	"context"
	"slices"

	"reeve/internal/core/ident"
)

// An Operation is one typed thing that the stem does with root's full rights.
// It is a pointer to a struct that crosses to the stem as JSON, and holds no
// command, script or free path.
type Operation interface {
	// Name is the operation's key in the stem's table, such as "apt.fetch".
	Name() string
	// Validate checks every field. The stem calls it, and trusts no earlier check.
	Validate() error
	// Perform runs in the stem. Its result goes back as JSON. The stem of a
	// keeper that only plans runs as the person, not as root.
	Perform(ctx context.Context, report Report) (result any, err error)
}

// Codes of the faults on which the keeper acts.
const (
	Untouched = "untouched"   // it failed, and there is nothing to roll back
	Outdated  = "stale-lists" // the sources have moved on, and a new plan would differ
)

// Progress is how far a step has come.
type Progress struct {
	Step    string `json:"step"`             // such as "Downloading"
	Detail  string `json:"detail,omitempty"` // such as a package's name
	Percent int    `json:"percent"`          // -1 where it is not known
	Note    string `json:"note,omitempty"`   // sentences that stay on the screen
}

// A Report takes progress. It is never nil, and does not block.
type Report func(Progress)

// Effects is what an activation or a rollback has to tell.
type Effects struct {
	Notes   []string `json:"notes,omitempty"`
	Outside []string `json:"outside,omitempty"` // what happened that no rollback takes back
	// Saved says that files were deleted or replaced, and that `reeve restore` brings them back.
	Saved bool `json:"saved,omitzero"`
	// Stale is nil where nobody looked.
	Stale *Stale `json:"stale,omitzero"`
}

// And returns what two steps have to tell.
func (e Effects) And(more Effects) Effects {
	return Effects{slices.Concat(e.Notes, more.Notes), slices.Concat(e.Outside, more.Outside), e.Saved || more.Saved, cmp.Or(more.Stale, e.Stale)}
}

// Stale is what still runs code that is no longer on the disk.
type Stale struct {
	Services    []string `json:"services,omitempty"`     // a restart renews these
	UntilReboot []string `json:"until_reboot,omitempty"` // reeve never restarts these
	Logins      bool     `json:"logins,omitzero"`        // and so do programs outside any service
}

// A Deletion is something that a clean destroys, by its exact name.
type Deletion struct {
	Target ident.Target `json:"target"`
	Name   string       `json:"name"`
	Bytes  int64        `json:"bytes"`
}

// A Finding is one result of `reeve doctor`.
type Finding struct {
	Code    string `json:"code"` // stable
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// A Level says how much a finding matters.
type Level string

// The levels.
const (
	Good    Level = "ok"
	Notice  Level = "warning"
	Problem Level = "problem"
)
