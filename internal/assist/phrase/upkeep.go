package phrase

import (
	"slices"
	"strings"

	"reeve/internal/core/action"
)

func service(c clause) Reading {
	const unit = "[the|my] [<daemon>] {x=_|network manager} [<daemon>|server]"
	do := func(verb action.Verb) func(slots) Reading {
		return func(m slots) Reading { return serviceOf(m["x"], verb) }
	}
	return first(c.without("", "again|<here>"), []rule{
		{"(stop|prevent|keep|block|disable) " + unit + " [from] ((starting|running|launching|loading|coming up) [up] <boot>|autostarting|auto-starting)|" +
			"[i] (do not|never) ((start|run|launch) " + unit + " <boot>|autostart " + unit + "|(let|want) " + unit + " [to] (start|starting|run) <boot>)|" +
			unit + " should not (start|run) <boot>|(remove|take) " + unit + " (from|out of|off) (startup|boot|autostart)|(stop|prevent) " + unit + " from starting|" +
			"(disable|deactivate) " + unit + " [<boot>]|<off> autostart (for|of) " + unit, do(action.Disable)},
		{"(start|run|launch|enable) " + unit + " [to (start|run)] <boot>|(make [sure]|have|let|set|<want>) " + unit + " [to] (start~|run~|launch|come up) [up] <boot>|" +
			unit + " should (start|run) <boot>|(enable|autostart|auto-start) " + unit + "|add " + unit + " to (startup|autostart)", do(action.Enable)},
		{"(restart|re-start|bounce|relaunch) " + unit + "|" + unit + " needs (a restart|restarting|to be restarted)|(<want>|get) " + unit + " restarted|give " + unit + " a restart", do(action.Restart)},
		{"reload " + unit + " [config|configuration]", do(action.Reload)},
		{"(start [up]|bring up|fire up|spin up) " + unit + "|(start|bring) " + unit + " [back] up|(turn on|switch on|launch|activate) [the] {x=_} <daemon>|(turn|switch) [the] {x=_} <daemon> on", do(action.Start)},
		{"(stop|shut down|shutdown|halt|bring down|take down) " + unit + "|(shut|bring|take) " + unit + " down|(<off>|kill) [the] {x=_} <daemon>|(turn|switch) [the] {x=_} <daemon> off", do(action.Stop)},
		{"(turn|switch) off " + unit, unsure(do(action.Stop))},
		{"(turn|switch) on [the|my] {x=_} server", unsure(do(action.Start))},
		{"(stop|start|enable|disable) and (stop|start|enable|disable) *", means(unclear("reeve does one thing to a service at a time; ask for each in turn"))},
	})
}

// serviceOf does not look the unit up: the keeper chooses from systemd's own list.
func serviceOf(x span, verb action.Verb) Reading {
	if x.has(pointing+" "+grammatical+" "+doubting) || x.has(everyday+" service daemon services updates upgrades updating upgrading installing wifi mode") {
		return Reading{}
	}
	name := plainly(x.typed())
	switch {
	case x.fits("network manager|networkmanager|network-manager"):
		name = "NetworkManager"
	case name == strings.ToUpper(name), len(name) > 1 && name[1:] == strings.ToLower(name[1:]), x.fits("postgresql|mysql|mariadb|openvpn"):
		name = x.words() // capitals from the sentence, not from the unit
	}
	unit, err := action.ParseUnit(name)
	if err != nil {
		return unclear("%v", err)
	}
	return exactly(action.Service{Unit: unit, Verb: verb})
}

func (r *reader) hold(c clause) Reading {
	const (
		version = "((at|on|to) (this|its|their|the) [current|present|installed|same] version~|where it is|as it is|back) [for now]"
		moving  = "(updating|upgrading|(being|getting) (updated|upgraded))"
		move    = "(update|upgrade|(be|get) (updated|upgraded)|get <updates>)"
	)
	hold, release := r.ifNamed(holding), r.ifNamed(releasing)
	return first(c.span, []rule{
		{"(unhold|un-hold|unpin|unfreeze|stop (holding|pinning) [back]) {x} [back]|(release|remove|lift|drop|clear|take off|cancel) [the] (hold~|pin) (on|from|for) {x}|" +
			"take the hold off {x}|take {x} off hold|(release|unlock) {x} [from [its|the] hold]|(let|allow) {x} [to] " + move + " [again|normally]|" +
			"(allow|resume|enable|unblock) <updates> (for|to|of|on) {x} [again]|(allow|resume) {x} <updates> [again]|(resume|start) " + moving + " {x} [again]|{x} can " + move + " again", release},
		{"(hold|pin|freeze|keep|lock|leave) {x} " + version + "|(put|place) {x} on hold|(put|place) a hold on {x}|(lock|pin|freeze) [the] version of {x}|(lock|pin|freeze) [the] {x} version|" +
			"stay on (this|the current) version of {x}|keep (this|the current) version of {x}|" +
			"(stop|prevent|keep|block) {x} [from] " + moving + "|stop " + moving + " {x}|never (update|upgrade) {x} [again]|do not let {x} " + move + "|" +
			"exclude {x} from [future] <updates>|(block|pause|stop|disable|no [more]) <updates> (for|to|of|on) {x}", hold},
		{"(hold|pin|freeze|keep) {x} (at|on|to) [version] #", unsure(hold)},
		{"(hold [back]|pin|freeze) {x} [for now]", func(m slots) Reading {
			if m["x"].has("on up off to my") {
				return Reading{}
			}
			return hold(m)
		}},
		{"do not (update|upgrade) {x=_|_ _} [anymore|any more|for now|again]", unsure(hold)},
	})
}

// keeping reads the requests about how long, and by whom, a package is kept.
func (r *reader) keeping(c clause) Reading {
	const (
		briefly = "([just|only] for (today|the day|now|a (day|while|bit))|temporarily|(until|till) (tonight|tomorrow|midnight|the end of the day)|to try [it] [out]|on trial)"
		mine    = "[all] [of] (what|whatever|everything|all|<machine>|[the|my] [existing|current|manually] [installed] <program>) [that] [(i|we) [have] [already] [manually] (installed|have|got)|is [already] installed] [by hand|already|myself|manually] [<here>]"
		adopt   = "(adopt|take over|start (managing|tracking)|manage|import|track)"
	)
	try := func(m slots) Reading {
		if m["x"].starts("to|and|again|harder|it|that|this") || infinitive(m["x"][0].word, "ing") != m["x"][0].word {
			return Reading{}
		}
		return trying(r.things(m["x"], nil))
	}
	return first(c.span, []rule{
		{"[let me|(can|could|may) i] (try [out]|test drive|test-drive|test out|trial) {x} [out] [" + briefly + "]|[let me] give {x} a (try|go|spin|shot|whirl)|take {x} for a spin|" +
			"temporarily (install|add|get) {x}|(<install>|<get>|<want>) {x} [but] " + briefly, try},
		{"adopt|" + adopt + " " + mine + "|(take|bring|put) " + mine + " (into the genome|under (your|reeve's) (management|control))", means(exactly(action.Adopt{}))},
		{"adopt {x}|(take over|start (managing|tracking)) {x}|(take|bring|put) {x} (into the genome|under (your|reeve's) (management|control))", r.ifNamed(adopting)},
	})
}

func clean(c clause) Reading {
	const (
		verb  = "(clean|clear|tidy|free|empty|flush) [up|out]|cleanup|clean-up|<remove>|<discard>|prune|vacuum|trim|shrink|optimise|optimize|garbage collect|garbage-collect|gc"
		space = "[some|more|a bit of|a little|a little more] [disk|drive|storage] (space|room|storage) [on (<machine>|[my|the] (disk|drive))]"
		stale = "(unused|unneeded|orphaned|orphan|leftover|unnecessary|obsolete)"
	)
	s := c.without("", "<here>|a bit")
	if s.fits("(clean|tidy) [up] [<machine>|[the|my] (disk|drive)|everything|things|junk] [up]|cleanup|clean-up|(do|run) a [disk|system] (cleanup|clean up)|disk cleanup|" +
		"((free|clear) [up]|reclaim|recover|make|save|get back|give me|<want>) " + space + " [back]|free up [some|the|my] disk") {
		return exactly(action.Clean{})
	}
	if s.fits("[i am|<machine> is] (running (out of|low on)|out of|low on) " + space + "|[my|the] (disk|drive|ssd) is [almost|nearly|getting] full") {
		return perhaps(action.Clean{})
	}
	if s.fits("autoremove") {
		return exactly(action.Clean{Targets: []action.Target{action.Orphans}})
	}
	if s.fits("garbage collect|collect garbage|[run] [nix] (gc|garbage collection)") {
		return exactly(action.Clean{Targets: []action.Target{action.Store}})
	}
	m, ok := s.match("(" + verb + ") {x} [to (free [up]|save|make|reclaim) " + space + "]")
	if !ok {
		return Reading{}
	}
	rows := []struct {
		target  action.Target
		pattern string
	}{
		{action.Downloads, "(apt|apt's|package|download) cache~|(downloaded|cached) (packages|debs|package files)|package downloads|cache"},
		{action.Orphans, stale + " (packages|dependencies|deps|libraries)|orphans|(packages|dependencies) [that] (are no longer (needed|used)|i (no longer|do not) need [anymore]|nothing (needs|uses))"},
		{action.Kernels, "[" + stale + "] [linux] kernels"},
		{action.Logs, "[system|systemd|journal|journald] logs|(systemd|system) journal|journald"},
		{action.Generations, "[nix|nixos|system] generations"},
		{action.Store, "[nix] store|nix garbage"},
	}
	var targets []action.Target
	for _, part := range m["x"].cut(", and") {
		part = part.without("all|the|my|any|old|older|of", "")
		before := len(targets)
		for _, row := range rows {
			if part.fits(row.pattern) {
				targets = append(targets, row.target)
			}
		}
		if len(targets) == before {
			return Reading{}
		}
	}
	return exactly(action.Clean{Targets: unique(targets)}).sureIf(!slices.Contains(targets, action.Downloads) || s.has("apt apt's package packages debs"))
}
