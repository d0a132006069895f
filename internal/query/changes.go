package query

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/secret"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/machine"
)

// Changes is the history of reeve's changes and of other programs', with their
// packages. The value of its view is an array of them, oldest first.
type Changes struct {
	Since   time.Time
	Change  int    // only this one of reeve's, in full
	Package string // only those that moved it
}

func (Changes) Deed() string            { return History{}.Deed() }
func (Changes) Label() provenance.Label { return History{}.Label() }
func (Changes) Check() error            { return nil }

// An entry is a change of reeve's or, with no Change, another program's.
type entry struct {
	*protocol.Change
	By       string           `json:"by"`
	Time     time.Time        `json:"time"`
	Account  string           `json:"account,omitempty"`
	Title    string           `json:"title"`
	Outcome  protocol.Outcome `json:"outcome"`
	Command  string           `json:"command,omitempty"`
	Packages []machine.Move   `json:"packages"`
}

// unfinished is the outcome of another program's run that logged an error, or no end.
const unfinished protocol.Outcome = "unfinished"

func (e entry) who() string { return e.By + either(e.Account != "", " for "+e.Account, "") }

func (q Changes) answer(ctx context.Context, a Asker) (v View, err error) {
	entries, err := a.entries(ctx, &v, q.Change == 0)
	if err != nil {
		return v, err
	}
	concerned := func(m machine.Move) bool { return m.Name == q.Package || strings.HasPrefix(m.Name, q.Package+":") }
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		return e.Time.Before(q.Since) || q.Change != 0 && e.ID != q.Change || q.Package != "" && !slices.ContainsFunc(e.Packages, concerned)
	})
	if q.Change != 0 && len(entries) == 0 {
		return v, fault.Usage("there is no change %d", q.Change).Then("`reeve history` lists them.")
	}
	if kept := latest(a, entries); len(kept) < len(entries) {
		v.miss("Only the latest %d of %d changes are listed.", len(kept), len(entries))
		entries = kept
	}
	v.Title, v.Value = "History", entries
	v.add("", each(entries, func(e entry) Row {
		r := row("  -", Minute(e.Time), e.who(), e.Title+either(e.Outcome == unfinished, ": it did not finish", ""))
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
		v.add(either(entries[0].Outcome == protocol.Applied, "Packages", "Packages in its plan"), each(entries[0].Packages, moveRow)...)
	case len(entries) == 0:
		about, since := either(q.Package != "", " to "+q.Package, ""), either(q.Since.IsZero(), "", " since "+Minute(q.Since))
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
	for _, c := range history.Changes {
		told := a.told(c)
		entries = append(entries, entry{&told, "reeve", c.Time, told.Account, c.Title, c.Outcome, "", movesOf(c.Packages)})
	}
	if !others {
		return entries, nil
	}
	runs, unread := a.Host.Packages.Runs(ctx)
	for _, err := range unread {
		v.miss("%s", plain.Sentence(err.Error()))
	}
	for _, run := range theirs(runs, entries) {
		e := entry{nil, run.By, run.Moves[0].Time, "", titleOf(run.Moves), either(run.Failed, unfinished, protocol.Applied), "", run.Moves}
		if a.Audience == Person { // a command line is a person's own words
			e.Account, e.Command = run.Account, secret.Scrub(run.Command)
		}
		entries = append(entries, e)
	}
	// The logs have whole seconds, so within one, reeve's changes come first.
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Time.Unix(), b.Time.Unix()) })
	return entries, nil
}

func movesOf(planned *protocol.Moves) []machine.Move {
	if planned == nil {
		return nil
	}
	return slices.Concat(
		each(planned.Add, func(p host.Package) machine.Move { return machine.Move{Name: p.Name, To: cmp.Or(p.Version, "?")} }),
		each(planned.Upgrade, func(p host.Package) machine.Move {
			return machine.Move{Name: p.Name, From: cmp.Or(p.From, "?"), To: p.Version}
		}),
		each(planned.Remove, func(p host.Package) machine.Move { return machine.Move{Name: p.Name, From: cmp.Or(p.Version, "?")} }),
	)
}

// theirs returns the runs without reeve's own steps. Where a log does not say who
// took a step, it is reeve's if it is the first like it between a change that planned it and the next.
func theirs(runs []machine.Run, ours []entry) []machine.Run {
	for i, e := range ours {
		if e.Outcome == protocol.Failed || e.Outcome == protocol.Stopped {
			continue
		}
		left := map[[2]string]int{} // by name and new version; a removal may be followed by a purge
		for _, m := range e.Packages {
			if left[[2]string{m.Name, m.To}] += either(m.To == "", 2, 1); e.Outcome != protocol.Applied {
				left[[2]string{m.Name, m.From}] += either(m.From == "", 2, 1)
			}
		}
		for j, run := range runs {
			runs[j].Moves = slices.DeleteFunc(run.Moves, func(m machine.Move) bool {
				if m.Time.Unix() < e.Time.Unix() || i+1 < len(ours) && m.Time.After(ours[i+1].Time) {
					return false
				}
				step := [2]string{m.Name, m.To}
				left[step]--
				return left[step] >= 0 && run.Unattributed
			})
		}
	}
	return slices.DeleteFunc(runs, func(run machine.Run) bool { return run.Own || len(run.Moves) == 0 })
}

// titleOf says what a run did, with the packages that were asked for first.
func titleOf(moves []machine.Move) string {
	names := map[string][]string{}
	for _, automatic := range []bool{false, true} {
		for _, m := range moves {
			verb := "upgrade"
			switch {
			case m.From == "":
				verb = "install"
			case m.To == "":
				verb = "remove"
			case m.From == m.To:
				verb = "reinstall"
			case m.Down:
				verb = "downgrade"
			}
			if m.Automatic == automatic {
				names[verb] = append(names[verb], m.Name)
			}
		}
	}
	var parts []string
	for _, verb := range []string{"install", "upgrade", "downgrade", "reinstall", "remove"} {
		if len(names[verb]) > 0 {
			parts = append(parts, verb+" "+plain.Some(names[verb], 4))
		}
	}
	return plain.Capital(strings.Join(parts, "; "))
}
