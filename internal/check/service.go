package check

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/stem/observe"
	"reeve/internal/core/stem/systemd"
	"reeve/internal/machine"
)

const (
	maxUnits     = 12 // failed units that are examined at once
	loopRestarts = 3  // make a loop, if the last was less than a minute ago
)

// related is the check of the failed units that match any pattern.
func related(patterns ...string) func(*look) {
	return func(l *look) {
		if l.asked == "" { // the check of all services has them
			l.moot()
			return
		}
		l.failedUnits(patterns...)
	}
}

// troubled names the units that have failed, and the services that keep failing, even if they run at this moment.
func troubled(ctx context.Context) (names []string, err error) {
	listed, err := machine.Units(ctx, "failed", "auto-restart", "running")
	var running []string
	for _, u := range listed {
		if u.Sub != "running" {
			names = append(names, u.Name)
		} else if path.Ext(u.Name) == ".service" {
			running = append(running, u.Name)
		}
	}
	units, showErr := systemd.Show(ctx, running...)
	for _, u := range units {
		if u.Restarts >= loopRestarts && time.Since(machine.When(u.Since)) < time.Minute {
			names = append(names, u.Name)
		}
	}
	return names, cmp.Or(err, showErr)
}

func (l *look) failedUnits(patterns ...string) {
	listed, err := l.troubled()
	names := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !sets.Matches(name, patterns...) })
	if len(names) > maxUnits {
		l.found(problem("service-failed", "%d more units have failed.", len(names)-maxUnits).
			seen("systemd", plain.Some(names[maxUnits:], 20)).then("`reeve diagnose service NAME` examines one."))
	}
	units, readErr := machine.ReadProperties(l.ctx, first(names, maxUnits)...)
	l.failed(cmp.Or(err, readErr))
	for _, p := range units {
		l.examine(p)
	}
}

func (l *look) services() {
	if l.subject == "" {
		l.failedUnits("*")
		return
	}
	if _, err := action.ParseUnit(l.subject); l.failed(err) {
		return
	}
	u, err := machine.Unit(l.ctx, l.subject)
	if err != nil && fault.From(err).Class == fault.ClassUsage {
		f := problem("service-unknown", "There is no service named %s.", l.subject).seen("systemd", "has no such unit")
		f = f.then("%s", cmp.Or(fault.From(err).Remedy, "`systemctl list-unit-files` lists them."))
		if p, _ := l.Packages.Describe(l.ctx, l.subject); p.Name != "" && !p.Installed {
			f = f.seen(p.Name, "is a package, and is not installed").then("`reeve install %s` installs it.", p.Name).fix(install(p.Name))
		}
		l.found(f.on(about{packages: []string{l.subject}}))
		return
	} else if l.failed(err) {
		return
	}
	l.well = u.Name + " being stopped, masked or failed, or in a loop of restarts"
	// The unit that people name may only stand for others, as postgresql does for postgresql@17-main.
	stem := strings.TrimSuffix(u.Name, path.Ext(u.Name))
	if l.failedUnits(append(u.Triggers, u.Name, stem+".*", stem+"@*")...); len(l.findings) == 0 {
		l.named(u.Name)
	}
}

// named examines a unit that ought to run.
func (l *look) named(name string) {
	if units, err := machine.ReadProperties(l.ctx, name); !l.failed(err) && len(units) == 1 {
		l.examine(units[0])
	}
}

// A patient is a unit under examination.
type patient struct {
	*look
	p     machine.Properties
	name  string   // as people say it
	said  []string // by its own processes, in its last run
	from  string   // where that was read
	told  []string // by systemd, about that run
	depth int
}

func (l *look) examine(p machine.Properties) {
	u := l.admit(p, 0)
	f, wrong := u.verdict()
	if l.about = l.about.and(u.concerns()); wrong {
		l.found(f)
	}
}

func (l *look) admit(p machine.Properties, depth int) *patient {
	return &patient{look: l, p: p, name: strings.TrimSuffix(p["Id"], ".service"), from: "its log", depth: depth}
}

func (u *patient) concerns() about {
	return about{units: []string{u.p["Id"]}, files: slices.Concat([]string{u.p["FragmentPath"], u.p["SourcePath"], "/usr/lib/systemd/system/" + u.p["Id"]},
		strings.Fields(u.p["DropInPaths"]), first(u.programs("ExecStart"), 1))}
}

// programs returns those that properties such as ExecStart run, but for those whose failure is ignored.
func (u *patient) programs(properties ...string) (paths []string) {
	for _, name := range properties {
		for line := range strings.Lines(u.p[name]) {
			if program := capture(line, `^\{ path=(.*?) ; argv.* ignore_errors=no`); program != "" {
				paths = append(paths, program)
			}
		}
	}
	return paths
}

// ending returns how the process that failed ended: "exited", "killed" or "dumped", and its status or signal.
func (u *patient) ending() (how string, status int64) {
	for _, name := range []string{"ExecStartPre", "ExecStart", "ExecStartPost"} {
		for _, line := range grep(strings.Split(u.p[name], "\n"), `ignore_errors=no.* status=[1-9]`) {
			return capture(line, `; code=(\w+) ; status`), number(capture(line, `; status=(\d+)\S* }$`))
		}
	}
	if u.p.Number("ExecMainStatus") == 0 && u.looping() { // its next run has begun, and only the log has the last one's end
		for _, line := range grep(u.told, `code=\w+, status=[1-9]`) {
			return capture(line, `code=(\w+)`), number(capture(line, `status=(\d+)`))
		}
	}
	return map[string]string{"1": "exited", "2": "killed", "3": "dumped"}[u.p["ExecMainCode"]], u.p.Number("ExecMainStatus")
}

// start is the way on, once a cause is mended.
func (u *patient) start() string {
	if control(action.Start, u.p["Id"]) == nil {
		return "`sudo systemctl start " + u.p["Id"] + "`"
	}
	return "`reeve " + string(u.verb()) + " " + u.name + "`"
}

func (u *patient) verb() action.Verb {
	return plain.Either(u.p["ActiveState"] == "active" || u.p["ActiveState"] == "activating", action.Restart, action.Start)
}

func (u *patient) looping() bool {
	young := time.Since(machine.When(u.p.Moment("ActiveEnter"))) < time.Minute
	return strings.HasPrefix(u.p["SubState"], "auto-restart") && u.p["Result"] != "success" ||
		u.p.Number("NRestarts") >= loopRestarts && (u.p["ActiveState"] != "active" && u.p["ActiveState"] != "inactive" || young)
}

// down words a cause as the reason why the unit does not run.
func (u *patient) down(code, format string, args ...any) Finding {
	state := plain.Either(u.looping(), "keeps failing", plain.Either(u.p["Type"] == "oneshot" && u.p["ActiveState"] == "failed", "has failed", "is down"))
	return problem(code, "%s %s: %s.", u.name, state, fmt.Sprintf(format, args...))
}

func (u *patient) verdict() (f Finding, wrong bool) {
	var causes []func() (Finding, bool)
	switch state := u.p["ActiveState"]; {
	case state == "failed" || u.looping():
		causes = append(causes, u.unloadable, u.killedForMemory, u.unprepared, u.unrunnable, u.portTaken, u.refused,
			u.misconfigured, u.lacking, u.blamesFile, u.failedDependency, u.ended)
	case state == "inactive":
		causes = append(causes, u.unloadable, u.failedDependency, u.skipped, u.idle)
	case state == "active":
		causes = append(causes, u.misconfigured, u.outdated)
	default:
		causes = append(causes, u.stuck)
	}
	u.readLog()
	for _, cause := range causes {
		if f, wrong = cause(); wrong {
			break
		}
	}
	if u.looping() && u.p.Number("NRestarts") > 0 {
		f = f.seen("systemd", fmt.Sprintf("has restarted it %d times", u.p.Number("NRestarts")))
	}
	if !wrong && len(grep(u.said, alarming)) > 0 {
		u.limit("Its log tells of errors, which were not judged. `reeve show logs " + u.name + "` has them.")
	}
	concerns := u.concerns()
	return f.on(concerns).on(about{own: concerns.files}), wrong
}

// readLog keeps only the last run, so that an error which has been mended is not blamed again.
func (u *patient) readLog() {
	records, err := u.journal(observe.Log{Unit: u.p["Id"], Boot: new(0), Lines: 300})
	if u.failed(err) {
		return
	}
	run := func(r machine.Record) string { return cmp.Or(r["INVOCATION_ID"], r["_SYSTEMD_INVOCATION_ID"]) }
	latest := ""
	for _, r := range records {
		// A unit that is in a loop may have just begun a run that has yet to fail.
		if run(r) != "" && (!u.looping() || r["MESSAGE_ID"] == unitFailed) {
			latest = run(r)
		}
	}
	var said, told []string
	reached := false
	for _, r := range records {
		switch reached = reached || run(r) == latest; {
		case run(r) != "" && run(r) != latest:
			if !reached {
				said, told = nil, nil
			}
		case r["_PID"] == "1":
			told = append(told, r["MESSAGE"])
		default:
			said = append(said, r["MESSAGE"])
		}
	}
	if pid := u.p.Number("ExecMainPID"); len(said) == 0 && pid > 1 { // journald may not learn the unit of a process that ends at once
		records, _ = u.journal(observe.Log{PID: int(pid), Boot: new(0), Since: u.began(), Lines: 50})
		for _, r := range records {
			said = append(said, r["MESSAGE"])
		}
	}
	u.said, u.told = u.lines(strings.Join(said, "\n")), u.lines(strings.Join(told, "\n"))
	if len(grep(u.said, alarming)) == 0 && u.p["ActiveState"] == "failed" {
		u.readOwnLog()
	}
}

// unitFailed is the MESSAGE_ID by which systemd gives the result of a run that failed.
const unitFailed = "d9b373ed55a64feb8242e02dbe79a49c"

func (u *patient) began() time.Time {
	return machine.When(u.p.Moment("InactiveExit")).Add(-2 * time.Second)
}

func (u *patient) unloadable() (Finding, bool) {
	switch u.p["LoadState"] {
	case "loaded":
		return Finding{}, false
	case "masked":
		return u.down("service-masked", "it is masked, so nothing can start it").seen(cmp.Or(u.p["FragmentPath"], "systemd"), "masks it").
			then("Run `sudo systemctl unmask %s%s`, then %s.", plain.Either(u.p["UnitFileState"] == "masked-runtime", "--runtime ", ""), u.p["Id"], u.start()), true
	case "not-found":
		return u.down("service-unknown", "its unit file is gone").seen("systemd", u.p["Id"]+" is not found").
			then("Install its package again, or forget it with `sudo systemctl reset-failed %s`.", u.p["Id"]), true
	}
	return u.down("service-unit-file", "its unit file has an error").seen(cmp.Or(u.p["FragmentPath"], "systemd"), capture(u.p["LoadError"], `"(.*)"`)).
		seen("systemd", last(slices.Compact(u.told), 3)...).then("Correct it, run `sudo systemctl daemon-reload`, then %s.", u.start()), true
}

// failedDependency goes on to the cause of that failure, which is the one to mend.
func (u *patient) failedDependency() (Finding, bool) {
	if u.depth > 3 {
		return Finding{}, false
	}
	names := strings.Fields(strings.NewReplacer(`\\`, `\`, `"`, "").Replace(u.p["Requires"] + " " + u.p["Requisite"] + " " + u.p["BindsTo"]))
	needed, err := machine.ReadProperties(u.ctx, slices.DeleteFunc(names, func(name string) bool { return sets.Matches(name, "*.slice", "sysinit.target") })...)
	u.failed(err)
	for _, p := range needed {
		other := u.admit(p, u.depth+1)
		var cause Finding
		switch {
		case p["ActiveState"] == "active":
			continue
		case p["LoadState"] == "not-found" || path.Ext(p["Id"]) == ".device":
			return u.down("service-dependency", "it needs %s, which is not there", p["Id"]).seen(u.p["Id"], "requires "+p["Id"]).
				then("Provide that, or take it out of %s. Then run %s.", u.p["FragmentPath"], u.start()), true
		case p["ActiveState"] == "failed" || p["LoadState"] != "loaded" || other.looping():
			cause, _ = other.verdict()
		default:
			if cause, _ = other.failedDependency(); cause.Code == "" {
				continue
			}
		}
		f := u.down("service-dependency", "it needs %s, and %s", other.name, strings.TrimSuffix(cause.Cause, ".")).seen(u.p["Id"], "requires "+p["Id"])
		f.Evidence, f.lacks = append(f.Evidence, cause.Evidence...), cause.lacks
		if f = f.on(cause.about).then("%s After that, run %s.", cause.Remedy, u.start()); cause.Fix != nil {
			f.Fix = cause.Fix
		}
		return f, true
	}
	return Finding{}, false
}

func (u *patient) skipped() (Finding, bool) {
	unmet := func(kind string) bool { return u.p[kind+"Result"] == "no" && u.p.Moment(kind) > 0 }
	said := grep(last(u.told, 1), `(?i)unmet condition|condition check|assertion failed|skipped`) // systemd forgets an idle unit's state
	if !unmet("Condition") && !unmet("Assert") && u.p["Result"] != "exec-condition" && len(said) == 0 {
		return Finding{}, false
	}
	return u.down("service-condition", "systemd skips it, as a condition of its unit is not met").seen("systemd", last(u.told, 1)...).
		then("`systemctl cat %s` shows its conditions. Meet them, then run %s.", u.name, u.start()), true
}

// idle is the verdict on a unit that is simply not running.
func (u *patient) idle() (Finding, bool) {
	for _, cause := range []func() (Finding, bool){u.unrunnable, u.misconfigured} {
		if f, wrong := cause(); wrong {
			return f, true
		}
	}
	triggers, _ := machine.ReadProperties(u.ctx, strings.Fields(u.p["TriggeredBy"])...)
	if i := slices.IndexFunc(triggers, func(p machine.Properties) bool { return p["ActiveState"] == "active" }); i >= 0 {
		u.well = fmt.Sprintf("a failure of %s, which %s starts when it is needed", u.name, triggers[i]["Id"])
		return Finding{}, false
	} else if u.p["Type"] == "oneshot" && u.p["RemainAfterExit"] != "yes" {
		u.well = fmt.Sprintf("a failure of %s, which runs once and ends", u.name)
		return Finding{}, false
	}
	f := u.down("service-stopped", "%s", plain.Either(len(u.told) > 0, "it was stopped or ended by itself, with no error", "nothing has started it"))
	f = f.seen(u.p["Id"], "is inactive").seen("systemd", last(u.told, 2)...).then("%s starts it.", u.start())
	if u.p["UnitFileState"] == "disabled" {
		f = f.seen(u.p["Id"], "is not set to start at boot").then("%s starts it, and `reeve enable %s` has it start at boot.", u.start(), u.name)
	}
	return f.fix(control(action.Start, u.p["Id"])), true
}

func (u *patient) outdated() (Finding, bool) {
	return warning("service-outdated", "%s is running, but systemd has not read the edits to its unit.", u.name).
		seen(u.p["FragmentPath"], "or a drop-in has changed on the disk").
		then("Run `sudo systemctl daemon-reload`, then %s.", u.start()), u.p["NeedDaemonReload"] == "yes"
}

func (u *patient) stuck() (Finding, bool) {
	if strings.HasPrefix(u.p["SubState"], "auto-restart") { // it has ended well, and is meant to run again
		return Finding{}, false
	}
	return warning("service-busy", "%s is still %s.", u.name, plain.Either(u.p["ActiveState"] == "deactivating", "stopping", "starting")).
		seen(u.p["Id"], u.p["SubState"]+" since "+plain.Minute(machine.When(u.p.Moment("StateChange")))).seen(u.from, last(u.said, 3)...).
		then("`systemctl list-jobs` shows what waits for it."), true
}
