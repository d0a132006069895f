// Package systemd holds the stem's operations on units and on the journal, and
// what they rest on. It goes through systemctl, which as root reaches the
// manager even when the system bus is down.
package systemd

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
)

// Running reports whether systemd manages this machine, by the test of sd_booted(3).
func Running() bool {
	info, err := os.Stat("/run/systemd/system")
	return err == nil && info.IsDir()
}

// A Unit is the state of one unit. The words in it are systemd's own.
type Unit struct {
	Name         string   // its real name, with the suffix
	Names        []string // Name and its aliases
	Description  string
	Load         string // "loaded", "not-found", "masked", …
	Active       string // "active", "activating", "inactive", "failed", …
	Sub          string // "running", "exited", "listening", "auto-restart", …
	File         string // "enabled", "disabled", "static", …; empty without a unit file
	Type         string // of a service: "simple", "oneshot", "notify", …
	Result       string // "success", or how it last failed
	Restarts     int    // automatic ones, since it was last started by hand
	MainPID      int
	ControlGroup string        // below /sys/fs/cgroup; empty unless it runs
	Invocation   string        // changes at each start
	Since        time.Duration // when it last became active, on the monotonic clock
	Changed      time.Duration // when its state last changed, likewise
	Queued       bool          // a job, such as the second half of a restart, waits for it
	StopsWith    []string      // the units that stop or restart when it does
	Pulls        []string      // the units that start when it does
	Conflicts    []string      // the units that stop when it starts
	TriggeredBy  []string      // the sockets, timers and paths that start it
	Triggers     []string
	Listen       []string // of a socket: "[::]:22 (Stream)"
	Offline      bool     // it has a network of its own, which nothing outside can reach
	Manual       bool     // it may be started and stopped by hand
	Ends         bool     // its success shuts down or restarts the machine
	Reloads      bool     // it can read its configuration again while it runs

	Fragment         string // its unit file
	Source           string // what that was generated from
	User             string // the account that it starts as, if not root
	Program          string // of its first ExecStart,
	Arguments        string // and that whole line, with its variables
	Environment      []string
	EnvironmentFiles []string
}

// InitScript reports whether the unit stands for a script in /etc/init.d.
func (u Unit) InitScript() bool { return strings.HasPrefix(u.Source, "/etc/init.d/") }

// Exists reports whether systemd knows of such a unit.
func (u Unit) Exists() bool { return u.Load != "not-found" && u.Load != "" }

// Up reports whether the unit runs, or is on its way to running.
func (u Unit) Up() bool {
	return slices.Contains([]string{"active", "activating", "reloading", "refreshing"}, u.Active)
}

// Enabled reports whether the unit is set to start with the machine.
func (u Unit) Enabled() bool { return u.File == "enabled" }

// properties says where each property of `systemctl show` goes.
func properties() map[string]func(*Unit, string) {
	stopsWith := func(u *Unit, v string) { u.StopsWith = append(u.StopsWith, names(v)...) }
	pulls := func(u *Unit, v string) { u.Pulls = append(u.Pulls, names(v)...) }
	conflicts := func(u *Unit, v string) { u.Conflicts = append(u.Conflicts, names(v)...) }
	manual := func(u *Unit, v string) { u.Manual = u.Manual && v != "yes" }
	ends := func(u *Unit, v string) { u.Ends = u.Ends || v != "none" }
	return map[string]func(*Unit, string){
		"Id":             func(u *Unit, v string) { u.Name = v },
		"Names":          func(u *Unit, v string) { u.Names = names(v) },
		"Description":    func(u *Unit, v string) { u.Description = v },
		"LoadState":      func(u *Unit, v string) { u.Load = v },
		"ActiveState":    func(u *Unit, v string) { u.Active = v },
		"SubState":       func(u *Unit, v string) { u.Sub = v },
		"UnitFileState":  func(u *Unit, v string) { u.File = v },
		"Type":           func(u *Unit, v string) { u.Type = v },
		"Result":         func(u *Unit, v string) { u.Result = v },
		"NRestarts":      func(u *Unit, v string) { u.Restarts, _ = strconv.Atoi(v) },
		"MainPID":        func(u *Unit, v string) { u.MainPID, _ = strconv.Atoi(v) },
		"ControlGroup":   func(u *Unit, v string) { u.ControlGroup = v },
		"InvocationID":   func(u *Unit, v string) { u.Invocation = v },
		"Job":            func(u *Unit, v string) { u.Queued = v != "" },
		"TriggeredBy":    func(u *Unit, v string) { u.TriggeredBy = names(v) },
		"Triggers":       func(u *Unit, v string) { u.Triggers = names(v) },
		"PrivateNetwork": func(u *Unit, v string) { u.Offline = v == "yes" },
		"Listen":         func(u *Unit, v string) { u.Listen = append(u.Listen, v) },
		"CanReload":      func(u *Unit, v string) { u.Reloads = v == "yes" },
		"FragmentPath":   func(u *Unit, v string) { u.Fragment = v },
		"SourcePath":     func(u *Unit, v string) { u.Source = v },
		"User":           func(u *Unit, v string) { u.User = v },
		"ExecStart":      (*Unit).setCommand,
		"Environment":    func(u *Unit, v string) { u.Environment = words(v) },
		"EnvironmentFiles": func(u *Unit, v string) {
			file, _, _ := strings.Cut(v, " (ignore_errors=")
			u.EnvironmentFiles = append(u.EnvironmentFiles, file)
		},

		"RequiredBy": stopsWith, "RequisiteOf": stopsWith, "BoundBy": stopsWith,
		"ConsistsOf": stopsWith, "PropagatesStopTo": stopsWith,
		"Requires": pulls, "Wants": pulls, "BindsTo": pulls, "Upholds": pulls,
		"Conflicts": conflicts, "ConflictedBy": conflicts,
		"RefuseManualStart": manual, "RefuseManualStop": manual,
		"SuccessAction": ends,

		"StateChangeTimestampMonotonic": func(u *Unit, v string) { u.Changed, _ = time.ParseDuration(v + "us") },
		"ActiveEnterTimestampMonotonic": func(u *Unit, v string) { u.Since, _ = time.ParseDuration(v + "us") },
	}
}

// setCommand reads "{ path=PROGRAM ; argv[]=WORDS ; ignore_errors=no ; … }".
func (u *Unit) setCommand(value string) {
	if program, rest, ok := strings.Cut(strings.TrimPrefix(value, "{ path="), " ; argv[]="); ok && u.Program == "" {
		u.Program = program
		u.Arguments, _, _ = strings.Cut(rest, " ; ignore_errors=")
	}
}

// words splits a list in which systemctl quotes the items that hold a space or a backslash.
func words(value string) (list []string) {
	for value = strings.TrimSpace(value); value != ""; value = strings.TrimSpace(value) {
		word, rest, _ := strings.Cut(value, " ")
		if quoted, err := strconv.QuotedPrefix(value); err == nil {
			word, _ = strconv.Unquote(quoted)
			rest = value[len(quoted):]
		}
		list, value = append(list, word), rest
	}
	return list
}

// names sorts a list of units.
func names(value string) []string {
	list := words(value)
	slices.Sort(list)
	return list
}

func parseUnits(text string) []Unit {
	set := properties()
	var units []Unit
	for block := range strings.SplitSeq(text, "\n\n") {
		unit := Unit{Manual: true}
		for line := range strings.SplitSeq(block, "\n") {
			if key, value, _ := strings.Cut(line, "="); set[key] != nil {
				set[key](&unit, value)
			}
		}
		if unit.Name != "" {
			units = append(units, unit)
		}
	}
	return units
}

func Systemctl(args ...string) process.Command {
	return process.Command{Program: "systemctl", Args: append([]string{"--no-pager", "--no-ask-password"}, args...)}
}

// Show returns the state of the units named, in that order. A unit that does
// not exist has an entry too. A pattern, such as "*.service", stands for the
// matching units that systemd has in memory. It needs no root.
func Show(ctx context.Context, units ...string) ([]Unit, error) {
	if len(units) == 0 {
		return nil, nil
	}
	wanted := strings.Join(slices.Sorted(maps.Keys(properties())), ",")
	out, err := Systemctl(append([]string{"show", "--all", "--property=" + wanted, "--"}, units...)...).Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot ask systemd about its units: %w", err)
	}
	return parseUnits(string(out)), nil
}

// Dependents returns the running units that would stop or restart along with
// unit, however indirectly.
func Dependents(ctx context.Context, unit Unit) ([]Unit, error) {
	return reach(ctx, unit, func(u Unit) []string { return u.StopsWith }, Unit.Up)
}

// reach follows edges from start, through the units that keep accepts, and
// returns those units by name.
func reach(ctx context.Context, start Unit, edges func(Unit) []string, keep func(Unit) bool) ([]Unit, error) {
	seen := map[string]bool{start.Name: true}
	var found []Unit
	for frontier := []Unit{start}; len(frontier) > 0; {
		var next []string
		for _, unit := range frontier {
			for _, name := range edges(unit) {
				if !seen[name] {
					seen[name], next = true, append(next, name)
				}
			}
		}
		units, err := Show(ctx, next...)
		if err != nil {
			return nil, err
		}
		frontier = slices.DeleteFunc(units, func(u Unit) bool { return !keep(u) })
		found = append(found, frontier...)
	}
	slices.SortFunc(found, func(a, b Unit) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

// logLines is how much of a log or an error message explains a failure.
const logLines = 12

// Log returns the last lines that a unit has logged since a time, or one that says why there are none.
func Log(ctx context.Context, unit string, since time.Time) []string {
	process.Command{Program: "journalctl", Args: []string{"--sync"}, Timeout: 5 * time.Second}.Run(ctx)
	out, err := process.Command{Program: "journalctl", Args: []string{
		"--no-pager", "--quiet", "--output=cat", "--lines=200", "--since=@" + strconv.FormatInt(since.Unix(), 10), "--unit=" + unit,
	}}.Output(ctx)
	if err != nil {
		return []string{fmt.Sprintf("(The log of %s could not be read: %v.)", unit, err)}
	}
	return plain.Tail(string(out), 2*logLines)
}
