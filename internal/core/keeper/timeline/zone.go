package timeline

import (
	"slices"
	"time"

	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// An era is a time zone that the machine had until a change of reeve's.
type era struct {
	zone  *time.Location
	until time.Time
}

// rezone corrects the times of runs from before reeve changed the time zone: a log has the clock's
// reading, and no zone. Where the clock has shown a time twice, the later counts.
func rezone(runs []host.Run, changes []protocol.Change) {
	var eras []era
	for _, c := range changes {
		if c.Outcome == protocol.Applied && c.Packages != nil && c.Packages.FormerZone != "" {
			if zone, err := time.LoadLocation(c.Packages.FormerZone); err == nil {
				eras = append(eras, era{zone, c.Time.Truncate(time.Second)})
			}
		}
	}
	if len(eras) == 0 {
		return
	}
	eras = append(eras, era{until: time.Now()})
	correct := func(read time.Time) time.Time {
		for i, e := range slices.Backward(eras) {
			t := read
			if e.zone != nil {
				t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, e.zone)
			}
			if !t.After(e.until) && (i == 0 || !t.Before(eras[i-1].until)) {
				return t
			}
		}
		return read
	}
	for i := range runs {
		runs[i].Time = correct(runs[i].Time)
		for j := range runs[i].Moves {
			runs[i].Moves[j].Time = correct(runs[i].Moves[j].Time)
		}
	}
	slices.SortStableFunc(runs, func(a, b host.Run) int { return a.Time.Compare(b.Time) })
}
