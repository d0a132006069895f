package systemd

import (
	"context"
	"path"
	"slices"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/core/ident"
)

// Suffixes are those of the units that reeve acts on, in the order in which it tries them.
func Suffixes() []string { return []string{".service", ".socket", ".timer", ".path"} }

// Controllable reports whether reeve acts on units of that name's type. Targets,
// mounts and the like are left out: they reshape the machine, and are no service.
func Controllable(name string) bool { return slices.Contains(Suffixes(), path.Ext(name)) }

func Bare(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// A Role is what a unit does for the machine, where that bears on a review.
type Role struct {
	Patterns []string // of names without their suffix
	Gives    string
}

// Vital lists the units that reeve never stops, restarts or disables.
func Vital() []Role {
	return []Role{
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

// Forbidden lists the units that reeve never starts or enables.
func Forbidden() []Role {
	return []Role{
		{[]string{"debug-shell", "emergency", "rescue"}, "a root shell"},
		{[]string{
			"systemd-halt", "systemd-poweroff", "systemd-reboot", "systemd-soft-reboot", "systemd-kexec", "systemd-exit",
			"systemd-suspend*", "systemd-hibernate*", "systemd-hybrid-sleep", "systemd-factory-reset*", "factory-reset",
			"shutdown", "final", "initrd-*",
		}, "the end of this session of the machine"},
	}
}

// Protective lists the units whose stopping asks at every autonomy level.
func Protective() []Role {
	return []Role{
		{[]string{"firewall", "firewalld", "nftables", "iptables", "ip6tables", "netfilter-persistent", "ufw", "ferm", "shorewall*", "opensnitch*", "fail2ban", "sshguard", "crowdsec*"}, "a firewall"},
		{[]string{"audit", "auditd", "audit-rules*", "systemd-journald*", "rsyslog", "syslog", "syslog-ng"}, "auditing"},
		{[]string{"apparmor", "usbguard", "fapolicyd"}, "access control"},
	}
}

// Protects reports whether the unit is a firewall, or audits or confines the machine.
func (u Unit) Protects() bool { return RoleOf(u, Protective()) != "" }

// RoleOf returns what unit gives, under any of its names, or "".
func RoleOf(unit Unit, roles []Role) string {
	for _, name := range append([]string{unit.Name}, unit.Names...) {
		for _, role := range roles {
			for _, pattern := range role.Patterns {
				if matches, _ := path.Match(pattern, Bare(name)); matches {
					return role.Gives
				}
			}
		}
	}
	return ""
}

const never = "reeve never does that. If you mean it, use systemctl."

// A Sweep is every unit that one verb reaches, the unit itself included.
type Sweep struct {
	Started, Stopped []Unit
}

// Weigh works out the sweep of a verb, and refuses one that must not be made.
func Weigh(ctx context.Context, unit Unit, verb ident.Verb) (s Sweep, err error) {
	if gives := RoleOf(unit, Vital()); verb == ident.Reload && gives != "" {
		return s, fault.Refused("cannot reload %s: that could take away %s", unit.Name, gives).Then(never)
	}
	var roots []Unit
	if verb == ident.Stop || verb == ident.Restart || verb == ident.Disable {
		roots = []Unit{unit}
	}
	if verb == ident.Start || verb == ident.Restart || verb == ident.Enable {
		pulled, err := reach(ctx, unit, func(u Unit) []string { return slices.Concat(u.Pulls, u.Triggers) },
			func(u Unit) bool { return u.Exists() && !u.Up() })
		if err != nil {
			return s, err
		}
		s.Started = append([]Unit{unit}, pulled...)
		var rivals []string
		for _, u := range s.Started {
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
		s.Stopped = append(s.Stopped, root)
		if verb == ident.Disable {
			continue // whatever requires it still pulls it in at boot
		}
		dependents, err := Dependents(ctx, root)
		if err != nil {
			return s, err
		}
		s.Stopped = append(s.Stopped, dependents...)
	}
	return s, s.refusal(unit, verb)
}

func (s Sweep) refusal(unit Unit, verb ident.Verb) error {
	refuse := func(other Unit, does, effect string) error {
		if other.Name != unit.Name {
			effect = does + " " + other.Name + " too, and so " + effect
		}
		return fault.Refused("cannot %s %s: that would %s", verb, unit.Name, effect).Then(never)
	}
	for _, u := range s.Started {
		if gives := RoleOf(u, Forbidden()); gives != "" {
			return refuse(u, "start", "bring "+gives)
		} else if u.Ends {
			return refuse(u, "start", "shut the machine down")
		}
	}
	for _, u := range s.Stopped {
		if gives := RoleOf(u, Vital()); gives != "" {
			return refuse(u, "stop", "take away "+gives)
		}
	}
	return nil
}
