package ipc

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
	"reeve/internal/base/process"
)

// A daemon finds its callers on descriptor 3. Installed, that is systemd's
// listening socket. Standalone, it is a door: a socket pair to the parent,
// which sends one end of a new pair through it for each connection. Past
// Dial and Accept the two are the same.

// A Daemon is the client's way to one of reeve's daemons.
type Daemon struct {
	socket string

	mu    sync.Mutex
	door  *Conn
	child *process.Child
}

// Installed returns the daemon behind a socket, or nil where no service has made one.
func Installed(socket string) *Daemon {
	if _, err := os.Lstat(socket); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &Daemon{socket: socket}
}

// Stopped returns an error where the service behind a socket is enabled, and
// yet its socket is absent. Starting a daemon of one's own would then be a way round the service.
func Stopped(socket string) error {
	program := "reeve-" + strings.TrimSuffix(filepath.Base(socket), ".sock")
	_, notBooted := os.Stat("/run/systemd/system")
	_, notEnabled := os.Stat("/etc/systemd/system/sockets.target.wants/" + program + ".socket")
	if notBooted != nil || notEnabled != nil {
		return nil
	}
	return fault.Failed("cannot reach %s, which is installed but not listening", program).
		Then("Start it with `sudo systemctl start %s.socket`.", program)
}

// Spawn starts a daemon as a child. Only the command's Program, Env, Dir, As and
// Stderr are used. The child outlives this process until it has finished its work.
func Spawn(c process.Command) (*Daemon, error) {
	door, far, err := Pair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	child, err := process.Command{
		Program: c.Program, Env: c.Env, Dir: c.Dir, As: c.As, Stderr: c.Stderr,
		Files: []*os.File{far}, Timeout: process.Forever, Survives: true,
	}.Start(context.Background())
	if err != nil {
		door.Close()
		return nil, err
	}
	return &Daemon{door: door, child: child}, nil
}

// Standalone reports whether the daemon is this process's child.
func (d *Daemon) Standalone() bool { return d.child != nil }

// Dial opens a connection.
func (d *Daemon) Dial() (*Conn, error) {
	if d.door == nil {
		return dialService(d.socket)
	}
	conn, far, err := Pair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.door.send(message{files: []*os.File{far}}, nil); err != nil {
		conn.Close()
		return nil, fault.Failed("cannot reach reeve's helper program: %w", err).WithCode(Gone)
	}
	return conn, nil
}

func dialService(path string) (*Conn, error) {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fault.Refused("cannot use reeve's service: your account is not an administrator's").
			Then("Ask the owner to add you to the sudo or wheel group, then log in again.")
	case err != nil:
		return nil, fault.Failed("cannot reach reeve's service at %s: %w", path, errors.Unwrap(err)).WithCode(Gone).
			Then("Start it with `sudo systemctl restart reeve-%s.socket`.", strings.TrimSuffix(filepath.Base(path), ".sock"))
	}
	return &Conn{socket: socket}, nil
}

// Close lets a standalone daemon go, and waits for it. Close every connection first.
func (d *Daemon) Close() error {
	if d.door == nil {
		return nil
	}
	d.door.Close()
	return d.child.Wait()
}

// Release is Close without the wait, for a daemon that may have a trial to see out.
func (d *Daemon) Release() { go d.Close() }

// A Listener is where a daemon finds its callers.
type Listener struct {
	socket *net.UnixListener
	door   *Conn
}

// Inherit returns the listener on descriptor 3.
func Inherit() (*Listener, error) {
	const fd = 3
	listening, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
	if err != nil {
		return nil, fault.Usage("this program is started by reeve or by systemd, not by hand")
	}
	syscall.CloseOnExec(fd)
	f := os.NewFile(fd, "listener")
	if listening == 0 {
		door, err := FromFile(f)
		return &Listener{door: door}, err
	}
	defer f.Close()
	l, err := net.FileListener(f)
	if err != nil {
		return nil, err
	}
	socket, ok := l.(*net.UnixListener)
	if !ok {
		return nil, errors.New("descriptor 3 is not a Unix socket")
	}
	return &Listener{socket: socket}, nil
}

// Listen makes a socket at path, as systemd would.
func Listen(path string) (*Listener, error) {
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	return &Listener{socket: socket}, nil
}

// Standalone reports whether the only caller is this process's parent.
func (l *Listener) Standalone() bool { return l.door != nil }

// Accept waits for a connection. Standalone, it returns io.EOF once the parent has gone.
func (l *Listener) Accept() (*Conn, error) {
	if l.door == nil {
		socket, err := l.socket.AcceptUnix()
		if err != nil {
			return nil, err
		}
		return &Conn{socket: socket}, nil
	}
	m, err := l.door.receive(MaxCall)
	if err != nil {
		return nil, err
	}
	if len(m.files) != 1 {
		closeAll(m.files)
		return nil, errors.New("a knock at the door must carry one socket")
	}
	return FromFile(m.files[0])
}

// Close makes Accept return.
func (l *Listener) Close() error {
	if l.door != nil {
		return l.door.Close()
	}
	return l.socket.Close()
}
