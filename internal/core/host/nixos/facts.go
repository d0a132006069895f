package nixos

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/nixos"
)

// A comparison has all that a review is made from.
type comparison struct {
	system        stem.StorePath // that runs
	before, after stem.State
	base          stem.Evaluation // of the configuration without the change; zero if it does not evaluate
	next          stem.Evaluation
}

func (c comparison) describe(ctx context.Context, facts *host.Facts) error {
	closure, err := stem.Related(ctx, "--requisites", c.system)
	if err != nil {
		return err
	}
	present := versionsOf(closure)
	before, after := c.before.Declarations(), c.after.Declarations()
	c.packages(facts, present)
	// A change that only takes away needs nothing but those tools, which join no system.
	if facts.MovesSource || len(sets.Without(things(c.after), things(c.before))) > 0 {
		c.dependencies(facts, present)
	}
	for _, name := range sets.Without(after.Options, before.Options) {
		facts.Options = append(facts.Options, host.Option{Name: name, On: true})
	}
	for _, name := range sets.Without(before.Options, after.Options) {
		facts.Options = append(facts.Options, host.Option{Name: name})
	}
	facts.Groups = memberships(before, after)
	facts.Unfree = sets.Without(after.Unfree, before.Unfree)
	for _, derivation := range c.next.Estimate.Build {
		facts.Build = append(facts.Build, strings.TrimSuffix(derivation.Name(), ".drv"))
	}
	facts.Build = sets.Sorted(facts.Build)
	facts.DownloadBytes, facts.DiskBytes = c.next.Estimate.Download, c.next.Estimate.Unpacked
	for name, image := range c.after.AppImages {
		if c.before.AppImages[name].Hash != image.Hash {
			facts.DownloadBytes, facts.DiskBytes = facts.DownloadBytes+image.Size, facts.DiskBytes+image.Size
		}
	}
	if part := unbooted(func(link string) stem.StorePath { return c.next.Boot[link] }); part != "" {
		facts.Reboot = part + " changes"
	}
	// The switch restarts services, but what logins run stays as it is until they end.
	facts.NoReboot = facts.Reboot == "" && !facts.MovesSource && len(facts.Upgrade)+len(facts.Options) == 0
	facts.Warnings = append(facts.Warnings, sets.Without(c.next.Warnings, c.base.Warnings)...)
	// Nix's estimate heeds no signature, and its daemon takes no key from a client that it does not trust.
	if facts.MovesSource && len(sets.Without(sets.Keys(c.after.CacheKeys), sets.Keys(c.before.CacheKeys))) > 0 {
		facts.Warnings = append(facts.Warnings,
			"A new cache key counts only once this change is active. What no other key has signed is built from source, though it is shown as a download.")
	}
	facts.Warnings = append(facts.Warnings, overwrites(c.next, c.before)...)
	if facts.Units, err = c.units(ctx, before, after); err != nil {
		return err
	}
	if facts.Empty() {
		facts.Marks = []string{"record the change in a new generation"}
	}
	err = c.pending(ctx, facts, present)
	facts.NoReboot = facts.NoReboot && len(facts.Pending) == 0
	return err
}

// versionsOf returns the versions in which each name occurs among paths.
func versionsOf(paths []stem.StorePath) map[string][]string {
	versions := map[string][]string{}
	for _, path := range paths {
		if name, version := path.Release(); !slices.Contains(versions[name], version) {
			versions[name] = append(versions[name], version)
		}
	}
	return versions
}

// installed returns the system's packages by their own names. One that reeve
// manages is shown under its attribute.
func installed(e stem.Evaluation) map[string][]host.Package {
	packages := map[string][]host.Package{}
	for _, path := range sets.Sorted(e.Packages) {
		name, version := stem.Holder(path).Release()
		p := host.Package{Name: name, Version: version}
		if i := slices.IndexFunc(e.Managed, func(m stem.Managed) bool { return m.Path == stem.Holder(path) }); i >= 0 {
			p.Name, p.Summary = e.Managed[i].Attribute, stem.Sentence(e.Managed[i].Summary)
		}
		if name != "" && !slices.ContainsFunc(packages[name], sameVersion(p)) {
			packages[name] = append(packages[name], p)
		}
	}
	return packages
}

func sameVersion(p host.Package) func(host.Package) bool {
	return func(q host.Package) bool { return p.Version == q.Version }
}

// packages lists what comes into and goes from the system's path.
func (c comparison) packages(facts *host.Facts, present map[string][]string) {
	old, next := installed(c.base), installed(c.next)
	before, after := c.before.Declarations().Packages, c.after.Declarations().Packages
	if c.base.System == "" {
		// Without an evaluation to compare with, what runs stands in for it.
		for name := range next {
			for _, version := range present[name] {
				old[name] = append(old[name], host.Package{Name: name, Version: version})
			}
		}
		for _, name := range sets.Without(before, after) {
			facts.Remove = append(facts.Remove, host.Package{Name: name, Version: strings.Join(present[name], ", ")})
		}
	}
	missingFrom := func(others, list []host.Package) []host.Package {
		return slices.DeleteFunc(slices.Clone(list), func(p host.Package) bool { return slices.ContainsFunc(others, sameVersion(p)) })
	}
	for _, name := range sets.Sorted(slices.Concat(sets.Keys(old), sets.Keys(next))) {
		come, gone := missingFrom(old[name], next[name]), missingFrom(next[name], old[name])
		if len(come) == 1 && len(gone) == 1 {
			come[0].From = gone[0].Version
			facts.Upgrade = append(facts.Upgrade, come[0])
			continue
		}
		if facts.Add = append(facts.Add, come...); c.base.System != "" {
			facts.Remove = append(facts.Remove, gone...)
		}
	}
	listed := func(list []host.Package, name string) bool {
		return slices.ContainsFunc(list, func(p host.Package) bool { return p.Name == name })
	}
	for _, name := range sets.Without(after, before) {
		if !listed(facts.Add, name) && !listed(facts.Upgrade, name) {
			facts.Marks = append(facts.Marks, fmt.Sprintf("manage %s, which the system already has", name))
		}
	}
	for _, name := range sets.Without(before, after) {
		if !listed(facts.Remove, name) && !listed(facts.Upgrade, name) {
			facts.Marks = append(facts.Marks, fmt.Sprintf("stop managing %s, which stays because the configuration also installs it", name))
		}
	}
}

// dependencies lists what else the caches would send. That includes tools for
// the build, which Nix does not tell apart from them.
func (c comparison) dependencies(facts *host.Facts, present map[string][]string) {
	next := installed(c.next)
	fetched := versionsOf(c.next.Estimate.Fetch)
	for _, name := range sets.Keys(fetched) {
		for _, version := range sets.Without(fetched[name], present[name]) {
			if p := (host.Package{Name: name, Version: version}); version == "" || slices.ContainsFunc(next[name], sameVersion(p)) {
				continue
			} else if p.From = strings.Join(present[name], ", "); p.From != "" {
				facts.Upgrade = append(facts.Upgrade, p)
			} else {
				facts.Add = append(facts.Add, p)
			}
		}
	}
}

func memberships(before, after stem.Declarations) (changes []host.Membership) {
	for _, group := range sets.Sorted(slices.Concat(sets.Keys(before.Members), sets.Keys(after.Members))) {
		for _, account := range sets.Without(after.Members[group], before.Members[group]) {
			changes = append(changes, host.Membership{Group: group, Account: account, Join: true})
		}
		for _, account := range sets.Without(before.Members[group], after.Members[group]) {
			changes = append(changes, host.Membership{Group: group, Account: account})
		}
	}
	return changes
}

// units lists the units that a capability starts, and the running ones that
// the switch stops or restarts, whether for this change or for a pending edit.
func (c comparison) units(ctx context.Context, before, after stem.Declarations) (changes []host.UnitChange, err error) {
	for _, name := range sets.Without(after.Units, before.Units) {
		changes = append(changes, host.UnitChange{Unit: name, Verb: action.Start})
	}
	now, verbs := unitsIn(c.system), map[string]action.Verb{}
	for _, name := range slices.Concat(sets.Keys(now), sets.Without(before.Units, after.Units)) {
		switch next, stays := c.next.Units[name]; {
		case strings.Contains(name, "@."): // a template, of which systemd shows no state
		case !stays:
			verbs[name] = action.Stop
		case next != now[name] && slices.Contains(c.next.Restarting, name):
			verbs[name] = action.Restart
		}
	}
	running, err := ofRunning(ctx, verbs)
	return append(changes, running...), err
}

// overwrites warns where the module on the disk is not the one for a state. An evaluation never looks at what was added to it.
func overwrites(e stem.Evaluation, state stem.State) []string {
	if e.Module == stem.Hash(state.Module()) {
		return nil
	}
	return []string{e.ModuleName + " is not as reeve would have written it. What you added there is left out of the system, " +
		"and lost when a change replaces the file: move it into your own files first."}
}
