package keeper

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
)

func packagesOf(call *ipc.Call) ([]action.Package, error) {
	var in protocol.Packages
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	if err := action.Validate(action.Status(in)); err != nil {
		return nil, fault.Usage("%w", err)
	}
	return in.Packages, nil
}

func (k *Keeper) status(ctx context.Context, call *ipc.Call) (any, error) {
	packages, err := packagesOf(call)
	if err != nil {
		return nil, err
	}
	return k.inspect(ctx, packages)
}

func (k *Keeper) inspect(ctx context.Context, packages []action.Package) (protocol.Status, error) {
	out := protocol.Status{Host: k.Machine.Name}
	now, err := k.store.applied()
	if err != nil {
		return out, err
	}
	var edited []string
	if onDisk, err := k.readGenome(); err != nil {
		edited = []string{fmt.Sprintf("reeve %v.", err)}
	} else if onDisk.Digest() != now.Genome.Digest() {
		edited = []string{"The genome has edits that are not applied: `reeve sync` reviews them."}
	}
	last, err := k.store.last()
	if err != nil {
		return out, err
	}
	if last != nil && !last.Outcome.Ended() {
		out.Unfinished = &last.Change
		if plan, err := k.store.plan(last.ID); err == nil && last.Outcome == protocol.OnTrial {
			now.Genome, now.Memory = plan.Genome, plan.Memory
		}
	}
	status, err := k.Machine.Inspect(ctx, host.Inquiry{Genome: now.Genome.Clone(), Packages: packages}, now.Memory)
	if err != nil {
		return out, err
	}
	out.Status, out.Genome = *status, now.Genome
	out.Drift = append(out.Drift, edited...)
	out.Wrong, err = k.unmended(ctx)
	return out, err
}

func (k *Keeper) managed(context.Context, *ipc.Call) (any, error) {
	now, err := k.store.applied()
	if err != nil {
		return nil, err
	}
	out := protocol.Managed{Genome: now.Genome}
	last, err := k.store.last()
	if err == nil && last != nil && last.Outcome == protocol.OnTrial {
		out.Last = &last.Change
		return out, nil
	}
	standing, err := k.store.standing()
	if len(standing) > 0 {
		out.Last = &standing[len(standing)-1].Change
	}
	return out, err
}

func (k *Keeper) history(ctx context.Context, call *ipc.Call) (any, error) {
	changes, err := k.store.all()
	if err != nil {
		return nil, err
	}
	var in protocol.Recall
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	who, _ := person(call)
	for _, c := range changes {
		if in.Output && (c.Reason != "" || len(c.Wrong) > 0) && (call.Peer.UID == 0 || c.Account == who.Name) {
			c.Output = k.store.output(c.ID)
		}
		if in.Packages {
			if plan, err := k.store.plan(c.ID); err == nil {
				c.Packages = &protocol.Moves{Add: plan.Facts.Add, Remove: plan.Facts.Remove, Upgrade: plan.Facts.Upgrade}
			}
		}
	}
	return k.tell(ctx, changes)
}

func (k *Keeper) why(ctx context.Context, call *ipc.Call) (any, error) {
	packages, err := packagesOf(call)
	if err != nil {
		return nil, err
	}
	changes, err := k.store.standing()
	if err != nil {
		return nil, err
	}
	return k.tell(ctx, slices.DeleteFunc(changes, func(c *entry) bool {
		return !slices.ContainsFunc(action.Names(packages), func(name string) bool {
			return slices.Contains(c.Brought, name) ||
				slices.ContainsFunc(c.Diff, func(d genome.Difference) bool { return d.Name == name })
		})
	}))
}

func (k *Keeper) tell(ctx context.Context, changes []*entry) (history protocol.History, err error) {
	for _, c := range changes {
		history.Changes = append(history.Changes, c.Change)
	}
	history.Journal, err = k.glance(ctx)
	return history, err
}
