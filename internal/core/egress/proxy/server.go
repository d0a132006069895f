// Package proxy is reeve-egress: it serves routes, and checks, counts and
// records all that goes out on them.
package proxy

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/secret"
)

// Limits on callers. Each route takes one connection.
const (
	maxPerAccount  = 32
	maxConnections = 128
)

// Files says where a Server finds what it obeys, and keeps its ledger.
type Files struct {
	Policy  string
	Airgap  airgap.Switch
	Secrets secret.Registry
	Ledger  string // a folder
}

// A Server is one egress. It reads its files afresh for each exchange, so it
// needs no signal when they change, and does nothing at rest.
type Server struct {
	files  Files
	ledger *ledger.Ledger

	// The edge to the network.
	resolver *net.Resolver
	roots    *x509.CertPool // nil for the system's
	public   func(netip.Addr) bool

	mu      sync.Mutex
	callers map[uint32]int
	total   int
	// unscrubbed is how many more bytes each account may have scrubbed before the ledger has another line of it.
	unscrubbed map[uint32]int
}

// New returns a server that has touched no file yet.
func New(files Files) *Server {
	return &Server{files: files, ledger: ledger.New(files.Ledger), resolver: net.DefaultResolver, public: public, callers: map[uint32]int{}, unscrubbed: map[uint32]int{}}
}

// Serve serves callers until ctx ends or, standalone, the parent goes. It
// returns once every exchange has its closing line.
func (s *Server) Serve(ctx context.Context, listener *ipc.Listener) error {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			sessions.Go(func() { s.serve(ctx, conn) })
		case ctx.Err() != nil || errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
			time.Sleep(100 * time.Millisecond)
		default:
			return err
		}
	}
}

func (s *Server) serve(ctx context.Context, conn *ipc.Conn) {
	session := &session{server: s}
	service := ipc.Service{Interface: egress.Interface, Description: description, Handle: session.handle}
	peer, err := conn.Peer()
	if err == nil {
		err = s.enter(peer.UID)
	}
	if err != nil {
		service.Reject(conn, err)
		return
	}
	defer s.leave(peer.UID)
	service.Serve(ctx, conn)
	if session.route != nil {
		session.route.close()
	}
}

func (s *Server) enter(uid uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// An account's first connection is always let in, so that others cannot lock it, or the watchdog, out.
	if n := s.callers[uid]; n >= maxPerAccount || n > 0 && s.total >= maxConnections {
		return fault.Failed("cannot open a route: too many are open").WithCode(egress.CodeLimit).
			Then("Try again when another request has finished.")
	}
	s.callers[uid]++
	s.total++
	return nil
}

func (s *Server) leave(uid uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	if s.callers[uid]--; s.callers[uid] == 0 {
		delete(s.callers, uid)
	}
}
