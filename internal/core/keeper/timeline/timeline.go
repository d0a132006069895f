// Package timeline makes one history of reeve's changes and of what the package manager's logs say that others did.
package timeline

import (
	"cmp"
	"slices"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// An Event is a change of reeve's, or another program's run.
type Event struct {
	Change *protocol.Change // nil for a run
	Run    host.Run
	Time   time.Time
	Moves  []host.Move
	// UndoneBy is the change that has taken it back, if one has.
	UndoneBy int
}

// Merge returns the events, oldest first. Each change comes with its Packages.
func Merge(changes []protocol.Change, runs []host.Run) (events []Event) {
	rezone(runs, changes)
	undone := map[string]int{}
	for i, c := range changes {
		events = append(events, Event{Change: &changes[i], Time: c.Time, Moves: movesOf(c.Packages), UndoneBy: c.UndoneBy})
		for _, mark := range c.UndoesRuns {
			if c.Outcome == protocol.Applied && c.UndoneBy == 0 {
				undone[mark] = c.ID
			}
		}
	}
	var own time.Time // of reeve's last step in the logs
	for _, run := range withoutOurs(runs, events) {
		if run.Own {
			own = run.Time
			continue
		} else if len(run.Moves) == 0 {
			continue
		}
		e := Event{Run: run, Time: run.Moves[0].Time, Moves: run.Moves, UndoneBy: undone[run.Mark()]}
		// The logs have whole seconds. Within one, their order tells that a run came after a change of reeve's.
		for _, c := range changes {
			if own.Equal(e.Time) && c.Time.Unix() == own.Unix() {
				e.Time = c.Time
			}
		}
		events = append(events, e)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events
}

func movesOf(planned *protocol.Moves) (moves []host.Move) {
	if planned == nil {
		return nil
	}
	for _, p := range planned.Add {
		moves = append(moves, host.Move{Name: p.Name, To: cmp.Or(p.Version, "?")})
	}
	for _, p := range planned.Upgrade {
		moves = append(moves, host.Move{Name: p.Name, From: cmp.Or(p.From, "?"), To: p.Version})
	}
	for _, p := range planned.Remove {
		moves = append(moves, host.Move{Name: p.Name, From: cmp.Or(p.Version, "?")})
	}
	return moves
}

// withoutOurs takes reeve's own steps out of the runs whose log does not say who made them. A step is
// reeve's if it is the first like it between a change that planned it and the next.
func withoutOurs(runs []host.Run, ours []Event) []host.Run {
	for i, e := range ours {
		if e.Change.Outcome == protocol.Failed || e.Change.Outcome == protocol.Stopped {
			continue
		}
		type step struct {
			name, to string
			adds     bool
		}
		left := map[step]int{}
		expect := func(name, from, to string) {
			if left[step{name, to, from == ""}]++; to == "" { // a removal may be followed by a purge
				left[step{name: name}]++
			}
		}
		for _, m := range e.Moves {
			if expect(m.Name, m.From, m.To); e.Change.Outcome != protocol.Applied {
				expect(m.Name, m.To, m.From)
			}
		}
		for j, run := range runs {
			runs[j].Moves = slices.DeleteFunc(run.Moves, func(m host.Move) bool {
				if m.Time.Unix() < e.Time.Unix() || i+1 < len(ours) && m.Time.After(ours[i+1].Time) {
					return false
				}
				taken := step{m.Name, m.To, m.From == ""}
				left[taken]--
				return left[taken] >= 0 && run.Unattributed
			})
		}
	}
	return runs
}

// Title says what it did.
func (e Event) Title() string {
	if e.Change != nil {
		return e.Change.Title
	}
	return e.Run.Title()
}

// Happened reports whether it changed the machine, and was not rolled back.
func (e Event) Happened() bool { return e.Change == nil || e.Change.Outcome == protocol.Applied }

// Undo is the action that takes back this event alone.
func (e Event) Undo() action.Undo {
	if e.Change != nil {
		return action.Undo{Change: e.Change.ID}
	}
	return action.Undo{Run: e.Run.Mark()}
}

// Reversible reports whether it stands, and did something that an undo could take back.
func (e Event) Reversible() bool {
	if c := e.Change; c != nil {
		return e.Happened() && e.UndoneBy == 0 && c.Packages != nil && c.Packages.Irreversible == ""
	}
	return e.UndoneBy == 0 && slices.ContainsFunc(e.Moves, func(m host.Move) bool { return m.From != m.To && !m.Residue })
}

// Is reports whether the event is of that sort or, given a package, did that to it. Without either, any will do.
func (e Event) Is(deed action.Deed, name string) bool {
	verb := map[action.Deed]string{action.AnInstall: "install", action.AnUpgrade: "upgrade", action.ARemoval: "remove"}[deed]
	does := func(verb string, counts func(host.Move) bool) bool {
		return slices.ContainsFunc(e.Moves, func(m host.Move) bool {
			return m.From != m.To && !m.Residue && (verb == "" || m.Verb() == verb) && counts(m)
		})
	}
	all, chosen := func(host.Move) bool { return true }, func(m host.Move) bool { return !m.Automatic }
	undoes := e.Change != nil && e.Change.Action == action.Undo{}.Kind()
	switch {
	case deed == action.Another && e.Change != nil, deed == action.AnUndo && !undoes, deed != action.AnUndo && deed != "" && undoes:
		return false
	case name != "":
		return does(verb, func(m host.Move) bool { return m.Concerns(name) })
	case verb == "":
		return true
	case e.Change == nil && does("install", chosen): // what it upgraded or removed was for the sake of that
		return deed == action.AnInstall
	case e.Change == nil:
		return deed != action.AnInstall && does(verb, all) && (deed == action.AnUpgrade || !does("upgrade", all))
	}
	switch e.Change.Action {
	case "install", "try", "upgrade", "remove":
		return string(e.Change.Action) == verb || e.Change.Action == "try" && deed == action.AnInstall
	}
	return does(verb, all)
}
