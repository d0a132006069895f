package egress

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
)

// HTTPClient returns a client for the holder of a route's socket, and closes
// the file. Requests name the real URL, and take turns. Egress's own refusals
// are errors, from Do or from reading the body, that wrap a fault with one of
// this package's codes: see Cause. Every response is the far end's.
//
// A request that is cancelled, or whose body is closed long before its end,
// ends the socket: that is how egress learns to stop.
func HTTPClient(socket *os.File) (*http.Client, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	return ConnClient(conn), nil
}

// ConnClient is HTTPClient for a socket that is ready for use. It needs nothing
// of the kernel but what reading, writing and closing conn need.
func ConnClient(conn io.ReadWriteCloser) *http.Client {
	return newHTTPClient(&transport{conn: conn, reader: bufio.NewReader(conn)})
}

// HTTP returns a client like HTTPClient's for trusted code's own requests. It
// opens the route at the first request, and again after one that ended the
// socket. The route's key must stay open for as long as the client is used.
func (c *Client) HTTP(route Route) *http.Client {
	open := c.Open
	return newHTTPClient(&transport{reopen: func(ctx context.Context) (io.ReadWriteCloser, error) {
		socket, err := open(ctx, route)
		if err != nil {
			return nil, err
		}
		open = c.openQuietly
		conn, err := net.FileConn(socket.File)
		if err != nil {
			socket.Close()
			return nil, err
		}
		return ownedConn{conn, socket}, nil
	}})
}

type ownedConn struct {
	net.Conn
	socket *Socket
}

func (c ownedConn) Close() error { return errors.Join(c.Conn.Close(), c.socket.Close()) }

// Cause returns err without the method and URL that an http.Client puts before it.
func Cause(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func newHTTPClient(t *transport) *http.Client {
	t.turn = make(chan struct{}, 1)
	return &http.Client{Transport: t, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// A transport has one socket, which http.Transport would drop and try to dial again.
type transport struct {
	turn   chan struct{} // full from a request until the end of its reply
	conn   io.ReadWriteCloser
	reader *bufio.Reader
	reopen func(context.Context) (io.ReadWriteCloser, error)
}

func (t *transport) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	ctx := req.Context()
	select {
	case t.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if t.conn == nil {
		if err = lost(net.ErrClosed); t.reopen != nil {
			t.conn, err = t.reopen(ctx)
		}
		if err != nil {
			<-t.turn
			return nil, err
		}
		t.reader = bufio.NewReader(t.conn)
	}
	b := &body{t: t, conn: t.conn, ctx: ctx}
	b.unwatch = context.AfterFunc(ctx, func() { b.conn.Close() })
	// Egress answers a request that is too large without reading it all, so read even if the write failed.
	if err := req.WriteProxy(t.conn); err != nil {
		defer time.AfterFunc(time.Second, func() { b.conn.Close() }).Stop()
		b.spent = true
	}
	if b.reply, err = http.ReadResponse(t.reader, req); err != nil {
		return nil, b.finish(err)
	}
	reply := b.reply
	b.source, reply.Body = reply.Body, b
	if refusal := decodeFault(reply.Header); refusal != nil {
		b.Close()
		return nil, refusal
	}
	if length, err := strconv.ParseInt(reply.Header.Get(LengthHeader), 10, 64); err == nil {
		reply.ContentLength = length
	}
	if final, err := url.Parse(reply.Header.Get(URLHeader)); err == nil && final.Host != "" {
		reply.Request = req.WithContext(ctx)
		reply.Request.URL = final
	}
	return reply, nil
}

// A body gives the socket to the next request when it ends.
type body struct {
	t       *transport
	conn    io.Closer
	ctx     context.Context
	unwatch func() bool
	reply   *http.Response
	source  io.Reader
	spent   bool // the socket cannot carry another request

	mu  sync.Mutex
	err error
}

func (b *body) Read(p []byte) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		if n, err = b.source.Read(p); err != nil {
			b.err = b.finish(err)
		}
	}
	return n, b.err
}

// Close waits briefly for the end, since a reader of events stops just short of it.
func (b *body) Close() error {
	defer time.AfterFunc(250*time.Millisecond, func() { b.conn.Close() }).Stop()
	if _, err := io.CopyN(io.Discard, b, 256<<10); err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.err == nil {
			b.err = b.finish(http.ErrBodyReadAfterClose)
		}
	}
	return nil
}

// finish ends the turn, and returns what to report for the error that ended it.
func (b *body) finish(err error) error {
	whole := err == io.EOF && b.reply != nil
	if !b.unwatch() || !whole || b.spent || b.reply.Close {
		b.conn.Close()
		b.t.conn = nil
	}
	<-b.t.turn
	switch {
	case !whole && b.ctx.Err() != nil:
		return context.Cause(b.ctx)
	case !whole:
		return lost(err)
	}
	if cut := decodeFault(b.reply.Trailer); cut != nil {
		return cut
	}
	return io.EOF
}

func lost(err error) error {
	return fault.Failed("lost the connection to reeve-egress: %v", err).WithCode(ipc.Gone)
}

func decodeFault(h http.Header) error {
	text := h.Get(FaultHeader)
	if text == "" {
		return nil
	}
	var f fault.Error
	data, err := base64.StdEncoding.DecodeString(text)
	if err = errors.Join(err, json.Unmarshal(data, &f)); err != nil {
		return lost(err)
	}
	return &f
}
