package request

import (
	"context"
	"fmt"
	"maps"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/desktop/defaults"
	"reeve/internal/desktop/session"
)

// followOnDesktop brings the person's own browser and keyboard into line with a change that has been made, or was not
// needed. A failure is told and no more: the machine's setting stands. A trial is left alone, since it ends with
// nobody there.
func (s *Session) followOnDesktop(ctx context.Context, r protocol.Request, out Changed) {
	var change protocol.Change
	if out.Change != nil {
		if change = *out.Change; change.Outcome != protocol.Applied {
			return
		}
	}
	wanted, reviewed := map[action.SystemSetting]string{}, map[action.SystemSetting]bool{}
	if r.Action != nil {
		for _, a := range action.Each(r.Action.Action) {
			if set, ok := a.(action.Set); ok {
				wanted[set.Setting] = set.Value
			}
		}
	}
	for _, set := range out.Review.Settings {
		wanted[set.Name], reviewed[set.Name] = set.To, true
	}
	maps.DeleteFunc(wanted, func(name action.SystemSetting, _ string) bool { return !defaults.Follows(name) || change.Undoes != 0 })
	desktop := defaults.Desktop{State: s.Person.StateDir()}
	if len(wanted) == 0 && (change.Undoes == 0 || !desktop.Noted(change.Undoes)) {
		return
	}
	if err := s.BecomePerson(); err != nil {
		s.front.Tell(plain.Line(fmt.Sprintf("Your own desktop could not be looked at: %v.", err)))
		return
	}
	ctx = context.WithoutCancel(ctx)
	if desktop.Session = session.Find(ctx); change.Undoes != 0 {
		if err := desktop.Undo(ctx, change.Undoes); err != nil {
			s.front.Tell(plain.Line(fmt.Sprintf("Your desktop's own choice was not put back: %v.", err)))
		}
	}
	for _, name := range sets.Keys(wanted) {
		if step, needed := desktop.Plan(ctx, name, wanted[name]); needed {
			step.Change = change.ID
			s.front.Tell(plain.Line(s.stepOnDesktop(ctx, desktop, step, reviewed[name])))
		}
	}
}

// stepOnDesktop asks first where no review has told of the step, and returns what there is to say.
func (s *Session) stepOnDesktop(ctx context.Context, desktop defaults.Desktop, step defaults.Step, agreed bool) string {
	own := fmt.Sprintf("Your desktop has its own %s, %s", step.Setting.Noun(), step.From)
	if !agreed && s.front.Interactive() {
		agreed, _ = s.front.Confirm(plain.Line(fmt.Sprintf("%s. Change that to %s?", own, step.To)))
	}
	if !agreed {
		return own + ", which stays."
	} else if err := desktop.Take(ctx, step); err != nil {
		return fmt.Sprintf("%s, which could not be changed: %v.", own, err)
	}
	return fmt.Sprintf("Your desktop's own %s was %s, and is now %s.", step.Setting.Noun(), step.From, step.To)
}
