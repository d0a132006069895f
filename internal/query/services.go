package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/secret"
	"reeve/internal/core/stem/observe"
	"reeve/internal/machine"
)

// A service is how one unit stands. Its states are in systemd's words.
type service struct {
	machine.Listed
	Load     string    `json:"load"`
	AtBoot   string    `json:"at_boot"`
	Result   string    `json:"result"`
	Since    time.Time `json:"since,omitzero"`
	PID      int       `json:"pid,omitzero"`
	Restarts int       `json:"restarts"`
	File     string    `json:"file,omitempty"`
}

// unit returns the unit that a name means and, where that stands for several, a row for each.
func (a Asker) unit(ctx context.Context, name string) (systemd.Unit, []Row, error) {
	if _, err := action.ParseUnit(name); err != nil {
		return systemd.Unit{}, nil, usage(err)
	}
	u, err := machine.Unit(ctx, name)
	if err != nil || name == u.Name {
		return u, nil, err
	}
	instances := systemd.Instances(ctx, u)
	if u = systemd.Behind(u, instances); len(instances) < 2 {
		return u, nil, nil
	}
	return u, each(instances, func(one systemd.Unit) Row {
		state, tone := stateOf(one)
		return say("%s %s.", one.Name, state).in(tone)
	}), nil
}

func (a Asker) service(ctx context.Context, name string) (v View, err error) {
	if name == "" || name == "failed" || name == "running" {
		return a.services(ctx, name == "running")
	}
	u, instances, err := a.unit(ctx, name)
	if err != nil {
		return v, err
	}
	s := service{
		machine.Listed{Name: u.Name, Active: u.Active, Sub: u.Sub, Description: u.Description},
		u.Load, u.File, u.Result, machine.When(u.Changed), u.MainPID, u.Restarts, u.Fragment,
	}
	state, tone := stateOf(u)
	v.add("", say("%s %s.", u.Name, state).in(tone))
	starts := cmp.Or(map[string]string{"enabled": "yes", "disabled": "no", "static": "only if something needs it"}[u.File], u.File)
	v.add("", slices.Concat(
		detail("What", u.Description),
		detail("Since", plain.Either(s.Since.IsZero(), "", plain.Minute(s.Since))),
		detail("At boot", starts),
		detail("Started by", plain.List(u.TriggeredBy)),
		detail("Process", plain.Either(u.MainPID > 0, strconv.Itoa(u.MainPID), "")),
		detail("Restarts", plain.Either(u.Restarts > 0, strconv.Itoa(u.Restarts), "")),
		detail("File", u.Fragment),
	)...)
	v.add("Instances", instances...)
	log, err := a.log(ctx, &v, observe.Log{Unit: u.Name, Lines: plain.Either(tone == 0, 5, 15)})
	if err != nil {
		v.miss("%s", plain.Sentence(err.Error()))
	}
	v.add("Its log", each(log, logRow)...)
	v.Title, v.Value = u.Name, fields{"service": s, "log": log}
	return v, nil
}

func stateOf(u systemd.Unit) (string, Tone) {
	cause := cmp.Or(map[string]string{
		"exit-code": "it ended with an error", "signal": "it was killed", "core-dump": "it crashed", "timeout": "it took too long",
		"oom-kill": "it was killed for lack of memory", "start-limit-hit": "it was started too often", "watchdog": "it stopped answering",
		"protocol": "it did not come up", "resources": "something that it needs is missing",
	}[u.Result], u.Result)
	switch {
	case u.Active == "failed":
		return "has failed: " + cause, Bad
	case strings.HasPrefix(u.Sub, "auto-restart"):
		return "is down, and about to be started again" + plain.Either(u.Result == "success", "", ": "+cause), Bad
	case u.Load == "masked" && !u.Up():
		return "is not running: it is masked, so nothing can start it", Caution
	case u.Load != "loaded" && !u.Up():
		return "is not running: its unit file has an error", Bad
	case u.Active == "inactive":
		return "is not running", 0
	case u.Active != "active":
		return "is " + cmp.Or(map[string]string{"activating": "starting", "deactivating": "stopping"}[u.Active], u.Active), Caution
	case u.Sub == "exited":
		return "is active: it has done its work, and no process of its own is watched", 0
	}
	return "is " + u.Sub, 0
}

// services lists the units that have failed or keep failing, or else those that run.
func (a Asker) services(ctx context.Context, running bool) (v View, err error) {
	units, err := machine.Units(ctx, plain.Either(running, []string{"running"}, []string{"failed", "auto-restart"})...)
	if running {
		units = slices.DeleteFunc(units, func(u machine.Listed) bool { return !strings.HasSuffix(u.Name, ".service") })
	}
	v.Title, v.Value = "Services", fields{plain.Either(running, "running", "failed"): units}
	v.add(plain.Either(running, "Running", "Failed"), each(units, func(u machine.Listed) Row {
		return row(u.Name, u.Description+plain.Either(u.Sub == "auto-restart", " (about to be started again)", "")).in(plain.Either(running, 0, Bad))
	})...)
	if len(units) == 0 {
		v.add("", row(plain.Either(running, "No service is running.", "No service has failed.")))
	} else if !running {
		v.Notes = append(v.Notes, "`reeve show service NAME` has the log of each.")
	}
	return v, err
}

func (a Asker) logs(ctx context.Context, name string) (v View, err error) {
	filter := observe.Log{Lines: 100, Only: map[string]observe.Sort{"": observe.Warnings, "kernel": observe.Kernel}[name]}
	if filter.Only != "" {
		filter.Boot = new(0)
	} else {
		u, instances, err := a.unit(ctx, name)
		if err != nil {
			return v, err
		}
		filter.Unit = u.Name
		v.add("Instances, each with a log of its own", instances...)
	}
	log, err := a.log(ctx, &v, filter)
	v.Title, v.Value = "The log of "+cmp.Or(filter.Unit, name, "warnings"), fields{"unit": filter.Unit, "log": log}
	switch v.add("", each(log, logRow)...); {
	case len(log) > 0:
	case len(v.unseen) > 0:
		v.add("", row("There is nothing that this account may read."))
	case filter.Only == observe.Warnings:
		v.add("", row("No warning has been logged since the machine started."))
	default:
		v.add("", say("The journal has nothing from %s.", cmp.Or(filter.Unit, "the kernel")))
	}
	return v, err
}

func (a Asker) sight() *machine.Sight { return &machine.Sight{Keeper: a.Keeper} }

// missIfClosed notes what this account could not see, and returns any other error.
func (v *View) missIfClosed(err error) error {
	if !machine.IsClosed(err) {
		return err
	}
	v.miss("%s", plain.Sentence(err.Error()))
	return nil
}

func logRow(e machine.Entry) Row {
	return row(e.Time.Local().Format("Jan 02 15:04:05") + " " + e.Source + ": " + e.Text).in(Quote)
}

// log returns an entry for each line, scrubbed and safe to show.
func (a Asker) log(ctx context.Context, v *View, filter observe.Log) ([]machine.Entry, error) {
	records, err := a.sight().Log(ctx, filter)
	if err = v.missIfClosed(err); err != nil {
		return nil, err
	}
	entries := each(records, machine.EntryOf)
	text := numbered(entries)
	if clean, err := a.Keeper.ScrubValues(ctx, text); err == nil {
		text = clean
	} else if a.Audience != Person {
		return nil, fmt.Errorf("cannot check the log for registered secrets: %w", err)
	} else {
		v.Notes = append(v.Notes, "Only known shapes of secret were removed, as this account cannot read the registered ones.")
	}
	return unnumbered(secret.Scrub(text), entries), nil
}

// numbered makes one text of a log, since a private key runs over many entries
// and is scrubbed whole. Each line begins with its entry's number and its source.
func numbered(entries []machine.Entry) string {
	var text strings.Builder
	for i, e := range entries {
		for line := range strings.Lines(e.Text) {
			fmt.Fprintf(&text, "%d %s\t%s\n", i, plain.Line(e.Source), strings.TrimSuffix(line, "\n"))
		}
	}
	return text.String()
}

// unnumbered reads back the lines that are left, and cuts each only now that no secret can be cut in two.
func unnumbered(text string, entries []machine.Entry) (lines []machine.Entry) {
	const maxLines = 300
	at := 0
	for line := range strings.Lines(text) {
		head, rest, whole := strings.Cut(line, "\t")
		number, source, _ := strings.Cut(head, " ")
		if i, err := strconv.Atoi(number); err == nil && whole && i >= 0 && i < len(entries) {
			at, line = i, rest
		} else {
			source = ""
		}
		if line = plain.Clip(line, 1000); line != "" {
			lines = append(lines, machine.Entry{Time: entries[at].Time, Source: plain.Clip(source, 64), Priority: entries[at].Priority, Text: line})
		}
	}
	return lines[max(len(lines)-maxLines, 0):]
}

func (a Asker) ports(ctx context.Context, subject string) (v View, err error) {
	digits, protocol, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(subject), ":"), "/")
	port, notNumber := strconv.Atoi(digits)
	if notNumber == nil && (port < 1 || port > 65535) {
		return v, fault.Usage("there is no port %d: they go from 1 to 65535", port)
	}
	all, err := a.sight().Listeners(ctx, func(l machine.Listener) bool {
		return notNumber != nil || l.Port == port && (protocol == "" || l.Protocol == protocol)
	})
	nameless := func(l machine.Listener) bool { return l.PID == 0 }
	if err == nil && slices.ContainsFunc(all, nameless) {
		v.miss("Some sockets belong to the kernel, or to a process that is out of sight.")
	}
	err = v.missIfClosed(err)
	if notNumber != nil {
		all = slices.DeleteFunc(all, func(l machine.Listener) bool { return !strings.Contains(strings.ToLower(l.Program+" "+l.Unit), digits) })
	}
	v.Value = fields{"listeners": all}
	v.add("", each(all, func(l machine.Listener) Row {
		reach := plain.Either(l.Address.IsLoopback(), " (this machine only)", plain.Either(l.Address.IsUnspecified(), " (every address)", ""))
		who := "a program of " + l.Account + "'s"
		if !nameless(l) {
			who = fmt.Sprintf("%s (process %d, %s)", l.Program, l.PID, cmp.Or(l.Unit, l.Account))
		}
		return row(fmt.Sprintf("%d/%s", l.Port, l.Protocol), l.Address.String()+reach, who)
	})...)
	switch {
	case len(all) > 0:
	case notNumber == nil:
		v.add("", say("Nothing listens on port %s.", strings.TrimPrefix(subject, ":")))
	default:
		v.add("", row(plain.Either(subject == "", "Nothing listens on any port.", "No program named "+subject+" is seen to listen.")))
	}
	return v, err
}
