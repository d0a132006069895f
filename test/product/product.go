// Package product builds reeve's programs for whole-product tests, and runs them.
package product

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	_ "reeve/test/apart" // the programs must not meet the machine's own reeve
)

// Skip skips a test for want of set-up. In CI it fails the test instead.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("not set up: "+format, args...)
	}
	t.Skipf(format, args...)
}

// NeedRoot calls Skip unless the test runs as root.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Skip(t, "this test needs root")
	}
}

// Need returns the path of a program, or calls Skip.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Skip(t, "this test needs %s", program)
	}
	return path
}

// Root returns the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != "/"; dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return dir
		}
	}
	t.Fatalf("cannot find go.mod above the test: %v", err)
	return ""
}

// Shared calls fill with a temporary folder that outlasts the test, and that
// every test process gets for the same name. They take turns.
func Shared(name string, fill func(dir string) error) (string, error) {
	base := filepath.Join(os.TempDir(), fmt.Sprintf("reeve-tests-%d", os.Geteuid()))
	os.Mkdir(base, 0o755)
	info, err := os.Lstat(base)
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is not a folder of this account's", base)
	}
	dir := filepath.Join(base, name)
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := errors.Join(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), os.MkdirAll(dir, 0o755)); err != nil {
		return "", err
	}
	return dir, fill(dir)
}

var built struct {
	sync.Once
	dir string
	err error
}

// Dir builds every program, once for the test process, and returns their
// folder, which any account can read. Programs that GOFLAGS builds another way, as test/guards does, have another.
func Dir(t testing.TB) string {
	t.Helper()
	root := Root(t)
	built.Do(func() {
		built.dir, built.err = Shared(fmt.Sprintf("bin-%.4x", sha256.Sum256([]byte(root+os.Getenv("GOFLAGS")))), func(dir string) error {
			if out, err := exec.Command("make", "-s", "-C", root, "BIN="+dir).CombinedOutput(); err != nil {
				return fmt.Errorf("%w\n%s", err, out)
			}
			return nil
		})
	})
	if built.err != nil {
		t.Fatalf("cannot build the programs: %v", built.err)
	}
	return built.dir
}

// Capped makes cmd, and each process that it starts, die past 1 GiB of memory or
// 10 seconds of CPU time. Unlike a deadline, neither depends on what else runs.
func Capped(cmd *exec.Cmd) *exec.Cmd {
	cmd.Args = append([]string{"prlimit", "--data=1073741824", "--cpu=10", "--", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/usr/bin/prlimit"
	return cmd
}

// A Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int

	t       testing.TB
	command string
}

// Run runs cmd to its end. Only a failure to start it fails the test.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		t.Fatalf("cannot run %s: %v", cmd, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), t, cmd.String()}
}

func (r Result) String() string {
	return fmt.Sprintf("%s\nexit %d\nstdout: %s\nstderr: %s", r.command, r.Code, r.Stdout, r.Stderr)
}

// Exits stops the test unless the command ended with that code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit %d from %s", code, r)
	}
	return r
}

// Says fails the test unless each text is on one of the command's streams.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Errorf("want %q from %s", text, r)
		}
	}
	return r
}

// Omits fails the test if any text is on one of the command's streams.
func (r Result) Omits(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Errorf("do not want %q from %s", text, r)
		}
	}
	return r
}

// Long skips a test that CI has no time for, unless `make test-long` runs it.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("REEVE_LONG") == "" {
		t.Skip("it takes minutes: run `make test-long`")
	}
}
