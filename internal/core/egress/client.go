package egress

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy"
)

// A Client opens routes. It is safe for concurrent use.
type Client struct {
	// Announce shows the badge. It is called before a route to a cloud can carry
	// anything, and again when its class rises. If nil, the badge goes to standard error.
	Announce func(Badge)

	daemon *ipc.Daemon
	mu     sync.Mutex
	open   map[*ipc.Conn]bool
}

// A Badge tells the person that something is about to leave the machine.
type Badge struct {
	Host  string // "the web" for a Web route
	Class policy.Class
}

func (b Badge) String() string { return fmt.Sprintf("[cloud] %s data goes to %s", b.Class, b.Host) }

// LedgerDir is where an egress that runs as this process does keeps its ledger.
func LedgerDir(person account.Account) string {
	if os.Geteuid() == 0 {
		return MachineLedger
	}
	return filepath.Join(person.StateDir(), "ledger")
}

// MachineLedger is the ledger's folder for the service, and for root.
const MachineLedger = layout.State + "/ledger"

// Connect returns a client of the service, where that is installed. Otherwise
// it starts egress as a child, with this process's identity: under sudo, call
// it before becoming the person, or the child cannot read the registered secrets.
func Connect(ctx context.Context, person account.Account) (*Client, error) {
	if daemon := ipc.Installed(layout.EgressSocket); daemon != nil {
		return NewClient(daemon), nil
	}
	if err := ipc.Stopped(layout.EgressSocket); err != nil {
		return nil, err
	}
	program, err := process.Sibling("reeve-egress")
	if err != nil {
		return nil, err
	}
	env := []string{"STATE_DIRECTORY=" + LedgerDir(person)} // as systemd names it
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	daemon, err := ipc.Spawn(process.Command{Program: program, Env: env})
	if err != nil {
		return nil, err
	}
	return NewClient(daemon), nil
}

// NewClient returns a client of the given egress.
func NewClient(daemon *ipc.Daemon) *Client {
	return &Client{daemon: daemon, open: map[*ipc.Conn]bool{}}
}

// Close ends every route, and waits for a standalone egress to finish its ledger.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn := range c.open {
		conn.Close()
	}
	clear(c.open)
	return c.daemon.Close()
}

// Status asks how egress stands.
func (c *Client) Status(ctx context.Context) (status Status, err error) {
	err = c.call(ctx, "Status", nil, &status)
	return status, err
}

// Ledger returns the latest exchanges, oldest first. The limit is at most MaxEntries.
func (c *Client) Ledger(ctx context.Context, limit int) ([]ledger.Entry, error) {
	var reply struct {
		Entries []ledger.Entry `json:"entries"`
	}
	err := c.call(ctx, "Ledger", LedgerCall{limit}, &reply)
	return reply.Entries, err
}

func (c *Client) call(ctx context.Context, method string, in, out any) error {
	conn, err := c.daemon.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Call(ctx, Interface+"."+method, in, out)
}

// A Socket is an open route. Hand File to the one who is to use the route, or
// to HTTPClient. The methods are for the trusted side, and talk to egress directly.
type Socket struct {
	// File may be closed once a child or HTTPClient has it.
	File *os.File

	client  *Client
	control *ipc.Conn
	route   Route
}

// Open opens a route. For a cloud it fails at once where the airgap, the budget
// or the class would stop every request, and otherwise shows the badge.
func (c *Client) Open(ctx context.Context, route Route) (*Socket, error) {
	s, err := c.openQuietly(ctx, route)
	if err == nil {
		s.announce()
	}
	return s, err
}

func (c *Client) openQuietly(ctx context.Context, route Route) (*Socket, error) {
	route, err := route.Check()
	if err != nil {
		return nil, err
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot make a socket pair: %w", err)
	}
	near, far := os.NewFile(uintptr(fds[0]), "egress"), os.NewFile(uintptr(fds[1]), "egress")
	defer far.Close()
	control, err := c.daemon.Dial()
	if err != nil {
		near.Close()
		return nil, err
	}
	c.mu.Lock()
	c.open[control] = true
	c.mu.Unlock()
	s := &Socket{File: near, client: c, control: control, route: route}
	files := []*os.File{far}
	if route.Key != nil {
		files = append(files, route.Key)
	}
	call := OpenCall{Route: route}
	if !route.Loopback() {
		call.Proxy, call.NoProxy = cmp.Or(variable("https_proxy"), variable("all_proxy")), variable("no_proxy")
	}
	if err := control.Call(ctx, Interface+".Open", call, nil, files...); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func variable(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))) }

func (s *Socket) announce() {
	if !s.route.ToCloud() {
		return
	}
	_, host, _ := strings.Cut(s.route.Origin, "://")
	badge := Badge{Host: cmp.Or(plain.Line(host), "the web"), Class: s.route.Class}
	if s.client.Announce != nil {
		s.client.Announce(badge)
	} else {
		fmt.Fprintln(os.Stderr, badge)
	}
}

// Raise makes the route's class at least class, for good. Call it before the
// holder is given such data. For a cloud route and a class that the policy does
// not list, it fails with CodeClass and changes nothing, unless consent says that the person agreed.
func (s *Socket) Raise(ctx context.Context, class policy.Class, consent bool) error {
	if err := s.control.Call(ctx, Interface+".Raise", RaiseCall{class, consent}, nil); err != nil {
		return err
	}
	if raised := s.route.Class.With(class); raised != s.route.Class {
		s.route.Class = raised
		s.announce()
	}
	return nil
}

// Refusal returns egress's own fault for the latest request on the route, or nil
// if it had none. Prefer it to whatever an untrusted holder says went wrong.
func (s *Socket) Refusal(ctx context.Context) error {
	var reply struct {
		Fault *fault.Error `json:"fault"`
	}
	if err := s.control.Call(ctx, Interface+".Refusal", nil, &reply); err != nil || reply.Fault == nil {
		return err
	}
	return reply.Fault
}

// Close ends the route, whoever holds it, and cuts a request in flight.
func (s *Socket) Close() error {
	s.client.mu.Lock()
	delete(s.client.open, s.control)
	s.client.mu.Unlock()
	s.File.Close()
	s.control.Close()
	return nil
}
