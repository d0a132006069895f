package since

import (
	"regexp"
	"testing"
	"time"

	"reeve/internal/base/fault"
)

func FuzzATimeWithoutAYearIsInThePast(f *testing.F) {
	for _, seed := range []string{"yesterday", "since last Monday", "3 days ago", "-2h", "a few weeks", "10th of March", "Feb 29", "11:59pm", "2027-03-10 14:30"} {
		f.Add(seed, uint32(0))
		f.Add(seed, uint32(59*24*60+30))
	}
	year := regexp.MustCompile(`(?i)\d{4}\b.*[-a-z]|[a-z].*\d{4}|boot`) // the machine's boot goes by the real clock
	f.Fuzz(func(t *testing.T, text string, minutes uint32) {
		now := time.Date(2027, time.January, 1, 0, int(minutes%(4*366*24*60)), 0, 0, time.FixedZone("", -5*3600))
		got, err := Read(text, now)
		if err != nil && fault.ExitCode(err) != 2 || err == nil && got.After(now) && !year.MatchString(text) {
			t.Errorf("at %v, %q is %v, %v", now, text, got, err)
		}
	})
}
