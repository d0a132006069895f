// Package ipc speaks Varlink over Unix sockets, with a bound on each message,
// descriptors that travel with messages, and the peer's identity from the kernel.
package ipc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"
)

// Limits on one message.
const (
	MaxCall  = 1 << 20  // bytes that a server reads
	MaxReply = 32 << 20 // bytes that a client reads
	maxFiles = 4
)

// ErrTooLarge ends a connection whose peer sent a message past the limit.
var ErrTooLarge = errors.New("the message is larger than the limit")

// A Conn is one Varlink connection. Calls on it take turns.
type Conn struct {
	socket  *net.UnixConn
	turn    sync.Mutex
	pending []byte
	files   []*os.File
	waited  time.Duration // for the peer to read the replies to its present call
}

// Pair returns one end of a new connection, and the other as a file for a child.
func Pair() (*Conn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a socket pair: %w", err)
	}
	far := os.NewFile(uintptr(fds[1]), "socket")
	conn, err := FromFile(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		far.Close()
		return nil, nil, err
	}
	return conn, far, nil
}

// FromFile takes over a connected Unix socket, and closes the file.
func FromFile(f *os.File) (*Conn, error) {
	defer f.Close()
	c, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	socket, ok := c.(*net.UnixConn)
	if !ok {
		c.Close()
		return nil, errors.New("the descriptor is not a Unix socket")
	}
	return &Conn{socket: socket}, nil
}

// Close drops the connection, which cancels the call that it is serving.
func (c *Conn) Close() error { return c.socket.Close() }

// A Peer is the process that made a connection, as the kernel knows it.
type Peer struct {
	UID, GID uint32
	PID      int
}

// Peer asks the kernel who is at the other end.
func (c *Conn) Peer() (peer Peer, err error) {
	err = c.Control(func(fd int) error {
		cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil {
			peer = Peer{UID: cred.Uid, GID: cred.Gid, PID: int(cred.Pid)}
		}
		return err
	})
	return peer, err
}

// Control calls use with the socket's descriptor, for other socket options.
func (c *Conn) Control(use func(fd int) error) error {
	raw, err := c.socket.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	return errors.Join(err, useErr)
}

// message is a call or a reply.
type message struct {
	Method     string         `json:"method,omitempty"`
	Parameters jsontext.Value `json:"parameters,omitzero"`
	More       bool           `json:"more,omitzero"`
	Oneway     bool           `json:"oneway,omitzero"`
	Continues  bool           `json:"continues,omitzero"`
	Error      string         `json:"error,omitempty"`
	files      []*os.File
}

func (c *Conn) send(m message, parameters any) error {
	if parameters == nil {
		parameters = struct{}{}
	}
	var err error
	if m.Parameters, err = json.Marshal(parameters, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	data = append(data, 0)
	var rights []byte
	if len(m.files) > 0 {
		fds := make([]int, len(m.files))
		for i, f := range m.files {
			fds[i] = int(f.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	n, _, err := c.socket.WriteMsgUnix(data, rights, nil)
	if err == nil && n < len(data) {
		_, err = c.socket.Write(data[n:])
	}
	return err
}

// receive returns the next message, with the descriptors that came while it was read.
func (c *Conn) receive(limit int) (m message, err error) {
	defer func() {
		m.files, c.files = c.files, nil
		if err != nil {
			closeAll(m.files)
		}
	}()
	for searched := 0; ; {
		end := bytes.IndexByte(c.pending[searched:], 0)
		if end < 0 {
			searched = len(c.pending)
		}
		if searched+max(end, 0) > limit {
			return m, ErrTooLarge
		}
		if end >= 0 {
			frame := c.pending[:searched+end]
			c.pending = c.pending[len(frame)+1:]
			err := json.Unmarshal(frame, &m)
			clear(frame) // it may have held a secret
			return m, err
		}
		if err := c.fill(); err != nil {
			return m, err
		}
	}
}

func (c *Conn) fill() error {
	chunk, control := make([]byte, 16<<10), make([]byte, unix.CmsgSpace(4*maxFiles))
	n, controlLen, _, _, err := c.socket.ReadMsgUnix(chunk, control)
	if err != nil {
		return err
	} else if n == 0 {
		return io.EOF
	}
	c.pending = append(c.pending, chunk[:n]...)
	clear(chunk[:n])
	controls, err := unix.ParseSocketControlMessage(control[:controlLen])
	for _, m := range controls {
		fds, _ := unix.ParseUnixRights(&m)
		for _, fd := range fds {
			c.files = append(c.files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if len(c.files) > maxFiles {
		return errors.New("the message carries too many descriptors")
	}
	return err
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}
