package keeper

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"reeve/internal/base/layout"
	"reeve/internal/core/keeper/limit"
	"reeve/internal/core/watchdog"

	"reeve/internal/base/ipc"
	"reeve/internal/core/keeper/protocol"
)

// Serve answers callers until ctx ends or, standalone, until the parent has
// gone and nothing more is due. An activation that is under way when ctx ends
// is left to the stem, and to the next keeper.
func (k *Keeper) Serve(ctx context.Context, listener *ipc.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { listener.Close() })
	service := ipc.Service{Interface: protocol.Interface, Description: description, Handle: k.dispatch}
	if !listener.Standalone() {
		service.Idle, service.Admit = limit.MaxIdle, k.admit
	}

	// Go would keep the memory of a change for many minutes.
	const lull = 5 * time.Second
	shrink := time.AfterFunc(lull, debug.FreeOSMemory)
	defer shrink.Stop()

	var connections sync.WaitGroup
	alone, done := make(chan struct{}), make(chan struct{})
	go func() {
		k.watch(ctx, alone)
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
		if err != nil {
			service.Reject(conn, err)
			continue
		}
		c := &connection{}
		if !listener.Standalone() {
			c.place = k.callers.Enter(peer, func(why error) {
				time.AfterFunc(100*time.Millisecond, func() { conn.Close() }) // it may not be reading
				go service.Reject(conn, why)
			})
		}
		connections.Go(func() {
			defer shrink.Reset(lull)
			defer k.callers.Leave(c.place)
			service.Serve(context.WithValue(ctx, connectionKey{}, c), conn)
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

// Probe returns nil if the installed keeper is serving: a call through its own
// socket is accepted and answered, and a cancellation would not be kept
// waiting. It does not wait for a change, however long that takes.
func (k *Keeper) Probe(ctx context.Context) error {
	k.proposals.own("", 0)
	return watchdog.Answers(ctx, layout.KeeperSocket)
}

// awaitRecovery waits until this keeper has dealt with what was due when it started.
func (k *Keeper) awaitRecovery(ctx context.Context) error {
	select {
	case <-k.recovered:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// admit holds a call to the limits, unless its row in the table spares it.
func (k *Keeper) admit(ctx context.Context, call *ipc.Call) (done func(), err error) {
	c, m := connectionOf(ctx), k.methods()[call.Method]
	return k.callers.Admit(c.place, c.speaker(call), func() bool {
		return m.spared != nil && m.spared(k, call) && (!m.plans || k.callers.Grace(c.place))
	})
}
