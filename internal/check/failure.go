package check

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/machine"
)

// These are the causes of a failure that systemd and the kernel report, whatever the daemon.

func (u *patient) killedForMemory() (Finding, bool) {
	f := u.down("service-memory", "it was killed for lack of memory").seen("systemd", "its result is oom-kill").
		then("`reeve show memory` shows what uses it. Make room, then run %s.", u.start())
	if limit := u.p.Number("MemoryMax"); limit > 0 {
		f = f.seen(u.p["Id"], "MemoryMax="+size(limit)).then("Raise its limit with `sudo systemctl edit %s`, then run %s.", u.name, u.start())
	}
	return f, u.p["Result"] == "oom-kill"
}

// steps are the exit statuses of systemd.exec(5), each with what systemd could not do before the program ran.
func steps() map[int64]string {
	return map[int64]string{
		200: "enter its working folder", 201: "set its priority", 202: "set up its file descriptors", 203: "run its program",
		204: "get memory", 205: "set its limits", 208: "set up its input", 209: "open its output", 210: "enter its root folder",
		214: "set its scheduling", 215: "bind it to those processors", 216: "take its group", 217: "take its account",
		218: "set its capabilities", 219: "set up its control group", 222: "open its error output", 224: "open its PAM session",
		225: "set up its network", 226: "set up the folders that it sees", 228: "set its system call filter",
		229: "set its SELinux context", 231: "set its AppArmor profile", 233: "make its runtime folder", 235: "give its socket an owner",
		238: "make its state folder", 239: "make its cache folder", 240: "make its log folder", 241: "make its configuration folder",
		243: "load its credentials",
	}
}

// unprepared is a failure before the unit's program ran.
func (u *patient) unprepared() (Finding, bool) {
	how, status := u.ending()
	step := grep(slices.Concat(u.said, u.told), `(?i)failed (at step|to (load|spawn|run|set up|determine|open|create))`)
	if u.p["Result"] == "resources" {
		for line := range strings.Lines(u.p["EnvironmentFiles"]) {
			if file := capture(line, `^(.*) \(ignore_errors=no`); file != "" && u.gone(file) {
				return u.down("service-file-missing", "its environment file %s is missing", file).seen(u.p["Id"], "EnvironmentFile="+file).
					on(files(file)).then("Make that file, then run %s.", u.start()), true
			}
		}
	}
	if how != "exited" || steps()[status] == "" {
		return Finding{}, false
	}
	f := u.down("service-setup", "systemd could not %s", steps()[status]).then("`systemctl cat %s` shows the setting. Correct it, then run %s.", u.name, u.start())
	folder, mended := strings.TrimPrefix(u.p["WorkingDirectory"], "!"), false
	switch status {
	case 200:
		if f = f.seen(u.p["Id"], "WorkingDirectory="+folder); u.gone(folder) {
			f = u.down("service-file-missing", "its working folder %s is missing", folder).then("Make that folder, then run %s.", u.start())
		} else {
			f, mended = u.modes(f, folder), len(grep(step, `No such file`)) > 0
		}
	case 203:
		if cause, wrong := u.unrunnable(); wrong {
			f = cause
		} else {
			mended = u.changedSince(u.programs("ExecStartPre", "ExecStart")...)
		}
	case 216:
		for _, group := range strings.Fields(u.p["Group"] + " " + u.p["SupplementaryGroups"]) {
			if _, err := u.ask("getent", "group", "--", group); err != nil {
				f = u.down("service-account", "its group %s does not exist", group).then("Run `sudo groupadd --system %s`, then %s.", group, u.start())
			}
		}
	case 217:
		if _, err := account.Named(u.p["User"]); err != nil {
			f = u.down("service-account", "its account %s does not exist", u.p["User"]).seen(u.p["Id"], "User="+u.p["User"]).
				then("Run `sudo useradd --system %s`, then %s.", u.p["User"], u.start())
		} else {
			mended = u.changedSince("/etc/passwd")
		}
	}
	if mended {
		f = u.mended("systemd could not " + steps()[status])
	}
	return f.seen("systemd", fmt.Sprintf("exit status %d", status)).seen("systemd", first(step, 2)...), true
}

// changedSince reports whether any of the files, or its mode, is newer than the failure.
func (u *patient) changedSince(paths ...string) bool {
	failure := machine.When(u.p.Moment("StateChange"))
	return !u.looping() && slices.ContainsFunc(paths, func(path string) bool {
		var stat unix.Stat_t
		return unix.Stat(path, &stat) == nil && stat.Ctim.Sec > failure.Unix()
	})
}

// mended is the finding for a unit that is still down from a cause that may be gone.
func (u *patient) mended(cause string) Finding {
	return u.down("service-not-restarted", "%s when it last started, but that has changed since", cause).
		then("%s tries again.", u.start()).fix(control(u.verb(), u.p["Id"]))
}

// unrunnable looks at the unit's programs as they are now.
func (u *patient) unrunnable() (Finding, bool) {
	var folders []string
	if u.p["RootDirectory"]+u.p["RootImage"] != "" {
		return Finding{}, false
	} else if list := capture(u.p["Environment"], `LD_LIBRARY_PATH=([^\s"]+)`); list != "" {
		folders = filepath.SplitList(list)
	}
	for _, program := range u.programs("ExecStartPre", "ExecStart") {
		if found, err := process.Find(program); !filepath.IsAbs(program) && err == nil {
			program = found
		}
		o, wrong := u.obstacle(program, folders)
		ownPath := strings.Contains(" "+u.p["Environment"], " PATH=") || u.p["EnvironmentFiles"] != "" // on which env may find an interpreter
		if ownPath && o.Code == "program-interpreter" && o.lacks.Kind == wanted.Command && u.p.Number("ExecMainStatus") != 127 && u.p.Number("ExecMainStatus") != 203 {
			continue
		} else if wrong {
			f := u.down("service-"+o.Code, "%s", o.Cause).on(o.about)
			f.Evidence, f.lacks, f.Fix = o.Evidence, o.lacks, o.Fix
			return f.then("%s Then run %s.", o.Remedy, u.start()), true
		}
	}
	return Finding{}, false
}

// modes adds the owner and mode of a path or, where it is not there, of the nearest folder above that is. It also adds
// any folder above that is closed to others.
func (s *survey) modes(f Finding, path string) Finding {
	for nearest := true; filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && (nearest || info.Mode()&1 == 0) {
			uid := info.Sys().(*syscall.Stat_t).Uid
			who, _ := account.Lookup(uid)
			f, nearest = f.seen(path, fmt.Sprintf("belongs to %s, with mode %04o", cmp.Or(who.Name, fmt.Sprint(uid)), info.Mode().Perm())), false
		}
	}
	return f
}

func (u *patient) portTaken() (Finding, bool) {
	said := slices.Concat(u.said, u.told)
	lines := grep(said, `(?i)address (already )?in use|EADDRINUSE|port .*(already )?in use`)
	if len(lines) == 0 {
		return Finding{}, false
	}
	listeners, err := u.sight.Listeners(u.ctx, func(machine.Listener) bool { return true })
	u.failed(err)
	// The port is on that line, or near it, or else among the unit's own settings.
	settings := capture(u.p["ExecStart"], `argv\[\]=(.*?) ; ignore`) + " " + u.p["Environment"] + " " + u.p["Listen"]
	noise := regexp.MustCompile(`\d\d:\d\d:\d\d|\d+\.\d+\.\d+\.\d+|\[\d+\]|\(\d+[:)]|Errno \d+|line \d+`)
	for _, text := range []string{strings.Join(lines, " "), strings.Join(grep(said, `(?i)bind|listen|port`), " "), settings} {
		for _, digits := range regexp.MustCompile(`\b\d{2,5}\b`).FindAllString(noise.ReplaceAllString(text, " "), -1) {
			at := slices.IndexFunc(listeners, func(l machine.Listener) bool { return int64(l.Port) == number(digits) && l.Unit != u.p["Id"] })
			if at >= 0 {
				return u.rival(listeners[at]).seen(u.from, first(lines, 1)...), true
			}
		}
	}
	if port := capture(noise.ReplaceAllString(lines[0], " "), `(?i)(?::|port )(\d{2,5})\b`); port != "" && (err == nil || machine.IsClosed(err)) {
		return u.mended("port "+port+" was in use").seen(u.from, lines[0]), true
	}
	return u.down("service-port", "the address that it listens on is in use").seen(u.from, lines[0]).
		then("`reeve show ports` shows who listens. Free the port, then run %s.", u.start()), true
}

func (u *patient) rival(l machine.Listener) Finding {
	who, unit := l.Program, strings.TrimSuffix(l.Unit, ".service")
	if l.PID == 0 {
		who = "a program of " + l.Account + "'s"
	}
	f := u.down("service-port", "port %d is in use by %s", l.Port, cmp.Or(unit, who)).
		seen(fmt.Sprintf("%d/%s", l.Port, l.Protocol), "is held by "+who+plain.Either(l.PID == 0, "", fmt.Sprintf(" (process %d)", l.PID)))
	if unit == "" {
		return f.then("End that program or give one of them another port, then run %s.", u.start())
	}
	units, _ := machine.ReadProperties(u.ctx, l.Unit)
	for _, p := range units {
		f = f.on(u.admit(p, 0).concerns())
	}
	return f.then("Give one of them another port, or run `reeve stop %s` and then %s.", unit, u.start()).
		fix(control(action.Stop, l.Unit), control(u.verb(), u.p["Id"]))
}

// ended is the verdict where nothing more exact is known: how it ended, and its last words.
func (u *patient) ended() (Finding, bool) {
	how, status := u.ending()
	words := last(grep(u.said, alarming), 4)
	if len(words) == 0 {
		words = last(u.said, 4)
	}
	f := u.down(plain.Either(u.looping(), "service-crash-loop", "service-failed"), "it ended with status %d", status)
	remedy := "`reeve show logs %s` has its log. Mend the cause, then run %s."
	switch result, signal := u.p["Result"], unix.SignalName(syscall.Signal(status)); {
	case result == "timeout":
		f = u.down("service-timeout", "it did not %s in time", plain.Either(len(grep(u.told, `(?i)stop.* timed out`)) > 0, "stop", "become ready")).
			seen(u.p["Id"], "Type="+u.p["Type"]+", TimeoutStartSec="+u.p["TimeoutStartUSec"])
	case result == "watchdog":
		f = u.down("service-watchdog", "it stopped answering systemd's watchdog")
	case result == "protocol":
		f = u.down("service-protocol", "it did not start in the way that its unit says").seen(u.p["Id"], "Type="+u.p["Type"]).
			seen("PIDFile", u.p["PIDFile"])
	case result == "start-limit-hit" && (status == 0 || signal == "SIGTERM"): // by which a restart ends it
		f = u.down("service-start-limit", "it was started too often in a short time")
		remedy = "Run `sudo systemctl reset-failed %s`, then %s."
	case signal == "SIGSYS" && how != "exited":
		f = u.down("service-sandbox", "it made a system call that its unit forbids").seen("systemd", "it was ended by SIGSYS")
	case signal == "SIGKILL" && how != "exited":
		f = u.down("service-killed", "something killed it with SIGKILL").fix(control(u.verb(), u.p["Id"]))
		remedy = "`reeve diagnose crashes` tells whether memory ran out, and `reeve show logs %s` has its log. %s starts it again."
	case how == "killed" || how == "dumped":
		f = u.down("service-crashed", "it crashed with %s", cmp.Or(signal, fmt.Sprint("signal ", status)))
	case status == 0:
		f = u.down("service-failed", "its result is %s", result)
	case len(words) > 0:
		f = u.down(f.Code, "it ended with status %d, saying %q", status, words[len(words)-1])
	}
	return f.seen(u.from, words...).seen("systemd", last(grep(u.told, alarming+`|exited|timed out`), 2)...).
		seen(u.p["Id"], "its result is "+u.p["Result"]).then(remedy, u.name, u.start()), true
}
