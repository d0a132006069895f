package request

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
	"reeve/internal/core/policy"
	"reeve/internal/core/review"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/scribe"
)

// undoElsewhere handles an owner's undo that is not a new change: one of the
// change on trial, or of a file that the agent wrote since the last change.
func (s *Session) undoElsewhere(ctx context.Context, a action.Undo, job Job) (out Outcome, handled bool, err error) {
	if job.Principal != policy.Owner {
		return out, false, nil
	}
	managed, keeperErr := s.Managed(ctx)
	last := managed.Last
	if last != nil && last.Outcome == protocol.OnTrial && (a.Change == 0 || a.Change == last.ID) {
		out.Changed, err = s.revert(ctx, last, job.Doubt)
		return out, true, err
	}
	if a.Change != 0 {
		return out, false, nil
	}
	snapshot, err := scribe.HistoryOf(s.Person).Last()
	if err != nil {
		return out, true, err
	}
	if snapshot == nil || last != nil && last.Time.After(snapshot.Time) {
		return out, keeperErr != nil, keeperErr
	}
	out.Done, err = s.restore(ctx, snapshot, job.Doubt)
	return out, true, err
}

func (s *Session) revert(ctx context.Context, c *protocol.Change, doubt string) (*Changed, error) {
	out := &Changed{Review: review.Review{
		Action: action.Undo{}.Kind(), Title: fmt.Sprintf("Revert change %d (%s)", c.ID, c.Title),
		Summary: "It is on trial, so it is rolled back now instead of at the end.",
	}}
	if err := s.front.Approve(ctx, Approval{Review: out.Review, Principal: policy.Owner, Doubt: doubt}); err != nil {
		return out, err
	}
	defer s.authenticate(ctx)()
	var err error
	if out.Change, err = s.events(ctx, nil, "Revert", nil); err == nil && out.Change.Outcome != protocol.RolledBack {
		err = Failure(out.Change)
	}
	return out, err
}

func (s *Session) restore(ctx context.Context, snapshot *scribe.Snapshot, doubt string) (string, error) {
	if err := s.BecomePerson(); err != nil {
		return "", err
	}
	undo, err := snapshot.Undo()
	if err != nil {
		return "", err
	}
	r := review.Review{Action: action.Undo{}.Kind(), Title: undo.Summary(), Summary: strings.TrimRight(undo.Diff(secret.Scrub), "\n")}
	if len(undo.Edited) > 0 {
		doubt = "it would overwrite a later edit"
		r.Warnings = []string{fmt.Sprintf("%s changed after reeve wrote it. Those edits would be lost.", plain.List(undo.Edited))}
	}
	if err := s.front.Approve(ctx, Approval{Review: r, Principal: policy.Owner, Doubt: doubt}); err != nil {
		return "", err
	}
	return "Restored.", undo.Apply(len(undo.Edited) > 0)
}

// Keep makes the change on trial final or, with none, keeps the packages that are being tried.
func (s *Session) Keep(ctx context.Context) (Changed, error) {
	managed, err := s.Managed(ctx)
	if err != nil {
		return Changed{}, err
	}
	if managed.Last != nil && managed.Last.Outcome == protocol.OnTrial {
		defer s.authenticate(ctx)()
		change, err := s.events(ctx, nil, "Keep", nil)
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
