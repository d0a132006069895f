package access

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"reeve/internal/core/stem/observe"
)

func TestAForwardedConnectionIsNotTheWayIn(t *testing.T) {
	const any, loopback, near, far = "00000000", "0100007F", "01004D0A", "02004D0A"
	var text string
	for inode, s := range [][3]string{
		1: {any + ":0016", any + ":0000", "0A"},           // the server's listener
		2: {loopback + ":177A", any + ":0000", "0A"},      // the login's own, for X11
		3: {loopback + ":177A", loopback + ":9001", "01"}, // a client of that
		4: {loopback + ":9002", loopback + ":0016", "01"}, // ssh -L, to this machine
		5: {near + ":9003", far + ":0050", "01"},          // ssh -L, to another
		6: {near + ":0016", far + ":9004", "01"},          // a login from afar
		7: {loopback + ":0016", loopback + ":9005", "01"}, // ssh localhost
	} {
		text += fmt.Sprintf("0: %s %s %s 0 0 0 0 0 %d\n", s[0], s[1], s[2], inode)
	}
	table := observe.ParseSockets("tcp", text)
	for range 2 {
		slices.Reverse(table)
		for _, login := range []uint64{6, 7} {
			own := []uint64{2, 3, 4, 5, login}
			for _, c := range []struct {
				table   []observe.Socket
				parents []uint64
			}{
				{table, []uint64{1}}, // the server forks once
				{slices.DeleteFunc(slices.Clone(table), func(s observe.Socket) bool { return s.Inode == 1 }), []uint64{login}},
			} {
				if way, _ := wayIn(c.table, own, c.parents); way.Inode != login {
					t.Errorf("where the parent holds %v, got %+v for socket %d", c.parents, way, login)
				}
			}
		}
	}
}

// A shell of that name stands in for the daemon, and for a child that keeps its name.
func TestATailscaleLoginIsAsOldAsTheDaemonsChild(t *testing.T) {
	shell, err := os.ReadFile("/bin/sh")
	daemon := filepath.Join(t.TempDir(), "tailscaled")
	if err != nil || os.WriteFile(daemon, shell, 0o700) != nil {
		t.Fatal("cannot copy the shell: ", err)
	}
	for _, child := range []string{"/bin/sh", daemon} {
		cmd := exec.Command(daemon, "-c", `sleep 0.2; "$0" -c 'sleep 0.2; sleep 600 & echo $$ $!; wait'; :`, child)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		out, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		var first, caller int
		fmt.Fscan(out, &first, &caller)
		login, want := loginOf(t.Context(), caller), readTask(first).since()
		if !login.Remote || login.Since.Sub(want).Abs().Seconds() > 0.1 {
			t.Errorf("under %s, got %+v, and the child started at %v", child, login, want)
		}
		syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		cmd.Wait()
	}
}
