// Package grant is what a capability comes to on Debian besides its packages: groups that
// accounts join, and units that run. It reads each of those, and has the operation that sets them.
package grant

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

	"reeve/internal/base/account"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/capability"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/systemd"
)

// An Item is something on the machine, other than a package, that is on or off.
type Item struct {
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	Account string `json:"account,omitempty"`
}

// A Kind says what it means for an item to be on.
type Kind string

// The kinds.
const (
	Opened  Kind = "opened"  // the package behind the group Name lets its members in
	Member  Kind = "member"  // Account is in the group Name
	Enabled Kind = "enabled" // the unit Name starts with the machine
	Running Kind = "running" // the unit Name runs
)

// A Toggle turns an item on or off, from the other.
type Toggle struct {
	Item
	On bool `json:"on"`
}

// Set is the operation that makes toggles, in order. It ends at the first that fails.
type Set struct {
	Toggles []Toggle `json:"toggles"`
}

const maxToggles = 20000

func (*Set) Name() string { return "grant.set" }

func (s *Set) Validate() error {
	if len(s.Toggles) > maxToggles {
		return fmt.Errorf("it takes at most %d items", maxToggles)
	}
	for _, t := range s.Toggles {
		if err := t.Check(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) Perform(ctx context.Context, report operation.Report) (any, error) {
	for _, t := range s.Toggles {
		if err := t.Make(context.WithoutCancel(ctx), []string{"DEBIAN_FRONTEND=noninteractive", "HOME=/root", "LC_ALL=C.UTF-8"}, report); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// A Question is one by which a package learns whether to make its group.
type Question struct {
	pkg, name string
	Program   string // that the group may then use
}

// QuestionFor returns the question behind a group, if there is one.
func QuestionFor(group string) (Question, bool) {
	return Question{"wireshark-common", "wireshark-common/install-setuid", "/usr/bin/dumpcap"}, group == "wireshark"
}

// Check accepts only the groups and the units of the capability table.
func (i Item) Check() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@$"
	_, listed := capability.LookupGroup(i.Name)
	switch i.Kind {
	case Opened:
		_, listed = QuestionFor(i.Name)
	case Member:
		listed = listed && len(i.Account) <= 255 && plain.MadeOf(i.Account, allowed) && i.Account[0] != '-'
	case Enabled, Running:
		listed = slices.ContainsFunc(capability.All(), func(row capability.Row) bool { return slices.Contains(row.Debian.Units, i.Name) })
	default:
		listed = false
	}
	if !listed {
		return fmt.Errorf("%.20q for %.60q is not a setting that reeve changes", i.Kind, i.Name)
	}
	return nil
}

// Normal reports whether a person's account has that name.
func Normal(name string) bool {
	a, err := account.Named(name)
	return err == nil && a.Normal()
}

// Read reports whether the item is on. It needs no root.
func (i Item) Read(ctx context.Context) (bool, error) {
	if i.Kind == Enabled || i.Kind == Running {
		unit, err := i.Unit(ctx)
		return i.Kind == Enabled && unit.Enabled() || i.Kind == Running && unit.Up(), err
	}
	group, err := user.LookupGroup(i.Name)
	if err != nil {
		return false, nil // its package has yet to make it
	}
	if i.Kind == Opened {
		q, _ := QuestionFor(i.Name)
		info, err := os.Stat(q.Program)
		return err == nil && fmt.Sprint(info.Sys().(*syscall.Stat_t).Gid) == group.Gid, nil
	}
	a, err := account.Named(i.Account)
	if errors.Is(err, account.ErrUnknown) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	groups, err := a.Groups()
	return slices.ContainsFunc(groups, func(gid uint32) bool { return fmt.Sprint(gid) == group.Gid }), err
}

// Unit is the state of the item's unit, and zero where systemd does not run.
func (i Item) Unit(ctx context.Context) (systemd.Unit, error) {
	if !systemd.Running() {
		return systemd.Unit{}, nil
	}
	units, err := systemd.Show(ctx, i.Name)
	if err != nil || len(units) != 1 {
		return systemd.Unit{}, err
	}
	return units[0], nil
}

// Verb is what systemd is asked, for the toggle of a unit.
func (t Toggle) Verb() ident.Verb {
	switch {
	case t.Kind == Enabled && t.On:
		return ident.Enable
	case t.Kind == Enabled:
		return ident.Disable
	case t.On:
		return ident.Start
	}
	return ident.Stop
}

// Make brings the item to the toggle's state, unless it is there. A package's script runs in env.
func (t Toggle) Make(ctx context.Context, env []string, report operation.Report) error {
	if on, err := t.Read(ctx); err != nil || on == t.On {
		return err
	}
	switch t.Kind {
	case Member:
		if t.On && !Normal(t.Account) {
			return fmt.Errorf("%s is not a person's account", t.Account)
		}
		// Some groups come from a package, such as udev, that a small machine lacks. It will use this one.
		if _, missing := user.LookupGroup(t.Name); missing != nil {
			if err := (process.Command{Program: "groupadd", Args: []string{"--system", t.Name}}).Run(ctx); err != nil {
				return err
			}
		}
		option := map[bool]string{true: "--add", false: "--delete"}[t.On]
		return process.Command{Program: "gpasswd", Args: []string{option, t.Account, t.Name}}.Run(ctx)
	case Opened:
		q, _ := QuestionFor(t.Name)
		answer := strings.NewReader(fmt.Sprintln(q.pkg, q.name, "boolean", t.On))
		if err := (process.Command{Program: "debconf-set-selections", Stdin: answer}).Run(ctx); err != nil {
			return err
		}
		return process.Command{Program: "dpkg-reconfigure", Args: []string{q.pkg}, Env: env, Timeout: time.Hour}.Run(ctx)
	}
	unit, err := ident.ParseUnit(t.Name)
	control := systemd.Control{Steps: []systemd.Step{{Unit: unit, Verb: t.Verb()}}}
	if err = errors.Join(err, control.Validate()); err == nil {
		_, err = control.Perform(ctx, report)
	}
	return err
}
