package check

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/machine"
)

// load is only for someone who finds the machine slow: being busy is no fault.
func (l *look) load() {
	if l.asked == "" {
		l.moot()
		return
	}
	workers, swapped := machine.Activity(l.ctx, 300*time.Millisecond)
	processes, whole := machine.Processes()
	memory, err := machine.ReadMemory()
	if l.failed(err); !whole {
		l.miss("Other accounts' processes are hidden from this one.")
	}
	// waiting is the share of the last ten seconds in which something waited for a resource.
	waiting := func(resource string) int64 {
		return number(capture(l.text("/proc/pressure/"+resource), `some avg10=(\d+)`))
	}
	who := func(p machine.Process) string {
		return fmt.Sprintf("%s (process %d, %s)", p.Name, p.PID, cmp.Or(p.Unit, p.Account))
	}
	const remedy = "Let it finish, or end what you do not need."

	slices.SortFunc(processes, func(a, b machine.Process) int { return cmp.Compare(b.Private+b.Swapped, a.Private+a.Swapped) })
	if err == nil && (memory.Available*10 < memory.Total || swapped > 1<<20 || waiting("memory") >= 10) {
		f := problem("memory-short", "The memory is short%s.", plain.Either(swapped > 0, ", and the machine is swapping", "")).
			seen("/proc/meminfo", fmt.Sprintf("%s of %s available, %s in swap", size(memory.Available), size(memory.Total), size(memory.SwapUsed)))
		for _, p := range first(processes, 3) {
			f = f.seen(who(p), size(p.Private+p.Swapped))
		}
		l.found(f.then(remedy))
	}

	slices.SortFunc(workers, func(a, b machine.Worker) int { return cmp.Compare(b.Percent, a.Percent) })
	var total int64
	for _, w := range workers {
		total += w.Percent
	}
	if len(workers) > 0 && (workers[0].Percent >= 80 || total >= 80*int64(runtime.NumCPU()) || waiting("cpu") >= 40) {
		f := warning("processor-busy", "The processor is busy, and %s uses the most.", workers[0].Name)
		for _, w := range first(workers, 3) {
			f = f.seen(who(w.Process), fmt.Sprintf("%d%% of one processor", w.Percent))
		}
		l.found(f.then(remedy))
	}

	slices.SortFunc(workers, func(a, b machine.Worker) int { return cmp.Compare(b.Disk, a.Disk) })
	if share := waiting("io"); share >= 25 || len(workers) > 0 && workers[0].Disk > 50<<20 {
		f := warning("disk-busy", "The disk is busy.").seen("/proc/pressure/io", fmt.Sprintf("programs waited for it %d%% of the time", share))
		for _, w := range first(workers, 3) {
			f = f.seen(who(w.Process), plain.Either(w.Disk > 0, size(w.Disk)+" a second", ""))
		}
		if l.found(f.then(remedy)); os.Geteuid() != 0 {
			l.miss("How much other accounts' programs use the disk was not seen: that takes sudo.")
		}
	}
	l.limit("The machine was watched for a moment only. Ask again while it is slow.")
}
