// Package access has the drivers of the ways into a machine: ufw and SSH's
// drop-ins on Debian, and on every host the watch over the caller's own way in.
package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/access"
)

// Settings lists those that this package looks after.
func Settings() []ident.SystemSetting {
	return []ident.SystemSetting{ident.Firewall, ident.PasswordLogin, ident.RootLogin}
}

// A draft is a part in the making.
type draft struct {
	host.Request
	stem.Ways // as the steps so far leave them
	detail
	facts host.Facts

	settings map[ident.SystemSetting]string // that are asked for
	ports    map[ident.Port]bool            // likewise, and whether open
	dropped  []ident.Port                   // that leave the genome
	undone   detail
}

func (d driver) Plan(ctx context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	next := draft{Request: r}
	if err := next.gather(); err != nil {
		return nil, err
	}
	_, switched := next.settings[ident.Firewall]
	firewall := switched || len(next.ports)+len(next.dropped)+len(next.undone.Rules) > 0 || next.undone.Firewall != nil || removes(r.Planned, "ufw")
	if !firewall && len(next.settings)+len(next.undone.Logins) == 0 {
		if slices.ContainsFunc(genome.Diff(r.Before, r.After), func(d genome.Difference) bool { return d.Section == "ports" }) {
			return &host.Plan{Genome: r.After}, nil
		}
		return nil, nil
	}
	err := d.stem.Do(ctx, &stem.Survey{Caller: r.Caller, SSH: true, Firewall: firewall}, &next.Ways, nil)
	if err == nil {
		err = next.planLogins()
	}
	if err == nil && firewall {
		err = next.planFirewall()
	}
	if err != nil {
		return nil, err
	}
	next.facts.Access = !next.facts.Empty()
	// What needs a package's programs comes before that package goes.
	part := &host.Plan{Facts: next.facts, Genome: next.After, Early: removes(r.Planned, "ufw")}
	part.Detail, err = next.detail.encode()
	return part, err
}

// gather finds what a request asks of this driver. Other drift is left for a sync.
func (d *draft) gather() (err error) {
	d.settings, d.ports = map[ident.SystemSetting]string{}, map[ident.Port]bool{}
	if d.Undoing != nil {
		d.undone, err = decode(d.Undoing.Plan)
		return err
	}
	if d.Action == nil {
		for _, name := range Settings() {
			if entry, set := d.After.Settings[name]; set {
				d.settings[name] = entry.Value
			}
		}
		d.dropped = sets.Without(sets.Keys(d.Before.Ports), sets.Keys(d.After.Ports))
	}
	for _, a := range action.Each(d.Action) {
		if set, ok := a.(action.Set); ok && slices.Contains(Settings(), set.Setting) {
			d.settings[set.Setting] = set.Value
		}
	}
	for port, entry := range d.After.Ports {
		if d.Action == nil || d.settings[ident.Firewall] == "on" || Names(d.Action, port) {
			d.ports[port] = !entry.Closed
		}
	}
	return nil
}

// Names reports whether a request opens or closes a port in so many words.
func Names(asked action.Action, port ident.Port) bool {
	return slices.ContainsFunc(action.Each(asked), func(a action.Action) bool {
		p, ok := a.(action.Port)
		return ok && slices.Contains(p.Ports(), port)
	})
}

func (d *draft) warn(format string, args ...any) {
	d.facts.Warnings = append(d.facts.Warnings, fmt.Sprintf(format, args...))
}

func adds(f host.Facts, patterns ...string) bool    { return among(f.Add, patterns) }
func removes(f host.Facts, patterns ...string) bool { return among(f.Remove, patterns) }

func among(packages []host.Package, patterns []string) bool {
	return slices.ContainsFunc(packages, func(p host.Package) bool {
		name, _, _ := strings.Cut(p.Name, ":") // of any architecture
		return sets.Matches(name, patterns...)
	})
}

func (d *draft) planLogins() error {
	if len(d.undone.Logins) > 0 && d.SSH.Invalid != "" && !removes(d.Planned, "openssh-server") {
		return fault.Failed("cannot undo a setting of SSH's: sshd rejects its configuration as it is: %s", d.SSH.Invalid).
			Then("Correct that first.").Unchanged()
	}
	for _, was := range slices.Backward(d.undone.Logins) {
		d.setLogin(was.Back.Setting, was.Back.Value)
	}
	for _, name := range []ident.SystemSetting{ident.PasswordLogin, ident.RootLogin} {
		value, asked := d.settings[name]
		switch {
		case !asked:
			continue
		case !d.SSH.Installed && !adds(d.Planned, "openssh-server"):
			return fault.Failed("cannot turn %s %s: this machine has no SSH server", name.Noun(), value).
				Then("`reeve set up an SSH server` installs one.").Unchanged()
		case d.SSH.Invalid != "":
			return fault.Failed("cannot turn %s %s: sshd rejects its configuration as it is: %s", name.Noun(), value, d.SSH.Invalid).
				Then("Correct that first.").Unchanged()
		}
		if d.SSH.Values[name] != value {
			d.setLogin(name, value)
		}
		for _, place := range stem.Contrary(name, value, true) {
			d.warn("A Match block says otherwise for some logins, and still counts for them: %s.", place)
		}
	}
	return nil
}

// setLogin adds the step that gives a setting's drop-in a value, or none.
func (d *draft) setLogin(name ident.SystemSetting, value string) {
	was := stem.DropInNow(name)
	if was == value && d.Undoing != nil {
		return
	}
	d.Logins = append(d.Logins, step[stem.SetLogin]{stem.SetLogin{Setting: name, Value: value}, stem.SetLogin{Setting: name, Value: was, Back: true}})
	if value == "" {
		value = stem.WithoutDropIn(name)
	}
	d.facts.Settings = append(d.facts.Settings, host.SettingChange{Name: name, From: d.SSH.Values[name], To: value})
}
