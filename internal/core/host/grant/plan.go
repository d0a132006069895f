package grant

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	stem "reeve/internal/core/stem/grant"
)

// wanted lists what a genome wants on, in the order in which to turn it on.
func wanted(g genome.Genome) (all []stem.Item) {
	for _, c := range slices.Sorted(maps.Keys(g.Capabilities)) {
		all = append(all, sets.Without(itemsOf(c, g.Capabilities[c]), all)...)
	}
	return all
}

func itemsOf(c action.Capability, grant genome.Grant) (all []stem.Item) {
	for _, group := range c.Row().Debian.Groups {
		if _, asked := stem.QuestionFor(group); asked {
			all = append(all, stem.Item{Kind: stem.Opened, Name: group})
		}
		for _, account := range grant.Accounts {
			all = append(all, stem.Item{Kind: stem.Member, Name: group, Account: account})
		}
	}
	for _, unit := range c.Row().Debian.Units {
		all = append(all, stem.Item{Kind: stem.Enabled, Name: unit}, stem.Item{Kind: stem.Running, Name: unit})
	}
	return all
}

// A draft is a part in the making.
type draft struct {
	host.Request
	facts   host.Facts
	toggles []stem.Toggle
	made    []stem.Item
}

func (d driver) Plan(ctx context.Context, r host.Request, _ host.Report) (part *host.Plan, err error) {
	record, err := decode(r.Record)
	if err != nil {
		return nil, err
	}
	unwanted := sets.Without(record.Made, wanted(r.After))
	next := draft{Request: r, made: sets.Without(record.Made, unwanted)}
	if d.on {
		err = next.raise(ctx)
	} else {
		err = next.lower(ctx, unwanted)
	}
	// Apt drops the first release's entries when the capabilities change, so then the record is always written.
	records := d.on && (len(unwanted) > 0 || !r.Before.SameCapabilities(r.After))
	if err != nil || len(next.toggles)+len(next.facts.Warnings) == 0 && !records {
		return nil, err
	}
	part = &host.Plan{Facts: next.facts, Genome: r.After}
	if part.Detail, err = (stored{Toggles: next.toggles}).encode(); err == nil && d.on {
		part.Record, err = stored{Made: next.made}.encode()
	}
	return part, err
}

// lower turns off, last first, those of the items that are still on.
func (d *draft) lower(ctx context.Context, items []stem.Item) error {
	for _, item := range slices.Backward(items) {
		if on, err := item.Read(ctx); err != nil {
			return err
		} else if on {
			d.toggle(stem.Toggle{Item: item})
		}
	}
	return nil
}

// raise turns on what the genome comes to want, and what the action names. Other drift is left for a sync.
func (d *draft) raise(ctx context.Context) error {
	var items []stem.Item
	var notes []string
	for _, a := range action.Each(d.Action) {
		if setup, ok := a.(action.Setup); ok && !setup.Off {
			items = append(items, sets.Without(itemsOf(setup.Capability, d.After.Capabilities[setup.Capability]), items)...)
			if note := setup.Capability.Row().Debian.Note; note != "" {
				notes = append(notes, note)
			}
		}
	}
	come := wanted(d.After)
	if d.Action != nil {
		come = sets.Without(come, wanted(d.Before))
	}
	for _, item := range append(items, sets.Without(come, items)...) {
		needed, ours, err := d.needsRaising(ctx, item)
		if err != nil {
			return err
		}
		if needed {
			d.toggle(stem.Toggle{Item: item, On: true})
		}
		if ours && !slices.Contains(d.made, item) {
			d.made = append(d.made, item)
		}
	}
	if !d.Planned.Empty() || !d.facts.Empty() {
		d.facts.Warnings = append(d.facts.Warnings, notes...)
	}
	return nil
}

// needsRaising reports whether an item is off and can be turned on, and
// whether that would be reeve's doing: a new package starts its own units.
func (d *draft) needsRaising(ctx context.Context, item stem.Item) (needed, ours bool, err error) {
	if on, err := item.Read(ctx); on || err != nil {
		return false, false, err
	}
	warn := func(format string, args ...any) {
		d.facts.Warnings = append(d.facts.Warnings, fmt.Sprintf(format, args...))
	}
	switch item.Kind {
	case stem.Member:
		if !stem.Normal(item.Account) {
			warn("No person here has the account %s, so it does not join %s.", item.Account, item.Name)
			return false, false, nil
		}
	case stem.Enabled, stem.Running:
		unit, err := item.Unit(ctx)
		switch {
		case err != nil:
			return false, false, err
		case !systemd.Running() || unit.Load == "masked":
			why := map[bool]string{true: "it is masked", false: "systemd does not run on this machine"}[systemd.Running()]
			if item.Kind == stem.Running {
				warn("%s is not started, because %s.", item.Name, why)
			}
			return false, false, nil
		case !unit.Exists():
			return true, false, nil
		case item.Kind == stem.Enabled && unit.File != "disabled": // static, or generated
			return false, false, nil
		}
	}
	return true, true, nil
}

// toggle adds a toggle to the part, and to its facts unless the packages' part has said as much.
func (d *draft) toggle(t stem.Toggle) {
	d.toggles = append(d.toggles, t)
	switch t.Kind {
	case stem.Opened:
		q, _ := stem.QuestionFor(t.Name)
		mark := map[bool]string{true: "let the group %s use %s", false: "stop the group %s from using %s"}[t.On]
		d.facts.Marks = append(d.facts.Marks, fmt.Sprintf(mark, t.Name, q.Program))
	case stem.Member:
		d.facts.Groups = append(d.facts.Groups, host.Membership{Group: t.Name, Account: t.Account, Join: t.On})
	default:
		if !slices.ContainsFunc(d.Planned.Units, func(u host.UnitChange) bool { return u.Unit == t.Name && u.Verb == t.Verb() }) {
			d.facts.Units = append(d.facts.Units, host.UnitChange{Unit: t.Name, Verb: t.Verb(), Sensitive: t.On})
		}
	}
}
