package keeper

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"reeve/internal/core/fault"
	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
)

// Limits on callers. Those for one UID are what keep one user from locking out another.
// Root has none but the last, and uses up nobody's: the watchdog and the gate call as root.
const (
	maxConnections       = 16
	maxConnectionsPerUID = 4
	maxCallsPerMinute    = 120
	maxIdle              = 10 * time.Minute
)

// Serve answers callers until ctx ends or, standalone, until the parent has
// gone and nothing more is due. An activation that is under way when ctx ends
// is left to the stem, and to the next keeper.
func (k *Keeper) Serve(ctx context.Context, listener *ipc.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { listener.Close() })
	service := ipc.Service{Interface: protocol.Interface, Description: description, Handle: k.handle}
	if !listener.Standalone() {
		service.Idle, service.Admit = maxIdle, k.callers.admit
	}

	var connections sync.WaitGroup
	alone, done := make(chan struct{}), make(chan struct{})
	go func() {
		k.tend(ctx, alone)
		close(done)
	}()
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || err != nil && listener.Standalone() {
			break
		} else if err != nil {
			return err
		}
		peer, err := conn.Peer()
		var leave func()
		if err == nil {
			leave, err = k.callers.enter(peer)
		}
		if err != nil {
			service.Reject(conn, err)
			continue
		}
		connections.Go(func() {
			defer leave()
			service.Serve(context.WithValue(ctx, connectionKey{}, &connection{}), conn)
		})
	}
	go func() {
		connections.Wait()
		close(alone)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	// Give a change that is staging the time to clear up.
	select {
	case <-alone:
	case <-time.After(2 * time.Second):
	}
	return nil
}

// callers counts what each UID is using.
type callers struct {
	mu    sync.Mutex
	total int
	byUID map[uint32]*allowance
}

type allowance struct {
	connections int
	calls       []time.Time // those of the last minute
}

func errLimit(format string, args ...any) *fault.Error {
	return fault.Failed(format, args...).WithCode(protocol.Limit).Then("Nothing was changed. Try again in a moment.")
}

func (c *callers) enter(peer ipc.Peer) (leave func(), err error) {
	if peer.UID == 0 {
		return func() {}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.byUID[peer.UID]
	if a == nil {
		a = &allowance{}
		c.byUID[peer.UID] = a
	}
	switch {
	case a.connections >= maxConnectionsPerUID:
		return nil, errLimit("your account already has %d connections to reeve's service", maxConnectionsPerUID).WithCode(protocol.Crowded)
	case c.total >= maxConnections: // one person may hold many subordinate UIDs
		return nil, errLimit("reeve's service already has %d connections", maxConnections).WithCode(protocol.Crowded)
	}
	a.connections++
	c.total++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		a.connections--
		c.total--
	}, nil
}

func (c *callers) admit(peer ipc.Peer) error {
	if peer.UID == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.byUID[peer.UID]
	a.calls = slices.DeleteFunc(a.calls, func(t time.Time) bool { return time.Since(t) > time.Minute })
	if len(a.calls) >= maxCallsPerMinute {
		return errLimit("your account has made more than %d requests in a minute", maxCallsPerMinute)
	}
	a.calls = append(a.calls, time.Now())
	return nil
}
