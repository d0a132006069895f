package check

import (
	"reeve/internal/core/action"
	"reeve/internal/core/ident"
)

// clock is only for someone who finds the time wrong: reeve asks no server, so it cannot tell that by itself.
func (l *look) clock() {
	if l.asked == "" {
		l.moot()
		return
	}
	out, err := l.ask("timedatectl", "show")
	if l.failed(err) {
		return
	}
	is := func(property string) string { return capture(out, `(?m)^`+property+`=(.*)$`) }
	l.limit("The time zone is " + is("Timezone") + ". If that is not yours, name a city, as in `reeve set the time zone to Berlin`.")
	if l.container() {
		return
	}
	switch {
	case is("NTPSynchronized") == "yes":
	case is("NTP") == "yes":
		l.found(problem("clock-unsynchronized", "Time sync is on, but the clock is not synchronized.").
			seen("timedatectl", "NTP=yes, NTPSynchronized=no").
			then("It needs a time server, on UDP port 123. `reeve diagnose network` checks this machine's side."))
	default:
		l.found(problem("clock-unset", "Nothing sets the clock from the network.").seen("timedatectl", "NTP=no, NTPSynchronized=no").
			then("`reeve turn on time sync` keeps it right.").fix(action.Set{Setting: ident.TimeSync, Value: "on"}))
	}
	if is("LocalRTC") == "yes" {
		l.found(warning("clock-local", "The hardware clock is kept in local time, so it is off after a change of zone or of summer time.").
			seen("timedatectl", "LocalRTC=yes").then("Unless Windows shares this machine and expects that, run `sudo timedatectl set-local-rtc 0`."))
	}
}
