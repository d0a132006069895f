package apt

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
)

// apt has one connection to a mirror, with ten requests under way. With a distant mirror, much of a large download is waiting.
const (
	depth     = 30 // requests under way on a connection
	maxShares = 3  // runs of apt, and so connections to one mirror
	perShare  = 20 // archives that make a run worth its start
)

// hasten deals archives, the largest first, into shares for runs of apt side by side, and returns their options.
// Where the owner has told apt how hard to pull, there is one run, and it does as they have said.
func hasten(ctx context.Context, debs []Deb) (shares [][]Deb, options []string) {
	if len(debs) <= 10 {
		return [][]Deb{debs}, nil
	}
	settings, err := process.Command{Program: "apt-config", Args: []string{"dump", "--format", "%f%n"}}.Output(ctx)
	set := func(name string) bool { return strings.Contains(strings.ToLower(string(settings)), name) }
	if err != nil || slices.ContainsFunc([]string{"dl-limit", "pipeline-depth", "queue-mode"}, set) {
		return [][]Deb{debs}, nil
	}
	shares = make([][]Deb, max(1, min(maxShares, runtime.NumCPU(), len(debs)/perShare)))
	sizes := make([]int64, len(shares))
	for _, d := range debs {
		least := slices.Index(sizes, slices.Min(sizes))
		shares[least], sizes[least] = append(shares[least], d), sizes[least]+d.Size+1
	}
	return shares, Options(fmt.Sprint("Acquire::http::Pipeline-Depth=", depth), fmt.Sprint("Acquire::Max-Pipeline-Depth=", depth))
}

// jointly returns a report for each share. Together they tell of the whole.
func jointly(shares [][]Deb, report operation.Report) (reports []operation.Report) {
	if len(shares) == 1 {
		return []operation.Report{report}
	}
	var mu sync.Mutex
	var all, got int64
	for _, share := range shares {
		var size, had int64
		for _, d := range share {
			size += d.Size
		}
		all += size
		reports = append(reports, func(p operation.Progress) {
			mu.Lock()
			defer mu.Unlock()
			now := max(had, size*int64(p.Percent)/100)
			got, had = got+now-had, now
			p.Percent, p.Detail = int(100*got/max(all, 1)), humanize.Bytes(uint64(got))+" of "+humanize.Bytes(uint64(all))
			report(p)
		})
	}
	return reports
}
