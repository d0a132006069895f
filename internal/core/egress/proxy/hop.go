package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/ledger"
)

const (
	connectTimeout = 20 * time.Second
	// How long the far end may be silent. A model on a slow processor is, before its first word.
	silence         = time.Minute
	providerSilence = 30 * time.Minute
	// airgapPoll is how soon the airgap cuts a silent exchange. Others stop at their next bytes.
	airgapPoll = 25 * time.Millisecond
)

// A hop is one request on the wire, and one entry in the ledger.
type hop struct {
	route  *route
	host   string
	proxy  *url.URL
	rules  rules
	flight *ledger.Flight
	ctx    context.Context
	cut    context.CancelCauseFunc
}

type hopKey struct{}

func hopOf(ctx context.Context) *hop { return ctx.Value(hopKey{}).(*hop) }

func (r *route) begin(ctx context.Context, target *url.URL, g grant, rules rules) (_ *hop, err error) {
	h := &hop{route: r, host: plain.Line(strings.ToLower(target.Host)), rules: rules}
	if h.proxy, err = r.proxy(target); err != nil {
		return nil, err
	}
	if h.flight, err = r.server.ledger.Begin(r.entry(h.host, g), rules.budget); err != nil {
		return nil, err
	}
	h.ctx, h.cut = context.WithCancelCause(context.WithValue(ctx, hopKey{}, h))
	r.current.Store(h)
	if r.cloud {
		go h.watchAirgap()
	}
	return h, nil
}

func (h *hop) watchAirgap() {
	ticker := time.NewTicker(airgapPoll)
	defer ticker.Stop()
	for h.stopOn(nil) == nil {
		select {
		case <-ticker.C:
		case <-h.ctx.Done():
		}
	}
}

// stopOn cuts the hop for err or for the airgap, and returns why it is cut, if it is.
func (h *hop) stopOn(err error) error {
	if err == nil && h.route.cloud {
		err = h.route.server.airgap()
	}
	if err != nil {
		h.cut(h.rules.explain(err))
	}
	return context.Cause(h.ctx)
}

// end writes the closing line, and returns err or else the ledger's failure.
func (h *hop) end(err error) error {
	h.route.current.Store(nil)
	h.cut(nil)
	return cmp.Or(err, h.flight.End(outcome(err)))
}

// explain makes a fault of an error from the network. If egress cut the hop, that is the reason.
func (h *hop) explain(what string, err error) error {
	if err == nil {
		return nil
	} else if cause := context.Cause(h.ctx); cause != nil {
		return cause
	} else if f, ours := errors.AsType[*fault.Error](err); ours {
		return f
	} else if errors.Is(err, context.Canceled) {
		return err
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	} else if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		err = errors.New("no such host")
	} else if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it does not answer")
	}
	through, remedy := "", "Check the network, and try again."
	if h.proxy != nil {
		through, remedy = " through the proxy "+h.proxy.Host, "Check https_proxy and the network, and try again."
	} else if h.route.Loopback() {
		remedy = "Check that its server is running."
	}
	return fault.Failed("%s %s%s: %v", what, h.host, through, err).WithCode(egress.CodeUnreachable).Then("%s", remedy)
}

// allows judges an address that the hop's host has turned out to have.
func (h *hop) allows(addr netip.Addr) error {
	switch r := h.route; {
	case r.Kind == egress.Web && !r.server.public(addr):
		return h.notPublic()
	case r.Loopback() && !addr.IsLoopback():
		return outside("cannot reach %s: that name leads away from this machine", h.host)
	}
	return nil
}

func (h *hop) notPublic() error {
	return outside("cannot fetch from %s: it is not a public address", h.host)
}

// checkProxied judges the addresses of a web host that the proxy will dial in egress's place.
func (h *hop) checkProxied(target *url.URL) error {
	if h.proxy == nil || h.route.Kind != egress.Web {
		return nil
	}
	addrs, err := h.route.server.resolver.LookupNetIP(h.ctx, "ip", target.Hostname())
	for _, addr := range addrs {
		err = cmp.Or(err, h.allows(addr))
	}
	return h.explain("cannot check the address of", err)
}

// dial judges each address after DNS, just before connecting to it.
func (r *route) dial(ctx context.Context, network, address string) (net.Conn, error) {
	h := hopOf(ctx)
	dialer := net.Dialer{Timeout: connectTimeout, Resolver: r.server.resolver}
	if h.proxy == nil {
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			resolved, _ := netip.ParseAddrPort(address)
			return h.allows(resolved.Addr())
		}
	}
	conn, err := dialer.DialContext(h.ctx, network, address) // ctx would outlive a cut
	if err != nil {
		return nil, err
	}
	// This machine's own public address would lead round its firewall.
	if h.proxy == nil && r.Kind == egress.Web && conn.LocalAddr().(*net.TCPAddr).IP.Equal(conn.RemoteAddr().(*net.TCPAddr).IP) {
		conn.Close()
		return nil, h.notPublic()
	}
	return &meter{Conn: conn, route: r}, nil
}

// A meter is a connection to the far end, below TLS. No byte passes it
// uncounted, or once the hop has been cut.
type meter struct {
	net.Conn
	route *route
}

func (m *meter) Write(p []byte) (int, error) {
	h := m.route.current.Load()
	if h == nil {
		return 0, net.ErrClosed
	} else if err := h.stopOn(nil); err != nil {
		return 0, err
	} else if err := h.flight.Sending(len(p)); err != nil {
		return 0, h.stopOn(err)
	}
	m.extend()
	n, err := m.Conn.Write(p)
	if n < len(p) {
		h.flight.Unsent(len(p) - n)
	}
	return n, err
}

func (m *meter) Read(p []byte) (int, error) {
	m.extend()
	n, err := m.Conn.Read(p[:min(len(p), 32<<10)])
	if n == 0 {
		return 0, err
	}
	h := m.route.current.Load()
	if h == nil {
		return 0, net.ErrClosed
	} else if err := h.stopOn(h.flight.Received(n)); err != nil {
		return 0, err
	}
	return n, err
}

func (m *meter) extend() {
	limit := silence
	if m.route.Kind == egress.Provider {
		limit = providerSilence
	}
	m.SetDeadline(time.Now().Add(limit))
}
