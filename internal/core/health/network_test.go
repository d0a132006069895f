package health

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheLinksAreReadFromTheKernelsTablesAndTheResolversFiles(t *testing.T) {
	const (
		heading = "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT\n"
		local   = "eth0\t000200C0\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\t0\t0\n"
		gateway = "eth0\t00000000\t010200C0\t0003\t0\t0\t0\t00000000\t0\t0\t0\n"
		zeros   = "00000000000000000000000000000000 00 "
		reject  = zeros + zeros + "00000000000000000000000000000000 ffffffff 00000001 00000000 00200200       lo\n"
		router  = zeros + zeros + "fe800000000000000000000000000001 00000400 00000001 00000000 00450003     eth0\n"
		stub    = "nameserver 127.0.0.53\n"
	)
	for name, c := range map[string]struct {
		v4, v6, resolver, upstream string
		want                       []Code
	}{
		"nothing":                {v4: heading + local, v6: reject, resolver: "# nameserver 192.0.2.1\n", want: []Code{NoUpstream}},
		"IPv4":                   {v4: heading + gateway, resolver: "nameserver\t192.0.2.1\r\n", want: []Code{NoRoute, NoNameServer, NoUpstream}},
		"IPv6 and a stub":        {v6: reject + router, resolver: stub, upstream: "nameserver 2001:db8::1\n", want: []Code{NoRoute, NoNameServer, NoUpstream}},
		"a stub that ends there": {resolver: stub, upstream: "# No DNS servers known.\n", want: []Code{NoNameServer}},
	} {
		r := root(t.TempDir())
		for path, text := range map[string]string{
			"proc/1/net/route": c.v4, "proc/1/net/ipv6_route": c.v6, "etc/resolv.conf": c.resolver, "run/systemd/resolve/resolv.conf": c.upstream,
		} {
			os.MkdirAll(filepath.Dir(r.at(path)), 0o755)
			os.WriteFile(r.at(path), []byte(text), 0o644)
		}
		if got := r.connected(); !slices.Equal(got, c.want) {
			t.Errorf("%s: has %v, want %v", name, got, c.want)
		}
		if lost := r.cutOff(c.want, 0); len(lost) > 0 {
			t.Errorf("%s: has lost %v", name, lost)
		}
	}
}
