package check

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/stem/observe"
	"reeve/internal/machine"
)

func dated(r machine.Record) string {
	line, _, _ := strings.Cut(r["MESSAGE"], "\n")
	return plain.Minute(r.Time()) + " " + line
}

func (l *look) kernelErrors() {
	if l.container() {
		return
	}
	log, err := l.journal(observe.Log{Only: observe.Kernel, Since: l.Now.AddDate(0, 0, -7), Lines: observe.MaxLines})
	if l.failed(err) {
		return
	} else if _, err = l.bootLog(); l.failed(err) {
		return
	}
	var sought []string
	for _, row := range []struct{ areas, code, what, pattern, remedy string }{
		{"disk speed", "disk-errors", "errors of a disk or a file system",
			`(I/O|medium) error, dev (sd|nvme|vd|mmc)|EXT4-fs error|BTRFS (error|critical)|XFS .*Corruption|ata[\d.]+: failed command`,
			"Copy what matters to another disk now. `sudo smartctl -a DEVICE` tells how worn it is."},
		{"speed", "memory-kill", "programs killed for lack of memory", `[Oo]ut of memory.*Killed process`,
			"`reeve show memory` shows what uses it. More swap or memory helps."},
		{"", "hardware-errors", "errors of the processor or the memory", `\[Hardware Error\]|EDAC .* [CU]E `, "Test the memory, as with memtest86+."},
		{"speed", "overheating", "overheating", `temperature (is )?above threshold|critical temperature reached`, "Check the fans and the vents."},
		{"graphics", "graphics-hang", "hangs of the graphics card", `GPU HANG|ring \S+ timeout|GPU reset begin|NVRM: Xid`,
			"A newer kernel, driver or firmware may mend it."},
		{"", "kernel-fault", "faults of its own", `^(BUG: |Oops|Kernel panic|kernel BUG at)|soft lockup|hard LOCKUP`,
			"Try another kernel from the boot menu."},
	} {
		if l.asked != "" && l.asked != "crashes" && !strings.Contains(row.areas, l.asked) {
			continue
		}
		sought = append(sought, row.what)
		re := regexp.MustCompile(row.pattern)
		said := slices.DeleteFunc(slices.Clone(log), func(r machine.Record) bool { return !re.MatchString(r["MESSAGE"]) })
		f := plain.Either(row.code == "disk-errors", problem, warning)(row.code, "The kernel has logged %s in the last week.", row.what).then("%s", row.remedy)
		for _, r := range last(said, 3) {
			f = f.seen("the kernel", dated(r))
		}
		if len(said) > 0 {
			l.found(f)
		}
	}
	l.well = "these in the kernel's log of the last week: " + strings.Join(sought, "; ")
}

func (l *look) coreDumps() {
	if l.asked == "" || l.asked == "program" && l.subject == "" {
		l.moot()
		return
	}
	log, err := l.journal(observe.Log{Only: observe.Crashes, Since: l.Now.AddDate(0, 0, -7), Lines: 5000})
	if l.failed(err) {
		return
	} else if l.gone("/usr/lib/systemd/systemd-coredump") && l.apt != nil {
		l.limit("systemd-coredump is not installed, so only the crashes that the kernel logs are seen.")
	}
	crashes := map[string][]machine.Record{}
	for _, r := range log {
		name := capture(r["MESSAGE"], `^(?:traps: )?(.+?)\[\d+\]:? (?:segfault at|general protection|trap )`)
		if r["MESSAGE_ID"] == observe.Dumped {
			name = path.Base(r["COREDUMP_EXE"])
		}
		if name != "" && (l.subject == "" || strings.HasPrefix(strings.ToLower(name), fmt.Sprintf("%.15s", strings.ToLower(path.Base(l.subject))))) {
			crashes[name] = append(crashes[name], r)
		}
	}
	for _, name := range first(slices.SortedFunc(maps.Keys(crashes), func(a, b string) int { return cmp.Or(len(crashes[b])-len(crashes[a]), cmp.Compare(a, b)) }), 5) {
		f := warning("program-crashed", "%s has crashed in the last week.", name).
			then("An upgrade may mend it. Where a core dump was kept, `coredumpctl info` shows where it crashed.")
		for _, r := range last(crashes[name], 2) {
			f = f.seen("the log", dated(r)).on(files(cmp.Or(r["COREDUMP_EXE"], "/usr/bin/"+name)))
		}
		l.found(f)
	}
}

func (l *look) lastBoots() {
	const stopped, shutdown = "d93fb3c9c24d451a97cea615ce59c00b", "98268866d1d54a499c4e98921d93bc40" // of journald, and of logind
	if l.asked == "" {
		l.moot()
		return
	}
	for back := 1; back <= 3; back++ {
		log, err := l.journal(observe.Log{Boot: new(-back), Lines: 200})
		if machine.IsClosed(err) {
			l.failed(err)
			return
		} else if len(log) == 0 {
			if back == 1 {
				l.miss("The journal has no earlier boot, so how the last one ended is not known.")
			}
			return
		}
		if slices.ContainsFunc(log, func(r machine.Record) bool { return r["MESSAGE_ID"] == stopped || r["MESSAGE_ID"] == shutdown }) {
			continue
		}
		f := warning("boot-unclean", "The machine stopped without shutting down, at about %s.", plain.Minute(log[len(log)-1].Time())).
			then("It lost power, froze or was reset. If its last messages show no cause, suspect the power, the heat or the memory.")
		l.found(f.seen("that boot's log", last(l.lines(strings.Join(messages(log), "\n")), 3)...))
	}
}
