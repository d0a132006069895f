package query

import (
	"context"
	"slices"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/tool/provenance"
	"reeve/internal/machine"
)

// Why says why a package is here. The value of its view is the []protocol.Change of reeve's that concern it.
type Why struct{ Package action.Package }

func (q Why) Deed() string          { return "look at why " + q.Package.String() + " is here" }
func (Why) Label() provenance.Label { return fact(policy.Machine) }
func (q Why) Check() error          { return Status{[]action.Package{q.Package}}.Check() }

func (q Why) answer(ctx context.Context, a Asker) (View, error) {
	v, err := a.why(ctx, q.Package.String())
	if err == nil {
		v.Value = v.Value.(fields)["changes"]
	}
	return v, err
}

func (a Asker) why(ctx context.Context, subject string) (v View, err error) {
	var chain []machine.Link
	var changes []protocol.Change
	name, err := a.finding(ctx, &v, subject, func(name string) (bool, error) {
		if chain, err = a.Host.Packages.Chain(ctx, name); err != nil {
			v.miss("%s", plain.Sentence(err.Error()))
		}
		changes, err = a.concerning(ctx, name)
		return len(chain)+len(changes) > 0, err
	})
	if err != nil {
		return v, err
	}
	if app, there := a.application(subject); there && len(chain) == 0 {
		return a.whyApplication(ctx, app)
	}
	value := fields{"package": name, "installed": len(chain) > 0, "chain": chain, "changes": changes}
	v.Title, v.Value = "Why "+name+" is here", value
	rows := a.requests(changes)
	switch {
	case len(chain) == 0 && len(changes) == 0:
		rows = append(rows, say("No package named %s is installed, and no change that still stands concerns one. "+
			"`reeve search %[1]s` finds a package by its command.", name))
	case len(changes) == 0:
		rows = append(rows, say("%s is installed, but no change of reeve's that still stands brought it.", name))
	}
	if len(chain) > 1 || len(chain) == 1 && len(changes) == 0 {
		rows = append(rows, row(because(chain)))
	}
	if len(chain) > 0 && len(changes) == 0 {
		root := chain[len(chain)-1].Package
		ours, _ := a.concerning(ctx, root)
		if rows = append(rows, a.requests(ours)...); len(ours) == 0 {
			if e := a.installer(ctx, root); e != nil {
				value["installed_by"] = e
				rows = append(rows, say("%s was installed on %s, by %s.", root, plain.Minute(e.Time), e.who()))
			}
		}
	}
	v.add("", rows...)
	return v, nil
}

// concerning returns the changes that still stand, and that concern a package.
func (a Asker) concerning(ctx context.Context, name string) ([]protocol.Change, error) {
	p, err := action.ParsePackage(name)
	if err != nil {
		return nil, nil // no request can have named it
	}
	history, err := a.Keeper.Why(ctx, p)
	return each(history.Changes, a.told), err
}

func (a Asker) requests(changes []protocol.Change) (rows []Row) {
	for _, c := range changes {
		rows = append(rows, say("Change %d, %s: %s", c.ID, plain.Minute(c.Time), c.Title))
		if a.Audience == Person {
			rows = append(rows, say("  %s asked %q%s", c.Account, c.Request, plain.Either(c.Principal == policy.Owner, "", " (chosen by "+string(c.Principal)+")")))
		}
	}
	return rows
}

// because words a chain: "hello needs libhello, and hello was asked for."
func because(chain []machine.Link) string {
	var steps []string
	for i, link := range chain[1:] {
		steps = append(steps, link.Package+" "+link.Relation+" "+chain[i].Package)
	}
	switch last := chain[len(chain)-1]; {
	case last.Base:
		steps = append(steps, last.Package+" is part of the base system")
	case last.Chosen:
		steps = append(steps, last.Package+" was asked for")
	default:
		return "It came along with another package, and nothing that was asked for needs it now."
	}
	return "It is here because " + plain.List(steps) + "."
}

// installer returns the last run of another program's that installed a package, or nil.
func (a Asker) installer(ctx context.Context, name string) *entry {
	entries, _ := a.entries(ctx, new(View), true)
	for _, e := range slices.Backward(entries) {
		if i := slices.IndexFunc(e.Packages, func(m machine.Move) bool { return m.Name == name && m.From == "" }); i >= 0 && e.Change == nil {
			e.Packages = e.Packages[i : i+1]
			return &e
		}
	}
	return nil
}
