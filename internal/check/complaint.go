package check

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/account"
	"reeve/internal/base/process"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/stem/systemd"
)

// These are the causes that are read from a daemon's own words: the C library's error texts, and places in files.

// alarming matches a line that tells of an error.
const alarming = `(?i)\b(\w*error|fatal|failed|failure|cannot|can't|could not|couldn't|unable|invalid|denied|refused|panic|emerg|alert|crit)\b`

// readOwnLog adds the end of a log file that the daemon wrote to in its last run.
func (u *patient) readOwnLog() {
	if u.Discreet { // the owner's fences may protect them
		return
	}
	stem, _, _ := strings.Cut(u.name, "@")
	for _, name := range u.glob("/var/log/"+stem+"/error.log", "/var/log/"+stem+".log", "/var/log/"+stem+"/*.log") {
		// The folder may be the daemon's to write in, so a link there is not followed.
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.ModTime().Before(u.began()) {
			continue
		}
		if end := last(u.lines(tail(name)), 6); len(grep(end, alarming)) > 0 {
			u.said, u.from = end, name
			return
		}
	}
}

// tail returns the whole lines of a file's last 64 KiB.
func tail(name string) string {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, whole := file.Seek(-64<<10, io.SeekEnd)
	data, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	if whole == nil {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return string(data)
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
		regexp.MustCompile(`(?i)(?:\b(?:in|at|parsing|file) )?[\["']?` + name + `["']?(?::|\(|[:,]? +(?:(?:on|at|near|on or before) )?line:? )(\d+)\b[\])]?(?::[\d-]+)?`),
		regexp.MustCompile(`(?i)(?:\b(?:on|at) )?line (\d+) (?:of|in) (?:file )?["']?` + name + `["']?`),
	}
	for i, said := range lines {
		for form, re := range forms {
			m := re.FindStringSubmatch(said)
			if m == nil || matches(path.Base(m[1+form]), "*.py", "*.js", "*.go", "*.c", "*.rs") || regexp.MustCompile(`(?i)\bwarn(ing)?\b|deprecated`).MatchString(said) {
				continue
			} else if _, err := os.Stat(m[1+form]); os.IsNotExist(err) {
				continue
			}
			text = strings.Trim(strings.Replace(said, m[0], "", 1), " :")
			if strings.HasSuffix(said, ":") && i+1 < len(lines) {
				text = lines[i+1]
			}
			// What comes before a level in brackets is a time or a name, and a process's number may follow it.
			return m[1+form], m[2-form], regexp.MustCompile(`^.*\[(?i:emerg|alert|error|crit)\]\s*(\d+#\d+:|\(\d+\) :[a-z :]*:)?\s*`).ReplaceAllString(text, "")
		}
	}
	return "", "", ""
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
	argv := systemd.CheckOf(units[0])
	if argv == nil {
		return "", nil, false
	} else if path.Base(argv[0]) == "postfix" { // its check also repairs
		argv = []string{"postconf", "-n"}
	}
	if u.Discreet { // a check may write files, and look names up
		u.miss("The check of its configuration is run only for the person, by `reeve diagnose service %s`.", u.name)
		return "", nil, false
	}
	if name := units[0].User; name != "" && os.Geteuid() != 0 {
		if owner, err := account.Named(name); err != nil || owner.UID != 0 && owner.UID != uint32(os.Geteuid()) {
			u.miss("`%s`, the check of its configuration, must run as %s, which needs root.", systemd.Spell(argv), name)
			return "", nil, false
		}
	}
	var printed, errs bytes.Buffer
	c := process.Command{Program: argv[0], Args: argv[1:], Stdout: &printed, Stderr: &errs, Timeout: 20 * time.Second}
	if units[0].User != "" && os.Geteuid() == 0 { // the configuration may be that account's to write, and can name code to load
		owner, err := account.Named(units[0].User)
		if err == nil {
			c.As, err = owner.Credential()
		}
		if u.failed(err) {
			return "", nil, false
		}
	}
	command, err := systemd.Spell(argv), c.Run(u.ctx)
	if _, refused := errors.AsType[*process.ExitError](err); !refused {
		return command, nil, !u.failed(err)
	}
	complaints = u.lines(errs.String() + "\n" + printed.String())
	file, _, text := placeIn(complaints)
	switch denied := `(?i)permission denied|not permitted`; {
	case os.Geteuid() != 0 && (file == "" || len(grep([]string{text}, denied)) > 0):
		u.miss("`%s`, the check of its configuration, needs root.", command)
		return command, nil, false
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
	if file == "" || slices.Contains(u.programs("ExecStart"), file) {
		return Finding{}, false
	}
	return u.down("service-configuration", "it finds an error in %s", file).seen(file+":"+line, text).on(files(file)).
		then("Correct that line, then run %s.", u.start()), true
}
