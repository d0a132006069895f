package ipc

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
)

// Gone is the code of a fault for a connection that ended during a call.
const Gone = "connection-lost"

// Call calls a method, named in full, and decodes its reply into out unless
// that is nil. The files travel with the call, and stay the caller's to close.
// If ctx ends first, the connection is closed. The server's fault comes back whole.
func (c *Conn) Call(ctx context.Context, method string, in, out any, files ...*os.File) error {
	return c.call(ctx, message{Method: method, files: files}, in, func(m message) error {
		if out == nil {
			return nil
		}
		return json.Unmarshal(m.Parameters, out)
	})
}

// Stream is Call for a method with several replies. It calls each with every
// one of them, the last included.
func Stream[T any](ctx context.Context, c *Conn, method string, in any, each func(T)) error {
	return c.call(ctx, message{Method: method, More: true}, in, func(m message) error {
		var reply T
		err := json.Unmarshal(m.Parameters, &reply)
		if err == nil {
			each(reply)
		}
		return err
	})
}

func (c *Conn) call(ctx context.Context, request message, in any, each func(message) error) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	defer context.AfterFunc(ctx, func() { c.Close() })()
	// A server that turns a caller away says why and hangs up, so read even if the send failed.
	sendErr := c.send(request, in)
	if sendErr != nil {
		c.socket.CloseWrite()
	}
	for {
		m, err := c.receive(MaxReply)
		closeAll(m.files)
		if err == nil && m.Error != "" {
			return remoteFault(m)
		}
		if err == nil {
			err = each(m)
		}
		if err != nil {
			c.Close()
			if ctx.Err() != nil {
				return ctx.Err()
			} else if sendErr != nil {
				err = sendErr
			}
			return fault.Failed("lost the connection during %s: %w", request.Method, err).WithCode(Gone)
		}
		if !m.Continues {
			return nil
		}
	}
}

func remoteFault(m message) error {
	var f fault.Error
	if strings.HasSuffix(m.Error, faultSuffix) && json.Unmarshal(m.Parameters, &f) == nil {
		return &f
	}
	return fmt.Errorf("the call failed with %s %s", m.Error, m.Parameters)
}
