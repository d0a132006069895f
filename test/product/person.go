package product

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"reeve/internal/base/account"
)

// A Person is an ordinary account with a temporary home, for running reeve
// outside a bed. Root would write to the machine's own folders, so it becomes nobody.
type Person struct{ Home string }

// NewPerson makes the home.
func NewPerson(t testing.TB) Person {
	t.Helper()
	p := Person{t.TempDir()}
	os.Chmod(filepath.Dir(p.Home), 0o755)
	if os.Geteuid() == 0 {
		if err := os.Chown(p.Home, account.Nobody, account.Nobody); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// Command prepares a command to run in the home, with a clean environment.
func (p Person) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.Home, []string{"HOME=" + p.Home, "LANG=C.UTF-8", "PATH=" + os.Getenv("PATH")}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: account.Nobody, Gid: account.Nobody}}
	}
	return cmd
}

// Reeve is Command for reeve itself.
func (p Person) Reeve(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return p.Command(filepath.Join(Dir(t), "reeve"), args...)
}
