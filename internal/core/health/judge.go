package health

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
)

const (
	steady   = 2 * time.Second // how long a service must run to count as up
	loop     = 2               // this many restarts of its own make a loop
	patience = 2 * time.Minute // for all units to come up; longer than systemd gives one by default
	pace     = 200 * time.Millisecond
)

// A judge decides what the state of a unit says about a change.
type judge struct {
	before   baseline
	starts   map[string]bool // the units that the change starts or restarts
	renews   map[string]bool // of those, the ones that it restarts
	stops    map[string]bool
	halts    map[string]bool // of those, the ones that it stops now, itself
	adds     bool            // packages come
	along    map[string]bool // those that it takes along, which may stay stopped
	replaces bool            // packages go or change, and may take their units along
	restarts map[string]int  // each unit's count when the gate first saw it
	closed   map[string]bool // the sockets that were up, and at the last look were not
}

func newJudge(before baseline, expected host.Facts) *judge {
	j := &judge{
		before: before, starts: map[string]bool{}, stops: map[string]bool{}, along: map[string]bool{}, restarts: map[string]int{},
		renews: map[string]bool{}, halts: map[string]bool{}, adds: len(expected.Add)+len(expected.Options) > 0,
		replaces: len(expected.Remove)+len(expected.Upgrade) > 0,
	}
	for _, change := range expected.Units {
		switch change.Verb {
		case action.Start: // then its past is no excuse
			j.before.Unwell = slices.DeleteFunc(j.before.Unwell, func(name string) bool { return name == change.Unit })
			j.starts[change.Unit] = true
		case action.Restart, action.Reload:
			j.starts[change.Unit], j.renews[change.Unit] = true, change.Verb == action.Restart
		case action.Stop, action.Disable:
			j.stops[change.Unit], j.halts[change.Unit] = true, j.halts[change.Unit] || change.Verb == action.Stop
		}
		// A restart brings back what depends on the unit, but not what conflicts with it.
		for _, name := range change.Dependents {
			j.along[name] = true
			j.stops[name] = j.stops[name] || change.Verb != action.Restart
		}
	}
	return j
}

// suspects names the units that are not as they were.
func (j *judge) suspects(units []glimpse) []string {
	names := maps.Clone(j.starts)
	for name := range j.before.Running {
		names[name] = true
	}
	for name := range j.before.Spent {
		names[name] = true
	}
	for _, u := range units {
		if was, ran := j.before.Running[u.Name]; ran && u.running() && was == u.invocation {
			delete(names, u.Name)
		} else if _, spent := j.before.Spent[u.Name]; spent && u.spent() {
			delete(names, u.Name)
		} else if u.running() || u.failing() || u.Active == "activating" {
			names[u.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// counts reports whether the unit's state says anything about the change.
func (j *judge) counts(u systemd.Unit) bool {
	_, ran := j.before.Running[u.Name]
	_, spent := j.before.Spent[u.Name]
	switch {
	case j.stops[u.Name], incidental(u.Name):
		return false
	case slices.Contains(j.before.Unwell, u.Name):
		// An init script and its last failure outlast their package, and must not excuse its return.
		return j.adds && u.InitScript() && j.before.Clock != 0 && u.Changed > time.Duration(j.before.Clock)
	case !u.Exists() || u.Load == "masked":
		return ran && !j.replaces
	case u.Type == "oneshot": // one that stays active stands for a state, such as a firewall's rules
		return spent
	}
	return j.starts[u.Name] || u.Enabled() || u.InitScript() || spent || ran && !j.mayLeave(u)
}

// brought reports whether the unit came with the change: it did not run before, and its file is new.
func (j *judge) brought(u systemd.Unit) bool {
	_, ran := j.before.Running[u.Name]
	_, spent := j.before.Spent[u.Name]
	var file unix.Stat_t
	// A generated file is always new, and a script that stayed behind as configuration never is.
	return !ran && !spent && !j.before.Time.IsZero() &&
		(u.InitScript() || unix.Lstat(u.Fragment, &file) == nil && time.Unix(file.Ctim.Unix()).After(j.before.Time))
}

// mayLeave reports whether the unit's stopping is no fault. A socket does not
// leave by itself, but may go with the package whose service it starts.
func (j *judge) mayLeave(u systemd.Unit) bool {
	return onDemand(u) && (!isSocket(u) || j.replaces) && !j.stranded(u)
}

// stranded reports whether an enabled service has lost, unasked, every socket that would start it again.
func (j *judge) stranded(u systemd.Unit) bool {
	return u.Enabled() && u.Type != "dbus" && len(u.TriggeredBy) > 0 &&
		!slices.ContainsFunc(u.TriggeredBy, func(trigger string) bool { return !j.closed[trigger] || j.stops[trigger] })
}

// noteSockets takes the units that are not as they were.
func (j *judge) noteSockets(shown []systemd.Unit) {
	j.closed = map[string]bool{}
	for _, u := range shown {
		_, ran := j.before.Running[u.Name]
		j.closed[u.Name] = ran && isSocket(u) && !u.Up()
	}
}

func isSocket(u systemd.Unit) bool { return path.Ext(u.Name) == ".socket" }

// onDemand reports whether the unit runs only while something wants it.
func onDemand(u systemd.Unit) bool {
	switch {
	case sets.Matches(u.Name, "dbus.*", "dbus-broker.*", "systemd-logind.*", "systemd-journald.*", "systemd-udevd.*"),
		sets.Matches(u.Name, "NetworkManager.*", "firewalld.*", "display-manager.*", "gdm*", "sddm.*", "lightdm.*"):
		return false // these have a socket or a bus name, and yet never leave by themselves
	case len(u.TriggeredBy) > 0 || u.Type == "dbus":
		return true
	}
	return !u.Enabled() && (u.File == "transient" || u.File == "static" || strings.Contains(u.Name, "@"))
}

// weigh returns what is wrong with a unit. asked is the monotonic time just before
// systemd was asked for it, so a slow answer cannot make the unit seem older.
// pending says that time may yet put it right.
func (j *judge) weigh(u systemd.Unit, asked time.Duration) (problem string, pending bool) {
	if !j.counts(u) {
		return "", false
	}
	first, seen := j.restarts[u.Name]
	if !seen {
		first, j.restarts[u.Name] = u.Restarts, u.Restarts
	}
	_, ran := j.before.Running[u.Name]
	switch {
	case u.Active == "failed":
		return fmt.Sprintf("%s has failed (%s)", u.Name, u.Result), false
	case u.Restarts-first >= loop:
		return u.Name + " is restarting in a loop", false
	case u.Active == "activating" || u.Active == "deactivating" || awaitsRestart(u.Sub) || u.Queued:
		return u.Name + " has not come up", true
	case vacant(u):
		return u.Name + " has no process", false
	case u.Sub == "running" && asked-u.Since < steady:
		return u.Name + " does not stay up", true
	case !u.Up() && ran && !j.mayLeave(u) && !j.along[u.Name]:
		return u.Name + " has stopped", false
	}
	return "", false
}

// A look is the units at one moment.
type look struct {
	units    []glimpse
	shown    []systemd.Unit // the suspects
	problems []Problem
}

// settle watches the units that have changed until one that was there before
// is plainly wrong, or all are steady or have failed. It returns its last look.
func settle(ctx context.Context, j *judge) (last look, err error) {
	if !systemd.Running() {
		return last, nil
	}
	for start, again := time.Now(), false; ; time.Sleep(pace) {
		if last.units, err = survey(ctx); err != nil {
			return last, err
		}
		asked := systemd.Monotonic()
		if last.shown, err = systemd.Show(ctx, j.suspects(last.units)...); err != nil {
			return last, err
		}
		j.noteSockets(last.shown)
		var wrong, waiting Verdict
		for _, u := range last.shown {
			text, pending := j.weigh(u, asked)
			problem := Problem{UnitDown, u.Name, text}
			if j.adds && j.brought(u) {
				problem.Code = NewUnitDown
			}
			if pending {
				waiting.Problems = append(waiting.Problems, problem)
			} else if text != "" {
				wrong.Problems = append(wrong.Problems, problem)
			}
		}
		// A unit that a script stops and then starts looks stopped in between, so a bad verdict takes two looks.
		sure := wrong.Passed() || again
		switch last.problems, again = wrong.Problems, !wrong.Passed(); {
		case sure && (!wrong.Harmless() || waiting.Passed()):
			return last, nil
		case sure && time.Since(start) > patience:
			last.problems = append(last.problems, waiting.Problems...)
			return last, nil
		}
	}
}
