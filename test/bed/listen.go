package bed

import (
	"errors"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Listen listens on the bed's own loopback, until the test ends.
func (b *Bed) Listen(address string) (listener net.Listener) {
	b.t.Helper()
	b.InNetwork(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	})
	b.t.Cleanup(func() { listener.Close() })
	return listener
}

// InNetwork calls do in the bed's network namespace. What it opens there stays there.
func (b *Bed) InNetwork(do func() error) {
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
	if err := errors.Join(do(), unix.Setns(int(home.Fd()), unix.CLONE_NEWNET), home.Close(), inside.Close()); err != nil {
		b.t.Fatal(err)
	}
	runtime.UnlockOSThread()
}

// Path returns the host's path to a file inside.
func (b *Bed) Path(inside string) string { return "/proc/" + b.init + "/root" + inside }
