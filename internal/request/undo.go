package request

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/scribe"
)

// An otherUndo is an owner's undo that is not a new change.
type otherUndo struct {
	Approval
	file *scribe.Undo // what the agent wrote; nil for the change on trial
}

// undoElsewhere returns the undo of the change on trial, or of a file that the
// agent wrote since the last change. It is nil where neither is meant.
func (s *Session) undoElsewhere(ctx context.Context, a action.Undo, job Job) (*otherUndo, error) {
	if job.Principal != policy.Owner || a.Searches() {
		return nil, nil
	}
	undo := &otherUndo{Approval: Approval{Review: review.Review{Action: a.Kind()}, Principal: policy.Owner, Doubt: job.Doubt}}
	r := &undo.Review
	managed, keeperErr := s.Keeper.Managed(ctx)
	last := managed.Last
	if last != nil && last.Outcome == protocol.OnTrial && (a.Change == 0 || a.Change == last.ID) {
		r.Title, r.Summary = fmt.Sprintf("Revert change %d (%s)", last.ID, last.Title), "It is on trial, so it is rolled back now instead of at the end."
		return undo, nil
	}
	if a.Change != 0 {
		return nil, nil
	}
	snapshot, err := scribe.HistoryOf(s.Person).Last()
	if err != nil {
		return nil, err
	}
	if snapshot == nil || last != nil && last.Time.After(snapshot.Time) {
		return nil, keeperErr
	}
	if err := s.BecomePerson(); err != nil {
		return nil, err
	}
	if undo.file, err = snapshot.Undo(); err != nil {
		return nil, err
	}
	r.Title, r.Summary = undo.file.Summary(), strings.TrimRight(undo.file.Diff(secret.Scrub), "\n")
	if edited := undo.file.Edited; len(edited) > 0 {
		undo.Doubt = "it would overwrite a later edit"
		r.Warnings = []string{fmt.Sprintf("%s changed after reeve wrote it. Those edits would be lost.", plain.List(edited))}
	}
	return undo, nil
}

// takeBack has such an undo approved, and makes it.
func (s *Session) takeBack(ctx context.Context, undo *otherUndo) (out Outcome, err error) {
	if undo.file == nil {
		out.Changed = &Changed{Review: undo.Review}
	}
	if err := s.front.Approve(ctx, undo.Approval); err != nil {
		return out, err
	}
	if undo.file != nil {
		return Outcome{Done: "Restored."}, undo.file.Apply(len(undo.file.Edited) > 0)
	}
	defer s.Keeper.Authenticate(ctx)()
	if out.Changed.Change, err = s.Keeper.Revert(ctx); err == nil && out.Changed.Change.Outcome != protocol.RolledBack {
		err = Failure(out.Changed.Change)
	}
	return out, err
}

// Keep makes the change on trial final or, with none, keeps the packages that are being tried.
func (s *Session) Keep(ctx context.Context) (Changed, error) {
	managed, err := s.Keeper.Managed(ctx)
	if err != nil {
		return Changed{}, err
	}
	if managed.Last != nil && managed.Last.Outcome == protocol.OnTrial {
		defer s.Keeper.Authenticate(ctx)()
		change, err := s.Keeper.Keep(ctx)
		if err == nil {
			err = Failure(change)
		}
		return Changed{Change: change}, err
	}
	var tried []action.Package
	for p, want := range managed.Genome.Packages {
		if !want.Until.IsZero() {
			tried = append(tried, p)
		}
	}
	if len(tried) == 0 {
		return Changed{}, fault.Failed("no change is on trial, and no package is being tried").WithCode(protocol.NoTrial).
			Then("If a trial has run out, `reeve history` shows that it was rolled back.")
	}
	slices.SortFunc(tried, action.Package.Compare)
	keep := action.Install{Packages: tried[:min(len(tried), action.MaxPackages)]}
	return s.Change(ctx, protocol.Request{Action: &action.Box{Action: keep}, Words: "keep"}, Terms{})
}
