package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/check"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/keeper/timeline"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/machine"
)

// Changes is the history of reeve's changes and of other programs', with their
// packages. The value of its view is an array of them, oldest first.
type Changes struct {
	Since   time.Time
	Change  int    // only this one of reeve's, in full
	Run     string // only this one of another program's, in full
	Package string // only those that moved it
}

func (Changes) Deed() string            { return History{}.Deed() }
func (Changes) Label() provenance.Label { return History{}.Label() }
func (Changes) Check() error            { return nil }

// An entry is a change of reeve's or, with no Change, another program's.
type entry struct {
	*protocol.Change
	Run      string           `json:"run,omitempty"` // the mark of another program's
	By       string           `json:"by"`
	Time     time.Time        `json:"time"`
	Account  string           `json:"account,omitempty"`
	Title    string           `json:"title"`
	Outcome  protocol.Outcome `json:"outcome"`
	Command  string           `json:"command,omitempty"`
	UndoneBy int              `json:"undone_by,omitzero"`
	Packages []machine.Move   `json:"packages"`

	event timeline.Event
}

// unfinished is the outcome of another program's run that logged an error, or no end.
const unfinished protocol.Outcome = "unfinished"

func (e entry) who() string { return e.By + plain.Either(e.Account != "", " for "+e.Account, "") }

func (q Changes) answer(ctx context.Context, a Asker) (v View, err error) {
	entries, err := a.entries(ctx, &v, q.Change == 0)
	if err != nil {
		return v, err
	}
	concerned := func(m machine.Move) bool { return m.Concerns(q.Package) }
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		return e.Time.Before(q.Since) || q.Change != 0 && e.ID != q.Change || q.Run != "" && e.Run != q.Run ||
			q.Package != "" && !slices.ContainsFunc(e.Packages, concerned)
	})
	if q.Change != 0 && len(entries) == 0 {
		return v, fault.Usage("there is no change %d", q.Change).Then("`reeve history` lists them.")
	}
	if q.Run != "" && len(entries) == 0 {
		return v, fault.Usage("there is no change %s", q.Run).Then("`reeve history --all` lists them.")
	}
	if kept := latest(a, entries); len(kept) < len(entries) {
		v.miss("Only the latest %d of %d changes are listed.", len(kept), len(entries))
		entries = kept
	}
	v.Title, v.Value = "History", entries
	v.add("", each(entries, func(e entry) Row {
		standing := plain.Either(e.UndoneBy != 0, fmt.Sprint(": undone by ", e.UndoneBy), plain.Either(e.Outcome == unfinished, ": it did not finish", ""))
		r := row(e.Run, plain.Minute(e.Time), e.who(), e.Title+standing)
		if e.Change != nil {
			r = a.changeRow(*e.Change)
		}
		for _, m := range e.Packages {
			if q.Package != "" && concerned(m) {
				r.More = append(r.More, moveRow(m))
			}
		}
		return r
	})...)
	switch {
	case q.Change != 0:
		v.add("Asked for", a.requests([]protocol.Change{*entries[0].Change})[1:]...)
		v.add(plain.Either(entries[0].Outcome == protocol.Applied, "Packages", "Packages in its plan"), each(entries[0].Packages, moveRow)...)
	case q.Run != "":
		if command := entries[0].Command; command != "" {
			v.add("Asked for", row(command))
		}
		v.add("Packages", each(entries[0].Packages, moveRow)...)
	case len(entries) == 0:
		about, since := plain.Either(q.Package != "", " to "+q.Package, ""), plain.Either(q.Since.IsZero(), "", " since "+plain.Minute(q.Since))
		v.add("", say("No change%s is on record%s.", about, since))
	}
	return v, nil
}

// changes is the topic history.
func (a Asker) changes(ctx context.Context, subject string) (View, error) {
	var q Changes
	number, notNumber := strconv.Atoi(strings.TrimPrefix(subject, "#"))
	since, notTime := Since(subject, a.Now)
	switch {
	case subject == "":
	case notNumber == nil && number > 0:
		q.Change = number
	case action.IsRun(subject):
		q.Run = subject
	case notTime == nil:
		q.Since = since
	case packageNamed(subject) == nil && strings.Trim(subject, "0123456789-") != "":
		q.Package = subject
	default:
		return View{}, notTime
	}
	v, err := q.answer(ctx, a)
	v.Value = fields{"changes": v.Value}
	return v, err
}

func moveRow(m machine.Move) Row {
	switch {
	case m.From == "":
		return row("+ "+m.Name, m.To)
	case m.To == "":
		return row("- "+m.Name, m.From)
	}
	return row("~ "+m.Name, m.From+" → "+m.To)
}

// entries returns reeve's changes and, if asked, others' among them. It tells v what it could not read.
func (a Asker) entries(ctx context.Context, v *View, others bool) (entries []entry, err error) {
	history, err := a.Keeper.History(ctx, protocol.Recall{Output: a.Audience == Person, Packages: true})
	if err != nil {
		return nil, err
	}
	v.Fault = history.Journal.Err()
	var runs []machine.Run
	if others {
		var unread []error
		runs, unread = a.Host.Packages.Runs(ctx)
		for _, err := range unread {
			v.miss("%s", plain.Sentence(err.Error()))
		}
	}
	for _, event := range timeline.Merge(history.Changes, runs) {
		e := entry{Time: event.Time, Title: event.Title(), UndoneBy: event.UndoneBy, Packages: event.Moves, event: event}
		if event.Change != nil {
			e.Change = new(a.told(*event.Change))
			e.By, e.Account, e.Outcome = "reeve", e.Change.Account, e.Change.Outcome
		} else {
			run := event.Run
			e.Run, e.By, e.Outcome = run.Mark(), run.By, plain.Either(run.Failed, unfinished, protocol.Applied)
			if a.Audience == Person { // a command line is a person's own words
				e.Account, e.Command = run.Account, secret.Scrub(run.Command)
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// recentChanges is the history, as the checks see it.
func (a Asker) recentChanges(ctx context.Context) (changes []check.Change, err error) {
	var v View
	entries, err := a.entries(ctx, &v, true)
	for _, e := range entries {
		if e.Outcome != protocol.Failed && e.Outcome != protocol.Stopped {
			changes = append(changes, check.Change{
				ID: e.event.Undo().Change, Run: e.Run, By: e.By, Time: e.Time, Title: e.Title, Undoable: e.event.Reversible(), Moves: e.Packages,
			})
		}
	}
	if err == nil && len(v.unseen) > 0 {
		err = errors.New("some of the package manager's logs cannot be read")
	}
	return changes, err
}
