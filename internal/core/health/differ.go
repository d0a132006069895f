package health

import (
	"fmt"
	"maps"
	"slices"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/host/systemd"
)

// differences compares what the review said of the units with what they did.
// shown has those that are not as they were, and excused those that have a problem to their name.
func (j *judge) differences(units []glimpse, shown []systemd.Unit, excused []Problem) (sentences []string) {
	const (
		notRestarted = "The review expected a restart of %s, and there was none."
		notStopped   = "The review expected %s to stop, and it still runs."
		restarted    = "Beyond what the review showed, %s restarted."
		stopped      = "Beyond what the review showed, %s stopped."
		started      = "Now running: %s."
		failed       = "Since the change began, %s has failed."
	)
	saw := map[string][]string{}
	see := func(what, unit string) {
		if !slices.ContainsFunc(excused, func(p Problem) bool { return p.Subject == unit }) && !incidental(unit) {
			saw[what] = append(saw[what], unit)
		}
	}
	was := maps.Clone(j.before.Running)
	maps.Copy(was, j.before.Spent)
	for _, u := range units {
		switch same := u.invocation != "" && was[u.Name] == u.invocation; {
		case u.running() && same && j.renews[u.Name]:
			see(notRestarted, u.Name)
		case u.running() && same && j.halts[u.Name]:
			see(notStopped, u.Name)
		}
	}
	for _, u := range shown {
		_, ran := was[u.Name]
		switch {
		case j.starts[u.Name] || j.stops[u.Name] || j.along[u.Name] || !u.Exists() || slices.Contains(j.before.Unwell, u.Name):
		case u.Active == "failed":
			see(failed, u.Name)
		case onDemand(u) && !j.brought(u) && !isSocket(u): // a socket neither comes nor leaves by itself
		case ran && u.Sub == "running":
			see(restarted, u.Name)
		case ran && !u.Up():
			see(stopped, u.Name)
		case u.Sub == "running" || u.Sub == "listening" && !ran:
			see(started, u.Name)
		}
	}
	for _, format := range []string{failed, notStopped, stopped, notRestarted, restarted, started} {
		if len(saw[format]) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, plain.List(saw[format])))
		}
	}
	return sentences
}

// incidental reports whether a unit comes and goes with logins, or with the change itself.
func incidental(name string) bool {
	return sets.Matches(name, "*getty*", "autovt@*", "user@*", "user-runtime-dir@*", "reeve-stem.service", "*wait-online*")
}
