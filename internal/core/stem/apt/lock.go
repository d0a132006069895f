package apt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
)

// dpkg's locks: a front end holds the outer for a whole change, and dpkg the inner while it runs.
const (
	OuterLock = DpkgDir + "/lock-frontend"
	InnerLock = DpkgDir + "/lock"
)

// lock takes the outer lock as apt would, and waits for a dpkg that has
// outlived its front end. Closing the file frees it, and so would closing any
// other descriptor that this process had for it: lockHolder is not for a holder.
func lock(ctx context.Context, patience time.Duration) (*os.File, error) {
	f, err := os.OpenFile(OuterLock, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o640)
	if err != nil {
		return nil, fmt.Errorf("cannot take dpkg's lock: %w", err)
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		var holder string
		switch err := unix.FcntlFlock(f.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err {
		case nil:
			if holder = HolderOf(InnerLock); holder == "" {
				return f, nil
			}
		case unix.EAGAIN, unix.EACCES:
			holder = HolderOf(OuterLock)
		default:
			f.Close()
			return nil, fmt.Errorf("cannot take dpkg's lock: %w", err)
		}
		if holder != "" && (ctx.Err() != nil || time.Now().After(deadline)) {
			f.Close()
			return nil, InUse(holder)
		}
	}
}

func InUse(holder string) error {
	return fault.Failed("apt is in use by %s", holder).WithCode(CodeBusy).Then("Try again when it has finished.")
}

func HolderOf(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	probe := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(f.Fd(), unix.F_GETLK, &probe) != nil || probe.Type == unix.F_UNLCK {
		return ""
	}
	comm, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", probe.Pid))
	if err != nil {
		return "another program"
	}
	// The kernel cuts a name at 15 bytes. The command line has the rest, after any interpreter.
	name := strings.TrimSpace(string(comm))
	cmdline, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", probe.Pid))
	for arg := range strings.SplitSeq(string(cmdline), "\x00") {
		if strings.HasPrefix(filepath.Base(arg), name) {
			name = filepath.Base(arg)
			break
		}
	}
	return fmt.Sprintf("%s (pid %d)", plain.Clip(name, 60), probe.Pid)
}
