package bed

import (
	"errors"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Listen listens on the bed's own loopback, until the test ends.
func (b *Bed) Listen(address string) net.Listener {
	b.t.Helper()
	// The thread must come back, not be thrown away: children die with the thread that started them.
	runtime.LockOSThread()
	home, homeErr := os.Open("/proc/thread-self/ns/net")
	inside, err := os.Open("/proc/" + b.init + "/ns/net")
	if err = errors.Join(homeErr, err); err == nil {
		err = unix.Setns(int(inside.Fd()), unix.CLONE_NEWNET)
	}
	if err != nil {
		b.t.Fatal(err)
	}
	listener, err := net.Listen("tcp", address)
	if err := errors.Join(err, unix.Setns(int(home.Fd()), unix.CLONE_NEWNET), home.Close(), inside.Close()); err != nil {
		b.t.Fatal(err)
	}
	runtime.UnlockOSThread()
	b.t.Cleanup(func() { listener.Close() })
	return listener
}

// Path returns the host's path to a file inside.
func (b *Bed) Path(inside string) string { return "/proc/" + b.init + "/root" + inside }
