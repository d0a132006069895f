package access

import (
	"testing"

	"reeve/internal/core/host"
	"reeve/internal/core/ident"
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
