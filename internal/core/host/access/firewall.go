package access

import (
	"fmt"
	"slices"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/access"
)

// planFirewall puts the rules before the switch, so that a firewall never comes on without its openings.
func (d *draft) planFirewall() error {
	was := stem.SetFirewall{On: d.UFW.Loaded, AtBoot: d.UFW.AtBoot}
	want, switched := d.wantedSwitch(was)
	if d.Rival != "" && d.Undoing == nil && !removes(d.Planned, "ufw") && (d.Action != nil || want.On && !was.On) {
		return InCharge(d.Rival)
	}
	if err := d.needsFirewall(want.On); err != nil {
		return err
	}
	if !d.UFW.Installed && !adds(d.Planned, "ufw") {
		if want.On {
			return fault.Failed("cannot turn the firewall on: ufw is not installed").Then("Run `reeve turn on the firewall`.").Unchanged()
		} else if len(d.ports) > 0 {
			d.warn(NoEffect)
		}
		return nil
	}
	if d.UFW.Unseen {
		d.warn("Only root can read ufw's rules, so this plan takes it that there are none.")
	}
	before, why := d.UFW.Table, map[ident.Port]string{}
	for _, past := range slices.Backward(d.undone.Rules) {
		d.setRules(past.Back)
	}
	for _, port := range d.dropped {
		d.setRules(d.UFW.Own(port)...)
	}
	comesOn := want.On && !was.On
	if comesOn {
		for _, port := range SSHPorts(d.Ways, d.Planned) {
			if !d.reachable(port) && !Names(d.Action, port) {
				d.ports[port], why[port] = true, "for SSH"
				if d.Undoing == nil {
					d.After.Ports[port] = genome.Opening{}
				}
			}
		}
	}
	for _, port := range sets.Keys(d.ports) {
		d.setRules(d.UFW.Steps(port, d.ports[port])...)
		if !d.ports[port] {
			d.warnOfExceptions(port)
		}
	}
	d.describeRules(before, why)

	if switched && (want != was || want.On != d.UFW.Enabled) {
		d.Firewall = &step[stem.SetFirewall]{want, was}
		if want.On != was.On {
			d.facts.Settings = append(d.facts.Settings, host.SettingChange{Name: ident.Firewall, From: stem.OnOrOff(was.On), To: stem.OnOrOff(want.On)})
		} else {
			d.facts.Marks = append(d.facts.Marks, "set whether the firewall comes on at boot")
		}
	}
	switch {
	case comesOn && d.UFW.Lax:
		d.warn("ufw is set to let in whatever no rule refuses (DEFAULT_INPUT_POLICY in /etc/default/ufw).")
	case !want.On && !switched && len(d.ports) > 0:
		d.warn(NoEffect)
	}
	d.facts.Warnings = append(d.facts.Warnings, Consequences(d.Ways, d.facts, want.On, func(port ident.Port) bool {
		return !d.UFW.Is(port, false) || len(d.UFW.Exceptions(port)) > 0
	})...)
	return nil
}

// NoEffect is the warning for a rule of a firewall that is off.
const NoEffect = "The firewall is off, so every port can be reached. The rule counts once you say `reeve turn on the firewall`."

// InCharge is the refusal to work beside another firewall.
func InCharge(rival string) error {
	return fault.Failed("cannot change the firewall: %s is in charge of it, and two firewalls would undo each other's rules", rival).
		WithCode("other-firewall").Then("Make the change there, or turn that one off first.").Unchanged()
}

// wantedSwitch returns the state in which the change leaves the firewall, and whether it has a say in that.
func (d *draft) wantedSwitch(was stem.SetFirewall) (stem.SetFirewall, bool) {
	value, asked := d.settings[ident.Firewall]
	switch {
	case d.undone.Firewall != nil:
		return d.undone.Firewall.Back, true
	case removes(d.Planned, "ufw"):
		delete(d.After.Settings, ident.Firewall)
		return stem.SetFirewall{AtBoot: was.AtBoot}, true
	case asked:
		return stem.SetFirewall{On: value == "on", AtBoot: was.AtBoot || value == "on"}, true
	}
	return was, false
}

// needsFirewall refuses to call a port closed that everyone can still reach, unless that only takes back an opening.
func (d *draft) needsFirewall(on bool) error {
	for _, port := range sets.Keys(d.ports) {
		_, managed := d.Before.Ports[port]
		if !on && !d.ports[port] && Names(d.Action, port) && !managed && (d.UFW.Is(port, false) || !d.UFW.Installed) {
			return Off(port)
		}
	}
	return nil
}

// Off is the refusal to close a port where there is no firewall to do it.
func Off(port ident.Port) error {
	return fault.Failed("cannot close port %s: the firewall is off, so every port can be reached", port).WithCode("firewall-off").
		Then("`reeve turn on the firewall` closes all but SSH's and those that you open.").Unchanged()
}

// reachable reports whether SSH needs no new rule. The owner's own rule for some addresses is not widened, if it lets the caller in.
func (d *draft) reachable(port ident.Port) bool {
	return d.UFW.Is(port, true) || slices.ContainsFunc(d.UFW.Exceptions(port), func(r stem.Rule) bool {
		caller := d.Login.Peer.Addr()
		return r.Ports != "any" && (!caller.IsValid() || d.Login.Looped() || r.From.Contains(caller))
	})
}

func (d *draft) setRules(steps ...stem.SetRule) {
	for _, to := range steps {
		if was, _ := d.UFW.In(to.Slot); was.Verdict == to.Verdict {
			continue
		}
		to.Open = nil // an undo's review says how the port comes out
		back := d.UFW.Back(to)
		first := !slices.ContainsFunc(d.Rules, func(s step[stem.SetRule]) bool { return s.Do.Port == to.Port })
		if open := d.UFW.Is(to.Port, true); first && !d.UFW.Unseen && d.UFW.Is(to.Port, open) {
			back.Open = &open
		}
		d.Rules, d.UFW.Table = append(d.Rules, step[stem.SetRule]{to, back}), d.UFW.With(to)
	}
}

// describeRules gives each port whose rules change a line.
func (d *draft) describeRules(before stem.Table, why map[ident.Port]string) {
	for _, rule := range d.Rules {
		port := rule.Do.Port
		if open := d.UFW.Is(port, true); before.Is(port, open) {
			d.facts.Marks = sets.Distinct(d.facts.Marks, []string{fmt.Sprintf("change ufw's rule for port %s, which stays %s", port, host.OpenOrClosed(open))})
		} else {
			d.facts.Ports = sets.Distinct(d.facts.Ports, []host.PortChange{{Port: port, Open: open, Why: why[port]}})
		}
	}
}

func (d *draft) warnOfExceptions(port ident.Port) {
	var some []string
	for _, r := range d.UFW.Exceptions(port) {
		if r.From.Bits() > 0 {
			some = append(some, r.From.String())
		} else {
			some = append(some, "one interface or address")
		}
	}
	if len(some) > 0 {
		d.warn("Rules of your own keep port %s open for %s: `sudo ufw status` lists them.", port, plain.Some(sets.Distinct(some), 4))
	}
}

// SSHPorts returns the ports on which people log in, or will once a change is made.
func SSHPorts(ways stem.Ways, planned host.Facts) (ports []ident.Port) {
	numbers := slices.Clone(ways.SSH.Ports)
	if !ways.SSH.Installed && adds(planned, "openssh-server") {
		numbers = append(numbers, 22)
	}
	if !ways.Login.Looped() {
		numbers = append(numbers, int(ways.Login.Local.Port()))
	}
	for _, l := range ways.Listeners {
		if l.Port.Protocol() == "tcp" && l.Is("sshd", "dropbear") {
			numbers = append(numbers, l.Port.Number())
		}
	}
	for _, number := range sets.Distinct(numbers) {
		if port, err := ident.NewPort(number, "tcp"); err == nil {
			ports = append(ports, port)
		}
	}
	return ports
}

// Consequences says what a change of the firewall does to those who listen. on and open tell of the state after it.
func Consequences(ways stem.Ways, facts host.Facts, on bool, open func(ident.Port) bool) (warnings []string) {
	switched := changeOf(facts, ident.Firewall) != nil
	closes := func(port ident.Port) bool {
		return on && !open(port) && (switched || slices.Contains(facts.Ports, host.PortChange{Port: port}))
	}
	var shut, published []string
	for _, l := range ways.Listeners {
		name := l.Port.String()
		if l.Is("docker-proxy", "dockerd") {
			published = append(published, name)
			continue
		} else if l.Program != "" {
			name += " (" + plain.Line(l.Program) + ")"
		}
		// Both firewalls let DHCP's replies through.
		if closes(l.Port) && !slices.Contains([]string{"68/udp", "546/udp"}, l.Port.String()) {
			shut = append(shut, name)
		}
	}
	if len(shut) > 0 {
		warnings = append(warnings, fmt.Sprintf("Other machines will no longer reach %s. `reeve open port NUMBER` lets them.", plain.List(shut)))
	}
	if slices.ContainsFunc(SSHPorts(ways, facts), closes) {
		warnings = append(warnings, "That shuts out new SSH logins.")
	}
	if closing := slices.ContainsFunc(facts.Ports, func(p host.PortChange) bool { return !p.Open }); on && (closing || switched) && ways.Docker {
		text := "Ports that Docker publishes pass the firewall by, and stay open"
		if len(published) > 0 {
			text += ": " + plain.List(sets.Distinct(published))
		}
		warnings = append(warnings, text+". Publish one on 127.0.0.1 to keep it to this machine.")
	}
	if switched && !on {
		warnings = append(warnings, "Other machines can then reach every program that listens.")
	}
	return warnings
}

func changeOf(facts host.Facts, name ident.SystemSetting) *host.SettingChange {
	if at := slices.IndexFunc(facts.Settings, func(s host.SettingChange) bool { return s.Name == name && s.From != s.To }); at >= 0 {
		return &facts.Settings[at]
	}
	return nil
}
