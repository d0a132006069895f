package apt

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	stem "reeve/internal/core/stem/apt"
)

// apt's solver weighs every package of the sources before it begins, and that is most of the time that a review takes.
// Most installs are direct: they only add packages, and each unmet relation names the one to add. For those, the
// solver is shown only what is installed and what would come.

// maxDepth bounds how far relations are followed. By then the solver has done with the whole of the sources.
const maxDepth = 8

// An unmet is a relation of a new package that nothing installed or asked for meets.
type unmet struct {
	of *stem.Package
	dependency.Relation
}

// first is the alternative that apt takes, unless it has a reason to prefer another.
func (u unmet) first() dependency.Possibility { return u.Possibilities[0] }

// solveDirect returns the solution of a direct install, and nil for any other, or when in doubt.
func (d *draft) solveDirect(ctx context.Context) map[string]string {
	if len(d.remove)+len(d.files)+len(d.recommends) > 0 || d.suite != "" || slices.Contains(d.options, stem.Uncached()[1]) {
		return nil
	}
	coming := map[string]*stem.Package{}
	for id, version := range d.install {
		if coming[id] = d.known[release{id, version}]; !d.whollyNew(coming[id]) {
			return nil
		}
	}
	recommends, usual := d.follows(ctx)
	if !usual {
		return nil
	}
	open, ok := d.gather(ctx, coming, recommends)
	if !ok || d.rivalled(ctx, coming, open) {
		return nil
	}
	solution := map[string]string{}
	for id, p := range coming {
		solution[id] = p.Version
	}
	if found, err := d.solveAmong(ctx, coming); err != nil || !maps.Equal(found, solution) {
		return nil
	}
	return solution
}

// whollyNew reports whether a package of the sources can come without moving one that is installed.
// apt upgrades along with it those of the same source, and other architectures must keep in step.
func (d *draft) whollyNew(p *stem.Package) bool {
	if p == nil || p.SHA256 == "" || p.ID != p.Name {
		return false
	}
	source, version := p.Source()
	for _, other := range d.db.Installed {
		if otherSource, otherVersion := other.Source(); other.Name == p.Name || otherSource == source && otherVersion != version {
			return false
		}
	}
	return true
}

// follows reports whether apt installs what is recommended, and whether that is all there is to know of how it is set to solve.
func (o *advisor) follows(ctx context.Context) (recommends, usual bool) {
	settings, err := o.ask(ctx, "apt-config", "dump", "--no-empty", "--format", "%f=%v%n")
	recommends, usual = parseFollows(settings)
	return recommends, usual && err == nil
}

func parseFollows(settings string) (recommends, usual bool) {
	for line := range strings.Lines(strings.ToLower(settings)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		on, off := slices.Contains([]string{"1", "true", "yes"}, value), slices.Contains([]string{"0", "false", "no"}, value)
		switch {
		case name == "apt::install-recommends" && (on || off):
			recommends = on
		case name == "apt::install-suggests" && off:
		case strings.HasSuffix(name, "apt::solver") && (value == "internal" || value == "3.0"):
		case strings.Contains(name, "install-recommends"), strings.Contains(name, "install-suggests"), strings.Contains(name, "apt::solver"):
			return false, false
		}
	}
	return recommends, true
}

// gather adds to coming the first alternative of each unmet relation, and of theirs in turn, and returns those relations.
func (d *draft) gather(ctx context.Context, coming map[string]*stem.Package, recommends bool) (open []unmet, ok bool) {
	there := maps.Clone(d.db.Installed)
	maps.Copy(there, coming)
	present, latest := stem.NewProvisions(d.db.Native, there), sorted(coming)
	for range maxDepth {
		lacking := set{}
		for _, id := range latest {
			p := coming[id]
			for _, relation := range stem.Relations(p.Depends + "," + plain.Either(recommends, p.Recommends, "")) {
				if u := (unmet{p, relation}); len(relation.Possibilities) > 0 && len(present.Meeting(p, relation.Possibilities...)) == 0 {
					if open = append(open, u); coming[u.first().Name] == nil {
						lacking[u.first().Name] = true
					}
				}
			}
		}
		if latest = sorted(lacking); len(latest) == 0 {
			return open, true
		}
		if !d.gatherCandidates(ctx, coming, latest) {
			break
		}
	}
	return nil, false
}

// gatherCandidates adds to coming the version that apt would choose of each package, and reports whether all are wholly new.
func (d *draft) gatherCandidates(ctx context.Context, coming map[string]*stem.Package, ids []string) bool {
	if stem.CheckAll(ids, stem.CheckID) != nil || slices.ContainsFunc(ids, func(id string) bool { return d.db.Installed[id] != nil }) {
		return false
	}
	offers, err := d.offers(ctx, ids)
	var releases []release
	for _, id := range ids {
		if err != nil || offers[id].candidate == "" {
			return false
		}
		releases = append(releases, release{id, offers[id].candidate})
	}
	if d.learn(ctx, releases) != nil {
		return false
	}
	for _, r := range releases {
		if coming[r.id] = d.known[r]; !d.whollyNew(d.known[r]) {
			return false
		}
	}
	return true
}

// rivalled reports whether apt might meet some relation otherwise than by its first alternative: with
// another package that comes anyway, or by upgrading one whose newer version provides the name.
func (d *draft) rivalled(ctx context.Context, coming map[string]*stem.Package, open []unmet) bool {
	if len(open) == 0 {
		return false
	}
	arriving, names := stem.NewProvisions(d.db.Native, coming), set{}
	for _, u := range open {
		name := u.first().Name
		others := slices.ContainsFunc(arriving.Meeting(u.of, u.Possibilities...), func(id string) bool { return id != name })
		if others || len(arriving.Meeting(u.of, u.first())) == 0 {
			return true
		}
		for _, alternative := range u.Possibilities {
			names[alternative.Name] = true
		}
	}
	if stem.CheckAll(sorted(names), stem.CheckID) != nil {
		return true
	}
	providers, err := d.providing(ctx, sorted(names)...)
	for id := range providers {
		name, _, _ := strings.Cut(id, ":")
		names[name] = true
	}
	for _, p := range d.db.Installed {
		if names[p.Name] {
			return true
		}
	}
	return err != nil
}

// solveAmong has apt solve the request with no packages on offer but those given.
func (d *draft) solveAmong(ctx context.Context, packages map[string]*stem.Package) (map[string]string, error) {
	var entries strings.Builder
	for _, id := range sorted(packages) {
		p := packages[id]
		for _, field := range [][2]string{
			{"Package", p.Name}, {"Version", p.Version}, {"Architecture", p.Arch}, {"Multi-Arch", p.MultiArch},
			{"Depends", p.Depends}, {"Recommends", p.Recommends}, {"Provides", p.Provides}, {"Conflicts", p.Conflicts},
			{"Filename", p.Name + ".deb"}, {"Size", fmt.Sprint(p.Size)}, {"SHA256", p.SHA256},
		} {
			if field[1] != "" {
				fmt.Fprintf(&entries, "%s: %s\n", field[0], field[1])
			}
		}
		entries.WriteString("\n")
	}
	dir := d.cacheDir + "/apt"
	if err := durable.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	index, err := os.CreateTemp(dir, "*_Packages") // apt knows an index by its name
	if err != nil {
		return nil, err
	}
	defer os.Remove(index.Name())
	defer index.Close()
	if _, err := index.WriteString(entries.String()); err != nil {
		return nil, err
	}
	args := []string{"--with-source", index.Name(), "install"}
	for _, id := range sorted(d.install) {
		args = append(args, d.spell(id))
	}
	return (&advisor{d.db, slices.Concat(d.options, stem.Sourceless())}).solve(ctx, args...)
}
