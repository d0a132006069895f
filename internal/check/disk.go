package check

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/machine"
)

func device(path string) uint64 {
	var stat unix.Stat_t
	unix.Stat(path, &stat)
	return uint64(stat.Dev)
}

// mounts returns the file system of the folder that was named, or else those on disks and those that the system needs.
func (l *look) mounts() (all []machine.Mount) {
	folders := []string{"/boot", "/run", "/var", "/var/log", "/home"}
	if l.asked == "disk" && filepath.IsAbs(l.subject) {
		folders = []string{l.subject}
		if real, err := filepath.EvalSymlinks(l.subject); !l.failed(err) {
			folders[0] = real
		}
	} else {
		listed, err := machine.Mounts()
		l.failed(err)
		all = listed
	}
	for _, folder := range folders {
		var fs unix.Statfs_t
		known := slices.ContainsFunc(all, func(m machine.Mount) bool { return device(m.Path) == device(folder) })
		// A subvolume has a device number of its own, and its file system's space.
		if known || unix.Statfs(folder, &fs) != nil || fs.Blocks == 0 || len(all) > 0 && fs.Type != unix.TMPFS_MAGIC {
			continue
		}
		for folder != "/" && device(filepath.Dir(folder)) == device(folder) {
			folder = filepath.Dir(folder)
		}
		unit := int64(fs.Frsize)
		all = append(all, machine.Mount{
			Path: folder, ReadOnly: fs.Flags&unix.ST_RDONLY != 0, Size: int64(fs.Blocks) * unit, Used: int64(fs.Blocks-fs.Bfree) * unit,
			Free: int64(fs.Bavail) * unit, Inodes: int64(fs.Files), InodesUsed: int64(fs.Files - fs.Ffree),
		})
	}
	return all
}

func (l *look) space() {
	var figures []string
	for _, m := range l.mounts() {
		usage := fmt.Sprintf("%s of %s used, %s free", size(m.Used), size(m.Size), size(m.Free))
		figures = append(figures, fmt.Sprintf("%s is %d%% full", m.Path, m.Percent()))
		switch {
		case m.ReadOnly:
		case m.Inodes > 0 && (m.Inodes-m.InodesUsed)*50 <= m.Inodes:
			l.found(l.crowded(problem("disk-inodes", "%s cannot take more files: it has run out of inodes.", m.Path).
				seen(m.Path, fmt.Sprintf("%d of %d inodes used", m.InodesUsed, m.Inodes), usage), m).then("Delete small files that are not needed."))
		case m.Percent() >= 98 && m.Free < 256<<20:
			l.found(l.filling(problem(plain.Either(m.Path == "/boot", "disk-boot-full", "disk-space"), "%s is full.", m.Path).seen(m.Path, usage), m))
		case m.Path == "/boot" && m.Free < 100<<20 && m.Percent() >= 60 && len(l.glob("/boot/vmlinuz-*")) > 0:
			l.found(l.filling(warning("disk-boot-full", "/boot has too little room for another kernel.").seen(m.Path, usage), m))
		case m.Percent() >= 95 && m.Free < 1<<30, m.Percent() >= 90 && l.asked == "disk":
			l.found(l.filling(warning("disk-space", "%s is nearly full.", m.Path).seen(m.Path, usage), m))
		}
	}
	if l.asked == "disk" {
		l.well += " (" + strings.Join(figures, ", ") + "; `reeve show disk` shows with what)"
	}
}

// filling adds what fills a file system, for someone who asked about the disk, and what a clean would free there.
func (l *look) filling(f Finding, m machine.Mount) Finding {
	if l.asked != "disk" || l.Discreet {
		return f.then("`reeve diagnose disk` shows what fills it, and what can go.")
	}
	f = f.then("Delete or move what is not needed. `reeve show disk %s` shows more.", m.Path)
	survey, err := machine.Scan(l.ctx, m.Path, func(names int64) {
		l.alone.Lock()
		defer l.alone.Unlock()
		l.Progress(host.Progress{Step: "Measuring " + m.Path, Detail: fmt.Sprint(names, " files"), Percent: -1})
	})
	if !l.failed(err) && survey.Closed > 0 {
		l.miss("%d folders in %s are closed to this account, and were not measured.", survey.Closed, m.Path)
	}
	for _, u := range slices.Concat(first(survey.Parts, 4), first(survey.Files, 4)) {
		if u = u.Core(); u.Bytes*50 > m.Used {
			f = f.seen(u.Path, size(u.Bytes))
		}
	}
	places := map[action.Target]string{
		action.Downloads: "/var/cache", action.Orphans: "/usr", action.Kernels: "/boot", action.Logs: "/var/log", action.Generations: "/nix", action.Store: "/nix",
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(places)), func(place string) bool { return device(place) == device(m.Path) }) {
		return f
	}
	l.alone.Lock()
	deletions, err := l.Cleanable()
	l.alone.Unlock()
	l.failed(err)
	var clean action.Clean
	var freed int64
	for _, d := range deletions {
		if device(places[d.Target]) == device(m.Path) {
			if freed += d.Bytes; !slices.Contains(clean.Targets, d.Target) {
				clean.Targets = append(clean.Targets, d.Target)
			}
		}
	}
	if len(clean.Targets) == 0 {
		return f
	}
	return f.then("`reeve clean` would free about %s. %s", size(freed), f.Remedy).fix(clean)
}

// crowded adds the folders that hold the most names.
func (l *look) crowded(f Finding, m machine.Mount) Finding {
	if l.asked != "disk" || l.Discreet {
		return f
	}
	counts, here := map[string]int64{}, device(m.Path)
	filepath.WalkDir(m.Path, func(path string, entry os.DirEntry, err error) error {
		if counts[filepath.Dir(path)]++; err == nil && entry.IsDir() && device(path) != here {
			return filepath.SkipDir
		}
		return l.ctx.Err()
	})
	for _, folder := range first(slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Compare(counts[b], counts[a]) }), 3) {
		if counts[folder]*50 > m.InodesUsed {
			f = f.seen(folder, fmt.Sprint(counts[folder], " files"))
		}
	}
	return f
}

func (l *look) held() {
	sight := plain.Either(l.Discreet, new(machine.Sight), l.sight) // the service names other accounts' files only to the person
	all, err := sight.HeldOpen(l.ctx)
	l.failed(err)
	for _, m := range l.mounts() {
		for _, h := range first(all, 5) {
			if h.Device != device(m.Path) || h.Bytes < min(m.Size/10, plain.Either[int64](l.asked == "", 1<<30, 50<<20)) {
				continue
			}
			f := plain.Either(m.Percent() >= 98, problem, warning)("disk-held", "%s of %s is taken by a deleted file that %s holds open.", size(h.Bytes), m.Path, h.Name).
				seen(plain.Either(l.Discreet, "a file", h.Path), fmt.Sprintf("is deleted, and open in process %d", h.PID)).then("The space comes back when process %d ends.", h.PID)
			if h.Unit != "" {
				f = f.then("`reeve restart %s` frees it.", h.Unit).fix(control(action.Restart, h.Unit)).on(about{units: []string{h.Unit}})
			}
			l.found(f)
		}
	}
}

func (l *look) readOnly() {
	entries := l.fstabEntries()
	for line := range strings.Lines(l.text("/proc/self/mounts")) {
		f := strings.Fields(line)
		if len(f) < 4 || !strings.HasPrefix(f[0], "/dev/") || sets.Matches(f[2], "squashfs", "iso9660", "udf", "erofs") {
			continue
		}
		options := strings.Split(f[3], ",")
		meant := slices.ContainsFunc(entries, func(e fstabEntry) bool { return e.folder == f[1] && !e.has("ro") })
		errors := number(l.text("/sys/fs/ext4/" + filepath.Base(f[0]) + "/errors_count"))
		if !slices.Contains(options, "emergency_ro") && (!slices.Contains(options, "ro") || !meant && errors == 0) {
			continue
		}
		log, _ := l.bootLog()
		said := grep(messages(log), `(?i)\b`+regexp.QuoteMeta(filepath.Base(f[0]))+`\b.*(error|read-?only)`)
		found := problem("disk-read-only", "%s is read-only, though it is meant to be written to.", f[1]).
			then("`sudo mount -o remount,rw %s` makes it writable.", f[1])
		if errors > 0 || len(said) > 0 {
			found = problem(found.Code, "%s has turned read-only after errors.", f[1]).
				then("Copy what matters to another disk. Then, with it unmounted, run `sudo fsck %s`.", f[0])
		}
		l.found(found.seen("/proc/mounts", strings.Join(f[:4], " ")).seen("the kernel", last(said, 3)...))
	}
}
