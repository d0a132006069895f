package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/review"
	"reeve/internal/front/outline"
	"reeve/internal/query"
	"reeve/internal/request"
)

// problem shows a fault, with the window's own way on where the usual one is a command.
func problem(err error) Item {
	f := fault.From(err)
	item := Item{Kind: Problem, Title: plain.Capital(f.Message), Text: f.Remedy, Output: query.Quoted(f.Output)}
	switch {
	case f.Code == protocol.NeedsRoot:
		item.Text = f.Then("Install reeve's package, or its NixOS module, to get the service. " +
			"Until then, use `sudo reeve` in a terminal.").Unchanged().Remedy
	case f.Code == provider.Unset:
		item.Text = "Choose one in Settings."
	case f.Class == fault.ClassDeclined, f.Code == protocol.NothingToUndo:
		return Item{Text: strings.TrimSpace(item.Title + ". " + item.Text)}
	}
	return item
}

// maxApps is how many of a review's packages are shown as applications.
const maxApps = 40

// noteFiles tells the running request which packages an action takes from files.
func (c *Controller) noteFiles(asked action.Action) {
	for _, a := range action.Each(asked) {
		install, _ := a.(action.Install)
		for p := range install.Files {
			c.show(func(*State) { c.current.filed = append(c.current.filed, p.String()) })
		}
	}
}

// reviewed is a review, with the applications in it. What comes from a file has no
// share in the name or the origin of a package that is called the same.
func (c *Controller) reviewed(r review.Review) Item {
	o := outline.Of(r)
	o.Summary = strings.Replace(o.Summary, "Undo with `reeve undo`.", "It can be undone in History.", 1)
	var filed []string
	c.show(func(*State) { filed = c.current.filed })
	packages := slices.DeleteFunc(slices.Concat(r.Add, r.Remove, r.Upgrade, r.KeptBack), func(p host.Package) bool { return slices.Contains(filed, p.Name) })
	if r.Action == (action.Undo{}).Kind() || r.Action == review.Sync { // what comes back may be a file that was kept
		packages = slices.Clone(r.Remove)
	}
	along := map[string]int{}
	for _, line := range r.Lines {
		if line.Dependency {
			along[line.Name] = 1
		}
	}
	slices.SortStableFunc(packages, func(a, b host.Package) int { return along[a.Name] - along[b.Name] })
	return Item{Kind: Review, Title: r.Title, Review: o, Apps: c.apps.Find(packages, maxApps)}
}

// showChanged shows what there is of a change, and passes its error on.
func (c *Controller) showChanged(changed request.Changed, err error) error {
	if changed.Change != nil {
		c.showChange(changed.Change)
	} else if err == nil {
		c.add(Item{Kind: Done, Title: "Nothing to do", Text: changed.Review.Summary, Warnings: changed.Review.Warnings})
	}
	return err
}

// showChange says how a change ended, apart from the fault that a failure also returns.
func (c *Controller) showChange(change *protocol.Change) {
	item := Item{Kind: Done, Text: strings.Join(query.Aftermath(*change), "\n"), Output: query.Quoted(change.Output)}
	switch change.Outcome {
	case protocol.Applied:
		item.Title = fmt.Sprintf("Done: change %d", change.ID)
	case protocol.OnTrial:
		how := "keep it in History"
		if change.Remote != "" {
			how = "run `reeve keep` from a new connection"
		}
		item.Title = fmt.Sprintf("Change %d is reverted at %s unless you %s", change.ID, change.Until.Local().Format(time.TimeOnly), how)
	default:
		item.Kind, item.Output = Note, nil
	}
	if item.Title+item.Text != "" {
		c.add(item)
	}
}

// showView shows an answer, and passes its fault on. What a search has found can be chosen.
func (c *Controller) showView(v query.View) error {
	notes := strings.TrimSpace(strings.Join(append(slices.Clip(v.Notes), v.Footer), "\n"))
	if found, _ := v.Value.([]catalogue.Entry); len(found) > 0 {
		results := c.results(found)
		c.show(func(s *State) { s.Found = results })
	} else if len(v.Sections) > 0 {
		c.add(Item{Kind: Told, Title: v.Title, Sections: v.Sections, Text: notes})
		return v.Fault
	}
	if notes != "" {
		c.add(Item{Text: notes})
	}
	return v.Fault
}

// offerRestarts follows a change that has gone through, so a no to the restarts is no failure.
func (c *Controller) offerRestarts(ctx context.Context, s *request.Session, change *protocol.Change) error {
	restarted, err := s.OfferRestarts(ctx, change)
	if err != nil && fault.From(err).Class == fault.ClassDeclined || err == nil && restarted.Review.Title == "" {
		return nil
	}
	return c.showChanged(restarted, err)
}
