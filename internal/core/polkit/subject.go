package polkit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"

	"reeve/internal/base/ipc"
)

// A peer is the very process that made a connection, and no later one with its number.
type peer struct {
	ipc.Peer
	started uint64 // clock ticks after boot
	pidfd   int    // -1 before Linux 6.5
}

func identify(call *ipc.Call) (peer, error) {
	p := peer{Peer: call.Peer, pidfd: -1}
	err := call.Conn.Control(func(socket int) error {
		fd, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_PEERPIDFD)
		if err == nil {
			p.pidfd = fd
		} else if err != unix.ENOPROTOOPT {
			return err
		}
		return nil
	})
	if err == nil {
		p.started, err = startTime(p.PID)
	}
	// The start time is the peer's only if the peer is still there now.
	// Some kernels give no pidfd of a process that has been reaped.
	if p.ended() || errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EINVAL) {
		err = errors.New("the one that made the connection has ended")
	}
	if err != nil {
		p.close()
	}
	return p, err
}

func (p peer) ended() bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(p.pidfd), Events: unix.POLLIN}}, 0)
	return n > 0
}

func (p peer) close() {
	if p.pidfd >= 0 {
		unix.Close(p.pidfd)
	}
}

func startTime(pid int) (uint64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	return parseStartTime(stat)
}

// parseStartTime reads field 22. Field 2 is a name of the process's own choosing, in brackets.
func parseStartTime(stat []byte) (uint64, error) {
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 20 {
		return 0, errors.New("its entry in /proc is cut short")
	}
	return strconv.ParseUint(string(fields[19]), 10, 64)
}

type subject struct {
	Kind    string
	Details map[string]dbus.Variant
}

// subject has the UID from the socket, which polkit would otherwise read from a
// process that may since have run a set-user-ID program. A polkit that knows
// pidfds goes by that, and an older one by the PID and the start time.
func (p peer) subject() subject {
	details := map[string]dbus.Variant{
		"uid":        dbus.MakeVariant(int32(p.UID)), // polkit ignores it unless it is signed
		"pid":        dbus.MakeVariant(uint32(p.PID)),
		"start-time": dbus.MakeVariant(p.started),
	}
	if p.pidfd >= 0 {
		details["pidfd"] = dbus.MakeVariant(dbus.UnixFD(p.pidfd))
	}
	return subject{"unix-process", details}
}
