// Package confine takes from a process everything but its memory and the
// descriptors that it already holds.
package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
)

// maxMemory is the limit on a confined process's writable memory, in bytes.
const maxMemory = 1 << 30

// Self confines every thread of this process, for good. Afterwards it can
// compute, and use its standard streams and the descriptors that it opened or
// duplicated itself; any other is closed. It cannot open or examine a file,
// make a socket, start or signal or trace a process, or map new code.
//
// After an error the process may be partly confined, and must not go on.
func Self() error {
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		return cannot("this kernel has no Landlock, or has it turned off").
			Then("Use Linux 5.13 or later, with landlock in the lsm= boot parameter if one is set. In a container, allow the landlock system calls.")
	}
	if !seccomp.Supported() {
		return cannot("this kernel has no seccomp filters").Then("Use a kernel built with CONFIG_SECCOMP_FILTER.")
	}
	time.Sleep(time.Nanosecond) // the runtime makes its poller for the first timer
	runtime.LockOSThread()      // no_new_privs and the filter must be set from one thread
	defer runtime.UnlockOSThread()
	for _, step := range []func() error{closeStrays, shed, restrictPaths, filterCalls} {
		if err := step(); err != nil {
			return cannot(err.Error())
		}
	}
	return nil
}

func cannot(why string) *fault.Error {
	return fault.Failed("cannot confine the agent, so it will not run: %s", why)
}

// closeStrays closes what a shell or an editor left open in the process's ancestors.
func closeStrays() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
	return err
}

// shed gives up root's capabilities, core dumps and unbounded memory.
func shed() error {
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var none [2]unix.CapUserData
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_CAPSET, uintptr(unsafe.Pointer(header)), uintptr(unsafe.Pointer(&none)), 0); errno != 0 {
		return fmt.Errorf("capset: %w", errno)
	}
	var memory unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_DATA, &memory)
	limit := min(memory.Cur, maxMemory)
	return errors.Join(err,
		unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: limit, Max: limit}),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// restrictPaths denies all that this kernel's Landlock can. Its first version
// covers files and tracing; the filter covers the rest on every kernel.
func restrictPaths() error { return landlock.V9.BestEffort().Restrict() }

// filterCalls allows what the Go runtime and an open socket need. Any other
// system call fails with EPERM.
func filterCalls() error {
	machine, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	names := slices.DeleteFunc([]string{
		"read", "write", "writev", "recvmsg", "sendmsg", "getsockopt", "shutdown", "close",
		"epoll_ctl", "epoll_wait", "epoll_pwait",
		"munmap", "madvise", "futex", "sched_yield", "sched_getaffinity",
		"nanosleep", "clock_gettime", "getrandom", "getpid", "gettid",
		"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
		"exit", "exit_group",
	}, func(name string) bool {
		_, exists := machine.SyscallNames[name]
		return !exists
	})
	only := func(name string, argument uint32, test seccomp.Operation, value uint64) seccomp.NameWithConditions {
		return seccomp.NameWithConditions{Name: name, Conditions: []seccomp.Condition{{Argument: argument, Operation: test, Value: value}}}
	}
	return seccomp.LoadFilter(seccomp.Filter{
		NoNewPrivs: true,
		Flag:       seccomp.FilterFlagTSync,
		Policy: seccomp.Policy{DefaultAction: seccomp.ActionErrno, Syscalls: []seccomp.SyscallGroup{{
			Action: seccomp.ActionAllow,
			Names:  names,
			NamesWithCondtions: []seccomp.NameWithConditions{
				only("clone", 0, seccomp.BitsSet, unix.CLONE_THREAD),
				only("tgkill", 0, seccomp.Equal, uint64(os.Getpid())),
				only("mmap", 2, seccomp.BitsNotSet, unix.PROT_EXEC),
				only("fcntl", 1, seccomp.Equal, unix.F_GETFL),
			},
		}}},
	})
}
