package apt

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
)

// A genome names only the package that the person named. What that stands for
// is worked out on each machine, since it differs between releases.

// noteHolds writes into the genome the version at which each named package is held: the one that it ends with.
func (d *draft) noteHolds(context.Context) error {
	for _, id := range namedBy[action.Hold](d.Action) {
		p := cmp.Or(d.arriving[id], d.db.installed[id])
		if p == nil {
			return notInstalled(id)
		}
		d.After.Holds[key(id)] = genome.Hold{Version: p.Version}
	}
	return nil
}

// holdChanges says of each installed package that the request holds or releases whether it is then held.
func (d *draft) holdChanges() map[string]bool {
	changes, after := map[string]bool{}, holdsOf(d.After, d.db.installed)
	for _, id := range withParts(append(namedBy[action.Hold](d.Action), namedBy[action.Release](d.Action)...), d.db.installed) {
		if p := d.db.installed[id]; p != nil && p.held() != slices.Contains(after, id) {
			changes[id] = !p.held()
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
		return slices.ContainsFunc(withParts([]string{id}, d.db.installed), func(part string) bool { return slices.Contains(released, part) })
	}
	freed := withParts(released, d.db.installed)
	for _, whole := range slices.SortedFunc(maps.Keys(d.After.Holds), action.Package.Compare) {
		if !covered(whole.String()) {
			continue
		}
		delete(d.After.Holds, whole)
		d.warn("The hold on %s ends too, since it stands for what is released.", whole)
		for _, part := range withParts([]string{whole.String()}, d.db.installed) {
			if !covered(part) && !slices.Contains(freed, part) {
				d.After.Holds[key(part)] = genome.Hold{Version: d.db.version(part)}
			}
		}
	}
}

// holdsOf lists the packages that a genome holds.
func holdsOf(g genome.Genome, packages map[string]*pkg) []string {
	return withParts(action.Names(slices.SortedFunc(maps.Keys(g.Holds), action.Package.Compare)), packages)
}

// withParts returns the packages given, and those that they stand for. Where a
// package depends on a numbered namesake, as postgresql does on postgresql-17,
// it stands for that. Any other metapackage stands for what it depends on, less
// the libraries and the base system. What those need in an exact version, apt
// keeps back without a hold.
func withParts(ids []string, packages map[string]*pkg) (all []string) {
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
		for _, relation := range relations(p.depends) {
			for _, wanted := range relation.Possibilities {
				part := packages[wanted.Name]
				if part == nil {
					continue
				}
				if len(part.Name) > len(p.Name) && unnumbered(part.Name) == unnumbered(p.Name) {
					namesakes = append(namesakes, part.id)
				} else if !part.common() {
					others = append(others, part.id)
				}
				break
			}
		}
		for _, part := range namesakes {
			add(part, false)
		}
		if len(namesakes) == 0 && p.hollow() {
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
		if len(words) == 0 || strings.IndexAny(word, digits) != 0 {
			words = append(words, strings.TrimRight(word, digits+"."))
		}
	}
	return strings.Join(words, "-")
}

// common reports whether a package serves many others, so that no one of them stands for it.
func (p *pkg) common() bool {
	return p.essential || p.priority == "required" || p.area() == "libs" ||
		slices.Contains([]string{"adduser", "debconf", "cdebconf", "init-system-helpers", "ucf"}, p.Name)
}

// area is a package's section, without the component.
func (p *pkg) area() string { return p.section[strings.LastIndexByte(p.section, '/')+1:] }

// hollow reports whether a package is there only for what it depends on: it says so, or it has only links and documents.
func (p *pkg) hollow() bool {
	summary := strings.NewReplacer("-", "", " ", "").Replace(strings.ToLower(p.summary))
	says := func(sign string) bool { return strings.Contains(summary, sign) }
	if p.area() == "metapackages" || strings.HasPrefix(p.Name, "default-") ||
		says("metapackage") || says("dependencypackage") || says("transitional") {
		return true
	}
	return p.state != "" && !slices.ContainsFunc(p.files(), func(file string) bool {
		for _, dir := range []string{"doc", "bug", "lintian", "man"} {
			if strings.HasPrefix(file, "/usr/share/"+dir+"/") {
				return false
			}
		}
		info, err := os.Lstat(file)
		return err != nil || info.Mode().IsRegular()
	})
}
