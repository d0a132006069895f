// Package sandbox runs a program under bubblewrap, as the person and never as
// root. It sees the system and the folders that it is shown, all read-only and
// with what is protected masked. It has no network, no socket of the machine's,
// no terminal and a clean environment, and nothing that it starts outlives it.
package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/tool/fence"
)

// A Sandbox starts programs for one person. It remembers what it has learnt of
// their folders, so keep it for the conversation. It is safe for concurrent use.
type Sandbox struct {
	fence *fence.Fence
	as    *syscall.Credential // set where this process is root

	mu    sync.Mutex
	known map[string]*folder
	// The system's paths, and bubblewrap's options that mount and mask them.
	mounted, mounts, masks []string
}

// New returns a sandbox that masks what the fence protects. In a process that
// runs as root, its programs run as nobody.
func New(f *fence.Fence) *Sandbox {
	s := &Sandbox{fence: f, known: map[string]*folder{}}
	if os.Geteuid() == 0 {
		s.as = &syscall.Credential{Uid: account.Nobody, Gid: account.Nobody}
	}
	return s
}

// A Command is a program to confine.
type Command struct {
	Argv []string // the program is a path, or a name among the system's programs
	Dir  string   // a real path; "/" when empty
	Env  []string // NAME=value, in no process's arguments and in only this one's environment

	// Show lists the absolute paths that it may read, beside the system. One
	// that is protected or missing is left out.
	Show []string
	// Copy, if set, is the one folder that it may write, besides a private /tmp.
	Copy *Copy

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Timeout        time.Duration // as for process.Command: process.Forever suits a server
	MaxOutput      int64
}

// Unavailable is the code of the fault for a sandbox that cannot be made.
const Unavailable = "sandbox-unavailable"

// A Child is a confined program that is running.
type Child struct{ *process.Child }

// Run starts the command and waits for it.
func (s *Sandbox) Run(ctx context.Context, c Command) error {
	child, err := s.Start(ctx, c)
	if err != nil {
		return err
	}
	return child.Wait()
}

// Start starts the command. The caller must Wait.
func (s *Sandbox) Start(ctx context.Context, c Command) (Child, error) {
	bwrap, err := process.Find("bwrap")
	if err != nil {
		return Child{}, fault.Failed("cannot run commands: bubblewrap is not installed").WithCode(Unavailable).
			Then("Install it with `reeve install bubblewrap`.")
	}
	options, err := s.options(ctx, c)
	if err != nil {
		return Child{}, err
	}
	if len(c.Argv) == 0 || slices.ContainsFunc(options, func(o string) bool { return strings.ContainsRune(o, 0) }) {
		return Child{}, fault.Usage("cannot run the command: it is empty, or holds a NUL")
	}
	rules, err := filter()
	if err != nil {
		return Child{}, err
	}
	var files []*os.File
	for _, content := range [][]byte{[]byte(strings.Join(options, "\x00") + "\x00"), rules} {
		file, err := inMemory(content)
		if err != nil {
			return Child{}, err
		}
		defer file.Close()
		files = append(files, file)
	}
	child, err := process.Command{
		Program: bwrap, Args: append([]string{"--args", "3", "--seccomp", "4", "--"}, c.Argv...), Files: files, As: s.as,
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, Timeout: c.Timeout, MaxOutput: c.MaxOutput,
	}.Start(ctx)
	return Child{child}, err
}

// Wait is process.Child's, but tells bubblewrap's own failure from the program's.
func (c Child) Wait() error {
	err := c.Child.Wait()
	exit, ok := errors.AsType[*process.ExitError](err)
	if !ok {
		return err
	}
	switch why, own := strings.CutPrefix(strings.TrimSpace(exit.Stderr), "bwrap: "); {
	case !own || exit.Code != 1 || strings.Contains(why, "\n"):
		return err
	case strings.HasPrefix(why, "execvp "):
		return fault.Failed("cannot run %s", strings.TrimPrefix(why, "execvp "))
	case strings.HasPrefix(why, "Can't chdir"):
		return fault.Failed("cannot run the command: %s", why)
	default:
		return fault.Failed("cannot make the sandbox: %s", why).WithCode(Unavailable).
			Then("The command was not run. Bubblewrap needs the kernel, and AppArmor on Ubuntu, to allow it user namespaces.")
	}
}

func inMemory(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fault.Failed("cannot make the sandbox: %w", err).WithCode(Unavailable)
	}
	file := os.NewFile(uintptr(fd), "sandbox")
	if _, err := file.WriteAt(content, 0); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
