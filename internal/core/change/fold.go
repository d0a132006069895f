package change

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
)

// Chronicler returns the driver of packages, if it knows what other programs have done.
func (m Machine) Chronicler() (host.Chronicler, bool) {
	for _, row := range m.Rows {
		if c, knows := row.Driver.(host.Chronicler); knows && row.Name == Packages {
			return c, true
		}
	}
	return nil, false
}

// Runs is the Chronicler's, and empty on a host that has none.
func (m Machine) Runs(ctx context.Context) ([]host.Run, []error) {
	if c, knows := m.Chronicler(); knows {
		return c.Runs(ctx)
	}
	return nil, nil
}

// Recall returns one of Runs as the plan that would have made it.
func (m Machine) Recall(run host.Run) (*Plan, error) {
	c, _ := m.Chronicler()
	detail, err := c.Recall(run)
	return &Plan{Parts: []Part{{Driver: Packages, Detail: detail}}}, err
}

// OnlyPackages returns a plan without its other parts.
func (p *Plan) OnlyPackages() *Plan {
	return &Plan{Parts: slices.DeleteFunc(slices.Clone(p.Parts), func(part Part) bool { return part.Driver != Packages })}
}

// Fold returns the one plan whose undo is that of all these changes, which are oldest first. Each part's facts
// are newest first, the order in which they are taken back.
func (m Machine) Fold(pasts []Past) (*Plan, error) {
	for _, past := range pasts {
		if _, err := m.steps(past.Plan); err != nil {
			return nil, err
		}
	}
	folded := &Plan{}
	for _, row := range m.Rows {
		part, found := Part{Driver: row.Name}, false
		var ids []int
		var details []jsontext.Value
		for _, past := range pasts {
			if view := past.Plan.View(row.Name); view != nil {
				if part.Facts, found = view.Facts.And(part.Facts), true; len(view.Detail) > 0 {
					details, ids = append(details, view.Detail), append(ids, past.ID)
				}
			}
		}
		if !found || row.Role == Watches {
			continue
		}
		var err error
		if folder, folds := row.Driver.(host.Folder); folds && len(details) > 1 {
			part.Detail, err = folder.Fold(details)
		} else if len(details) > 1 {
			err = fault.Refused("cannot go back that far in one change: %d changes concern the %s", len(details), row.Name).
				WithCode("depended-on").Then("Undo the last of them first, with `reeve undo %d`.", ids[len(ids)-1]).Unchanged()
		} else if len(details) == 1 {
			if part.Detail = details[0]; folds && len(pasts) > 1 { // it may have to be taken back alone
				_, err = folder.Fold(details)
			}
		}
		if alone, is := errors.AsType[host.Unfoldable](err); is {
			return nil, fault.Refused("cannot go back that far in one change: change %d %s", ids[alone.Index], alone.Why).
				WithCode("depended-on").Then("Undo what came after it, and then run `reeve undo %d`.", ids[alone.Index]).Unchanged()
		} else if err != nil {
			return nil, err
		}
		folded.Parts = append(folded.Parts, part)
	}
	return folded, nil
}
