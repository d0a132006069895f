package proxy

import (
	"net/netip"
	"slices"
)

// notPublic are the ranges of IANA's special-purpose registries that are not
// globally reachable or that wrap another address, and one cloud's host service.
var notPublic = [...]string{
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16",
	"172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",
	"198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
	"::/3", "4000::/2", "8000::/1", // all but 2000::/3
	"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
}

// public reports whether addr is out on the internet.
func public(addr netip.Addr) bool {
	addr = addr.Unmap()
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64
		addr, _ = netip.AddrFromSlice(addr.AsSlice()[12:])
	}
	return addr.IsValid() && addr.Zone() == "" &&
		!slices.ContainsFunc(notPublic[:], func(r string) bool { return netip.MustParsePrefix(r).Contains(addr) })
}
