// Package bench measures reeve beside its peers. Each figure is a ratio from one run.
package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// alternate times each piece of work in turn, so that all meet the same noise,
// after one round to warm up. It returns their medians. reset, if not nil, runs
// untimed before each.
func alternate(rounds int, reset func(), work ...func()) []time.Duration {
	samples := make([][]time.Duration, len(work))
	for round := range rounds + 1 {
		for i, do := range work {
			if reset != nil {
				reset()
			}
			start := time.Now()
			do()
			if round > 0 {
				samples[i] = append(samples[i], time.Since(start))
			}
		}
	}
	medians := make([]time.Duration, len(work))
	for i, s := range samples {
		medians[i] = median(s)
	}
	return medians
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// compare prints reeve's time as a ratio to a peer's.
func compare(b *testing.B, peerName string, ours, peer time.Duration) {
	ratio := fmt.Sprintf("%.2f times as long as", float64(ours)/float64(peer))
	if peer > 10*ours {
		ratio = fmt.Sprintf("%.0f times faster than", float64(peer)/float64(ours))
	}
	figure(b, "%s %s (%v against %v)", ratio, peerName, ours.Round(10*time.Microsecond), peer.Round(10*time.Microsecond))
}

// figure prints one result.
func figure(b *testing.B, format string, args ...any) {
	b.ReportMetric(0, "ns/op")
	b.Logf(format, args...)
}

// growth prints how time and memory grow from the usual size to ten times that.
func growth(b *testing.B, work string, times []time.Duration, mb [2]float64) {
	figure(b, "%s, at ten times the size: %.1f times as long (%v to %v), %.1f times the memory (%.1f to %.1f MB)", work,
		float64(times[1])/float64(times[0]), times[0].Round(10*time.Microsecond), times[1].Round(10*time.Microsecond), mb[1]/mb[0], mb[0], mb[1])
}
