// Package client is the caller's end of the keeper's interface: how to reach
// the keeper, and a typed function for each of its methods.
package client

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

// A Caller is whoever waits for the keeper.
type Caller interface {
	Progress(host.Progress)
	// Authenticate makes ready for polkit to prompt, until done is called.
	Authenticate(context.Context) (done func())
}

// A Client calls the service where it is installed, and otherwise a keeper that
// it starts when first needed. Each call has a connection of its own.
type Client struct {
	// Speaker, if set, is the agent whose calls these are. They then count apart from the person's.
	Speaker policy.Principal

	caller Caller
	daemon *ipc.Daemon
	held   *ipc.Conn // from OpenAuthority: the connection of every call
}

// New returns a client that has not yet reached for the keeper.
func New(caller Caller) *Client { return &Client{caller: caller} }

// Close lets go. A standalone keeper stays only if it has a trial or a try to see out.
func (c *Client) Close() {
	if c.held != nil {
		c.held.Close()
	} else if c.daemon != nil {
		c.daemon.Release()
	}
}

// Standalone reports whether the keeper is this process's child, not the service.
func (c *Client) Standalone() bool { return ipc.Installed(layout.KeeperSocket) == nil }

// Start finds or starts the keeper now, with the rights that this process has now.
func (c *Client) Start() (err error) {
	if c.daemon == nil {
		c.daemon = ipc.Installed(layout.KeeperSocket)
	}
	if c.daemon != nil {
		return nil
	}
	if err := ipc.Stopped(layout.KeeperSocket); err != nil {
		return err
	}
	program, err := process.Sibling("reeve-keeper")
	if err != nil {
		return err
	}
	env := process.ProxyEnv()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "TZ"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	c.daemon, err = ipc.Spawn(process.Command{Program: program, Env: env})
	return err
}

func (c *Client) dial() (*ipc.Conn, error) {
	if err := c.Start(); err != nil {
		return nil, err
	}
	conn, err := c.daemon.Dial()
	// The socket's backlog is full: someone is connecting faster than the keeper turns them away.
	for start := time.Now(); errors.Is(err, syscall.EAGAIN) && time.Since(start) < 10*time.Second; {
		time.Sleep(time.Millisecond)
		conn, err = c.daemon.Dial()
	}
	if err == nil && c.Speaker != "" && !c.daemon.Standalone() {
		// If this fails, as with an older keeper, the call that follows says all that there is to say.
		conn.Call(context.Background(), named("SpeakFor"), protocol.Request{Principal: c.Speaker}, nil)
	}
	return conn, err
}

func named(method string) string { return protocol.Interface + "." + method }

// with calls use on the connection that is held or, with none, on a new one.
func (c *Client) with(use func(*ipc.Conn) error) error {
	if c.held != nil {
		return use(c.held)
	}
	for attempt := 0; ; attempt++ {
		conn, err := c.dial()
		if err != nil {
			return err
		}
		err = use(conn)
		conn.Close()
		// The keeper may not yet have seen that our earlier connections are closed.
		if !fault.Has(err, protocol.Crowded) || attempt == 3 {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func call[Out any](ctx context.Context, c *Client, method string, in any) (out Out, err error) {
	err = c.with(func(conn *ipc.Conn) error { return conn.Call(ctx, named(method), in, &out) })
	return out, err
}

// callAsOwner is call for a method that polkit must authorize.
func callAsOwner[Out any](ctx context.Context, c *Client, method string, in any) (Out, error) {
	defer c.Authenticate(ctx)()
	return call[Out](ctx, c, method, in)
}

// Authenticate makes ready for polkit's prompt, where there can be one, until
// done is called. Only Apply, Keep and Revert leave that to their callers.
func (c *Client) Authenticate(ctx context.Context) (done func()) {
	if c.Standalone() || os.Geteuid() == 0 {
		return func() {}
	}
	return c.caller.Authenticate(ctx)
}

// OpenAuthority asks the owner to let the agent make, without asking, the system
// changes that the policy allows it. That holds for the client that it returns,
// which has one connection, and for no other.
func (c *Client) OpenAuthority(ctx context.Context) (*Client, error) {
	conn, err := c.dial()
	if err != nil {
		return nil, err
	}
	delegate := *c
	delegate.held = conn
	if _, err := callAsOwner[struct{}](ctx, &delegate, "OpenAuthority", nil); err != nil {
		conn.Close()
		return nil, err
	}
	return &delegate, nil
}
