package access

import (
	"context"
	"os"
	"slices"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/access"
	"reeve/internal/core/stem/systemd"
)

// Watch returns the driver that looks at every plan for what it does to SSH or the firewall, whichever
// action led there. It marks such a plan, and refuses one that would take away the caller's only way in.
func Watch(stem host.Stem) host.Driver { return watch{stem: stem} }

type watch struct {
	host.Recorder
	stem host.Stem
}

// Login returns the function that tells by which route a process came in, and when its connection was made.
func Login(s host.Stem) func(ctx context.Context, pid int) (host.Route, time.Time, error) {
	return func(ctx context.Context, pid int) (host.Route, time.Time, error) {
		var ways stem.Ways
		err := s.Do(ctx, &stem.Survey{Caller: pid}, &ways, nil)
		return routeOf(ways.Login), ways.Login.Since, err
	}
}

func routeOf(l stem.Login) host.Route {
	switch {
	case !l.Remote:
		return ""
	case l.Looped():
		return host.Loopback
	}
	return host.Network
}

// servers and firewalls have the names of both packages and units, as patterns.
func servers() []string {
	return []string{"openssh-server", "ssh", "sshd", "ssh@*", "sshd@*", "dropbear", "dropbear-run", "dropbear@*", "tinysshd*", "lsh-server"}
}

func firewalls() []string {
	return []string{
		"ufw", "firewall", "firewalld", "nftables", "netfilter-persistent", "iptables-persistent", "ipset-persistent", "ferm",
		"shorewall", "shorewall6", "shorewall*-lite", "shorewall-init", "firehol", "arno-iptables-firewall", "uif", "pyroman",
	}
}

// does reports whether the plan, or a package's script, does one of the verbs to one of the units or takes one along.
func does(f host.Facts, units []string, verbs ...ident.Verb) bool {
	named := func(unit string) bool { return sets.Matches(systemd.Bare(unit), units...) }
	return slices.ContainsFunc(f.Units, func(u host.UnitChange) bool {
		return slices.Contains(verbs, u.Verb) && (named(u.Unit) || slices.ContainsFunc(u.Dependents, named))
	})
}

// touches leaves out upgrades and restarts, after which the same people can get in.
func touches(r host.Request) bool {
	f, all := r.Planned, slices.Concat(servers(), firewalls())
	// Docker and others bring nftables along for its command. Its unit stays off, unless an earlier install left it on.
	nftables, _ := action.ParsePackage("nftables")
	_, asked := r.After.Packages[nftables]
	// While the package is away, its link dangles.
	if _, off := os.Lstat("/etc/systemd/system/sysinit.target.wants/nftables.service"); !asked && off != nil {
		f.Add = slices.DeleteFunc(slices.Clone(f.Add), func(p host.Package) bool { return p.Name == "nftables" })
	}
	return f.Access || len(f.Ports) > 0 ||
		slices.ContainsFunc(f.Settings, func(s host.SettingChange) bool { return slices.Contains(Settings(), s.Name) }) ||
		adds(f, all...) || removes(f, all...) ||
		does(f, append(all, "iptables", "ip6tables"), ident.Start, ident.Stop, ident.Enable, ident.Disable)
}

func (w watch) Plan(ctx context.Context, r host.Request, _ host.Report) (*host.Plan, error) {
	if !touches(r) {
		return nil, nil
	}
	var ways stem.Ways
	password, root := changeOf(r.Planned, ident.PasswordLogin), changeOf(r.Planned, ident.RootLogin)
	if err := w.stem.Do(ctx, &stem.Survey{Caller: r.Caller, SSH: password != nil}, &ways, nil); err != nil {
		return nil, err
	}
	if err := lastWayIn(ways, r.Planned); err != nil && ways.Login.SSH {
		return nil, err
	}
	facts := host.Facts{Access: true, Remote: routeOf(ways.Login)}
	warn := func(when bool, text string) {
		if when {
			facts.Warnings = append(facts.Warnings, text)
		}
	}
	if password != nil {
		warn(password.To == "off" && ways.SSH.Keyless != "", "You will not get in over SSH: "+ways.SSH.Keyless+".")
		warn(password.To == "on", "Whoever can reach the SSH server can then try to guess passwords.")
	}
	warn(root != nil && root.To == "on", "root can then log in over SSH, by password too where password login is on.")
	warn(password != nil || root != nil, "It counts for new SSH logins at once. Those that are open stay.")
	warn(adds(r.Planned, "openssh-server") && stem.UFWEnabled() && !opensSSH(r.Planned),
		"The firewall is on. If other machines cannot log in, say `reeve allow ssh`.")
	warn(ways.Login.Remote, "You are logged in from elsewhere, so this goes on trial: it is reverted unless you run `reeve keep` from a new connection.")
	return &host.Plan{Facts: facts, Genome: r.After}, nil
}

func opensSSH(f host.Facts) bool {
	return slices.ContainsFunc(f.Ports, func(p host.PortChange) bool { return p.Open && p.Port.Number() == 22 })
}

// lastWayIn refuses what is certain to shut out a caller who came in over SSH. What only may is left to the trial.
func lastWayIn(ways stem.Ways, f host.Facts) error {
	refuse := func(what, why string) *fault.Error {
		return fault.Refused("cannot %s: %s", what, why).WithCode("only-way-in").Unchanged()
	}
	password, root := changeOf(f, ident.PasswordLogin), changeOf(f, ident.RootLogin)
	replaced := adds(f, servers()...) || does(f, servers(), ident.Start, ident.Enable)
	asRoot := root != nil && ways.Login.UID == 0
	switch {
	case !replaced && (removes(f, "openssh-server") || does(f, []string{"ssh", "sshd"}, ident.Stop, ident.Disable)):
		return refuse("turn off the SSH server", "you are logged in through it").Then("Ask at the machine's own console.")
	case password != nil && password.To == "off" && ways.SSH.Keyless != "":
		return refuse("turn off SSH password login", "it is your only way in, as "+ways.SSH.Keyless).
			Then("Add a key with `ssh-copy-id` from your own machine, log in with it, and ask again.")
	case asRoot && root.To == "off":
		return refuse("turn off SSH root login", "it is the way that you came in").
			Then("Log in with another administrator's account, and ask from there.")
	}
	return nil
}
