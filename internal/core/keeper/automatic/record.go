package automatic

import (
	"slices"
	"time"

	"reeve/internal/core/keeper/protocol"
)

const (
	// Hour is when a day's run falls due, by the machine's own clock.
	Hour = 3
	// retry is the pause after a failure that came before any change, such as a source's.
	retry = 2 * time.Hour
)

// Due reports whether the timer's call should start a run. A time more than a day off means that the clock was set back.
func Due(a protocol.Automatic, now time.Time) bool {
	return !now.Before(a.Next) || a.Next.Sub(now) > 25*time.Hour
}

// A Run is what one came to.
type Run struct {
	Changes        []protocol.Change
	Aside          []protocol.Aside
	Waits, Fails   bool
	Reason, Remedy string
}

// Into puts a run that has just ended on the record.
func (r Run) Into(a *protocol.Automatic, now time.Time) {
	ended := func(outcomes ...protocol.Outcome) bool {
		return slices.ContainsFunc(r.Changes, func(c protocol.Change) bool { return slices.Contains(outcomes, c.Outcome) })
	}
	a.Ran, a.Reason, a.Remedy = now.UTC(), r.Reason, r.Remedy
	if a.Next = time.Date(now.Year(), now.Month(), now.Day(), Hour, 0, 0, 0, now.Location()); !a.Next.After(now) {
		a.Next = a.Next.AddDate(0, 0, 1)
	}
	if len(r.Changes) > 0 {
		a.Changes, a.Seen = r.Changes, r.Changes[len(r.Changes)-1].ID
	}
	switch {
	case r.Waits:
		a.Result, a.Next = protocol.RunWaiting, time.Time{}
		return
	case r.Fails:
		if a.Result, a.Failures = protocol.RunFailed, a.Failures+1; len(r.Changes) == 0 {
			a.Next = now.Add(retry)
		}
		return
	case ended(protocol.RolledBack):
		a.Result, a.Failures = protocol.RunRolledBack, a.Failures+1
	case ended(protocol.Applied):
		a.Result, a.Failures, a.Well = protocol.RunUpdated, 0, a.Ran
	default:
		a.Result, a.Failures, a.Well = protocol.RunIdle, 0, a.Ran
	}
	for i := range r.Aside {
		// A newer version that is no better does not start the count again.
		r.Aside[i].Since = a.Ran
		if at := slices.IndexFunc(a.Aside, func(old protocol.Aside) bool { return old.Name == r.Aside[i].Name }); at >= 0 {
			r.Aside[i].Since = a.Aside[at].Since
		}
	}
	a.Aside = r.Aside
}
