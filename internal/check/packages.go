package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/action"
	"reeve/internal/machine"
)

// onApt reports whether the host is one that the checks of packages know.
func (l *look) onApt() bool {
	if l.apt == nil {
		l.moot()
		l.limit("On this host, the packages and their sources have no checks but those of `reeve doctor`.")
	}
	return l.apt != nil
}

// aptGet runs apt without its lock and its caches, and returns all that it prints.
func (l *look) aptGet(args ...string) (lines []string, refused bool) {
	var errs bytes.Buffer
	args = append(strings.Fields("-q -o Debug::NoLocking=true -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache="), args...)
	out, err := l.Output(l.ctx, process.Command{Program: "apt-get", Args: args, Stderr: &errs})
	if _, refused = errors.AsType[*process.ExitError](err); !refused {
		l.failed(err)
	}
	return l.lines(string(out) + "\n" + errs.String()), refused
}

func (l *look) dpkgState() {
	if !l.onApt() {
		return
	}
	for _, lock := range []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock"} {
		p, held := machine.LockHolder(l.at(lock))
		if !held {
			continue
		}
		f := warning("apt-busy", "The packages are in use by %s (process %d).", plain.Either(p.Name == "", "another program", p.Name), p.PID).
			seen(lock, "is locked").then("Wait until it has finished. Do not delete the lock.")
		if capture(l.text(fmt.Sprint("/proc/", p.PID, "/status")), `State:\s+(T)`) != "" {
			f = f.seen(p.Name, "is suspended, as by Ctrl-Z").then("Bring it back with `fg` in its terminal, or with `sudo kill -CONT %d`.", p.PID)
		}
		l.found(f)
		return // what it is at work on would look interrupted
	}
	standings, err := l.standings()
	if err != nil {
		l.found(problem("dpkg-database", "dpkg's record of what is installed cannot be read.").seen("/var/lib/dpkg/status", err.Error()).
			then("Earlier copies are /var/lib/dpkg/status-old and /var/backups/dpkg.status.0."))
		return
	}
	lines, refused := l.aptGet("-o", "Dir::Etc::sourcelist=/dev/null", "-o", "Dir::Etc::sourceparts=/dev/null", "check")
	if unmet := grep(lines, `(Depends|Breaks|Conflicts): `); refused && len(unmet) > 0 {
		f := problem("unmet-dependencies", "Installed packages have unmet dependencies, so apt refuses other work.").seen("apt-get check", first(unmet, 6)...)
		for _, line := range unmet {
			f.packages = append(f.packages, capture(line, `^([^\s:]+)\S* : `), capture(line, `(?:Depends|Breaks|Conflicts): ([^\s:]+)`))
		}
		l.found(f.then("`reeve repair` shows what it takes to meet them, which may be a removal.").fix(action.Repair{}))
		return
	} else if said := grep(lines, `^E: .*/var/lib/dpkg`); len(said) > 0 {
		l.found(problem("dpkg-database", "dpkg's record of what is installed is damaged.").seen("apt-get check", said...).
			then("Earlier copies are /var/lib/dpkg/status-old and /var/backups/dpkg.status.0."))
		return
	} else if refused {
		l.miss("apt could not check the dependencies.")
	}
	f := problem("dpkg-interrupted", "dpkg was interrupted, and has not finished its work.").then("`reeve repair` finishes it.").fix(action.Repair{})
	for _, name := range slices.Sorted(maps.Keys(standings)) {
		if state := standings[name].State; state != "installed" && len(f.packages) < 8 {
			f = f.seen(name, "is "+state).on(about{packages: []string{name}})
		}
	}
	if len(l.glob("/var/lib/dpkg/updates/[0-9]*")) > 0 {
		f = f.seen("/var/lib/dpkg/updates", "holds steps that were not recorded")
	}
	if len(f.Evidence) == 0 {
		return
	}
	runs := strings.Split(tail(l.at("/var/log/apt/term.log")), "Log started: ")
	log := l.lines(runs[len(runs)-1])
	for i, line := range log {
		if name := capture(line, `^dpkg: error processing package ([^\s:]+)`); slices.Contains(f.packages, name) {
			f.Cause = fmt.Sprintf("dpkg has not finished, because setting up %s fails.", name)
			f = f.seen("/var/log/apt/term.log", log[max(i-3, 0):min(i+2, len(log))]...).
				then("Mend that and run `reeve repair`, or give it up with `reeve remove %s`.", name)
			break
		}
	}
	l.found(f)
}

// aptFiles has apt read its own files. With --print-uris it fetches nothing.
func (l *look) aptFiles() {
	if !l.onApt() {
		return
	}
	lines, _ := l.aptGet("--print-uris", "update")
	for _, line := range first(grep(lines, `^E: `), 1) {
		file := pathIn(line)
		if place := capture(line, `(/etc/apt/[\w./-]*\w)`); place != "" {
			file = place
		}
		origin := cmp.Or(file, "apt")
		if at := capture(line, `(?:line|entry) (\d+)|/etc/apt/\S+:(\d+)`); at != "" && !strings.HasSuffix(file, ".sources") { // there it counts stanzas
			origin += ":" + at
		}
		code := plain.Either(strings.Contains(file, "apt.conf"), "apt-setting-malformed", "source-malformed")
		l.found(problem(code, "apt cannot read its %s: an entry is malformed, or contradicts another.", plain.Either(code == "source-malformed", "sources", "settings")).
			seen(origin, line[3:]).on(files(file)).then("Correct that entry or take it out, then run `sudo apt-get update`."))
	}
	for _, line := range grep(lines, `^W: .*configured multiple times`) {
		places := strings.Split(capture(line, `multiple times in (.*)`), " and ")
		f := warning("source-duplicate", "A source is listed twice, in %s.", plain.List(places)).then("Take one of the two out.")
		for _, place := range places {
			file, _, _ := strings.Cut(place, ":")
			f = f.seen(place, "has it").on(files(file))
		}
		l.found(f)
	}
}

func (l *look) keptBack() {
	if l.moot(); l.asked == "" || !l.onApt() {
		return
	}
	l.alone.Lock()
	updates, err := l.Updates()
	l.alone.Unlock()
	if l.failed(err) {
		return
	}
	l.well = "updates that are kept back"
	standings, _ := l.standings()
	f := warning("packages-kept-back", "Some updates are kept back.").then("Each stays as it is until what keeps it back is gone.")
	var held []string
	for _, p := range updates {
		if p.Why == "" && !standings[p.Name].Held {
			continue
		}
		if f.packages = append(f.packages, p.Name); len(f.packages) <= 10 {
			f = f.seen(p.Name, p.Version+" is kept back by "+cmp.Or(p.Why, "a hold"))
		}
		if standings[p.Name].Held {
			held = append(held, p.Name)
		}
	}
	if packages, err := action.ParsePackages(held...); err == nil && len(held) > 0 {
		f = f.then("`reeve release %s` lifts the hold.", strings.Join(held, " ")).fix(action.Release{Packages: packages})
	}
	if len(f.packages) > 0 {
		l.found(f)
	}
}
