package apt

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

// askUpgrades asks for the versions that the request's upgrades stand for.
func (d *draft) askUpgrades(ctx context.Context) (err error) {
	upgrades := partsOf[action.Upgrade](d.Action)
	if len(upgrades) == 0 {
		return nil
	}
	for _, id := range namedBy[action.Upgrade](d.Action) {
		if d.db.Installed[id] == nil && !slices.Contains(namedBy[action.Install](d.Action), id) {
			return notInstalled(id)
		}
	}
	var blind error // why "nothing to upgrade" would be a guess
	if d.Unattended.Narrowed() {
		err = d.needLists(ctx)
	} else if os.Geteuid() == 0 {
		// With nobody to read a warning, going without the security sources is a failure.
		fixesMatter := d.Unattended != nil || !slices.ContainsFunc(upgrades, func(a action.Upgrade) bool { return !a.Security })
		blind, err = d.freshen(ctx, fixesMatter)
	} else {
		err = d.needLists(ctx)
		d.warn("Only root refreshes the package lists, so there may be newer updates than these.")
	}
	if err != nil {
		return err
	}
	d.detail.Work.Upgrade = true
	u := upgrader{draft: d, holds: d.holdChanges()}
	if len(d.remove) > 0 {
		u.going = broken(stem.NewGraph(d.db.Native, d.db.Installed), d.remove)
	}
	for _, a := range upgrades {
		if err := u.ask(ctx, a); err != nil {
			return err
		}
	}
	// One part may bring what another has to keep back, or keep back the same.
	listed := map[release]bool{}
	d.facts.KeptBack = slices.DeleteFunc(d.facts.KeptBack, func(p host.Package) bool {
		again := listed[release{p.Name, p.Version}]
		listed[release{p.Name, p.Version}] = true
		return again || d.install[p.Name] == p.Version
	})
	if len(d.install)+len(d.arriving) == 0 {
		return blind
	}
	return nil
}

// An upgrader plans upgrades, with what the rest of the request does.
type upgrader struct {
	*draft
	holds map[string]bool // those that change
	going set
}

func (u upgrader) held(id string) bool {
	if held, changes := u.holds[id]; changes {
		return held
	}
	return u.db.Installed[id].Held()
}

func (u upgrader) ask(ctx context.Context, a action.Upgrade) error {
	scope := slices.DeleteFunc(sorted(u.db.Installed), func(id string) bool {
		if len(a.Packages) > 0 {
			return !slices.Contains(a.Packages, key(id))
		}
		return u.going[id] || u.Unattended.Narrowed() && !slices.Contains(u.Unattended.Only, id)
	})
	updates, err := u.updates(ctx, scope, a, u.held)
	versions := map[string]string{}
	for _, update := range updates {
		if update.Why != "" {
			u.facts.KeptBack = append(u.facts.KeptBack, update)
		} else {
			versions[update.Name] = update.Version
		}
	}
	switch {
	case len(versions) == 0:
	case len(a.Packages) == 0:
		versions, err = u.solveAll(ctx, updates, versions, action.Upgrade{Security: a.Security || u.Unattended.Narrowed(), Full: a.Full})
		if _, several := u.Action.(action.Several); err == nil && !several {
			return u.accept(ctx, versions)
		}
		// apt solves again, with the other parts. It finds for itself what the newest versions need.
		maps.DeleteFunc(versions, func(id, _ string) bool { return u.going[id] || !a.Security && u.db.Installed[id] == nil })
	case a.Security:
		versions, err = u.withNeeds(ctx, &u.advisor, versions)
	}
	for id, version := range versions {
		if newer(version, u.install[id]) {
			u.install[id] = version
		}
	}
	return err
}

// solveAll returns a solution with those of the updates that break no hold and, short of a full upgrade, remove nothing.
// It says why the others wait.
func (u upgrader) solveAll(ctx context.Context, updates []host.Package, versions map[string]string, a action.Upgrade) (map[string]string, error) {
	args := []string{"upgrade", "--with-new-pkgs"} // apt also knows which updates are phased
	if a.Full {
		args = []string{"dist-upgrade"}
	}
	for _, id := range sorted(u.holds) {
		if version := plain.Either(u.holds[id], u.db.Version(id), versions[id]); version != "" {
			args = append(args, u.db.Exact(id)+"="+version)
		}
	}
	solve := func(o *advisor) (map[string]string, error) {
		if a.Security {
			return u.solveFixes(ctx, o, versions)
		}
		return o.solve(ctx, args...)
	}
	solution, err := solve(&u.advisor)
	if err != nil {
		return nil, err
	}
	waiting := slices.DeleteFunc(slices.Clone(updates), func(p host.Package) bool { return p.Why != "" || solution[p.Name] != "" })
	if len(waiting) > 0 {
		pinned := u.blame(ctx, func(o *advisor) set {
			freed := set{}
			solution, _ := solve(o)
			for _, update := range waiting {
				if solution[update.Name] != "" {
					freed[update.Name] = true
				}
			}
			return freed
		})
		for _, update := range waiting {
			update.Why = cmp.Or(pinned[update.Name], "apt, for what it needs or for a phased release")
			u.facts.KeptBack = append(u.facts.KeptBack, update)
		}
		u.warn("To see what %s would take, run `reeve upgrade %[1]s`.", waiting[0].Name)
	}
	return solution, nil
}
