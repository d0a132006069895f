package access

import (
	"context"
	"testing"

	"reeve/internal/base/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/ident"
	stem "reeve/internal/core/stem/access"
)

func TestEveryServerAndFirewallIsWatched(t *testing.T) {
	for name, want := range map[string]bool{
		"ufw": true, "ferm": true, "netfilter-persistent": true, "iptables-persistent": true, "shorewall6": true,
		"tinysshd": true, "openssh-server:i386": true, "openssh-client": false, "shorewall-doc": false, "sshfs": false,
	} {
		p := []host.Package{{Name: name}}
		for _, f := range []host.Facts{{Add: p}, {Remove: p}} {
			if touches(host.Request{Planned: f}) != want {
				t.Errorf("%+v should be watched: %v", f, want)
			}
		}
		if touches(host.Request{Planned: host.Facts{Upgrade: p}}) {
			t.Errorf("an upgrade of %s is watched", name)
		}
	}
	for _, u := range []host.UnitChange{
		{Unit: "tinysshd.socket", Verb: ident.Start, Expected: true},
		{Unit: "other.service", Verb: ident.Stop, Dependents: []string{"ferm.service"}},
	} {
		if !touches(host.Request{Planned: host.Facts{Units: []host.UnitChange{u}}}) {
			t.Errorf("%+v is not watched", u)
		}
	}
}

// surveyed is a stem that finds the ways in to be these.
type surveyed stem.Ways

func (s surveyed) Do(_ context.Context, _ host.Operation, result any, _ host.Report) error {
	*result.(*stem.Ways) = stem.Ways(s)
	return nil
}

func TestInvariant13TheWayThatTheCallerCameInIsNotClosed(t *testing.T) {
	console := surveyed{SSH: stem.SSH{Keyless: "root has no key"}}
	remote := console
	remote.Login = stem.Login{Remote: true, SSH: true}
	for _, f := range []host.Facts{
		{Remove: []host.Package{{Name: "openssh-server"}}},
		{Settings: []host.SettingChange{{Name: ident.PasswordLogin, To: "off"}}},
		{Settings: []host.SettingChange{{Name: ident.RootLogin, To: "off"}}},
	} {
		if _, err := Watch(remote).Plan(t.Context(), host.Request{Planned: f}, nil); !fault.Has(err, "only-way-in") {
			t.Errorf("%+v over SSH: %v", f, err)
		}
		if plan, err := Watch(console).Plan(t.Context(), host.Request{Planned: f}, nil); err != nil || !plan.Facts.Access {
			t.Errorf("%+v at the console: %+v, %v", f, plan, err)
		}
	}
}
