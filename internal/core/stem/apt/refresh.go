package apt

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/apt/lists"
	"reeve/internal/core/stem/operation"
)

// Refresh is the operation that fetches package lists: apt's own, or reeve's,
// which have Contents too. Its result is a refreshed.
type Refresh struct {
	System bool `json:"system"`
}

// Refreshed has apt's complaint about each thing that it had to do without.
type Refreshed struct {
	Complaints []string `json:"complaints,omitempty"`
}

func (*Refresh) Name() string    { return "apt.refresh" }
func (*Refresh) Validate() error { return nil }

func (r *Refresh) Perform(ctx context.Context, report operation.Report) (any, error) {
	if !r.System {
		complaints, err := lists.Fetch(ctx, lists.Dir(layout.Cache), report)
		return Refreshed{complaints}, err
	}
	var result Refreshed
	command := downloading(slices.Concat(literal(), Options("APT::Update::Error-Mode=any"), []string{"update"}))
	command.Stderr = process.Lines(func(line []byte) {
		// The warning about a signature has the reason, and the error after it only says "is not signed".
		text := string(line)
		failure := strings.HasPrefix(text, "E: ") && !strings.Contains(text, "Some index files")
		if failure || strings.HasPrefix(text, "W: GPG error") || strings.HasPrefix(text, "W: OpenPGP signature verification failed") {
			result.Complaints = append(result.Complaints, plain.Clip(text[3:], 400))
		}
	})
	err := watch(ctx, command, "dlstatus", "Fetching package lists", report)
	if err == nil || ctx.Err() != nil || len(result.Complaints) == 0 {
		return Refreshed{}, err
	}
	return result, nil
}
