package apt

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	stem "reeve/internal/core/stem/apt"
)

func (d *draft) askClean(ctx context.Context, a action.Clean) error {
	wants := func(target action.Target) bool { return len(a.Targets) == 0 || slices.Contains(a.Targets, target) }
	if slices.Contains(a.Targets, action.Generations) || slices.Contains(a.Targets, action.Store) {
		d.warn("Only NixOS has generations and a store to clean.")
	}
	if wants(action.Downloads) {
		d.facts.Delete = append(d.facts.Delete, downloads()...)
	}
	if wants(action.Logs) {
		d.facts.Delete = append(d.facts.Delete, systemd.OldLogs()...)
	}
	if wants(action.Kernels) {
		d.askKernels()
	}
	if !wants(action.Orphans) {
		return nil
	}
	local := advisor{d.db, stem.Sourceless()}
	orphans, err := local.solve(ctx, "autoremove")
	kernels := kernelReleases(d.db)
	for id := range orphans {
		// A kernel's own packages go by oldKernels alone. What its flavours share, or what has outlived it, is an orphan.
		if kernelOf(id, append(kernels, stem.RunningKernel())) == "" {
			d.loose[id] = true
		}
	}
	return err
}

// askKernels asks for each old kernel to go whole. One whose image has to stay keeps all its parts, so that it still boots.
func (d *draft) askKernels() {
	releases, wanted, old := kernelReleases(d.db), wantedBy(d.db, d.Before), oldKernels(d.db, stem.RunningKernel())
	free := set{}
	for _, id := range old {
		if !wanted[id] && !d.db.Installed[id].Held() {
			free[id] = true
		}
	}
	world := stem.NewGraph(d.db.Native, d.db.Installed)
	going, kept := world.Unneeded(free, nil, func(string, string) bool { return false }), set{}
	for _, id := range old {
		if !isKernelImage(id) || going[id] {
			continue
		}
		release := kernelOf(id, releases)
		kept[release] = true
		// The cause is the package that reaches the image, and that is not free to go with it.
		causes := slices.DeleteFunc(sorted(broken(world, set{id: true})), func(user string) bool { return free[user] })
		if len(causes) == 0 {
			d.warn("The kernel %s stays, because another package recommends it.", release)
		} else {
			d.warn("The kernel %s stays, for the sake of %s.", release, some(causes))
		}
	}
	for _, id := range old {
		if !kept[kernelOf(id, releases)] {
			d.loose[id] = true
		}
	}
}

// kernelOf returns the one of the releases for which a package was built, or nothing.
// Modules and tools have many names, such as linux-modules-nvidia-550-RELEASE and zfs-modules-RELEASE.
func kernelOf(id string, releases []string) string {
	name, _, _ := strings.Cut(id, ":")
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "-dbgsym"), "-dbg"), "-unsigned")
	for _, release := range releases {
		if strings.HasSuffix(name, "-"+release) {
			return release
		}
	}
	return ""
}

// oldKernels returns the packages of every kernel but the newest, the running
// one and the one before each. Where the running kernel is not one of them, as
// in a container, two are spared all the same.
func oldKernels(db *stem.Database, running string) (old []string) {
	releases := kernelReleases(db)
	for _, id := range sorted(db.Installed) {
		at, now := slices.Index(releases, kernelOf(id, releases)), slices.Index(releases, running)
		if at >= 0 && at < len(releases)-2 && at != now && at != now-1 {
			old = append(old, id)
		}
	}
	return old
}

// kernelReleases lists the installed kernels, oldest first.
func kernelReleases(db *stem.Database) (releases []string) {
	for _, p := range db.Installed {
		if release := stem.KernelRelease(p.Name); isKernelImage(p.Name) && !slices.Contains(releases, release) {
			releases = append(releases, release)
		}
	}
	slices.SortFunc(releases, compareVersions)
	return releases
}

// downloads names the archives in apt's cache and among the kept ones. One with two names counts once.
func downloads() (files []host.Deletion) {
	seen := map[[2]uint64]bool{}
	for _, dir := range []string{stem.AptArchives, stem.KeptDir} {
		paths, _ := filepath.Glob(dir + "/*.deb")
		for _, path := range paths {
			file := host.Deletion{Target: action.Downloads, Name: path}
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && stem.CheckDeletion(file) == nil {
				file.Bytes = blocks(info, seen)
				files = append(files, file)
			}
		}
	}
	return files
}

// blocks is the space that a file takes, or 0 if it has been seen under another name.
func blocks(info fs.FileInfo, seen map[[2]uint64]bool) int64 {
	stat := info.Sys().(*syscall.Stat_t)
	file := [2]uint64{uint64(stat.Dev), stat.Ino}
	if seen[file] {
		return 0
	}
	seen[file] = true
	return stat.Blocks * 512
}

// describeClean measures the packages that a clean removes, and names the undos that it gives up.
func (d *draft) describeClean(ctx context.Context) error {
	if _, cleaning := d.Action.(action.Clean); !cleaning {
		return nil
	}
	if len(d.facts.Delete) > 0 {
		d.facts.Irreversible = "what it deletes cannot be brought back"
	}
	seen, doomed, kernels := map[[2]uint64]bool{}, set{}, kernelReleases(d.db)
	for _, id := range sorted(d.leaving) {
		deletion := host.Deletion{Target: action.Orphans, Name: id}
		if kernelOf(id, kernels) != "" {
			deletion.Target = action.Kernels
		}
		for _, path := range d.db.Installed[id].Files() {
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/etc/") {
				deletion.Bytes += blocks(info, seen)
			}
		}
		d.facts.Delete = append(d.facts.Delete, deletion)
	}
	d.facts.DiskBytes = 0
	for _, deletion := range d.facts.Delete {
		d.facts.DiskBytes -= deletion.Bytes
		doomed[deletion.Name] = true
	}
	d.detail.Work.Delete = d.facts.Delete

	for _, past := range d.Standing {
		did, err := decode[detail](past.Plan.Detail)
		if err != nil {
			return err
		}
		var needed []release
		for _, m := range did.Work.Moves {
			if (m.Removes() || m.Replaces()) && doomed[m.From.OnDisk()] {
				needed = append(needed, release{m.ID, m.From.Version})
			}
		}
		if err := d.learn(ctx, needed); err != nil {
			return err
		}
		if i := slices.IndexFunc(needed, func(r release) bool { return d.known[r] == nil }); i >= 0 && past.Plan.Facts.Irreversible == "" {
			d.warn("This gives up the exact undo of change %d: no source has %s %s any more.", past.ID, needed[i].id, needed[i].version)
		}
	}
	return nil
}

func isKernelImage(name string) bool {
	return strings.HasPrefix(name, "linux-image-") && stem.KernelRelease(name) != "" && !strings.Contains(name, "-dbg")
}
