package flow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reeve/internal/core/fault"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/plain"
	"reeve/internal/core/review"
	"reeve/internal/request"
	"reeve/internal/request/provider"
)

// problem shows a fault, with the window's own way on where the usual one is a command.
func problem(err error) Item {
	f := fault.From(err)
	item := Item{Kind: Problem, Title: plain.Capital(f.Message), Text: f.Remedy}
	switch {
	case f.Code == protocol.NeedsRoot:
		item.Text = "Nothing was changed. Install reeve's package, or its NixOS module, to get the service. Until then, use `sudo reeve` in a terminal."
	case f.Code == provider.Unset:
		item.Text = "Choose one in Settings."
	case f.Class == fault.ClassDeclined, f.Code == protocol.NothingToUndo:
		return Item{Text: strings.TrimSpace(item.Title + ". " + item.Text)}
	}
	return item
}

func reviewed(r review.Review) Item {
	summary := strings.Replace(r.Summary, "Undo with `reeve undo`.", "It can be undone in History.", 1)
	return Item{Kind: Review, Title: r.Title, Text: summary, Lines: r.Lines, Warnings: r.Warnings}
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
	item := Item{Kind: Done, Text: strings.Join(slices.Concat(request.Aftermath(*change), request.Quoted(change.Output)), "\n")}
	switch change.Outcome {
	case protocol.Applied:
		item.Title = fmt.Sprintf("Done: change %d", change.ID)
	case protocol.OnTrial:
		item.Title = fmt.Sprintf("Change %d is reverted at %s unless you keep it in History", change.ID, change.Until.Local().Format(time.TimeOnly))
	default:
		item.Kind = Note
	}
	if item.Title+item.Text != "" {
		c.add(item)
	}
}

// standing shows the packages that were asked about, or else all that reeve manages.
func standing(status protocol.Status, asked bool) Item {
	item := Item{Kind: Review, Title: "On this machine"}
	line := func(name any, detail string) {
		item.Lines = append(item.Lines, review.Line{Name: fmt.Sprint(name), Detail: detail})
	}
	for _, p := range status.Packages {
		switch {
		case !p.Installed:
			line(p.Name, "not installed")
		case p.Managed:
			line(p.Name, p.Version+", managed by reeve")
		default:
			line(p.Name, p.Version+", installed")
		}
	}
	if asked {
		return item
	}
	g := status.Genome
	for name := range g.Capabilities {
		line(name, "set up")
	}
	for name, image := range g.AppImages {
		line(name, "AppImage "+image.Version)
	}
	for name, unit := range g.Units {
		line(name, map[bool]string{true: "starts at boot", false: "does not start at boot"}[unit.Enabled])
	}
	for name, theme := range g.Themes {
		line(name, fmt.Sprint("theme: ", theme.Scheme, " ", theme.Accent))
	}
	for _, p := range status.Holds {
		line(p.Name, "held at "+p.Version)
	}
	if len(item.Lines) == 0 {
		item.Text = "reeve manages nothing here yet. "
	}
	slices.SortStableFunc(item.Lines, func(a, b review.Line) int { return strings.Compare(a.Name, b.Name) })
	var updates []string
	for _, p := range status.Updates {
		updates = append(updates, p.Name)
	}
	if len(updates) > 0 {
		item.Text += fmt.Sprintf("Updates (%d): %s", len(updates), plain.Clip(strings.Join(updates, ", "), 200))
	}
	if item.Warnings = slices.Clip(status.Drift); status.Reboot != "" {
		item.Warnings = append(item.Warnings, "A reboot is due: "+status.Reboot+".")
	}
	if c := status.Unfinished; c != nil {
		item.Warnings = append(item.Warnings, fmt.Sprintf("Change %d (%s) is %s.", c.ID, c.Title, request.Standing(*c)))
	}
	return item
}
