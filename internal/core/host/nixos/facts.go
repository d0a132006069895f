package nixos

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
)

// A comparison has all that a review is made from.
type comparison struct {
	system        storePath // that runs
	before, after state
	base          evaluation // of the configuration without the change; zero if it does not evaluate
	next          evaluation
}

func (c comparison) describe(ctx context.Context, facts *host.Facts) error {
	closure, err := related(ctx, "--requisites", c.system)
	if err != nil {
		return err
	}
	present := versionsOf(closure)
	before, after := c.before.settings(), c.after.settings()
	c.packages(facts, present)
	// A change that only takes away needs nothing but those tools, which join no system.
	if facts.MovesSource || len(without(c.after.things(), c.before.things())) > 0 {
		c.dependencies(facts, present)
	}
	for _, name := range without(after.options, before.options) {
		facts.Options = append(facts.Options, host.Option{Name: name, On: true})
	}
	for _, name := range without(before.options, after.options) {
		facts.Options = append(facts.Options, host.Option{Name: name})
	}
	facts.Groups = memberships(before, after)
	facts.Unfree = without(after.unfree, before.unfree)
	for _, derivation := range c.next.Estimate.Build {
		facts.Build = append(facts.Build, strings.TrimSuffix(derivation.name(), ".drv"))
	}
	facts.Build = sorted(facts.Build)
	facts.DownloadBytes, facts.DiskBytes = c.next.Estimate.Download, c.next.Estimate.Unpacked
	for name, image := range c.after.AppImages {
		if c.before.AppImages[name].Hash != image.Hash {
			facts.DownloadBytes, facts.DiskBytes = facts.DownloadBytes+image.Size, facts.DiskBytes+image.Size
		}
	}
	if part := unbooted(func(link string) storePath { return c.next.Boot[link] }); part != "" {
		facts.Reboot = part + " changes"
	}
	// The switch restarts services, but what logins run stays as it is until they end.
	facts.NoReboot = facts.Reboot == "" && !facts.MovesSource && len(facts.Upgrade)+len(facts.Options)+len(facts.Pending) == 0
	facts.Warnings = append(facts.Warnings, without(c.next.Warnings, c.base.Warnings)...)
	// Nix's estimate heeds no signature, and its daemon takes no key from a client that it does not trust.
	if facts.MovesSource && len(without(keys(c.after.CacheKeys), keys(c.before.CacheKeys))) > 0 {
		facts.Warnings = append(facts.Warnings,
			"A new cache key counts only once this change is active. What no other key has signed is built from source, though it is shown as a download.")
	}
	if c.next.Module != hash(c.before.module()) {
		facts.Warnings = append(facts.Warnings, modulePath+" is not as reeve would have written it, and will be replaced.")
	}
	if facts.Units, err = c.units(ctx, before, after); err != nil {
		return err
	}
	if facts.Empty() {
		facts.Marks = []string{"record the change in a new generation"}
	}
	facts.Pending, err = c.pending(ctx, present)
	return err
}

// versionsOf returns the versions in which each name occurs among paths.
func versionsOf(paths []storePath) map[string][]string {
	versions := map[string][]string{}
	for _, path := range paths {
		if name, version := path.release(); !slices.Contains(versions[name], version) {
			versions[name] = append(versions[name], version)
		}
	}
	return versions
}

// installed returns the system's packages by their own names. One that reeve
// manages is shown under its attribute.
func (e evaluation) installed() map[string][]host.Package {
	packages := map[string][]host.Package{}
	for _, path := range sorted(e.Packages) {
		name, version := holder(path).release()
		p := host.Package{Name: name, Version: version}
		if i := slices.IndexFunc(e.Managed, func(m managed) bool { return m.Path == holder(path) }); i >= 0 {
			p.Name, p.Summary = e.Managed[i].Attribute, sentence(e.Managed[i].Summary)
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
	old, next := c.base.installed(), c.next.installed()
	before, after := c.before.settings().packages, c.after.settings().packages
	if c.base.System == "" {
		// Without an evaluation to compare with, what runs stands in for it.
		for name := range next {
			for _, version := range present[name] {
				old[name] = append(old[name], host.Package{Name: name, Version: version})
			}
		}
		for _, name := range without(before, after) {
			facts.Remove = append(facts.Remove, host.Package{Name: name, Version: strings.Join(present[name], ", ")})
		}
	}
	missingFrom := func(others, list []host.Package) []host.Package {
		return slices.DeleteFunc(slices.Clone(list), func(p host.Package) bool { return slices.ContainsFunc(others, sameVersion(p)) })
	}
	for _, name := range sorted(slices.Concat(keys(old), keys(next))) {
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
	for _, name := range without(after, before) {
		if !listed(facts.Add, name) && !listed(facts.Upgrade, name) {
			facts.Marks = append(facts.Marks, fmt.Sprintf("manage %s, which the system already has", name))
		}
	}
	for _, name := range without(before, after) {
		if !listed(facts.Remove, name) && !listed(facts.Upgrade, name) {
			facts.Marks = append(facts.Marks, fmt.Sprintf("stop managing %s, which stays because the configuration also installs it", name))
		}
	}
}

// dependencies lists what else the caches would send. That includes tools for
// the build, which Nix does not tell apart from them.
func (c comparison) dependencies(facts *host.Facts, present map[string][]string) {
	next := c.next.installed()
	fetched := versionsOf(c.next.Estimate.Fetch)
	for _, name := range keys(fetched) {
		for _, version := range without(fetched[name], present[name]) {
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

func memberships(before, after settings) (changes []host.Membership) {
	for _, group := range sorted(slices.Concat(keys(before.members), keys(after.members))) {
		for _, account := range without(after.members[group], before.members[group]) {
			changes = append(changes, host.Membership{Group: group, Account: account, Join: true})
		}
		for _, account := range without(before.members[group], after.members[group]) {
			changes = append(changes, host.Membership{Group: group, Account: account})
		}
	}
	return changes
}

// units lists the units that a capability starts, and the running ones that
// the switch stops or restarts, whether for this change or for a pending edit.
func (c comparison) units(ctx context.Context, before, after settings) (changes []host.UnitChange, err error) {
	for _, name := range without(after.units, before.units) {
		changes = append(changes, host.UnitChange{Unit: name, Verb: action.Start})
	}
	if !systemd.Running() {
		return changes, nil
	}
	now, verbs := unitsIn(c.system), map[string]action.Verb{}
	for _, name := range slices.Concat(keys(now), without(before.units, after.units)) {
		switch next, stays := c.next.Units[name]; {
		case strings.Contains(name, "@."): // a template, of which systemd shows no state
		case !stays:
			verbs[name] = action.Stop
		case next != now[name] && slices.Contains(c.next.Restarting, name):
			verbs[name] = action.Restart
		}
	}
	units, err := systemd.Show(ctx, keys(verbs)...)
	for _, unit := range units {
		if verb, named := verbs[unit.Name]; named && unit.Up() {
			changes = append(changes, host.UnitChange{Unit: unit.Name, Verb: verb, Sensitive: verb == action.Stop && unit.Protects()})
		}
	}
	return changes, err
}
