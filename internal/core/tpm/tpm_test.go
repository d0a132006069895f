package tpm

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A terminal stands in for the device: Go would make either non-blocking. `make vm` has the kernel's own.
func TestADeviceIsOpenedSoThatAWriteWaitsForTheAnswer(t *testing.T) {
	c, err := Open("/dev/ptmx")
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	raw, _ := c.(*chip).line.(*os.File).SyscallConn()
	raw.Control(func(fd uintptr) {
		if flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != 0 {
			t.Errorf("its flags are %#o, %v", flags, err)
		}
	})
}

func TestALateAnswerIsNotTakenForTheNextCommands(t *testing.T) {
	near, far := net.Pipe()
	c := &chip{line: near, patience: time.Millisecond}
	defer c.Close()
	if _, err := c.Write([]byte("first")); !errors.Is(err, ErrSilent) {
		t.Fatalf("got %v", err)
	}
	far.Read(make([]byte, 9))
	far.Write([]byte("late"))
	if _, err := c.Write([]byte("second")); !errors.Is(err, ErrSilent) {
		t.Errorf("got %v", err)
	}
}
