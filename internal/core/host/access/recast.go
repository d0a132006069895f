package access

import (
	"context"
	"slices"

	"reeve/internal/base/process"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/access"
	"reeve/internal/core/stem/systemd"
)

// Recast gives what a person means on Debian by the units of ufw and SSH. ufw.service is
// enabled and running while the firewall is off, so acting on it alone would claim too much.
func Recast(asked action.Action, before genome.Genome) (action.Action, string, error) {
	const server = action.Capability("ssh-server")
	_, noServer := process.Find("sshd")
	switch a := asked.(type) {
	case action.Service:
		on, off := a.Verb == action.Enable || a.Verb == action.Start, a.Verb == action.Disable || a.Verb == action.Stop
		switch name := a.Unit.String(); {
		case (name == "ufw" || name == "ufw.service") && (on || off):
			return action.Set{Setting: ident.Firewall, Value: stem.OnOrOff(on)}, "That is taken to mean the firewall itself, not only its service.", nil
		case (name == "ssh" || name == "sshd") && on && noServer != nil && !hasUnit(name):
			return action.Setup{Capability: server}, "This machine has no SSH server yet, so one is set up.", nil
		}
	case action.Setup:
		if _, ours := before.Capabilities[server]; a.Capability == server && !ours && noServer == nil && systemd.Running() {
			return switchServer(!a.Off), map[bool]string{true: "reeve did not install the server, so its package stays."}[a.Off], nil
		}
	}
	return asked, "", nil
}

func hasUnit(name string) bool {
	units, _ := systemd.Show(context.Background(), name+".service", name+".socket")
	return slices.ContainsFunc(units, systemd.Unit.Exists)
}

// switchServer turns a server that is installed on or off. Where systemd listens in its place, as on Ubuntu, the socket is the switch.
func switchServer(on bool) action.Action {
	names, verbs := []string{"ssh.service"}, []action.Verb{action.Stop, action.Disable}
	units, _ := systemd.Show(context.Background(), "ssh.socket")
	if slices.ContainsFunc(units, func(u systemd.Unit) bool { return u.Up() || u.Enabled() }) {
		names = []string{"ssh.socket", "ssh.service"}
	}
	if on {
		names, verbs = names[:1], []action.Verb{action.Enable, action.Start}
	}
	var all []action.Action
	for _, name := range names {
		unit, _ := action.ParseUnit(name)
		for _, verb := range verbs {
			all = append(all, action.Service{Unit: unit, Verb: verb})
		}
	}
	return action.Join(all...)
}
