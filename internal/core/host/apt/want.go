package apt

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	stem "reeve/internal/core/stem/apt"
)

func (d *draft) warn(format string, args ...any) {
	d.facts.Warnings = append(d.facts.Warnings, fmt.Sprintf(format, args...))
}

func (d *draft) syncing() bool { return d.Action == nil }

func (d *draft) askRemove(a action.Remove) {
	for _, p := range a.Packages {
		if d.db.Installed[p.String()] != nil {
			d.remove[p.String()] = true
			continue
		}
		d.facts.Absent = append(d.facts.Absent, p.String())
		if _, had := d.Before.Packages[p]; !had {
			delete(d.After.Packages, p)
		}
	}
}

// askGenome asks for what the genome has come to want, and what the action
// names. Other drift is left for a sync.
func (d *draft) askGenome(ctx context.Context) error {
	before := wantedBy(d.db, d.Before)
	for _, name := range append(namedBy[action.Install](d.Action), namedBy[action.Try](d.Action)...) {
		d.asked[name] = true
	}
	for _, a := range partsOf[action.Setup](d.Action) {
		if a.Off {
			continue
		}
		row := a.Capability.Row()
		if len(row.Debian.Packages)+len(row.Debian.Groups) == 0 {
			return fault.Usage("only NixOS needs it").Unchanged()
		}
		for _, choice := range row.Debian.Packages {
			d.asked[pick(d.db, choice)] = true
		}
	}
	var missing []string
	for _, id := range sorted(wantedBy(d.db, d.After)) {
		switch {
		case before[id] && !d.asked[id] && (!d.syncing() || slices.Contains(d.Lacking, id)):
		case d.db.Installed[id] != nil:
			d.chose(id)
		case d.install[id] != "": // an undo brings it back as it was
			d.chose(id)
		default:
			missing = append(missing, id)
		}
	}
	for p, want := range d.After.Packages {
		if want.Absent && d.Undoing == nil && d.db.Installed[p.String()] != nil && (d.syncing() || !d.Before.Packages[p].Absent) {
			d.remove[p.String()] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}
	var names []string
	for _, choice := range missing {
		names = append(names, strings.Split(choice, "|")...)
	}
	if err := stem.CheckAll(names, stem.CheckID); err != nil {
		return err
	}
	if err := d.needLists(ctx); err != nil {
		return err
	}
	offers, err := d.offers(ctx, names)
	if err != nil {
		return err
	}
	for _, choice := range missing {
		if err := d.find(ctx, choice, offers); err != nil {
			return err
		}
	}
	return nil
}

// chose makes a package one that was chosen by hand, so that apt never takes it for an orphan.
func (d *draft) chose(id string) {
	d.detail.Chose = append(d.detail.Chose, id)
	if _, restored := d.marks[id]; !restored {
		d.marks[id] = false
	}
}

// find asks for the first of some alternatives that the sources offer.
func (d *draft) find(ctx context.Context, choice string, offers map[string]offer) error {
	for name := range strings.SplitSeq(choice, "|") {
		offer := offers[name]
		if offer.candidate == "" || name != choice && !suits(name, runtime.GOARCH) {
			continue
		}
		if name == "steam-installer" && !d.hasArchitecture("i386") {
			break
		}
		d.install[name] = offer.candidate
		if version := d.After.Holds[key(name)].Version; slices.Contains(offer.versions, version) {
			d.install[name] = version
		}
		d.chose(name)
		return nil
	}
	if err := d.pinnedAway(ctx, choice, offers); err != nil {
		return err
	}
	if choice == "steam-installer" {
		return fault.Failed("Steam needs the contrib component (multiverse on Ubuntu) and the i386 architecture").WithCode(stem.CodeUnknown).
			Then("The owner's `reeve set up steam` offers both. If they are on, `reeve diagnose packages` looks at the sources.")
	}
	want, direct := d.After.Packages[key(choice)]
	var providers []string
	if _, heard := offers[choice]; heard && direct {
		var err error
		if providers, err = d.providers(ctx, choice); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(providers, func(id string) bool { return d.db.Installed[id] != nil }); i >= 0 {
		providers = providers[i : i+1]
	}
	switch len(providers) {
	case 0:
		return fault.Failed("no source offers a package named %s", strings.ReplaceAll(choice, "|", " or ")).WithCode(stem.CodeUnknown).
			Then("Look for it with `reeve search`. It may be in a component, such as contrib or non-free, that the sources in /etc/apt leave out.")
	case 1:
	default:
		return fault.Usage("%s is a virtual package, provided by %s", choice, some(providers)).Then("Ask for one of those by name.")
	}
	provider := providers[0]
	d.warn("%s is a virtual package, and %s provides it.", choice, provider)
	delete(d.After.Packages, key(choice))
	if !d.After.Wants(key(provider)) {
		d.After.Packages[key(provider)] = want
	}
	if d.db.Installed[provider] != nil {
		d.chose(provider)
		return nil
	}
	offers, err := d.offers(ctx, providers)
	if err != nil {
		return err
	}
	return d.find(ctx, provider, offers)
}

// suits reports whether an alternative is the one for a processor. The archives
// build each of QEMU's emulators everywhere, but only the machine's own kind can use KVM.
func suits(name, goarch string) bool {
	return name != "qemu-system-x86" || goarch != "arm64" && goarch != "arm"
}
