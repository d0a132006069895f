// Package report serves the keeper's methods that only tell how things stand.
package report

import (
	"context"
	"fmt"
	"slices"

	"reeve/internal/core/keeper/book"
	"reeve/internal/core/keeper/course"
	"reeve/internal/core/keeper/history"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// A Desk reads a machine and its records.
type Desk struct {
	*course.Course
	// CheckAuthority is set for the installed service, and says whether polkit asks as it should.
	CheckAuthority func(context.Context) error
}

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

func (k Desk) Status(ctx context.Context, call *ipc.Call) (any, error) {
	packages, err := packagesOf(call)
	if err != nil {
		return nil, err
	}
	return k.inspect(ctx, packages)
}

func (k Desk) inspect(ctx context.Context, packages []action.Package) (protocol.Status, error) {
	out := protocol.Status{Host: k.Machine.Name}
	now, err := k.Store.Applied()
	if err != nil {
		return out, err
	}
	var edited []string
	if onDisk, err := k.ReadGenome(); err != nil {
		edited = []string{fmt.Sprintf("reeve %v.", err)}
	} else if onDisk.Digest() != now.Genome.Digest() {
		edited = []string{"The genome has edits that are not applied: `reeve sync` reviews them."}
	}
	last, err := k.Store.Last()
	if err != nil {
		return out, err
	}
	if last != nil && !last.Outcome.Ended() {
		out.Unfinished = &last.Change
		if plan, err := k.Store.Plan(last.ID); err == nil && last.Outcome == protocol.OnTrial {
			now.Genome, now.Memory = plan.Genome, plan.Memory
		}
	}
	status, err := k.Machine.Inspect(ctx, host.Inquiry{Genome: now.Genome.Clone(), Packages: packages}, now.Memory)
	if err != nil {
		return out, err
	}
	out.Status, out.Genome = *status, now.Genome
	out.Drift = append(out.Drift, edited...)
	if automatic, _ := k.Store.Automatic(); automatic.On() {
		out.Automatic = &automatic
	}
	out.Wrong, err = k.Unmended(ctx)
	return out, err
}

func (k Desk) Managed(context.Context, *ipc.Call) (any, error) {
	now, err := k.Store.Applied()
	if err != nil {
		return nil, err
	}
	out := protocol.Managed{Genome: now.Genome}
	last, err := k.Store.Last()
	if err == nil && last != nil && last.Outcome == protocol.OnTrial {
		out.Last = &last.Change
		return out, nil
	}
	standing, err := k.Store.Standing()
	if len(standing) > 0 {
		out.Last = &standing[len(standing)-1].Change
	}
	return out, err
}

func (k Desk) History(_ context.Context, call *ipc.Call) (any, error) {
	changes, err := k.Store.All()
	if err != nil {
		return nil, err
	}
	var in protocol.Recall
	if err := call.Decode(&in); err != nil {
		return nil, err
	}
	who, _ := book.Person(call)
	for _, c := range changes {
		if in.Output && (c.Reason != "" || len(c.Wrong) > 0) && (call.Peer.UID == 0 || c.Account == who.Name) {
			c.Output = k.Store.Output(c.ID)
		}
		if in.Packages {
			if plan, err := k.Store.Plan(c.ID); err == nil {
				c.Packages = protocol.MovesOf(plan.Facts)
				c.Packages.System = systemOf(plan)
			}
		}
	}
	return k.tell(changes)
}

func (k Desk) Why(_ context.Context, call *ipc.Call) (any, error) {
	packages, err := packagesOf(call)
	if err != nil {
		return nil, err
	}
	changes, err := k.Store.Standing()
	if err != nil {
		return nil, err
	}
	return k.tell(slices.DeleteFunc(changes, func(c *history.Entry) bool {
		return !slices.ContainsFunc(action.Names(packages), func(name string) bool {
			return slices.Contains(c.Brought, name) ||
				slices.ContainsFunc(c.Diff, func(d genome.Difference) bool { return d.Name == name })
		})
	}))
}

func (k Desk) tell(changes []*history.Entry) (out protocol.History, err error) {
	for _, c := range changes {
		out.Changes = append(out.Changes, c.Change)
	}
	out.Journal, err = k.Book.Glance()
	return out, err
}
