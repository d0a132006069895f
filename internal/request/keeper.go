package request

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"reeve/internal/core/fault"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/layout"
	"reeve/internal/core/process"
)

// daemon returns the service where it is installed, and otherwise a keeper of our own.
func (s *Session) daemon() (_ *ipc.Daemon, err error) {
	if s.keeper == nil {
		s.keeper = ipc.Installed(layout.KeeperSocket)
	}
	if s.keeper != nil {
		return s.keeper, nil
	}
	if err := ipc.Stopped(layout.KeeperSocket); err != nil {
		return nil, err
	}
	program, err := process.Sibling("reeve-keeper")
	if err != nil {
		return nil, err
	}
	env := process.ProxyEnv()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "TZ"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	s.keeper, err = ipc.Spawn(process.Command{Program: program, Env: env})
	return s.keeper, err
}

// Standalone reports whether the keeper is this process's child, not the service.
func (s *Session) Standalone() bool { return ipc.Installed(layout.KeeperSocket) == nil }

func (s *Session) dial() (*ipc.Conn, error) {
	daemon, err := s.daemon()
	if err != nil {
		return nil, err
	}
	conn, err := daemon.Dial()
	// The socket's backlog is full: someone is connecting faster than the keeper turns them away.
	for start := time.Now(); errors.Is(err, syscall.EAGAIN) && time.Since(start) < 10*time.Second; {
		time.Sleep(time.Millisecond)
		conn, err = daemon.Dial()
	}
	if err == nil && s.Speaker != "" && !daemon.Standalone() {
		// If this fails, as with an older keeper, the call that follows says all that there is to say.
		conn.Call(context.Background(), protocol.Interface+".SpeakFor", protocol.Request{Principal: s.Speaker}, nil)
	}
	return conn, err
}

// with calls use on conn or, if that is nil, on a connection of its own.
func (s *Session) with(conn *ipc.Conn, use func(*ipc.Conn) error) error {
	if conn != nil {
		return use(conn)
	}
	for attempt := 0; ; attempt++ {
		conn, err := s.dial()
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

// Call calls one of the keeper's methods, by its short name, and decodes the
// reply into out unless that is nil.
func (s *Session) Call(ctx context.Context, method string, in, out any) error {
	return s.with(nil, func(conn *ipc.Conn) error { return conn.Call(ctx, protocol.Interface+"."+method, in, out) })
}

// CallAsOwner is Call for a method that polkit must authorize.
func (s *Session) CallAsOwner(ctx context.Context, method string, in, out any) error {
	defer s.authenticate(ctx)()
	return s.Call(ctx, method, in, out)
}

func (s *Session) authenticate(ctx context.Context) (done func()) {
	if s.Standalone() || os.Geteuid() == 0 {
		return func() {}
	}
	return s.front.Authenticate(ctx)
}

// OpenAuthority asks the owner to let the agent make, without asking, the
// system changes that the policy allows it. That holds for this session's
// proposals from now on, and for no other connection's.
func (s *Session) OpenAuthority(ctx context.Context) error {
	if s.agent != nil {
		return nil
	}
	conn, err := s.dial()
	if err != nil {
		return err
	}
	defer s.authenticate(ctx)()
	if err := conn.Call(ctx, protocol.Interface+".OpenAuthority", nil, nil); err != nil {
		conn.Close()
		return fmt.Errorf("cannot let the agent act unattended: %w", err)
	}
	s.agent = conn
	return nil
}

// Taint ends unattended authority for good, as soon as untrusted content has been read.
func (s *Session) Taint(ctx context.Context) {
	if s.agent != nil && s.agent.Call(ctx, protocol.Interface+".Taint", nil, nil) != nil {
		s.dropAuthority()
	}
}

func (s *Session) dropAuthority() {
	s.agent.Close()
	s.agent = nil
}
