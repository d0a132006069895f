package keeper

import (
	"context"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/history"
	"reeve/internal/core/keeper/protocol"
)

// A reach is what an undo takes back, where that is not one whole change of reeve's.
type reach struct {
	name    string // of the undo
	changes []int
	runs    []string
}

// targetUndo aims a request at the machine without what an undo chooses.
func (k *Keeper) targetUndo(ctx context.Context, request *change.Request, p *proposal, a action.Undo) (err error) {
	if request.Standing, err = k.course.Store.Pasts(); err != nil {
		return err
	} else if a.Searches() {
		return k.targetFound(ctx, request, p, a)
	} else if a.Change != 0 {
		return k.targetChange(request, a.Change)
	}
	later, err := k.laterRun(ctx)
	if err != nil {
		return err
	} else if len(request.Standing) == 0 && later == "" {
		return nothingToUndo("there is nothing to undo")
	} else if len(request.Standing) == 0 {
		return nothingToUndo("there is nothing to undo of reeve's own. %s", later)
	} else if later != "" {
		p.notes = append(p.notes, later+".")
	}
	return k.targetChange(request, request.Standing[len(request.Standing)-1].ID)
}

func nothingToUndo(format string, args ...any) error {
	return fault.Failed(format, args...).WithCode(protocol.NothingToUndo)
}

// targetChange takes back the whole of one of reeve's changes.
func (k *Keeper) targetChange(request *change.Request, id int) error {
	target, err := k.course.Store.Change(id)
	switch {
	case err != nil:
		return fault.Usage("there is no change %d", id).Then("`reeve history` lists them.")
	case target.UndoneBy != 0:
		return nothingToUndo("change %d has already been undone, by change %d", id, target.UndoneBy)
	case target.Outcome != protocol.Applied:
		return nothingToUndo("change %d was never applied: its outcome is %s", id, target.Outcome)
	}
	past, err := k.course.Store.Past(target)
	if err != nil {
		return err
	}
	if err := k.revert(request, target, target.Diff, nil); err != nil {
		return err
	} else if why := past.Plan.Facts.Irreversible; why != "" {
		return fault.Refused("cannot undo change %d (%s): %s", id, target.Title, why).WithCode("irreversible").
			Then("To undo an earlier change, give its number from `reeve history`.").Unchanged()
	}
	if _, again := past.Action.(action.Undo); again {
		past.Action = action.Undo{Of: action.AnUndo} // which is the owner's alone, whatever the first undo was
	}
	request.Undoing = &past
	return nil
}

// revert takes some of a change's differences out of the genome, unless a later change rests on them
// that is not among those going too.
func (k *Keeper) revert(request *change.Request, target *history.Entry, own []genome.Difference, going []int) error {
	changes, err := k.course.Store.All()
	if err != nil {
		return err
	}
	for _, later := range changes {
		// A change and its undo leave nothing between them.
		if later.ID <= target.ID || later.Outcome != protocol.Applied || later.UndoneBy != 0 || later.Undoes != 0 || slices.Contains(going, later.ID) {
			continue
		}
		// A hold that has been released stands in the way only of another change to that hold.
		diff := slices.DeleteFunc(slices.Clone(later.Diff), func(d genome.Difference) bool {
			p, _ := action.ParsePackage(d.Name)
			_, held := request.Before.Holds[p]
			return d.Section == "holds" && !held && !slices.ContainsFunc(own, func(o genome.Difference) bool { return o.Key == d.Key })
		})
		if name := genome.Overlap(own, diff); name != "" {
			return inTheWay(target.ID, later, name)
		}
	}
	// An undo can be taken back only while the genome is as it left it: an earlier change may have gone since.
	for _, d := range own {
		moved := func(c *history.Entry) bool {
			return c.ID > target.ID && c.Undoes != 0 && c.Undoes < target.ID && c.Outcome == protocol.Applied && c.UndoneBy == 0 &&
				slices.ContainsFunc(c.Diff, func(o genome.Difference) bool { return o.Key == d.Key })
		}
		if i := slices.IndexFunc(changes, moved); i >= 0 && target.Undoes != 0 {
			return inTheWay(target.ID, changes[i], d.Name)
		}
	}
	request.After, err = request.After.Revert(own)
	request.After = request.After.Clone()
	return err
}

func inTheWay(id int, later *history.Entry, name string) error {
	return fault.Refused("cannot undo change %d alone: change %d (%s) also concerns %s", id, later.ID, later.Title, name).
		WithCode("depended-on").Then("Undo that one first, with `reeve undo %d`.", later.ID).Unchanged()
}
