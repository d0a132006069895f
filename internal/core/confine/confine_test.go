package confine

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"
)

// Confinement is for good, so each case runs in a child: this test binary, with a role.
const roleVariable = "CONFINE_TEST_ROLE"

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		child(role, os.Args[1:])
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

// attempts lists what a confined process must not do. dir and pid are the test's own.
func attempts(dir string, port, pid int) map[string]func() error {
	closing := func(fd int, err error) error {
		if err == nil {
			unix.Close(fd)
		}
		return err
	}
	connect := func(family int, address unix.Sockaddr) error {
		fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
		if err == nil {
			err = unix.Connect(fd, address)
		}
		return err
	}
	file := filepath.Join(dir, "file")
	return map[string]func() error{
		"read":   func() error { return closing(unix.Open(file, unix.O_RDONLY, 0)) },
		"write":  func() error { return closing(unix.Open(file, unix.O_WRONLY, 0)) },
		"create": func() error { return closing(unix.Open(file+"2", unix.O_WRONLY|unix.O_CREAT, 0o600)) },
		"list":   func() error { return closing(unix.Open(dir, unix.O_RDONLY, 0)) },
		"stat":   func() error { return unix.Stat(file, new(unix.Stat_t)) },
		"chmod":  func() error { return unix.Chmod(file, 0o700) },
		"tcp": func() error {
			return connect(unix.AF_INET, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
		},
		"unix":   func() error { return connect(unix.AF_UNIX, &unix.SockaddrUnix{Name: filepath.Join(dir, "socket")}) },
		"signal": func() error { return unix.Kill(pid, 0) },
		"tgkill": func() error { return unix.Tgkill(pid, pid, 0) },
		"trace":  func() error { return unix.PtraceSeize(pid) },
		"mapcode": func() error {
			_, err := unix.Mmap(-1, 0, 4096, unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANON)
			return err
		},
		"inherit": func() error { _, err := unix.Pread(3, make([]byte, 1), 0); return err },
		"hoard": func() error {
			_, err := unix.Mmap(-1, 0, maxMemory, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
			return err
		},
		"spawn": func() error {
			_, err := syscall.ForkExec(filepath.Join(dir, "program"), []string{"program"}, &syscall.ProcAttr{})
			return err
		},
		// A file that is no program shows how far execve gets, without ending the child.
		"exec": func() error {
			if err := unix.Exec(file, []string{"file"}, nil); err != unix.ENOEXEC {
				return err
			}
			return nil
		},
	}
}

func child(role string, args []string) {
	port, _ := strconv.Atoi(args[1])
	pid, _ := strconv.Atoi(args[2])
	// The attempts come from a thread that was there before the confinement.
	start, done := make(chan struct{}), make(chan struct{})
	var waiting sync.WaitGroup
	waiting.Add(1)
	go func() {
		runtime.LockOSThread()
		waiting.Done()
		<-start
		for name, attempt := range attempts(args[0], port, pid) {
			fmt.Printf("%s=%v\n", name, attempt() == nil)
		}
		close(done)
	}()
	waiting.Wait()
	var err error
	switch role {
	case "confined":
		err = Self()
	case "landlock":
		err = restrictPaths()
	case "old-kernel":
		err = errors.Join(seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: seccomp.Policy{
			DefaultAction: seccomp.ActionAllow,
			Syscalls:      []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, Names: []string{"landlock_create_ruleset"}}},
		}}), Self())
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	close(start)
	<-done
	// The runtime must still be able to make threads, collect and sleep.
	var threads sync.WaitGroup
	for range 8 {
		threads.Go(func() {
			runtime.LockOSThread()
			time.Sleep(10 * time.Millisecond)
			runtime.KeepAlive(make([]byte, 8<<20))
			runtime.GC()
		})
	}
	threads.Wait()
	fmt.Println("alive=true")
}

// run returns what a child in that role prints.
func run(t *testing.T, role string) string {
	t.Helper()
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(filepath.Join(dir, "file"), []byte("not a program"), 0o700))
	must(os.WriteFile(filepath.Join(dir, "program"), []byte("#!/bin/sh\n"), 0o700))
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	defer tcp.Close()
	socket, err := net.Listen("unix", filepath.Join(dir, "socket"))
	must(err)
	defer socket.Close()
	target := exec.Command("sleep", "60")
	must(target.Start())
	defer target.Wait()
	defer target.Process.Kill()

	cmd := exec.Command(os.Args[0], dir, strconv.Itoa(tcp.Addr().(*net.TCPAddr).Port), strconv.Itoa(target.Process.Pid))
	cmd.Env = []string{roleVariable + "=" + role}
	stray, err := os.Open(filepath.Join(dir, "file"))
	must(err)
	defer stray.Close()
	cmd.ExtraFiles = []*os.File{stray}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("the child failed: %v\n%.1000s", err, out)
	}
	return "\n" + string(out)
}

func TestInvariant4ConfinedProcessCannotOpenConnectExecOrTrace(t *testing.T) {
	free, confined := run(t, "free"), run(t, "confined")
	for name := range attempts("", 0, 0) {
		// Yama lets only root trace a process that is not its child.
		if !strings.Contains(free, "\n"+name+"=true") && (name != "trace" || os.Geteuid() == 0) {
			t.Errorf("%s fails without confinement too, so it proves nothing", name)
		}
		if !strings.Contains(confined, "\n"+name+"=false") {
			t.Errorf("a confined process can %s:%s", name, confined)
		}
	}
	if !strings.Contains(confined, "alive=true") {
		t.Errorf("the runtime does not survive confinement:%s", confined)
	}
}

func TestLandlockAloneDeniesFilesProgramsAndTracing(t *testing.T) {
	out := run(t, "landlock")
	for _, name := range []string{"read", "write", "create", "list", "exec", "spawn", "trace"} {
		if !strings.Contains(out, "\n"+name+"=false") {
			t.Errorf("Landlock lets a process %s:%s", name, out)
		}
	}
}

func TestKernelWithoutLandlockIsAnErrorThatSaysSo(t *testing.T) {
	if out := run(t, "old-kernel"); !strings.Contains(out, "will not run: this kernel has no Landlock") {
		t.Errorf("got %s", out)
	}
}
