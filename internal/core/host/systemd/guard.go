package systemd

import (
	"context"
	"path"
	"slices"

	"reeve/internal/core/action"
	"reeve/internal/core/fault"
)

// A role is what a unit does for the machine, where that bears on a review.
type role struct {
	patterns []string // of names without their suffix
	gives    string
}

// vital lists the units that reeve never stops, restarts or disables.
func vital() []role {
	return []role{
		{[]string{
			"getty@*", "autovt@*", "serial-getty@*", "console-getty", "container-getty@*", "getty-static", "kmsconvt@*",
			"systemd-logind", "systemd-logind-varlink", "systemd-user-sessions", "user@*", "user-runtime-dir@*", "session-*",
			"display-manager", "gdm", "gdm3", "sddm", "lightdm", "greetd",
			"systemd-homed", "systemd-userdbd", "nscd", "sssd", "sssd-*", "nslcd", "winbind",
		}, "login"},
		{[]string{"dbus", "dbus-broker"}, "the system bus"},
		{[]string{"polkit", "polkitd", "polkit-agent-helper*"}, "polkit"},
		{[]string{"reeve", "reeve-*"}, "reeve itself"},
		{[]string{"nix-daemon"}, "the Nix daemon, which reeve needs"},
	}
}

// forbidden lists the units that reeve never starts or enables.
func forbidden() []role {
	return []role{
		{[]string{"debug-shell", "emergency", "rescue"}, "a root shell"},
		{[]string{
			"systemd-halt", "systemd-poweroff", "systemd-reboot", "systemd-soft-reboot", "systemd-kexec", "systemd-exit",
			"systemd-suspend*", "systemd-hibernate*", "systemd-hybrid-sleep", "systemd-factory-reset*", "factory-reset",
			"shutdown", "final", "initrd-*",
		}, "the end of this session of the machine"},
	}
}

// protective lists the units whose stopping asks at every autonomy level.
func protective() []role {
	return []role{
		{[]string{"firewall", "firewalld", "nftables", "iptables", "ip6tables", "netfilter-persistent", "ufw", "ferm", "shorewall*", "opensnitch*", "fail2ban", "sshguard", "crowdsec*"}, "a firewall"},
		{[]string{"audit", "auditd", "audit-rules*", "systemd-journald*", "rsyslog", "syslog", "syslog-ng"}, "auditing"},
		{[]string{"apparmor", "usbguard", "fapolicyd"}, "access control"},
	}
}

// connective lists the units whose stopping can cut off a person who is not at the machine.
func connective() []role {
	return []role{
		{[]string{"ssh", "sshd", "ssh@*", "sshd@*", "dropbear", "xrdp", "cockpit"}, "remote login"},
		{[]string{
			"NetworkManager", "networking", "network-setup", "network-addresses-*", "ifup@*", "systemd-networkd", "connman",
			"dhcpcd", "dhcpcd@*", "wpa_supplicant*", "iwd", "tailscaled", "zerotier*", "wg-quick*", "wireguard*", "openvpn*", "strongswan*",
		}, "the network"},
	}
}

// Protects reports whether the unit is a firewall, or audits or confines the machine.
func (u Unit) Protects() bool { return roleOf(u, protective()) != "" }

// roleOf returns what unit gives, under any of its names, or "".
func roleOf(unit Unit, roles []role) string {
	for _, name := range append([]string{unit.Name}, unit.Names...) {
		for _, role := range roles {
			for _, pattern := range role.patterns {
				if matches, _ := path.Match(pattern, stemOf(name)); matches {
					return role.gives
				}
			}
		}
	}
	return ""
}

const never = "reeve never does that. If you mean it, use systemctl."

// A sweep is every unit that one verb reaches, the unit itself included.
type sweep struct {
	started, stopped []Unit
}

// weigh works out the sweep of a verb, and refuses one that must not be made.
func weigh(ctx context.Context, unit Unit, verb action.Verb) (s sweep, err error) {
	if gives := roleOf(unit, vital()); verb == action.Reload && gives != "" {
		return s, fault.Refused("cannot reload %s: that could take away %s", unit.Name, gives).Then(never)
	}
	var roots []Unit
	if verb == action.Stop || verb == action.Restart || verb == action.Disable {
		roots = []Unit{unit}
	}
	if verb == action.Start || verb == action.Restart || verb == action.Enable {
		pulled, err := reach(ctx, unit, func(u Unit) []string { return slices.Concat(u.Pulls, u.Triggers) },
			func(u Unit) bool { return u.Exists() && !u.Up() })
		if err != nil {
			return s, err
		}
		s.started = append([]Unit{unit}, pulled...)
		var rivals []string
		for _, u := range s.started {
			rivals = append(rivals, u.Conflicts...)
		}
		slices.Sort(rivals)
		running, err := Show(ctx, slices.Compact(rivals)...)
		if err != nil {
			return s, err
		}
		roots = append(roots, slices.DeleteFunc(running, func(u Unit) bool { return !u.Up() })...)
	}
	for _, root := range roots {
		s.stopped = append(s.stopped, root)
		if verb == action.Disable {
			continue // whatever requires it still pulls it in at boot
		}
		dependents, err := Dependents(ctx, root)
		if err != nil {
			return s, err
		}
		s.stopped = append(s.stopped, dependents...)
	}
	return s, s.refusal(unit, verb)
}

func (s sweep) refusal(unit Unit, verb action.Verb) error {
	refuse := func(other Unit, does, effect string) error {
		if other.Name != unit.Name {
			effect = does + " " + other.Name + " too, and so " + effect
		}
		return fault.Refused("cannot %s %s: that would %s", verb, unit.Name, effect).Then(never)
	}
	for _, u := range s.started {
		if gives := roleOf(u, forbidden()); gives != "" {
			return refuse(u, "start", "bring "+gives)
		} else if u.Ends {
			return refuse(u, "start", "shut the machine down")
		}
	}
	for _, u := range s.stopped {
		if gives := roleOf(u, vital()); gives != "" {
			return refuse(u, "stop", "take away "+gives)
		}
	}
	return nil
}
