package apt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"
	"syscall"
	"time"

	"reeve/internal/core/account"
	"reeve/internal/core/action"
	"reeve/internal/core/capability"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/process"
	control "reeve/internal/core/stem/systemd"
)

// A setting is something on the machine, other than a package, that is on or off.
type setting struct {
	Kind    kind   `json:"kind"`
	Name    string `json:"name"`
	Account string `json:"account,omitempty"`
}

type kind string

const (
	held    kind = "held"    // the package Name is on hold
	opened  kind = "opened"  // the package behind the group Name lets its members in
	member  kind = "member"  // Account is in the group Name
	enabled kind = "enabled" // the unit Name starts with the machine
	running kind = "running" // the unit Name runs
)

// A flip turns a setting on or off, from the other.
type flip struct {
	setting
	On bool `json:"on"`
}

// A question is one by which a package learns whether to make its group.
type question struct{ pkg, name, program string }

func questionFor(group string) (question, bool) {
	return question{"wireshark-common", "wireshark-common/install-setuid", "/usr/bin/dumpcap"}, group == "wireshark"
}

func (f flip) check() error {
	_, listed := capability.LookupGroup(f.Name)
	_, asked := questionFor(f.Name)
	switch f.Kind {
	case held:
		return checkID(f.Name)
	case opened:
		listed = asked
	case member:
		listed = listed && madeOf(f.Account, lower+upper+digits+"._-@$") && f.Account[0] != '-'
	case enabled, running:
		listed = slices.ContainsFunc(capability.All(), func(row capability.Row) bool { return slices.Contains(row.Debian.Units, f.Name) })
	default:
		listed = false
	}
	if !listed {
		return fmt.Errorf("%.20q for %.60q is not a setting that reeve changes", f.Kind, f.Name)
	}
	return nil
}

// normal reports whether a person's account has that name.
func normal(name string) bool {
	a, err := account.Named(name)
	return err == nil && a.Normal()
}

// on reads the setting from the machine.
func (s setting) on(ctx context.Context, db *database) (bool, error) {
	switch s.Kind {
	case held:
		return db.installed[s.Name].held(), nil
	case enabled, running:
		unit, err := showUnit(ctx, s.Name)
		return s.Kind == enabled && unit.Enabled() || s.Kind == running && unit.Up(), err
	}
	group, err := user.LookupGroup(s.Name)
	if err != nil {
		return false, nil // its package has yet to make it
	}
	if s.Kind == opened {
		q, _ := questionFor(s.Name)
		info, err := os.Stat(q.program)
		return err == nil && fmt.Sprint(info.Sys().(*syscall.Stat_t).Gid) == group.Gid, nil
	}
	a, err := account.Named(s.Account)
	if errors.Is(err, account.ErrUnknown) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	groups, err := a.Groups()
	return slices.ContainsFunc(groups, func(gid uint32) bool { return fmt.Sprint(gid) == group.Gid }), err
}

// showUnit gives the zero Unit where systemd does not run.
func showUnit(ctx context.Context, name string) (systemd.Unit, error) {
	if !systemd.Running() {
		return systemd.Unit{}, nil
	}
	units, err := systemd.Show(ctx, name)
	if err != nil || len(units) != 1 {
		return systemd.Unit{}, err
	}
	return units[0], nil
}

// verb is what systemd is asked, for a flip of a unit.
func (f flip) verb() action.Verb {
	switch {
	case f.Kind == enabled && f.On:
		return action.Enable
	case f.Kind == enabled:
		return action.Disable
	case f.On:
		return action.Start
	}
	return action.Stop
}

// make brings the setting to the flip's state, unless it is there. It runs in the stem, under the lock.
func (f flip) make(ctx context.Context, db *database, report host.Report) error {
	if on, err := f.on(ctx, db); err != nil || on == f.On {
		return err
	}
	switch f.Kind {
	case held:
		return choose(ctx, db, either(f.On, "hold", "install"), f.Name)
	case member:
		if f.On && !normal(f.Account) {
			return fmt.Errorf("%s is not a person's account", f.Account)
		}
		// Some groups come from a package, such as udev, that a small machine lacks. It will use this one.
		if _, missing := user.LookupGroup(f.Name); missing != nil {
			if err := (process.Command{Program: "groupadd", Args: []string{"--system", f.Name}}).Run(ctx); err != nil {
				return err
			}
		}
		return process.Command{Program: "gpasswd", Args: []string{either(f.On, "--add", "--delete"), f.Account, f.Name}}.Run(ctx)
	case opened:
		q, _ := questionFor(f.Name)
		answer := strings.NewReader(fmt.Sprintln(q.pkg, q.name, "boolean", f.On))
		if err := (process.Command{Program: "debconf-set-selections", Stdin: answer}).Run(ctx); err != nil {
			return err
		}
		return process.Command{Program: "dpkg-reconfigure", Args: []string{q.pkg}, Env: unattended(), Timeout: time.Hour}.Run(ctx)
	}
	unit, err := action.ParseUnit(f.Name)
	op := control.Control{Steps: []control.Step{{Unit: unit, Verb: f.verb()}}}
	if err = errors.Join(err, op.Validate()); err == nil {
		_, err = op.Perform(ctx, report)
	}
	return err
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
