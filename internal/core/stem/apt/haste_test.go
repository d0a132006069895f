package apt

import (
	"slices"
	"testing"

	"reeve/internal/core/stem/operation"
)

func TestSharesOfADownloadAreReportedAsOne(t *testing.T) {
	var percents []int
	var last string
	reports := jointly([][]Deb{{{Size: 3000}}, {{Size: 500}, {Size: 500}}}, func(p operation.Progress) {
		percents, last = append(percents, p.Percent), p.Detail
	})
	for _, step := range [][2]int{{0, -1}, {1, 100}, {0, 50}, {0, 40}, {0, 100}} {
		reports[step[0]](operation.Progress{Percent: step[1]})
	}
	if !slices.Equal(percents, []int{0, 25, 62, 62, 100}) || last != "4.0 kB of 4.0 kB" {
		t.Errorf("got %v, and last %q", percents, last)
	}
}
