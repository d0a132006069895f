package keeper

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/keeper/timeline"
)

// What is here finds an undo's target in the one history. The keeper reads the logs itself: a caller only points.

// events returns all that has changed the machine, oldest first, and a sentence for each log that could not be read.
func (k *Keeper) events(ctx context.Context) (_ []timeline.Event, unread []string, err error) {
	entries, err := k.course.Store.All()
	var changes []protocol.Change
	for _, c := range entries {
		if plan, err := k.course.Store.Plan(c.ID); err == nil {
			c.Packages = protocol.MovesOf(plan.Facts)
		}
		changes = append(changes, c.Change)
	}
	runs, failures := k.Machine.Runs(ctx)
	for _, failure := range failures {
		unread = append(unread, plain.Sentence("some changes may be missed: "+failure.Error()))
	}
	return slices.DeleteFunc(timeline.Merge(changes, runs), func(e timeline.Event) bool { return !e.Happened() }), unread, err
}

// called names an event in a sentence.
func called(e timeline.Event) string {
	if e.Change != nil {
		return fmt.Sprintf("change %d (%s)", e.Change.ID, e.Title())
	}
	return plain.Line(fmt.Sprintf("%s's change of %s (%s)", e.Run.By, plain.Minute(e.Time), e.Title()))
}

// laterRun says how to take back another program's change, if that is the newest of all.
func (k *Keeper) laterRun(ctx context.Context) (string, error) {
	if runs, _ := k.Machine.Runs(ctx); len(runs) == 0 || runs[len(runs)-1].Own {
		return "", nil
	}
	events, _, err := k.events(ctx)
	if last := len(events) - 1; last >= 0 && events[last].Change == nil && events[last].Reversible() &&
		time.Since(events[last].Time) < 24*time.Hour {
		return fmt.Sprintf("The newest change is %s, which `reeve undo %s` takes back", called(events[last]), events[last].Run.Mark()), err
	}
	return "", err
}

// targetFound serves an undo that searches.
func (k *Keeper) targetFound(ctx context.Context, request *change.Request, p *proposal, a action.Undo) error {
	events, unread, err := k.events(ctx)
	if err != nil {
		return err
	}
	p.notes = append(p.notes, unread...)
	if len(events) > 0 && a.Since != "" && a.Of == "" && a.By == "" && a.Time().Before(events[0].Time) {
		p.notes = append(p.notes, fmt.Sprintf("The history begins at %s. What was done before that is not known.", plain.Minute(events[0].Time)))
	}
	name := a.Package.String()
	found := slices.DeleteFunc(events, func(e timeline.Event) bool {
		if a.Run != "" {
			return e.Change != nil || e.Run.Mark() != a.Run
		}
		if c := e.Change; a.By != "" && (c == nil || string(c.Principal) != a.By || c.UndoneBy != 0 || c.Undoes != 0) {
			return true
		}
		return e.Time.Before(a.Time()) || !e.Is(a.Of, name)
	})
	if a.Since != "" && a.Of == "" && len(found) > 0 {
		p.reach.name = "Go back to " + plain.Minute(a.Time())
		if name != "" {
			p.reach.name = fmt.Sprintf("Take %s back to %s", name, plain.Minute(a.Time()))
		} else if a.By != "" {
			p.reach.name = plain.Line(fmt.Sprintf("Undo the changes of %s since %s", a.By, plain.Minute(a.Time())))
		}
		return k.targetEvents(request, p, a, found)
	}
	if a.Run != "" && len(found) == 0 {
		return fault.Usage("there is no change %s", a.Run).Then("`reeve history --all` lists them.")
	} else if a.Run != "" && found[len(found)-1].UndoneBy != 0 {
		return nothingToUndo("change %s has already been undone, by change %d", a.Run, found[len(found)-1].UndoneBy)
	}
	// Asking again goes further back. Only "redo" takes back an undo.
	found = slices.DeleteFunc(found, func(e timeline.Event) bool {
		if e.UndoneBy != 0 || e.Change == nil {
			return e.UndoneBy != 0
		} else if a.Of != action.AnUndo {
			return e.Is(action.AnUndo, "")
		}
		undone, err := k.course.Store.Change(e.Change.Undoes)
		return err == nil && undone.Action == a.Kind() // it is a redo
	})
	if len(found) == 0 {
		return noSuchChange(a)
	}
	e := found[len(found)-1]
	if a.Since != "" {
		e = found[0]
	}
	if e.Change != nil && (name == "" || k.onlyAbout(e.Change.ID, a.Package)) {
		return k.targetChange(request, e.Change.ID)
	}
	if p.reach.name = "Undo " + called(e); name != "" {
		p.reach.name = fmt.Sprintf("Undo %s in %s", name, called(e))
	}
	return k.targetEvents(request, p, a, []timeline.Event{e})
}

func noSuchChange(a action.Undo) error {
	what := []string{"change"}
	if a.Of == action.Another {
		what[0] = "other program's change"
	} else if a.Of != "" {
		what[0] = string(a.Of)
	}
	if name := a.Package.String(); name != "" {
		what = append(what, "of", name)
	}
	if a.By != "" {
		what = append(what, "by", a.By)
	}
	if a.Since != "" {
		what = append(what, "since", plain.Minute(a.Time()))
	}
	return nothingToUndo("there is no %s to undo", strings.Join(what, " "))
}

// onlyAbout reports whether a change was asked for that package and no other.
func (k *Keeper) onlyAbout(id int, p action.Package) bool {
	c, err := k.course.Store.Change(id)
	return err == nil && c.Asked != nil && slices.Equal(action.PackagesOf(c.Asked.Action), []action.Package{p})
}

// targetEvents takes back some events as one or, if the undo names a package, their share in that.
func (k *Keeper) targetEvents(request *change.Request, p *proposal, a action.Undo, events []timeline.Event) error {
	name := a.Package.String()
	_, exact := k.Machine.Chronicler()
	paired := pairs(events)
	var pasts []change.Past
	var told, stay []string
	for _, e := range slices.Backward(events) {
		past, diff, err := k.pastOf(e)
		if err != nil {
			return err
		}
		switch why := past.Plan.Facts.Irreversible; {
		case name != "":
			diff = slices.DeleteFunc(diff, func(d genome.Difference) bool { return d.Section != "packages" || d.Name != name })
			if !exact && len(diff) == 0 || past.Plan.View(change.Packages) == nil {
				return fault.Failed("cannot undo %s alone: on this machine it moved with the whole of %s", name, called(e)).
					Then("`reeve undo %d` takes back all of that.", past.ID).Unchanged()
			} else if past.Plan = past.Plan.OnlyPackages(); !exact {
				past.Plan = &change.Plan{}
			}
		case paired[past.ID]:
			past.Plan = past.Plan.OnlyPackages() // an undo may have had to leave some
		case why != "" && len(e.Moves) == 0:
			stay = append(stay, fmt.Sprintf("%s stays: %s.", plain.Capital(called(e)), why))
			continue
		case slices.ContainsFunc(past.Plan.Facts.Delete, func(d host.Deletion) bool { return !d.Target.Saved() }):
			stay = append(stay, fmt.Sprintf("The files that %s deleted cannot be had again.", called(e)))
		}
		if (a.Since == "" || a.Of != "" || a.By != "") && e.Change != nil { // later changes stay
			entry, err := k.course.Store.Change(past.ID)
			if err == nil {
				err = k.revert(request, entry, diff, p.reach.changes)
			}
			if err != nil {
				return err
			}
		} else if request.After, err = request.After.Revert(diff); err != nil {
			return err
		}
		pasts, told = append(pasts, past), append(told, called(e))
		if name == "" && e.Change != nil {
			p.reach.changes = append(p.reach.changes, past.ID)
		} else if name == "" {
			p.reach.runs = append(p.reach.runs, e.Run.Mark())
		}
	}
	if a.Since != "" && a.Of == "" && len(told) > 0 {
		p.notes = append(p.notes, "This takes back "+plain.Some(told, 12)+".")
	}
	p.notes = append(p.notes, stay...)
	slices.Reverse(pasts)
	// Only what came later and stays can be in the way.
	request.Standing = slices.DeleteFunc(request.Standing, func(standing change.Past) bool {
		first := slices.IndexFunc(pasts, func(past change.Past) bool { return past.ID != 0 })
		return first < 0 || standing.ID <= pasts[first].ID || slices.Contains(p.reach.changes, standing.ID)
	})
	plan, err := k.Machine.Fold(pasts)
	request.Undoing, request.After = &change.Past{Title: p.reach.name, Action: a, Plan: plan}, request.After.Clone()
	return err
}

// pastOf returns an event as a host sees it, and what it changed in the genome.
func (k *Keeper) pastOf(e timeline.Event) (past change.Past, diff []genome.Difference, err error) {
	if e.Change == nil {
		past.Plan, err = k.Machine.Recall(e.Run)
		return past, nil, err
	}
	entry, err := k.course.Store.Change(e.Change.ID)
	if err == nil {
		past, err = k.course.Store.Past(entry)
	}
	return past, entry.Diff, err
}

// pairs returns the changes among the events that cancel each other out: an undo, and the one that it took back.
func pairs(events []timeline.Event) map[int]bool {
	among, paired := map[int]bool{}, map[int]bool{}
	for _, e := range events {
		if e.Change != nil {
			among[e.Change.ID] = true
		}
	}
	for _, e := range slices.Backward(events) {
		if c := e.Change; c != nil && among[c.Undoes] && !paired[c.ID] && !paired[c.Undoes] {
			paired[c.ID], paired[c.Undoes] = true, true
		}
	}
	return paired
}
