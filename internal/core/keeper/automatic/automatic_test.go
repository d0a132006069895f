package automatic

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"reeve/internal/core/change"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

func TestAnAutomaticUpdateIsAnUpgradeAndNothingElse(t *testing.T) {
	one := []host.Package{{Name: "vim"}}
	granting := func(g host.Grant) []host.Package { return []host.Package{{Name: "vim", Grants: []host.Grant{g}}} }
	differs := func(section string) []genome.Difference {
		return []genome.Difference{{Key: genome.Key{Section: section, Name: "it"}, After: []byte("{}")}}
	}
	for name, c := range map[string]struct {
		facts host.Facts
		diff  []genome.Difference
		part  string
		want  string
	}{
		"an upgrade with what it needs": {facts: host.Facts{Upgrade: granting(host.GrantCron), Add: one, Units: make([]host.UnitChange, 1)}},
		"a channel's move":              {facts: host.Facts{MovesSource: true, Marks: []string{"move"}}, diff: differs("sources")},
		"a removal":                     {facts: host.Facts{Remove: one}, want: "remove vim"},
		"a downgrade":                   {facts: host.Facts{Upgrade: []host.Package{{Name: "vim", From: "1:1", Version: "2"}}}, want: "earlier"},
		"a licence":                     {facts: host.Facts{Unfree: []string{"rar"}}, want: "not free"},
		"a source":                      {facts: host.Facts{Upgrade: granting(host.GrantSource)}, want: "a source"},
		"a key":                         {facts: host.Facts{Add: granting(host.GrantKey)}, want: "a key"},
		"a hold":                        {facts: host.Facts{Released: []string{"vim"}}, want: "hold"},
		"pending edits":                 {facts: host.Facts{Pending: []string{"add x"}}, want: "pending"},
		"a cache key":                   {facts: host.Facts{MovesSource: true}, diff: differs("cache_keys"), want: "change it"},
		"a mark":                        {facts: host.Facts{Marks: []string{"mark"}}, want: "more than"},
		"a setting":                     {facts: host.Facts{Settings: make([]host.SettingChange, 1)}, want: "more than"},
		"another driver":                {part: change.Units, want: "more than"},
	} {
		plan := &change.Plan{Facts: c.facts, Parts: []change.Part{{Driver: change.Packages}, {Driver: "daemons", Watches: true}}}
		if c.part != "" {
			plan.Parts = append(plan.Parts, change.Part{Driver: c.part})
		}
		if got := Beyond(plan, c.diff); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

// A world has updates, some of which do harm, and some of which need the one before.
type world struct {
	pending     []host.Package
	bad, linked map[string]bool
	setbacks    []Setback
	changes     int
}

func (w *world) attempt(only []string, wanted func(*change.Plan, []genome.Difference) bool) ([]Setback, error) {
	plan, needed := &change.Plan{}, false
	for _, p := range slices.Backward(w.pending) {
		if only == nil || needed || slices.Contains(only, p.Name) {
			plan.Facts.Upgrade, needed = append(plan.Facts.Upgrade, p), w.linked[p.Name] && w.waits(w.before(p))
		}
	}
	taken := host.Names(plan.Facts.Upgrade)
	if len(taken) == 0 || !wanted(plan, nil) {
		return nil, nil
	}
	if w.changes++; slices.ContainsFunc(taken, func(name string) bool { return w.bad[name] }) {
		lessons, err := Setbacks(protocol.Change{Outcome: protocol.RolledBack}, false, func() (*change.Plan, error) { return plan, nil })
		w.setbacks = append(w.setbacks, lessons...)
		return lessons, err
	}
	w.pending = slices.DeleteFunc(w.pending, func(p host.Package) bool { return slices.Contains(taken, p.Name) })
	return nil, nil
}

func (w *world) waits(name string) bool       { return slices.Contains(host.Names(w.pending), name) }
func (w *world) before(p host.Package) string { return p.Summary }

// night makes a run, and returns how many changes it made, and what it set aside.
func (w *world) night() (changes int, aside []string) {
	s := Search{Attempt: w.attempt, Setbacks: slices.Clone(w.setbacks)}
	w.changes = 0
	s.Run()
	for _, a := range s.Aside {
		aside = append(aside, a.Name)
	}
	slices.Sort(aside)
	return w.changes, aside
}

func TestEveryHarmlessUpdateIsAppliedAndThenNothingIsTriedAgain(t *testing.T) {
	flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		w := &world{bad: map[string]bool{}, linked: map[string]bool{}}
		var stuck []string
		previous := ""
		for i := range rapid.IntRange(1, 24).Draw(t, "updates") {
			p := host.Package{
				Name: fmt.Sprintf("p%02d", i), Version: "2", Summary: previous,
				Security: rapid.Bool().Draw(t, "security"), Unkept: rapid.IntRange(0, 5).Draw(t, "unkept") == 5,
			}
			w.bad[p.Name], w.linked[p.Name] = rapid.IntRange(0, 6).Draw(t, "bad") == 6, rapid.IntRange(0, 3).Draw(t, "linked") == 3
			if w.bad[p.Name] || w.linked[p.Name] && slices.Contains(stuck, previous) {
				stuck = append(stuck, p.Name)
			}
			w.pending, previous = append(w.pending, p), p.Name
		}
		changes, aside := w.night()
		for nights := 1; changes > 0; nights++ {
			if changes, aside = w.night(); nights > 12 {
				t.Fatal("it never comes to rest")
			}
		}
		if !slices.Equal(host.Names(w.pending), stuck) || !slices.Equal(aside, stuck) {
			t.Fatalf("%v are pending and %v set aside, want %v", host.Names(w.pending), aside, stuck)
		}
	})
}

func TestWhatTheOwnerTookBackStaysOut(t *testing.T) {
	plan := &change.Plan{Facts: host.Facts{Upgrade: []host.Package{{Name: "a", From: "1", Version: "2"}, {Name: "b", From: "1", Version: "2"}}}}
	for name, c := range map[string]struct {
		protocol.Change
		trial bool
		want  string
	}{
		"undone":           {protocol.Change{Outcome: protocol.Applied, UndoneBy: 2}, false, "a=2 | b=2 |"},
		"not kept":         {protocol.Change{Outcome: protocol.RolledBack}, true, "a=2 | b=2 |"},
		"a downgrade":      {protocol.Change{Outcome: protocol.Applied, Action: "downgrade"}, false, "a=1 | b=1 |"},
		"downgrade undone": {protocol.Change{Outcome: protocol.Applied, Action: "downgrade", UndoneBy: 2}, false, ""},
		"rolled back":      {protocol.Change{Outcome: protocol.RolledBack}, false, "a=2 b=2 |"},
		"never begun":      {protocol.Change{Outcome: protocol.Failed}, false, ""},
	} {
		setbacks, _ := Setbacks(c.Change, c.trial, func() (*change.Plan, error) { return plan, nil })
		var got []string
		for _, s := range setbacks {
			for _, p := range s.Versions {
				got = append(got, p.Name+"="+p.Version)
			}
			got = append(got, "|")
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}

func TestOneRunADayAndAnotherSoonAfterAWait(t *testing.T) {
	ran := time.Date(2026, 3, 1, 14, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		run   Run
		later time.Duration
		due   bool
	}{
		{Run{}, 12 * time.Hour, false}, {Run{}, 13 * time.Hour, true}, {Run{}, 900 * time.Hour, true}, {Run{}, -900 * time.Hour, true},
		{Run{Waits: true}, time.Minute, true}, {Run{Fails: true}, time.Hour, false}, {Run{Fails: true}, 2 * time.Hour, true},
		{Run{Fails: true, Changes: make([]protocol.Change, 1)}, 3 * time.Hour, false},
	} {
		var a protocol.Automatic
		if c.run.Into(&a, ran); Due(a, ran.Add(c.later)) != c.due {
			t.Errorf("%v after %+v: due is not %v", c.later, c.run, c.due)
		}
	}
}
