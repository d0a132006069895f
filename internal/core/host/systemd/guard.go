package systemd

import stem "reeve/internal/core/stem/systemd"

// connective lists the units whose stopping can cut off a person who is not at the machine.
func connective() []stem.Role {
	return []stem.Role{
		{Patterns: []string{"ssh", "sshd", "ssh@*", "sshd@*", "dropbear", "xrdp", "cockpit"}, Gives: "remote login"},
		{Patterns: []string{
			"NetworkManager", "networking", "network-setup", "network-addresses-*", "ifup@*", "systemd-networkd", "connman",
			"dhcpcd", "dhcpcd@*", "wpa_supplicant*", "iwd", "tailscaled", "zerotier*", "wg-quick*", "wireguard*", "openvpn*", "strongswan*",
		}, Gives: "the network"},
	}
}
