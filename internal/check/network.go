package check

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/action"
	"reeve/internal/machine"
)

// network stops at the first of link, address, route and name server that is lacking. Then it goes beyond the machine.
func (l *look) network() {
	all, err := net.Interfaces()
	if l.failed(err) {
		return
	}
	var present, up, linked, addressed []string
	for _, i := range all {
		// Containers' interfaces lead nowhere, and the kernel makes a tunnel's whether or not it is used.
		if i.Flags&net.FlagLoopback != 0 || sets.Matches(i.Name, "docker*", "veth*", "virbr*", "br-*", "lxcbr*", "podman*", "sit0", "tunl0", "ip6tnl0") {
			continue
		}
		present = append(present, i.Name)
		if i.Flags&net.FlagUp != 0 {
			up = append(up, i.Name)
		}
		if i.Flags&net.FlagRunning == 0 {
			continue
		}
		linked = append(linked, i.Name)
		addresses, _ := i.Addrs()
		if slices.ContainsFunc(addresses, func(a net.Addr) bool { ip, ok := a.(*net.IPNet); return ok && ip.IP.IsGlobalUnicast() }) {
			addressed = append(addressed, i.Name)
		}
	}
	routed, gateway := l.defaultRoute()
	switch {
	case len(present) == 0:
		l.hint(problem("network-device", "This machine has no network interface.").seen("the kernel", "lists none that leads out").
			then("`reeve diagnose drivers` looks for a device without its driver."))
	case len(up) == 0:
		l.hint(problem("network-link", "No network interface is switched on.").seen(plain.List(present), "down").then("Run `sudo ip link set %s up`.", present[0]))
	case len(linked) == 0:
		l.hint(problem("network-link", "There is no link: no cable is connected, and no Wi-Fi network is joined.").seen(plain.List(up), "no carrier").
			then("Check the cable, or join a network."))
	case len(addressed) == 0:
		l.hint(problem("network-address", "%s has a link, but no address.", linked[0]).seen(plain.List(linked), "no address that leads beyond the link").
			then("No DHCP server has answered, or nothing is set to ask one. Check the router, and the settings of %s.", linked[0]))
	case !routed:
		l.hint(problem("network-route", "There is no default route, so only the local network can be reached.").seen("/proc/net/route", "has none, and nor has IPv6").
			then("Connect again, or give the connection of %s a gateway.", addressed[0]))
	case !l.Probing && l.unanswered(gateway): // a probe asks it again
		l.hint(silentRouter(gateway))
	default:
		if l.nameServer(); len(l.findings) == 0 {
			l.beyond(gateway)
		}
	}
}

func (l *look) defaultRoute() (routed bool, gateway string) {
	for line := range strings.Lines(l.text("/proc/net/route")) {
		// A VPN may cover everything with two halves.
		if f := strings.Fields(line); len(f) > 7 && f[1] == "00000000" && (f[7] == "00000000" || f[7] == "00000080") {
			word, _ := strconv.ParseUint(f[2], 16, 32)
			return true, net.IP(binary.NativeEndian.AppendUint32(nil, uint32(word))).String()
		}
	}
	for line := range strings.Lines(l.text("/proc/net/ipv6_route")) {
		if f := strings.Fields(line); len(f) == 10 && f[1] == "00" && f[9] != "lo" {
			return true, ""
		}
	}
	return false, ""
}

func (l *look) nameServers(file string) (all []netip.Addr) {
	for line := range strings.Lines(l.text(file)) {
		if address, err := netip.ParseAddr(capture(line, `^nameserver\s+([^\s#;]+)`)); err == nil {
			all = append(all, address)
		}
	}
	return all
}

func (l *look) nameServer() {
	const file = "/etc/resolv.conf"
	listeners, err := machine.Listeners()
	if l.failed(err) {
		return
	}
	listed := l.nameServers(file)
	answers := func(server netip.Addr) bool {
		return !server.IsLoopback() || slices.ContainsFunc(listeners, func(s machine.Listener) bool {
			return s.Port == 53 && (s.Address == server || s.Address.IsUnspecified())
		})
	}
	f := problem("network-dns", "Names cannot be looked up: no name server is set.").on(files(file)).
		then("Connect again, or put a nameserver line in %s.", file)
	stub := slices.Contains(listed, netip.AddrFrom4([4]byte{127, 0, 0, 53}))
	hosts := capture(l.text("/etc/nsswitch.conf"), `(?m)^hosts:([^#\n]*)`)
	switch {
	case hosts != "" && capture(hosts, `\b(dns|resolve)\b`) == "":
		f = problem(f.Code, "Names cannot be looked up: the system is set not to ask a name server.").seen("/etc/nsswitch.conf", "hosts:"+hosts).
			on(files("/etc/nsswitch.conf")).then("Add dns to that line.")
	case len(listed) == 0 && !answers(netip.AddrFrom4([4]byte{127, 0, 0, 1})): // which the C library asks when none is listed
		f = f.seen(file, plain.Either(l.gone(file), "is missing, or a link that leads nowhere", "has no nameserver line"))
	case len(listed) > 0 && !slices.ContainsFunc(listed, answers):
		f = problem(f.Code, "Names cannot be looked up: the name server is this machine, and none runs here.").on(files(file)).
			seen(file, "nameserver "+listed[0].String()).seen("53/udp", "has no listener there").then("Start that server, or name another in %s.", file)
		if _, err := machine.Unit(l.ctx, "systemd-resolved.service"); stub && err == nil {
			f = f.then("Run `reeve start systemd-resolved`.").fix(control(action.Start, "systemd-resolved.service"))
		}
	case stub && len(listed) == 1 && !l.gone("/run/systemd/resolve/resolv.conf") && len(l.nameServers("/run/systemd/resolve/resolv.conf")) == 0:
		f = f.seen("/run/systemd/resolve/resolv.conf", "names no server for systemd-resolved to ask").then("Connect again, or set DNS= in /etc/systemd/resolved.conf.")
	default:
		return
	}
	l.hint(f)
}
