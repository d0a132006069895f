package query

import (
	"context"
	"fmt"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/journal/seal"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
)

// History lists reeve's own changes, oldest first. The value of its view is a
// []protocol.Change, and each has a row in the first section.
type History struct{}

func (History) Deed() string            { return "look at the history" }
func (History) Label() provenance.Label { return fact(policy.Machine) }
func (History) Check() error            { return nil }

func (History) answer(ctx context.Context, a Asker) (View, error) {
	history, err := a.Keeper.History(ctx, protocol.Recall{Output: a.Audience == Person})
	if err != nil {
		return View{}, err
	}
	changes := each(latest(a, history.Changes), a.told)
	if history.Journal.Seal == seal.NotSealed && history.Journal.Err() == nil {
		history.Journal.Seal = "" // a machine without a TPM is no news, and `reeve verify` says it
	}
	v := View{Title: "History", Value: changes, Footer: history.Journal.String(), Fault: history.Journal.Err()}
	if v.add("", each(changes, a.changeRow)...); len(changes) == 0 {
		v.add("", row("There have been no changes."))
	}
	return v, nil
}

// latest keeps as many changes as the audience has room for.
func latest[T any](a Asker, changes []T) []T {
	if room, bounded := map[Audience]int{Agent: 30, Client: 50}[a.Audience]; bounded {
		return changes[max(len(changes)-room, 0):]
	}
	return changes
}

// told is as much of a change as the audience may know.
func (a Asker) told(c protocol.Change) protocol.Change {
	switch a.Audience {
	case Client:
		c.Request, c.Output = "", nil
	case Agent: // only the keeper's own words: a request, a reason or a client's name may be a stranger's
		kind, _, _ := strings.Cut(string(c.Principal), ":")
		c = protocol.Change{
			ID: c.ID, Time: c.Time, Principal: policy.Principal(kind), Action: c.Action, Title: c.Title,
			Outcome: c.Outcome, Undoes: c.Undoes, UndoneBy: c.UndoneBy, Until: c.Until,
		}
	}
	return c
}

func (a Asker) changeRow(c protocol.Change) Row {
	r := row(fmt.Sprintf("%3d", c.ID), plain.Minute(c.Time), plain.Either(a.Audience == Agent, "by ", "")+string(c.Principal), c.Title+": "+Standing(c))
	if c.Reason != "" {
		r.More = sentences(Aside, plain.Sentence(c.Reason))
	}
	r.More = append(append(r.More, sentences(Quote, c.Output...)...), sentences(0, Restored(c)...)...)
	return r
}
