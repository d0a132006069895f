package flatpak

import (
	"context"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/flatpak"
)

// A Recaster is a change.Machine's Recast.
type Recaster = func(a action.Action, before genome.Genome) (action.Action, string, error)

// Recast turns the share of an action that concerns Flatpak into an action.Flatpak, and leaves any other action to
// next, which may be nil. Where the package manager has installed a package of some name, the name means that.
func Recast(packages host.Driver, next Recaster) Recaster {
	return func(a action.Action, before genome.Genome) (action.Action, string, error) {
		in, err := stem.Read(stem.System)
		if err != nil { // which must not stop the machine's other changes
			in = &stem.Installation{}
		}
		recast, err := recaster{in, packages, before}.recast(a)
		if recast != nil || err != nil {
			return recast, "", err
		} else if next != nil {
			return next(a, before)
		}
		return a, "", nil
	}
}

type recaster struct {
	in       *stem.Installation
	packages host.Driver
	before   genome.Genome
}

// recast returns nil for an action in which Flatpak has no share.
func (r recaster) recast(asked action.Action) (_ action.Action, err error) {
	own := action.Flatpak{Verb: asked.Kind()}
	var with func([]action.Package) action.Action // the same action, for other packages
	switch a := asked.(type) {
	case action.Source:
		if own.Off = a.Off; a.Source == action.Flathub {
			return own, nil
		}
	case action.Clean:
		if slices.Equal(a.Targets, []action.Target{action.Runtimes}) {
			return own, nil
		}
	case action.Install:
		if own.Names = action.Names(a.Packages); a.From != Format {
			own.From = string(a.From)
		}
		if a.From != Format && a.From != action.Flathub && r.in.State(own.From) == stem.Absent {
			break
		} else if len(a.Versions) > 0 {
			return nil, fault.Usage("cannot choose a version: Flatpak installs only the newest").Unchanged()
		}
		return own, nil
	case action.Remove:
		with = func(rest []action.Package) action.Action { a.Packages = rest; return a }
	case action.Upgrade:
		with = func(rest []action.Package) action.Action { a.Packages = rest; return a }
	case action.Hold:
		with = func(rest []action.Package) action.Action { return action.Hold{Packages: rest} }
	case action.Release:
		with = func(rest []action.Package) action.Action { return action.Release{Packages: rest} }
	case action.Adopt:
		with = func(rest []action.Package) action.Action { return action.Adopt{Packages: rest} }
	case action.Reinstall, action.Downgrade:
		if ids, _, _ := r.divide(action.PackagesOf(a)); len(ids) > 0 {
			return nil, fault.Usage("cannot %s %s: it is a Flatpak application", a.Kind(), ids[0]).
				Then("`reeve undo` takes back an upgrade. To start afresh, remove it and install it again.").Unchanged()
		}
	}
	if with == nil {
		return nil, nil
	}
	var rest []action.Package
	if own.Names, rest, err = r.divide(action.PackagesOf(asked)); err != nil || len(own.Names) == 0 {
		return nil, err
	} else if len(rest) == 0 {
		return own, nil
	}
	return action.Join(with(rest), own), nil
}

// divide returns the IDs of the applications among some names, and the other names.
func (r recaster) divide(names []action.Package) (ids []string, rest []action.Package, err error) {
	for _, name := range names {
		found := stem.IDs(stem.Called(name.String(), r.in.Apps("")))
		if id := r.before.FlatpakID(name.String()); len(found) == 0 && id != "" { // someone has removed it
			found = []string{id}
		}
		switch {
		case len(found) == 0 || found[0] != name.String() && r.native(name):
			rest = append(rest, name)
		case len(found) > 1:
			return nil, nil, fault.Usage("%s could be any of the Flatpak applications %s", name, plain.List(found)).
				Then("Ask for one by that ID.").Unchanged()
		default:
			ids = append(ids, found[0])
		}
	}
	return ids, rest, nil
}

// native also holds where the package manager cannot tell, so that it is the one to say why.
func (r recaster) native(name action.Package) bool {
	status, err := r.packages.Inspect(context.Background(), host.Inquiry{Genome: r.before, Packages: []action.Package{name}})
	return err != nil || slices.ContainsFunc(status.Packages, func(p host.Installed) bool { return p.Installed })
}
