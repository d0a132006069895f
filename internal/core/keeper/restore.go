package keeper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/change"
	"reeve/internal/core/keeper/protocol"
)

// restorable returns the plan of the change that a call names, and what a restore of it concerns.
func (k *Keeper) restorable(call *ipc.Call) (id int, plan *change.Plan, out protocol.Restored, err error) {
	var in protocol.Restore
	if err := call.Decode(&in); err != nil {
		return 0, nil, out, err
	}
	c, err := k.course.Store.Change(in.Change)
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Usage("there is no change %d", in.Change).Then("`reeve history` lists them.")
	}
	if err == nil {
		plan, err = k.course.Store.Plan(in.Change)
	}
	if err != nil {
		return 0, nil, out, err
	}
	if k.Machine.Restorer(plan) == nil {
		return 0, nil, out, fault.Failed("cannot restore configuration files: reeve kept none for change %d", c.ID).
			Then("`reeve undo` takes the change back, and on NixOS that brings back the configuration too.")
	}
	out.Title = fmt.Sprintf("Restore the files that were saved in change %d (%s)", c.ID, c.Title)
	packages := slices.Concat(plan.Facts.Remove, plan.Facts.Upgrade)
	// A change that failed may have saved files without being able to say so.
	if c.Saved || c.Outcome == protocol.RolledBack || c.Outcome == protocol.Broken {
		packages = append(packages, plan.Facts.Add...)
	}
	for _, p := range packages {
		out.Packages = append(out.Packages, p.Name)
	}
	if len(out.Packages) == 0 && !c.Saved {
		err = fault.Failed("cannot restore configuration files: change %d removed and replaced no package, and no file", c.ID)
	}
	return c.ID, plan, out, err
}

func (k *Keeper) planRestore(_ context.Context, call *ipc.Call) (any, error) {
	_, _, out, err := k.restorable(call)
	return out, err
}

// restore records before it acts, so that no file is replaced off the record.
func (k *Keeper) restore(ctx context.Context, call *ipc.Call) (any, error) {
	unlock, err := k.course.BeginInTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	id, plan, out, err := k.restorable(call)
	if err == nil {
		err = k.course.Book.RecordSetting(call, fmt.Sprintf("restore of the configuration files from before change %d begun", id))
	}
	if err == nil {
		out.Paths, err = k.Machine.Restorer(plan)(context.WithoutCancel(ctx))
	}
	return out, err
}
