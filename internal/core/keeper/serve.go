package keeper

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"reeve/internal/core/ipc"
	"reeve/internal/core/keeper/protocol"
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
		service.Idle, service.Admit = maxIdle, k.admit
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
		if err != nil {
			service.Reject(conn, err)
			continue
		}
		c := &connection{}
		if !listener.Standalone() {
			c.place = k.callers.enter(peer, func(why error) {
				time.AfterFunc(100*time.Millisecond, func() { conn.Close() }) // it may not be reading
				go service.Reject(conn, why)
			})
		}
		connections.Go(func() {
			defer k.callers.leave(c.place)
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
