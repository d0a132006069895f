// Package swtpm runs a software TPM of a test's own, on a Unix socket.
package swtpm

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"reeve/test/product"
)

// Start returns the socket of a new TPM, which ends with the test.
func Start(t testing.TB) string {
	t.Helper()
	program := product.Need(t, "swtpm")
	dir, err := os.MkdirTemp("", "tpm") // a test's own folder can be too long for a socket's name
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(dir, "socket")
	cmd := exec.Command(program, "socket", "--tpm2", "--tpmstate", "dir="+dir, "--server", "type=unixio,path="+socket, "--flags", "not-need-init")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cmd.Process.Kill()
		cmd.Wait()
		os.RemoveAll(dir)
	})
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			return socket
		}
	}
	t.Fatal("swtpm did not start")
	return ""
}

// Failing returns another socket to the TPM. On each connection it passes on that
// many answers. The next command still reaches the TPM, and then it hangs up.
func Failing(t testing.TB, socket string, answers int) string {
	t.Helper()
	listener, err := net.Listen("unix", socket+"-failing")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	relay := func(caller net.Conn) {
		defer caller.Close()
		chip, err := net.Dial("unix", socket)
		if err != nil {
			return
		}
		defer chip.Close()
		buffer := make([]byte, 4096)
		for left := answers; ; left-- {
			n, err := caller.Read(buffer)
			if err != nil {
				return
			}
			chip.Write(buffer[:n])
			if n, err = chip.Read(buffer); err != nil || left == 0 {
				return
			}
			caller.Write(buffer[:n])
		}
	}
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			relay(caller)
		}
	}()
	return listener.Addr().String()
}
