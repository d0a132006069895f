package query

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/plain"
	"reeve/internal/core/keeper/protocol"
)

// newsLife is how long a login goes on being told of an update.
const newsLife = 3 * 24 * time.Hour

// automatic is the section of the status on automatic updates.
func (v *View) automatic(a *protocol.Automatic) {
	if a == nil || !a.On() {
		return
	}
	what := plain.Either(a.Mode == "all", "All updates", "Security updates") + " are installed each day."
	switch {
	case a.Ran.IsZero():
		what += " The first run is yet to come."
	case a.Result == protocol.RunIdle:
		what += " The last run, at " + plain.Minute(a.Ran) + ", had nothing to install."
	}
	now := time.Now()
	v.add("Automatic updates", slices.Concat(alarms(*a, now), []Row{row(what)}, news(*a), waiting(*a))...)
}

// Notice is what a login and the desktop are told of automatic updates. It is empty where there is no news.
// A row whose tone is Bad comes first, and says that they keep failing.
func Notice(a protocol.Automatic, now time.Time) []Row {
	if !a.On() {
		return nil
	}
	if n := len(a.Changes); n > 0 && now.Sub(a.Changes[n-1].Time) > newsLife && len(leftOver(a.Changes)) == 0 {
		a.Changes = nil
	}
	a.Aside = slices.DeleteFunc(slices.Clone(a.Aside), func(aside protocol.Aside) bool { return aside.Chosen })
	rows := alarms(a, now)
	if len(rows) > 0 {
		rows = append(rows, waiting(a)...)
	}
	return append(rows, news(a)...)
}

// alarms say that the machine is not getting the updates that its owner counts on.
func alarms(a protocol.Automatic, now time.Time) (rows []Row) {
	const loud = "AUTOMATIC UPDATES ARE FAILING: "
	days := func(since time.Time) int { return int(now.Sub(since) / (24 * time.Hour)) }
	broken := slices.ContainsFunc(a.Changes, func(c protocol.Change) bool { return c.Outcome == protocol.Broken })
	switch {
	case broken && a.Failures > 0:
		rows = append(rows, row(loud+"one could not be rolled back."))
	case a.Failures >= protocol.MaxFailures:
		rows = append(rows, say(loud+"the last %d runs went wrong, and none has gone well since %s.", a.Failures, plain.Minute(a.Well)))
	case now.Sub(a.Well) > protocol.MaxNeglect && now.Sub(a.Ran) > protocol.MaxNeglect:
		rows = append(rows, say(loud+"none has run for %d days. See `systemctl status reeve-updates.timer`.", days(a.Well)))
	case now.Sub(a.Well) > protocol.MaxNeglect:
		rows = append(rows, say(loud+"none has gone well for %d days.", days(a.Well)))
	}
	for _, aside := range a.Aside {
		if len(rows) == 0 && !aside.Chosen && now.Sub(aside.Since) > protocol.MaxNeglect {
			rows = append(rows, say(loud+"%s has gone without its %s for %d days.",
				aside.Name, plain.Either(aside.Security, "security fix", "update"), days(aside.Since)))
		}
	}
	for i := range rows {
		rows[i].Tone = Bad
	}
	return rows
}

func waiting(a protocol.Automatic) []Row {
	if a.Result != protocol.RunWaiting {
		return nil
	}
	return []Row{say("At %s, automatic updates had to wait: %s. reeve tries again each hour.", plain.Minute(a.Ran), a.Reason)}
}

// news says what the last runs did, and what they left.
func news(a protocol.Automatic) (rows []Row) {
	if a.Result == protocol.RunFailed {
		failure := plain.Sentence("the automatic update at "+plain.Minute(a.Ran)+" failed: "+strings.TrimSuffix(a.Reason, ".")) + " " + a.Remedy
		rows = append(rows, row(strings.TrimSpace(failure)).in(Caution))
	}
	for _, c := range a.Changes {
		switch c.Outcome {
		case protocol.Applied:
			rows = append(rows, say("Automatic update at %s, change %d: %s.", plain.Minute(c.Time), c.ID, c.Title))
		case protocol.RolledBack:
			rows = append(rows, say("Automatic update at %s, change %d: %s was rolled back.", plain.Minute(c.Time), c.ID, c.Title).in(Caution))
		}
	}
	rows = append(rows, leftOver(a.Changes)...)
	// Those with one cause share a sentence.
	for i, aside := range a.Aside {
		var versions []string
		for _, other := range a.Aside {
			if other.Why == aside.Why {
				versions = append(versions, other.Name+" "+plain.Clip(other.Version, 40)+plain.Either(other.Security, " (a security fix)", ""))
			}
		}
		if !slices.ContainsFunc(a.Aside[:i], func(other protocol.Aside) bool { return other.Why == aside.Why }) {
			rows = append(rows, say("Automatic updates leave out %s, because %s. `reeve upgrade` reviews it; a newer version is tried by itself.",
				plain.Some(versions, 4), strings.TrimSuffix(aside.Why, ".")).in(Caution))
		}
	}
	return rows
}

// leftOver asks for the reboot that some changes need, unless there has been one since.
func leftOver(changes []protocol.Change) []Row {
	var up unix.Timespec
	unix.ClockGettime(unix.CLOCK_BOOTTIME, &up)
	for _, c := range slices.Backward(changes) {
		if c.Reboot != "" && time.Since(c.Time) < time.Duration(up.Nano()) {
			return []Row{say("A reboot is due: %s. reeve never reboots by itself.", c.Reboot).in(Caution)}
		}
	}
	return nil
}
