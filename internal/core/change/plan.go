package change

import (
	"context"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// Plan asks each driver that a request concerns for its part. It fails rather
// than record, as done, an action or a difference that no driver has taken on.
func (m Machine) Plan(ctx context.Context, r Request, report host.Report) (*Plan, error) {
	r = m.withNeeds(r)
	for _, a := range action.Each(r.Action) {
		if _, undo := a.(action.Undo); !undo && !m.Takes(a.Kind()) {
			return nil, unclaimed("cannot %s: reeve has no way to do that on this machine", a.Kind())
		}
	}
	if r.Undoing != nil {
		if _, err := m.steps(r.Undoing.Plan); err != nil {
			return nil, err
		}
	}
	plan := &Plan{Genome: r.After.Clone(), Memory: r.Memory}
	var claimed []string
	diff := genome.Diff(r.Before, plan.Genome)
	for _, row := range m.Rows {
		if !row.concerns(r, diff, plan.Facts) {
			continue
		}
		made, err := row.Driver.Plan(ctx, row.request(r, plan), report)
		if err != nil {
			return nil, err
		} else if made == nil {
			continue
		}
		plan.Parts = append(plan.Parts, Part{row.Name, made.Facts, made.Detail, row.Role == Watches, made.Early})
		if row.Role == Acts {
			plan.Genome, plan.Memory = made.Genome, plan.with(row.Name, made.Record)
			diff = genome.Diff(r.Before, plan.Genome)
		}
		plan.gather()
		claimed = append(claimed, row.Sections...)
	}
	for _, d := range diff {
		if !slices.Contains(claimed, d.Section) {
			return nil, unclaimed("cannot change %s among the %s: reeve has no way to do that on this machine", d.Name, d.Section)
		}
	}
	return plan, nil
}

func unclaimed(format string, args ...any) error {
	return fault.Failed(format, args...).WithCode("unclaimed").Unchanged()
}

func (row Row) concerns(r Request, diff []genome.Difference, planned host.Facts) bool {
	if row.Role == Watches {
		return !planned.Empty()
	} else if r.Unattended != nil {
		return row.Name == Packages
	}
	return r.Action == nil || row.share(r.Action) != nil || r.Undoing != nil && r.Undoing.Plan.View(row.Name) != nil ||
		slices.ContainsFunc(diff, func(d genome.Difference) bool { return slices.Contains(row.Sections, d.Section) })
}

// share returns the driver's own share of an action, or nil.
func (row Row) share(a action.Action) action.Action {
	return action.Join(slices.DeleteFunc(action.Each(a), func(a action.Action) bool { return !slices.Contains(row.Actions, a.Kind()) })...)
}

// request is what one driver is told: its own share of each action, and its own part of each past change.
func (row Row) request(r Request, plan *Plan) host.Request {
	narrow := func(a action.Action) action.Action {
		if own := row.share(a); own != nil {
			return own
		}
		return a
	}
	recall := func(past Past) host.Past {
		return host.Past{ID: past.ID, Title: past.Title, Action: narrow(past.Action), Plan: past.Plan.View(row.Name)}
	}
	out := host.Request{
		Action: narrow(r.Action), Before: r.Before.Clone(), After: plan.Genome.Clone(), Revision: r.Revision,
		Record: r.of(row.Name), Planned: plan.Facts, Unattended: r.Unattended, Account: r.Account, Caller: r.Caller,
		Lacking: r.Lacking,
	}
	for _, name := range slices.Backward(row.Reads) {
		if record := r.of(name); len(record) > 0 {
			out.Record = record
		}
	}
	if r.Undoing != nil {
		if out.Undoing = new(recall(*r.Undoing)); out.Undoing.Plan == nil {
			out.Undoing.Plan = &host.Plan{}
		}
	}
	for _, past := range r.Standing {
		if own := recall(past); own.Plan != nil {
			out.Standing = append(out.Standing, own)
		}
	}
	return out
}
