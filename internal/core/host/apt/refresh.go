package apt

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/layout"
	"reeve/internal/core/plain"
	"reeve/internal/core/process"
)

// refresh is the operation that fetches package lists: apt's own, or reeve's,
// which have Contents too. Its result is a refreshed.
type refresh struct {
	System bool `json:"system"`
}

// refreshed has apt's complaint about each thing that it had to do without.
type refreshed struct {
	Complaints []string `json:"complaints,omitempty"`
}

func (*refresh) Name() string    { return "apt.refresh" }
func (*refresh) Validate() error { return nil }

func (r *refresh) Perform(ctx context.Context, report host.Report) (any, error) {
	if !r.System {
		complaints, err := lists.Refresh(ctx, lists.Dir(layout.Cache), report)
		return refreshed{complaints}, err
	}
	var result refreshed
	command := downloading(slices.Concat(literal(), options("APT::Update::Error-Mode=any"), []string{"update"}))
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
		return refreshed{}, err
	}
	return result, nil
}
