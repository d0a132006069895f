package check

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"reeve/internal/base/sets"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/core/stem/observe"
	"reeve/internal/core/stem/systemd"
	"reeve/internal/machine"
)

// These are the causes that are read from a daemon's own words: the C library's error texts, and places in files.

// alarming matches a line that tells of an error.
const alarming = `(?i)\b(\w*error|fatal|failed|failure|cannot|can't|could not|couldn't|unable|invalid|denied|refused|panic|emerg|alert|crit)\b`

// readOwnLog adds the end of a log file that the daemon wrote to in its last run.
func (u *patient) readOwnLog() {
	if u.Discreet { // the owner's fences may protect them
		return
	}
	unit, err := action.ParseUnit(u.p["Id"])
	if err != nil || path.Ext(u.p["Id"]) != ".service" {
		return
	}
	logs, err := u.sight.OwnLogs(u.ctx, unit)
	u.failed(err)
	for _, log := range logs {
		if end := last(u.lines(log.End), 6); log.Written.After(u.began()) && len(grep(end, alarming)) > 0 {
			u.said, u.from = end, log.Path
			return
		}
	}
}

// pathIn returns the last absolute path on a line, leaving out a place in the configuration if there is another.
func pathIn(line string) (found string) {
	for _, m := range regexp.MustCompile(`(?:^|[\s"'(=‘\[`+"`"+`])(/[\w.@+/-]*[\w/])(:\d+|: )?`).FindAllStringSubmatch(line, -1) {
		if found == "" || len(m[2]) < 2 || m[2] == ": " {
			found = m[1]
		}
	}
	return found
}

// placeIn finds a file that exists and a line in it, in the forms that daemons use.
func placeIn(lines []string) (file, line, text string) {
	const name = `(/[\w.@+/-]*\w)`
	forms := []*regexp.Regexp{
		regexp.MustCompile(`(?i)(?:\b(?:in file|in|at|parsing|file) )?[\["']?` + name + `["']?(?::|\(|[:,]? +(?:(?:on|at|near|on or before) )?line:? )(\d+)\b[\])]?(?::[\d-]+)?`),
		regexp.MustCompile(`(?i)(?:\b(?:on|at) )?line (\d+) (?:of|in) (?:file )?["']?` + name + `["']?`),
	}
	for i, said := range lines {
		for form, re := range forms {
			m := re.FindStringSubmatch(said)
			if m == nil || sets.Matches(path.Base(m[1+form]), "*.py", "*.js", "*.go", "*.c", "*.rs") || regexp.MustCompile(`(?i)\bwarn(ing)?\b|deprecated`).MatchString(said) {
				continue
			} else if _, err := os.Stat(m[1+form]); os.IsNotExist(err) {
				continue
			}
			text = strings.Trim(strings.Replace(said, m[0], "", 1), " :")
			if strings.HasSuffix(said, ":") && i+1 < len(lines) {
				text = lines[i+1]
			}
			return m[1+form], m[2-form], bare(text)
		}
	}
	return "", "", ""
}

// bare is a message without the time, the name, the level and the process's number that a daemon puts before it.
func bare(message string) string {
	return regexp.MustCompile(`^.*(\[(?i:emerg|alert|error|crit)\]\s*(\d+#\d+:|\(\d+\) :[a-z :]*:)?|\[\d+\] (LOG|ERROR|FATAL):)\s*`).ReplaceAllString(message, "")
}

// refused is a failure that the kernel gave the daemon.
func (u *patient) refused() (Finding, bool) {
	who := cmp.Or(u.p["User"], "its account")
	for _, row := range []struct{ pattern, code, cause, remedy string }{
		{`No space left on device|Disk quota exceeded`, "service-disk-full", "there is no space left for %s", "`reeve diagnose disk` shows what fills it. Make room"},
		{`Read-only file system`, "service-read-only", "%s is read-only to it", "Allow it with ReadWritePaths in its unit, or see `reeve diagnose disk`"},
		{`(bind|listen|socket).*Permission denied|Permission denied.*(bind|listen)`, "service-permission", "it may not listen where it is told to%.0s",
			"A port below 1024 takes root or CAP_NET_BIND_SERVICE. Correct that"},
		{`Permission denied|Operation not permitted|EACCES`, "service-permission", "it has no permission for %s", "Give " + who + " access"},
		{`Cannot assign requested address|EADDRNOTAVAIL`, "service-address", "it listens on an address that this machine does not have%.0s",
			"Correct the address in its configuration"},
		{`Too many open files`, "service-limit", "it may not open any more files%.0s", "Raise LimitNOFILE in its unit"},
		{`Cannot allocate memory|out of memory|MemoryError`, "service-memory", "it ran out of memory%.0s", "`reeve show memory` shows what uses it. Make room"},
		{`Connection refused|ECONNREFUSED`, "service-peer", "something that it connects to does not answer%.0s", "Start that, or correct its address"},
		{`Name or service not known|Temporary failure in name resolution|host not found`, "service-name", "a host's name that it uses cannot be looked up%.0s",
			"Correct the name, or see `reeve diagnose network`"},
	} {
		// A daemon may get over such an error, so only its last words count.
		lines := grep(last(u.said, 8), `(?i)`+row.pattern)
		if len(lines) == 0 {
			continue
		}
		path := pathIn(lines[0])
		f := u.down(row.code, row.cause, cmp.Or(path, "something that it needs")).seen(u.from, lines[0]).then("%s, then run %s.", row.remedy, u.start())
		if row.code == "service-permission" {
			f = u.modes(f, path).seen(u.p["Id"], "starts as "+cmp.Or(u.p["User"], "root")).on(files(path))
		}
		return f, true
	}
	return Finding{}, false
}

// selfCheck runs the daemon's own test of its configuration, and returns its complaints.
func (u *patient) selfCheck() (command string, complaints []string, ran bool) {
	units, _ := systemd.Show(u.ctx, u.p["Id"])
	if len(units) != 1 {
		return "", nil, false
	}
	if observe.CheckOf(units[0]) == nil {
		return "", nil, false
	}
	if u.Discreet { // a check may write files, and look names up
		u.miss("The check of its configuration is run only for the person, by `reeve diagnose service %s`.", u.name)
		return "", nil, false
	}
	checked, err := u.sight.Check(u.ctx, units[0])
	command, complaints = checked.Command, u.lines(checked.Output)
	file, _, text := placeIn(complaints)
	// A line that this account's own run of the check blames is at fault, unless only for being closed to it.
	sure := machine.IsClosed(err) && file != "" && len(grep([]string{text}, `(?i)permission denied|not permitted`)) == 0
	switch {
	case !sure && u.failed(err):
		return command, nil, false
	case !checked.Passed && len(complaints) == 0:
		return command, []string{"fails, and does not say why"}, true
	case file == "" && len(grep(complaints, ` /run/`)) > 0 && u.p["RuntimeDirectory"] != "": // which systemd makes at each start
		return command, nil, false
	}
	return command, complaints, true
}

func (u *patient) misconfigured() (Finding, bool) {
	command, complaints, ran := u.selfCheck()
	if len(complaints) == 0 {
		if file, line, text := placeIn(u.said); ran && file != "" && u.p["ActiveState"] == "failed" {
			return u.mended("its configuration had an error").seen(file+":"+line, text).seen(command, "passes now").on(files(file)), true
		} else if ran && u.subject != "" {
			u.well += ", and an error in its configuration (`" + command + "` passes)"
		}
		return Finding{}, false
	}
	if len(grep(complaints, `error while loading shared libraries`)) > 0 { // the check itself could not start
		u.said, u.from = complaints, command
		return u.lacking()
	}
	f := u.down("service-configuration", "its configuration has an error")
	if u.p["ActiveState"] == "active" && !u.looping() {
		f = problem(f.Code, "%s is running, but its configuration has an error, so it cannot reload or start again.", u.name)
	}
	if file, line, text := placeIn(complaints); file != "" {
		return f.seen(file+":"+line, text).on(files(file)).then("Correct that line, then run %s.", u.start()), true
	}
	if errors := grep(complaints, alarming); len(errors) > 0 {
		complaints = errors
	}
	if file := pathIn(complaints[0]); file != "" && u.gone(file) && len(grep(complaints[:1], `(?i)No such file|does not exist`)) > 0 {
		return f.seen(file, "is named there, and does not exist").seen(command, bare(complaints[0])).on(files(file)).
			then("Put it there or correct the path, then run %s.", u.start()), true
	}
	return f.seen(command, first(complaints, 4)...).on(files(pathIn(complaints[0]))).then("Correct that, then run %s.", u.start()), true
}

// lacking is a module, a library, a command or a file that the daemon says it cannot find.
func (u *patient) lacking() (Finding, bool) {
	for _, thing := range wanted.In(strings.Join(u.said, "\n")) {
		if strings.HasPrefix(thing.Name, "/") {
			continue
		}
		f := u.down("service-lacks", "it lacks %s", thing).seen(u.from, last(grep(u.said, regexp.QuoteMeta(thing.Name)), 1)...)
		return u.wanting(f.then("Install that, then run %s.", u.start()), thing), true
	}
	for _, line := range slices.Backward(grep(last(u.said, 8), `(?i)No such file|not found|does not exist|ENOENT|cannot (open|find)|can't open`)) {
		if file := pathIn(line); file != "" && u.gone(file) {
			if folder := path.Dir(file); u.gone(folder) {
				file = folder
			}
			return u.down("service-file-missing", "%s is missing", file).seen(u.from, line).on(files(file)).
				then("Put it there or correct the path, then run %s.", u.start()), true
		} else if file != "" && u.changedSince(file) {
			return u.mended(file+" was missing").seen(u.from, line), true
		}
	}
	return Finding{}, false
}

// blamesFile is for a daemon that has no check of its own, and names a line.
func (u *patient) blamesFile() (Finding, bool) {
	file, line, text := placeIn(last(u.said, 12))
	if file == "" {
		return u.blamesGiven()
	} else if slices.Contains(u.programs("ExecStart"), file) {
		return Finding{}, false
	}
	return u.down("service-configuration", "it finds an error in %s", file).seen(file+":"+line, text).on(files(file)).
		then("Correct that line, then run %s.", u.start()), true
}

// blamesGiven is for one that names only the line, as Redis does, of the file that its unit gives it or of one that this includes.
// It then quotes the line, and says what is wrong.
func (u *patient) blamesGiven() (Finding, bool) {
	said, file := last(u.said, 6), capture(u.p["ExecStart"], ` (/\S+\.conf) `)
	for i := range said {
		line := capture(said[i], `(?i)\bconfig(?:uration)? file,? at line (\d+)`)
		if line == "" || file == "" {
			continue
		}
		what, where, text := file+", or in a file that it includes", "line "+line, strings.TrimLeft(strings.Join(said[i+1:], ": "), "> ")
		if lines, n := strings.Split(u.text(file), "\n"), int(number(line)); n > 0 && n <= len(lines) {
			if quoted := strings.TrimSpace(lines[n-1]); quoted != "" && strings.Contains(text, quoted) {
				what, where = file, file+":"+line
			}
		}
		return u.down("service-configuration", "it finds an error in %s", what).seen(where, text).on(files(file)).
			then("Correct that line, then run %s.", u.start()), true
	}
	return Finding{}, false
}
