package machine

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"reeve/internal/core/stem/observe"
)

// A Worker is a process, and what it did in a second.
type Worker struct {
	Process
	Percent int64 // of one processor
	Disk    int64 // bytes read and written; 0 where this account may not see
}

// Activity watches for a moment. swapped is the bytes a second that went to and from swap.
func Activity(ctx context.Context, moment time.Duration) (workers []Worker, swapped int64) {
	sample := func() (used map[int][2]int64, pages int64) {
		used = map[int][2]int64{}
		for _, pid := range observe.PIDs() {
			stat := text(fmt.Sprint("/proc/", pid, "/stat"))
			if f := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(f) > 12 && pid != os.Getpid() {
				io := pairs(text(fmt.Sprint("/proc/", pid, "/io")), ":")
				used[pid] = [2]int64{number(f[11]) + number(f[12]), number(io["read_bytes"]) + number(io["write_bytes"])}
			}
		}
		counts := pairs(text("/proc/vmstat"), " ")
		return used, number(counts["pswpin"]) + number(counts["pswpout"])
	}
	start := time.Now()
	before, pagesBefore := sample()
	select {
	case <-ctx.Done():
	case <-time.After(moment):
	}
	elapsed := max(time.Since(start).Milliseconds(), 1)
	after, pages := sample()
	names := accounts{}
	for pid, now := range after {
		if was, known := before[pid]; known && now != was { // a tick is a hundredth of a second
			workers = append(workers, Worker{readProcess(pid, names), (now[0] - was[0]) * 1000 / elapsed, (now[1] - was[1]) * 1000 / elapsed})
		}
	}
	return workers, (pages - pagesBefore) * int64(os.Getpagesize()) * 1000 / elapsed
}
