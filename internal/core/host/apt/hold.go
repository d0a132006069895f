package apt

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	stem "reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/grant"
)

// A genome names only the package that the person named. What that stands for
// is worked out on each machine, since it differs between releases.

// noteHolds writes into the genome the version at which each named package is held: the one that it ends with.
func (d *draft) noteHolds(context.Context) error {
	for _, id := range namedBy[action.Hold](d.Action) {
		p := cmp.Or(d.arriving[id], d.db.Installed[id])
		if p == nil {
			return notInstalled(id)
		}
		d.After.Holds[key(id)] = genome.Hold{Version: p.Version}
	}
	return nil
}

// holdChanges says of each installed package that the request holds or releases whether it is then held.
func (d *draft) holdChanges() map[string]bool {
	changes, after := map[string]bool{}, holdsOf(d.After, d.db.Installed)
	for _, id := range withParts(append(namedBy[action.Hold](d.Action), namedBy[action.Release](d.Action)...), d.db.Installed) {
		if p := d.db.Installed[id]; p != nil && p.Held() != slices.Contains(after, id) {
			changes[id] = !p.Held()
		}
	}
	return changes
}

// askRelease breaks up each hold that covers a released package: its other parts get holds of their own.
func (d *draft) askRelease() {
	released := namedBy[action.Release](d.Action)
	if len(released) == 0 {
		return
	}
	covered := func(id string) bool {
		return slices.ContainsFunc(withParts([]string{id}, d.db.Installed), func(part string) bool { return slices.Contains(released, part) })
	}
	freed := withParts(released, d.db.Installed)
	for _, whole := range slices.SortedFunc(maps.Keys(d.After.Holds), action.Package.Compare) {
		if !covered(whole.String()) {
			continue
		}
		delete(d.After.Holds, whole)
		d.warn("The hold on %s ends too, since it stands for what is released.", whole)
		for _, part := range withParts([]string{whole.String()}, d.db.Installed) {
			if !covered(part) && !slices.Contains(freed, part) {
				d.After.Holds[key(part)] = genome.Hold{Version: d.db.Version(part)}
			}
		}
	}
}

// holdsOf lists the packages that a genome holds.
func holdsOf(g genome.Genome, packages map[string]*stem.Package) []string {
	return withParts(action.Names(slices.SortedFunc(maps.Keys(g.Holds), action.Package.Compare)), packages)
}

// withParts returns the packages given, and those that they stand for. Where a
// package depends on a numbered namesake, as postgresql does on postgresql-17,
// it stands for that. Any other metapackage stands for what it depends on, less
// the libraries and the base system. What those need in an exact version, apt
// keeps back without a hold.
func withParts(ids []string, packages map[string]*stem.Package) (all []string) {
	var add func(id string, open bool)
	add = func(id string, open bool) {
		if slices.Contains(all, id) {
			return
		}
		all = append(all, id)
		p := packages[id]
		if p == nil || !open {
			return
		}
		var namesakes, others []string
		for _, relation := range stem.Relations(p.Depends) {
			for _, wanted := range relation.Possibilities {
				part := packages[wanted.Name]
				if part == nil {
					continue
				}
				if len(part.Name) > len(p.Name) && unnumbered(part.Name) == unnumbered(p.Name) {
					namesakes = append(namesakes, part.ID)
				} else if !isCommon(part) {
					others = append(others, part.ID)
				}
				break
			}
		}
		for _, part := range namesakes {
			add(part, false)
		}
		if len(namesakes) == 0 && isHollow(p) {
			for _, part := range others {
				add(part, true)
			}
		}
	}
	for _, id := range ids {
		add(id, true)
	}
	return all
}

// unnumbered takes the versions out of a name: php8.4-fpm and golang-1.24-go become php-fpm and golang-go.
func unnumbered(name string) string {
	var words []string
	for word := range strings.SplitSeq(name, "-") {
		if len(words) == 0 || strings.IndexAny(word, stem.Digits) != 0 {
			words = append(words, strings.TrimRight(word, stem.Digits+"."))
		}
	}
	return strings.Join(words, "-")
}

// isCommon reports whether a package serves many others, so that no one of them stands for it.
func isCommon(p *stem.Package) bool {
	return p.Essential || p.Priority == "required" || areaOf(p) == "libs" ||
		slices.Contains([]string{"adduser", "debconf", "cdebconf", "init-system-helpers", "ucf"}, p.Name)
}

// areaOf is a package's section, without the component.
func areaOf(p *stem.Package) string { return p.Section[strings.LastIndexByte(p.Section, '/')+1:] }

// isHollow reports whether a package is there only for what it depends on: it says so, or it has only links and documents.
func isHollow(p *stem.Package) bool {
	summary := strings.NewReplacer("-", "", " ", "").Replace(strings.ToLower(p.Summary))
	says := func(sign string) bool { return strings.Contains(summary, sign) }
	if areaOf(p) == "metapackages" || strings.HasPrefix(p.Name, "default-") ||
		says("metapackage") || says("dependencypackage") || says("transitional") {
		return true
	}
	return p.State != "" && !slices.ContainsFunc(p.Files(), func(file string) bool {
		for _, dir := range []string{"doc", "bug", "lintian", "man"} {
			if strings.HasPrefix(file, "/usr/share/"+dir+"/") {
				return false
			}
		}
		info, err := os.Lstat(file)
		return err != nil || info.Mode().IsRegular()
	})
}

// settleHolds works out the holds to set and to lift. One that the genome stops
// wanting is lifted only if reeve made it, or the person asks for just that.
func (d *draft) settleHolds(context.Context) error {
	packages := maps.Clone(d.db.Installed)
	maps.Copy(packages, d.arriving)
	before, after := holdsOf(d.Before, d.db.Installed), holdsOf(d.After, packages)
	raise := withParts(namedBy[action.Hold](d.Action), packages)
	if d.syncing() {
		raise = slices.Clone(after)
	}
	var lower []string
	for _, id := range withParts(namedBy[action.Release](d.Action), d.db.Installed) {
		if slices.Contains(after, id) {
			d.warn("%s stays held, by a hold of its own or of another package. `reeve release %[1]s` lifts that.", id)
		} else {
			lower = append(lower, id)
		}
	}
	raise = append(raise, sets.Without(after, slices.Concat(before, raise))...)
	var foreign []string // held before reeve, and released by the change that is being undone
	for _, t := range d.undone.Work.Settings {
		if t.Kind == stem.Held && !t.On && !slices.Contains(d.undone.Unmade, t.Item) {
			foreign = append(foreign, t.Name)
		}
	}
	raise = append(raise, sets.Without(foreign, raise)...)
	for _, item := range slices.Backward(d.record.Made) {
		if item.Kind == stem.Held && !slices.Contains(after, item.Name) {
			lower, d.detail.Unmade = append(lower, item.Name), append(d.detail.Unmade, item)
		}
	}
	// Package grant takes over the first release's other entries no later than when the capabilities change.
	d.record.Made = slices.DeleteFunc(d.record.Made, func(item grant.Item) bool {
		return slices.Contains(d.detail.Unmade, item) || item.Kind != stem.Held && !d.Before.SameCapabilities(d.After)
	})

	for _, id := range lower {
		if t := (grant.Toggle{Item: holdOn(id)}); d.db.Installed[id].Held() && !slices.Contains(d.detail.Work.Settings, t) {
			d.detail.Work.Settings = append(d.detail.Work.Settings, t)
		}
	}
	for _, id := range raise {
		if d.db.Installed[id].Held() || !d.canHold(id) {
			continue
		}
		d.detail.Work.Settings = append(d.detail.Work.Settings, grant.Toggle{Item: holdOn(id), On: true})
		if !slices.Contains(foreign, id) && !slices.Contains(d.record.Made, holdOn(id)) {
			d.record.Made = append(d.record.Made, holdOn(id))
		}
	}
	return nil
}

func holdOn(id string) grant.Item { return grant.Item{Kind: stem.Held, Name: id} }

// canHold reports whether a package will be there to be held.
func (d *draft) canHold(id string) bool {
	version := d.db.Version(id)
	if p := d.arriving[id]; p != nil {
		version = p.Version
	}
	if version == "" || d.leaving[id] {
		d.warn("%s cannot be held, because it is not installed.", id)
		return false
	}
	if wanted := d.After.Holds[key(id)].Version; wanted != "" && wanted != version {
		d.warn("%s is held at %s, and not at %s, as was asked.", id, version, wanted)
	}
	return true
}
