package apt

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/host"
	stem "reeve/internal/core/stem/apt"
)

// askRepair decides what becomes of each package that dpkg has left half done, and has apt meet all dependencies.
func (d *draft) askRepair(ctx context.Context) error {
	repair := &stem.Repair{}
	graph := stem.NewGraph(d.db.Native, d.db.Installed)
	var torn []stem.Move
	for _, id := range sorted(d.db.Installed) {
		switch p := d.db.Installed[id]; {
		case p.State == "installed" && p.Sound():
		case !p.Sound() && p.Doomed() && stem.Vital(p, false) == "" && len(broken(graph, set{id: true})) == 1:
			d.remove[id] = true // its removal is what was cut short
		case p.Torn():
			torn = append(torn, stem.Move{ID: id, From: p.Deb})
		default:
			repair.Configure = append(repair.Configure, id)
		}
	}
	again, err := d.findTorn(ctx, torn)
	if err != nil {
		return err
	}
	solution, err := d.solveRepair(ctx, again)
	if err != nil {
		return err
	}
	for _, id := range sorted(again) {
		if p := again[id]; solution[id] == d.db.Version(id) {
			repair.Unpack = append(repair.Unpack, p.Deb)
			delete(solution, id)
		}
	}
	repair.Configure = slices.DeleteFunc(repair.Configure, func(id string) bool { _, moves := solution[id]; return moves })
	if len(solution)+len(d.remove)+len(repair.Unpack)+len(repair.Configure) > 0 || d.db.Interrupted {
		d.detail.Work.Repair = repair
	}
	return d.accept(ctx, solution)
}

// findTorn returns an archive for each package whose files are in doubt: that of its
// own version, or else the one on offer. A package with neither can only be removed.
func (d *draft) findTorn(ctx context.Context, torn []stem.Move) (map[string]*stem.Package, error) {
	var back []*retreat
	for _, m := range torn {
		back = append(back, &retreat{Move: m})
	}
	again := map[string]*stem.Package{}
	if err := d.findEarlier(ctx, back); err != nil {
		return nil, err
	}
	for _, r := range back {
		if again[r.ID] = r.old; r.old == nil {
			delete(again, r.ID)
			d.remove[r.ID], d.facts.Displaced = true, append(d.facts.Displaced, r.ID)
			d.warn("%s is half installed, and is in no source and not on disk, so it can only be removed.", r.ID)
		}
	}
	return again, nil
}

// solveRepair asks apt about the machine as it will be once dpkg has finished. apt does not read dpkg's journal,
// and would decide for itself about what is half done, so it is given a status file in which nothing is.
func (d *draft) solveRepair(ctx context.Context, again map[string]*stem.Package) (map[string]string, error) {
	status, err := process.Command{Program: "dpkg-query", Args: []string{"--status"}, MaxOutput: 256 << 20}.Output(ctx)
	if err != nil {
		return nil, stem.Explain(err, "")
	}
	state := regexp.MustCompile(`(?m)^Status: (\w+) \w+ (half-installed|unpacked|half-configured|triggers-\w+)$`)
	var finished strings.Builder
	for stanza := range strings.SplitSeq(string(status), "\n\n") {
		if state.MatchString(stanza) {
			// A torn package's entry may lack its dependencies, which its archive has.
			if all, _ := stem.ParsePackages([]byte(stanza)); len(all) == 1 && again[d.db.ID(all[0].Deb)] != nil {
				continue
			}
			stanza = state.ReplaceAllString(stanza, "Status: $1 ok installed")
		}
		finished.WriteString(stanza + "\n\n")
	}
	file := filepath.Join(d.cacheDir, "apt", "status")
	if err := cmp.Or(durable.Mkdir(filepath.Dir(file), 0o755), durable.Write(file, []byte(finished.String()), 0o644)); err != nil {
		return nil, err
	}
	defer durable.Remove(file)
	args := []string{"install"}
	for _, id := range sorted(again) {
		args = append(args, plain.Either(again[id].SHA256 == "", again[id].OnDisk(), d.db.Exact(id)+"="+again[id].Version))
	}
	for _, id := range sorted(d.remove) {
		args = append(args, d.db.Exact(id)+"-")
	}
	solve := func(more ...string) (map[string]string, error) {
		solver := advisor{d.db, slices.Concat(d.options, stem.Options("Dir::State::status="+file, "Dir::Cache::pkgcache="), stem.Options(more...))}
		return solver.solve(ctx, args...)
	}
	solution, err := solve()
	if !fault.Has(err, stem.CodeUnmet) {
		return solution, err
	}
	// Without lists, apt would remove what it could have completed.
	if err := d.needLists(ctx); err != nil {
		return nil, err
	}
	if solution, err = solve("APT::Get::Fix-Broken=true"); fault.Has(err, stem.CodeUnmet) {
		err = fault.From(err).Then("A hold (`reeve status`) is the usual cause. Release it, or remove the package that lacks something.").Unchanged()
	}
	return solution, err
}

// describeRepair lists what is finished without a change of version.
func (d *draft) describeRepair(context.Context) error {
	repair := d.detail.Work.Repair
	if repair == nil || d.Undoing != nil {
		return nil
	}
	for _, deb := range repair.Unpack {
		id := d.db.ID(deb)
		d.facts.Upgrade = append(d.facts.Upgrade, host.Package{Name: id, From: deb.Version, Version: deb.Version, Summary: d.db.Installed[id].Summary})
		if d.facts.Marks = append(d.facts.Marks, fmt.Sprintf("unpack %s again, and set it up", id)); deb.OnDisk() == "" {
			d.facts.DownloadBytes += deb.Size
		}
	}
	for _, id := range repair.Configure {
		d.facts.Marks = append(d.facts.Marks, fmt.Sprintf("finish setting up %s %s", id, d.db.Version(id)))
	}
	if d.db.Interrupted {
		d.facts.Marks = append(d.facts.Marks, "record the steps that dpkg had taken when it was stopped")
	}
	d.facts.NoReboot = d.facts.NoReboot && len(repair.Unpack)+len(repair.Configure) == 0
	d.facts.Irreversible = "the packages would be broken again"
	return nil
}

// coverUnfinished lets an undo work on what dpkg has left half done, if it moves all of that.
func (d *draft) coverUnfinished(context.Context) error {
	if d.Undoing == nil || d.db.Unfinished() == nil {
		return nil
	}
	d.detail.Work.Repair = &stem.Repair{}
	return d.db.Unfinished(slices.Concat(sorted(d.leaving), sorted(d.arriving))...)
}
