package access

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/systemd"
)

// rival names the firewall that is in charge, where that is not the one that reeve drives.
func rival(ctx context.Context, ufwLoaded bool) (string, error) {
	managers := [][2]string{{"firewalld.service", "firewalld"}}
	if !nixOS() { // where nftables.service is networking.firewall's own
		managers = append(managers, [][2]string{
			{"nftables.service", "nftables.service, with the rules in /etc/nftables.conf,"},
			{"netfilter-persistent.service", "netfilter-persistent, with the rules in /etc/iptables,"},
			{"ferm.service", "ferm"}, {"shorewall.service", "Shorewall"},
		}...)
	}
	if systemd.Running() {
		var names []string
		for _, manager := range managers {
			names = append(names, manager[0])
		}
		units, err := systemd.Show(ctx, names...)
		if err != nil {
			return "", err
		}
		if at := slices.IndexFunc(units, func(u systemd.Unit) bool { return u.Up() || u.Enabled() }); at >= 0 {
			return managers[at][1], nil
		}
	}
	if os.Geteuid() != 0 {
		return "", nil
	}
	// A kernel that has neither answers neither, and then has no such rules.
	ruleset, _ := process.Command{Program: "nft", Args: []string{"--json", "--terse", "list", "ruleset"}}.Output(ctx)
	if table := filteringTable(ruleset); table != "" {
		return "the nftables table " + plain.Clip(table, 80), nil
	}
	input, _ := process.Command{Program: "iptables", Args: []string{"--wait", "--list-rules", "INPUT"}}.Output(ctx)
	if !nixOS() && filtersInput(string(input), ufwLoaded) {
		return "a set of iptables rules that is not ufw's", nil
	}
	return "", nil
}

func nixOS() bool {
	return durable.Exists("/etc/NIXOS") || durable.Exists("/run/current-system/nixos-version")
}

// bystander reports whether a table belongs to a program that bans some addresses or guards its own network.
func bystander(table string) bool {
	return slices.ContainsFunc([]string{
		"nixos-fw", "f2b-", "crowdsec", "sshguard", "miniupnpd", "docker", "netavark", "libvirt", "lxd", "lxc", "incus", "kube-", "wg-quick", "tailscale",
	}, func(name string) bool { return strings.HasPrefix(table, name) })
}

// filteringTable returns the first table, in the form of libnftables-json(5), that turns away what comes in.
func filteringTable(ruleset []byte) string {
	type object struct {
		Family string                      `json:"family"`
		Table  string                      `json:"table"`
		Name   string                      `json:"name"`
		Hook   string                      `json:"hook"`
		Policy string                      `json:"policy"`
		Expr   []map[string]jsontext.Value `json:"expr"`
	}
	var all struct {
		Objects []struct {
			Chain object `json:"chain"`
			Rule  object `json:"rule"`
		} `json:"nftables"`
	}
	json.Unmarshal(ruleset, &all)
	var hooked []string
	refuses := map[string]bool{}
	for _, o := range all.Objects {
		// iptables keeps its rules here too, in chains with its own names, and is asked about them itself.
		if c := o.Chain; c.Hook == "input" && !bystander(c.Table) && (c.Name != "INPUT" || c.Family == "inet" || !process.Installed("iptables")) {
			name := fmt.Sprint(c.Family, " ", c.Table)
			hooked, refuses[name] = append(hooked, name), refuses[name] || c.Policy == "drop"
		}
		for _, statement := range o.Rule.Expr {
			if statement["drop"] != nil || statement["reject"] != nil {
				refuses[fmt.Sprint(o.Rule.Family, " ", o.Rule.Table)] = true
			}
		}
	}
	if at := slices.IndexFunc(hooked, func(name string) bool { return refuses[name] }); at >= 0 {
		return hooked[at]
	}
	return ""
}

// filtersInput reports whether `iptables -S INPUT` turns anything away by itself, other than by a ban on an address.
func filtersInput(rules string, ufwLoaded bool) bool {
	for line := range strings.Lines(rules) {
		f := strings.Fields(line)
		switch {
		case len(f) < 3 || !slices.Contains(f, "DROP") && !slices.Contains(f, "REJECT"):
		case f[0] == "-P" && !ufwLoaded, f[0] == "-A" && !slices.Contains(f, "-s") && !slices.Contains(f, "--match-set"):
			return true
		}
	}
	return false
}

// FirewallNow is the firewall's state as any account can tell it: on, off, or the name of another that runs.
func FirewallNow() string {
	running := func(unit string) bool {
		_, err := os.Lstat("/run/systemd/units/invocation:" + unit)
		return err == nil
	}
	switch {
	case running("firewalld.service"):
		return "firewalld"
	case nixOS():
		return OnOrOff(running("firewall.service") || running("nftables.service"))
	case !UFWEnabled() && running("nftables.service"):
		return "nftables"
	}
	return OnOrOff(UFWEnabled())
}
