// Package process is the one place that starts children: by absolute path,
// with separate arguments, a clean environment, a process group of their own,
// and limits on time and output.
package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/plain"
)

// A Command describes a child.
type Command struct {
	Program string // an absolute path, or a name for Find
	Args    []string
	Env     []string // added to PATH and LC_ALL=C, which it may replace
	Dir     string   // "/" when empty

	Stdin          io.Reader
	Stdout, Stderr io.Writer  // an *os.File is handed over as it is, and so is not limited
	Files          []*os.File // descriptors 3 and up

	Timeout   time.Duration // one minute when zero; or Forever
	MaxOutput int64         // bytes on each stream; 16 MiB when zero

	As       *syscall.Credential // nil keeps this process's identity
	Survives bool                // it is not killed when this process dies
	Terminal bool                // it stays in this process's group, to use the terminal
}

// Forever is the Timeout of a child that serves until it is told to stop.
const Forever time.Duration = -1

// grace is how long a child has between SIGTERM and SIGKILL.
const grace = 5 * time.Second

// A child that passes a limit is stopped, and its error matches one of these.
var (
	ErrTimeout = errors.New("it took too long")
	ErrOutput  = errors.New("it printed too much")
)

// An ExitError is a child's own report of failure.
type ExitError struct {
	Program string
	Code    int    // -1 after a signal
	Stderr  string // the last 64 KiB
}

func (e *ExitError) Error() string {
	lines := strings.Split(strings.TrimSpace(e.Stderr), "\n")
	switch last := plain.Clip(lines[len(lines)-1], 300); {
	case e.Code < 0:
		return e.Program + " was killed"
	case last == "":
		return fmt.Sprintf("%s failed with status %d", e.Program, e.Code)
	default:
		return fmt.Sprintf("%s failed: %s", e.Program, last)
	}
}

// A Child is a running command.
type Child struct {
	cmd    *exec.Cmd
	ctx    context.Context
	stop   context.CancelCauseFunc
	timer  *time.Timer
	stderr tail
}

// Run starts the command and waits for it.
func (c Command) Run(ctx context.Context) error {
	child, err := c.Start(ctx)
	if err != nil {
		return err
	}
	return child.Wait()
}

// Output is Run, and returns standard output, even beside an error.
func (c Command) Output(ctx context.Context) ([]byte, error) {
	var out bytes.Buffer
	c.Stdout = &out
	err := c.Run(ctx)
	return out.Bytes(), err
}

// Start starts the command. The caller must Wait. When ctx ends, the child's
// whole group gets SIGTERM, and SIGKILL five seconds later.
func (c Command) Start(ctx context.Context) (*Child, error) {
	path := c.Program
	if !filepath.IsAbs(path) {
		var err error
		if path, err = Find(path); err != nil {
			return nil, err
		}
	}
	// Whoever started this process may have left descriptors open in it.
	unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	child := &Child{}
	child.ctx, child.stop = context.WithCancelCause(ctx)
	cmd := exec.CommandContext(child.ctx, path, c.Args...)
	child.cmd = cmd
	cmd.Env = append([]string{"PATH=" + searchPath(), "LC_ALL=C"}, c.Env...)
	cmd.Dir = cmp.Or(c.Dir, "/")
	cmd.Stdin, cmd.ExtraFiles = c.Stdin, c.Files
	cmd.Stdout = child.limit(c.Stdout, c.MaxOutput)
	cmd.Stderr = c.Stderr
	if _, direct := c.Stderr.(*os.File); !direct {
		cmd.Stderr = child.limit(io.MultiWriter(&child.stderr, cmp.Or(c.Stderr, io.Discard)), c.MaxOutput)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !c.Terminal, Credential: c.As}
	if !c.Survives {
		cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	}
	cmd.Cancel = func() error { return child.signal(syscall.SIGTERM) }
	cmd.WaitDelay = grace
	if err := cmd.Start(); err != nil {
		child.stop(nil)
		return nil, fmt.Errorf("cannot run %s: %w", filepath.Base(path), err)
	}
	if c.Timeout != Forever {
		child.timer = time.AfterFunc(cmp.Or(c.Timeout, time.Minute), func() { child.stop(ErrTimeout) })
	}
	return child, nil
}

// PID is the child's process ID.
func (c *Child) PID() int { return c.cmd.Process.Pid }

// Stop ends the child as a cancelled context would.
func (c *Child) Stop() { c.stop(context.Canceled) }

func (c *Child) signal(signal syscall.Signal) error {
	if c.cmd.SysProcAttr.Setsid {
		return syscall.Kill(-c.PID(), signal)
	}
	return c.cmd.Process.Signal(signal)
}

// Wait returns nil, an *ExitError, or an error that matches why the child was
// stopped: ErrTimeout, ErrOutput or the context's.
func (c *Child) Wait() error {
	err := c.cmd.Wait()
	if c.timer != nil {
		c.timer.Stop()
	}
	stopped := context.Cause(c.ctx)
	c.stop(nil)
	name := filepath.Base(c.cmd.Path)
	if stopped != nil && err != nil {
		c.signal(syscall.SIGKILL) // whatever it left behind in its group
		return fmt.Errorf("%s was stopped: %w", name, stopped)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Program: name, Code: exit.ExitCode(), Stderr: string(c.stderr)}
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // it succeeded, and a daemon that it started still holds a pipe
	}
	return err
}

// ProxyEnv returns this process's proxy variables, for a child that downloads.
func ProxyEnv() []string {
	var env []string
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}
