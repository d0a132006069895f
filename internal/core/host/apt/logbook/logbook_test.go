package logbook

import (
	"slices"
	"strings"
	"testing"
	"time"

	"reeve/internal/core/host"
)

const (
	aptEntry = `
Start-Date: 2027-03-10  09:00:00
Commandline: /usr/bin/apt-get install editor
Requested-By: alice (1000)
Install: editor:amd64 (2.0), libedit:i386 (1:3~b, automatic)
Downgrade: shell:amd64 (5.1, 5.0)
Purge: old:all ()
End-Date: 2027-03-10  09:00:05
`
	dpkgLines = `
2027-03-10 09:00:00 startup archives unpack
2027-03-10 09:00:00 status half-installed shell:amd64 5.1
2027-03-10 09:00:00 upgrade shell:amd64 5.1 5.0
`
)

// A crash leaves a log cut off, or with a hole in it, and the next run is written after that.
func FuzzWhatFollowsDamageInALogIsRead(f *testing.F) {
	for _, seed := range []string{"", aptEntry, dpkgLines, aptEntry[:130], dpkgLines[:70] + "\x00\x00\x00", strings.ReplaceAll(aptEntry, "\n", "\r\n")} {
		f.Add(seed)
	}
	b, at := book{"amd64", time.UTC}, time.Date(2027, time.March, 10, 9, 0, 0, 0, time.UTC)
	down := host.Move{Name: "shell", From: "5.1", To: "5.0", Down: true, Time: at}
	moves := []host.Move{
		{Name: "editor", To: "2.0", Time: at}, {Name: "libedit:i386", To: "1:3~b", Automatic: true, Time: at}, down,
		{Name: "old", From: "?", Purged: true, Residue: true, Time: at},
	}
	f.Fuzz(func(t *testing.T, damage string) {
		runs, steps := b.aptRuns(damage+"\n"+aptEntry), b.dpkgSteps(damage+dpkgLines)
		if len(runs) == 0 || len(steps) == 0 {
			t.Fatalf("%d runs, and %d steps", len(runs), len(steps))
		}
		if last := runs[len(runs)-1]; !slices.Equal(last.Moves, moves) || last.By != "apt" || last.Account != "alice" || last.Failed {
			t.Errorf("apt's last run is %+v", last.Run)
		}
		if last := steps[len(steps)-1]; last.Moves[0] != down {
			t.Errorf("dpkg's last step is %+v", last.Moves)
		}
		for _, run := range append(gather(withoutApts(steps, runs)), runs...) {
			for _, m := range run.Moves {
				if m.Time.IsZero() || !strings.Contains(damage+aptEntry, m.Name) || !strings.Contains(damage+aptEntry, m.To) {
					t.Errorf("%+v is not in the log", m)
				}
			}
		}
	})
}
