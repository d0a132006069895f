package check

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"reeve/internal/base/plain"
)

// patience is how long a probe waits for each answer.
const patience = 3 * time.Second

// A way is what lies beyond the machine, nearest first. It holds only what the machine is already set to talk to.
type way struct {
	router  netip.Addr // not valid on a link that has none
	servers []netip.Addr
	hosts   []*url.URL // of its sources of packages
	proxied bool       // then it may be meant that those are out of its own reach
}

func (l *look) wayOut(gateway string) (w way) {
	if address, err := netip.ParseAddr(gateway); err == nil && !address.IsUnspecified() {
		w.router = address
	}
	w.servers = first(l.nameServers("/etc/resolv.conf"), 3) // as many as the C library asks
	sources, _ := l.Packages.Sources(l.ctx)
	for _, s := range sources {
		u, err := url.Parse(s.Address)
		if err != nil || !s.Enabled || u.Scheme != "http" && u.Scheme != "https" {
			continue
		}
		address, _ := netip.ParseAddr(u.Hostname())
		known := slices.ContainsFunc(w.hosts, func(other *url.URL) bool { return other.Hostname() == u.Hostname() })
		if !known && !address.IsLoopback() && u.Hostname() != "localhost" && len(w.hosts) < 2 {
			w.hosts = append(w.hosts, u)
		}
	}
	w.proxied = os.Getenv("http_proxy")+os.Getenv("https_proxy") != "" ||
		slices.ContainsFunc(l.glob("/etc/apt/apt.conf", "/etc/apt/apt.conf.d/*"), func(file string) bool {
			return capture(l.text(file), `(?im)^[^#/\n]*(proxy(?:-auto-detect)?\s+"[^"d])`) != "" // but "DIRECT"
		})
	return w
}

// names says who would be sent something.
func (w way) names() (all []string) {
	if w.router.IsValid() {
		all = append(all, "the router "+w.router.String())
	}
	for _, server := range w.servers {
		all = append(all, "the name server "+server.String())
	}
	for _, host := range plain.Either(w.proxied, nil, w.hosts) {
		all = append(all, host.Hostname())
	}
	return all
}

// beyond goes on where the machine's own settings are in order. Without the person's consent, it only says what it would try.
func (l *look) beyond(gateway string) {
	if l.asked != "network" {
		return
	}
	w := l.wayOut(gateway)
	if !l.Probing {
		l.untested = w.names()
		l.limit("Nothing was sent, so whether the router, the name server and the internet answer was not tested. " +
			"`reeve diagnose network --probe` tests that.")
		return
	}
	if w.router.IsValid() && !l.routerAnswers(w.router) {
		l.found(silentRouter(gateway))
	} else if w.proxied {
		l.limit("This machine goes through a proxy, so only its router was tested.")
	} else if names := l.workingResolver(w); names != nil && l.hostsAnswer(w.hosts, names) {
		l.well += ", and silence from " + plain.List(w.names())
		l.limit("Only a connection was made, so a sign-in page, a filter and the line's speed were not seen.")
	}
}

func silentRouter(gateway string) Finding {
	return problem("network-gateway", "The router at %s does not answer.", gateway).seen("/proc/net/arp", "has no reply from it").
		then("Check the router, and the gateway's address in the connection's settings.")
}

// unanswered reports that the kernel has asked who on the link has an address, and has had no reply.
func (l *look) unanswered(address string) bool {
	asked := grep(strings.Split(l.text("/proc/net/arp"), "\n"), `^`+strings.ReplaceAll(address, ".", `\.`)+`\s`)
	return address != "" && len(asked) > 0 && len(grep(asked, `^\S+\s+\S+\s+0x0\s`)) == len(asked)
}

// routerAnswers has the kernel ask for the router on the link, which needs no root, and which a router that ignores pings must answer too.
func (l *look) routerAnswers(router netip.Addr) bool {
	const discard = 9
	if conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(router, discard))); err == nil {
		conn.Write([]byte{0})
		conn.Close()
	}
	for start := time.Now(); l.unanswered(router.String()); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > patience || l.ctx.Err() != nil {
			return false
		}
	}
	return true
}

// together tries each at once.
func together[T any](ctx context.Context, all []T, try func(context.Context, T) error) []error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	errs := make([]error, len(all))
	var running sync.WaitGroup
	for i, one := range all {
		running.Go(func() { errs[i] = try(ctx, one) })
	}
	running.Wait()
	return errs
}

func resolverAt(server netip.Addr) *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, netip.AddrPortFrom(server, 53).String())
	}}
}

// workingResolver returns the first name server that answers, or nil. Each is asked for a source's name or, with
// none, for the root's servers. To say that there is no such name is an answer.
func (l *look) workingResolver(w way) *net.Resolver {
	errs := together(l.ctx, w.servers, func(ctx context.Context, server netip.Addr) (err error) {
		if i := slices.IndexFunc(w.hosts, func(u *url.URL) bool { return net.ParseIP(u.Hostname()) == nil }); i >= 0 {
			_, err = resolverAt(server).LookupNetIP(ctx, "ip4", strings.TrimSuffix(w.hosts[i].Hostname(), ".")+".")
		} else {
			_, err = resolverAt(server).LookupNS(ctx, ".")
		}
		if e, ok := errors.AsType[*net.DNSError](err); ok && e.IsNotFound {
			return nil
		}
		return err
	})
	if len(errs) == 0 {
		return net.DefaultResolver
	}
	working := slices.Index(errs, nil)
	if working == 0 {
		return resolverAt(w.servers[0])
	}
	f := problem("network-dns-silent", "Names cannot be looked up: no name server gives an answer.").
		then("It is down, or the way to it is. Restart the router, or name another server in the connection's settings.")
	if working > 0 {
		f = warning("network-dns-slow", "Names are slow to look up: the first name server, %s, gives no answer.", w.servers[0]).
			then("Take it out of the connection's settings, or put it last.")
	}
	for i, err := range errs {
		f = f.seen(w.servers[i].String(), outcome(err))
	}
	if l.found(f.on(files("/etc/resolv.conf"))); working < 0 {
		return nil
	}
	return resolverAt(w.servers[working])
}

func (l *look) hostsAnswer(hosts []*url.URL, names *net.Resolver) bool {
	if len(hosts) == 0 {
		l.limit("No source of packages is on the network, so no host beyond the name server was tried.")
		return true
	}
	errs := together(l.ctx, hosts, func(ctx context.Context, u *url.URL) error {
		conn, err := (&net.Dialer{Resolver: names}).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), plain.Either(u.Scheme == "http", "80", "443"))))
		if err == nil {
			conn.Close()
		}
		return err
	})
	failed := slices.IndexFunc(errs, func(err error) bool { return err != nil })
	if failed < 0 {
		return true
	}
	f := problem("network-beyond", "The local network works, but %s cannot be reached.", hosts[failed].Hostname()).
		then("Check the router's own connection, and any firewall or VPN on the way. If other sites work, it is that host which is down.")
	if slices.Contains(errs, nil) {
		f = warning("network-host", "The network works, but %s cannot be reached.", hosts[failed].Hostname()).
			then("That host is down or gone. `reeve show sources` shows which source names it.")
	}
	for i, err := range errs {
		f = f.seen(hosts[i].Host, outcome(err))
	}
	l.found(f)
	return false
}

// outcome words what came of a probe.
func outcome(err error) string {
	lookup, _ := errors.AsType[*net.DNSError](err)
	timed, _ := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return "answers"
	case lookup != nil && lookup.IsNotFound:
		return "is a name that the name server does not know"
	case timed != nil && timed.Timeout():
		return "gives no answer in " + patience.String()
	}
	reason := err.Error()
	return strings.TrimSpace(reason[strings.LastIndexByte(reason, ':')+1:])
}
