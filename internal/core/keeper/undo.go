package keeper

import (
	"slices"

	"reeve/internal/core/keeper/history"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/keeper/protocol"
)

// targetUndo aims a request at the genome without one change: the one with
// that ID or, for 0, the last that stands.
func (k *Keeper) targetUndo(request *change.Request, id int) error {
	standing, err := k.course.Store.Standing()
	if err != nil {
		return err
	}
	at := len(standing) - 1
	if id != 0 {
		at = slices.IndexFunc(standing, func(c *history.Entry) bool { return c.ID == id })
	}
	if at < 0 {
		return k.cannotUndo(id)
	}
	target := standing[at]
	for _, later := range standing[at+1:] {
		// A hold that has been released stands in the way only of another change to that hold.
		diff := slices.DeleteFunc(slices.Clone(later.Diff), func(d genome.Difference) bool {
			p, _ := action.ParsePackage(d.Name)
			_, held := request.Before.Holds[p]
			return d.Section == "holds" && !held && !slices.ContainsFunc(target.Diff, func(own genome.Difference) bool { return own.Key == d.Key })
		})
		if name := genome.Overlap(target.Diff, diff); name != "" {
			return fault.Refused("cannot undo change %d alone: change %d (%s) also concerns %s", target.ID, later.ID, later.Title, name).
				WithCode("depended-on").Then("Undo that one first, with `reeve undo %d`.", later.ID).Unchanged()
		}
	}
	if request.Standing, err = k.course.Store.Pasts(); err != nil {
		return err
	}
	request.Undoing = &request.Standing[at]
	if why := request.Undoing.Plan.Facts.Irreversible; why != "" {
		return fault.Refused("cannot undo change %d (%s): %s", target.ID, target.Title, why).WithCode("irreversible").
			Then("To undo an earlier change, give its number from `reeve history`.").Unchanged()
	}
	request.After, err = request.Before.Revert(target.Diff)
	request.After = request.After.Clone()
	return err
}

func (k *Keeper) cannotUndo(id int) error {
	if id == 0 {
		return fault.Failed("there is nothing to undo").WithCode(protocol.NothingToUndo)
	}
	c, err := k.course.Store.Change(id)
	switch {
	case err != nil:
		return fault.Usage("there is no change %d", id).Then("`reeve history` lists them.")
	case c.Undoes != 0:
		return fault.Usage("change %d is itself an undo", id).Then("To have change %d again, ask for it again.", c.Undoes)
	case c.UndoneBy != 0:
		return fault.Failed("change %d has already been undone, by change %d", id, c.UndoneBy).WithCode(protocol.NothingToUndo)
	}
	return fault.Failed("change %d was never applied: its outcome is %s", id, c.Outcome).WithCode(protocol.NothingToUndo)
}
