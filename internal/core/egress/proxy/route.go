package proxy

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"reeve/internal/base/fault"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/secret"
)

// A route serves one socket, and so one exchange at a time.
type route struct {
	egress.Route
	server    *Server
	uid       uint32
	cloud     bool
	key       key
	keyFinder *secret.Matcher
	proxy     func(*url.URL) (*url.URL, error)

	grant    atomic.Pointer[grant]
	refusal  atomic.Pointer[fault.Error] // of the latest request
	current  atomic.Pointer[hop]         // what the bytes on the wire belong to
	refusals int

	transport *http.Transport
	holder    net.Conn
	cancel    context.CancelFunc
	done      chan struct{} // closed when the holder's last exchange has ended
}

func (s *Server) open(uid uint32, in egress.OpenCall, socket *os.File) (_ *route, err error) {
	r := &route{server: s, uid: uid, keyFinder: new(secret.Matcher), done: make(chan struct{})}
	if r.Route, err = in.Route.Check(); err != nil {
		return nil, err
	}
	r.cloud = r.ToCloud()
	r.grant.Store(&grant{r.Class, r.Consent})
	if _, err := s.admit(r.cloud, *r.grant.Load(), 0); err != nil {
		return nil, r.record(err)
	}
	if r.proxy, err = proxyFor(in); err != nil {
		return nil, err
	}
	if r.holder, err = net.FileConn(socket); err != nil || r.holder.LocalAddr().Network() != "unix" {
		if err == nil {
			r.holder.Close()
		}
		return nil, fault.Usage("cannot open a route: its descriptor is not a Unix stream socket")
	}
	if r.key, err = readKey(r.Key, r.KeyStyle); err != nil {
		r.holder.Close()
		return nil, err
	}
	r.keyFinder.Add(egress.CodeSecret, r.key.value)
	r.transport = &http.Transport{
		Proxy:                  func(req *http.Request) (*url.URL, error) { return hopOf(req.Context()).proxy, nil },
		DialContext:            r.dial,
		TLSClientConfig:        &tls.Config{RootCAs: s.roots},
		TLSHandshakeTimeout:    connectTimeout,
		DisableCompression:     true,
		MaxResponseHeaderBytes: egress.MaxHeader,
		MaxIdleConns:           2,
		IdleConnTimeout:        30 * time.Second,
		// With a dialer of its own it speaks HTTP/1.1 only, where every byte belongs to one exchange.
	}
	r.serve()
	return r, nil
}

// proxyFor reads the person's proxy variables. A value that makes no sense is
// an error: going round the proxy is not what they asked for.
func proxyFor(in egress.OpenCall) (func(*url.URL) (*url.URL, error), error) {
	if in.Route.Loopback() || in.Proxy == "" {
		return func(*url.URL) (*url.URL, error) { return nil, nil }, nil
	}
	config := httpproxy.Config{HTTPSProxy: in.Proxy}
	u, _ := config.ProxyFunc()(&url.URL{Scheme: "https", Host: "any.invalid"})
	if u == nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "socks5" && u.Scheme != "socks5h" {
		return nil, fault.Usage("cannot use the proxy: https_proxy is not an http, https or socks5 URL")
	}
	config.NoProxy = in.NoProxy
	return config.ProxyFunc(), nil
}

func (r *route) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	server := &http.Server{
		Handler:                      r,
		MaxHeaderBytes:               egress.MaxHeader,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(io.Discard, "", 0), // it would quote requests
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				r.transport.CloseIdleConnections()
				r.key.wipe()
				r.keyFinder.Wipe()
				close(r.done)
			}
		},
	}
	server.Serve(&single{conn: r.holder}) // it returns at the second Accept, and goes on serving the first
}

func (r *route) close() {
	r.cancel()
	r.holder.Close()
	<-r.done
}

// single is a listener with one connection.
type single struct {
	conn net.Conn
	once sync.Once
}

func (s *single) Accept() (conn net.Conn, err error) {
	err = net.ErrClosed
	s.once.Do(func() { conn, err = s.conn, nil })
	return conn, err
}

func (s *single) Addr() net.Addr { return s.conn.LocalAddr() }
func (s *single) Close() error   { return nil }

// raise never lowers the class, and consent to one class is none to a higher.
func (r *route) raise(class policy.Class, consent bool) error {
	old := *r.grant.Load()
	next := grant{old.class.With(class), consent}
	if next.class == old.class {
		next.consent = old.consent || consent && class == old.class
	}
	if r.cloud {
		p, err := policyfile.Load(r.server.files.Policy)
		if err != nil {
			return err
		} else if err := next.check(p); err != nil {
			return err
		}
	}
	r.grant.Store(&next)
	return nil
}

func (r *route) entry(host string, g grant) ledger.Entry {
	return ledger.Entry{UID: r.uid, Principal: r.Principal, Host: host, Class: g.class, Cloud: r.cloud}
}

// record writes down a refusal, and returns it. The host is the route's: one
// from a refused request could be content.
func (r *route) record(refusal error) error {
	origin, _ := url.Parse(r.Origin)
	r.server.ledger.Refuse(r.entry(origin.Host, *r.grant.Load()), outcome(refusal)) // if this fails, the next exchange says so
	return refusal
}
