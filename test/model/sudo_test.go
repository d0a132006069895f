package model

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reeve/test/product"
	"reeve/test/provider"
)

func TestUnderSudoTheFilesAndTheAgentAreThePersons(t *testing.T) {
	product.NeedRoot(t)
	began := make(chan struct{})
	p, server := newPerson(t), provider.Start(t, stall(began, make(chan struct{})))
	passwd := p.write("passwd", fmt.Sprintf("root:x:0:0::/root:/bin/sh\nalice:x:65534:65534::%s:/bin/sh\n", p.home))
	// Root's reeve keeps state under /var and /run, so it gets empty ones of its own.
	sudo := func(args ...string) *exec.Cmd {
		const script = `mount -t tmpfs none /var/lib && mount -t tmpfs none /var/cache && mount -t tmpfs none /run && mount --bind "$0" /etc/passwd && exec "$@"`
		cmd := exec.Command("/bin/sh", append([]string{"-c", script, passwd, filepath.Join(product.Dir(t), "reeve")}, args...)...)
		cmd.Dir, cmd.Env = p.home, []string{"HOME=" + t.TempDir(), "SUDO_UID=65534"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		return cmd
	}
	product.Run(t, sudo(server.SetArgs("openai")...)).Exits(0)
	p.run("provider", "show").Exits(0).Says("scripted")

	cmd := sudo(explainArgs("a photo editor")...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()
	defer cmd.Process.Signal(os.Interrupt)
	await(t, began, "the request")
	if status, _ := os.ReadFile(agentDir(t, cmd.Process.Pid) + "/status"); !strings.Contains(string(status), "Uid:\t65534\t65534\t65534") {
		t.Errorf("the agent is not the person's:\n%s", status)
	}
}
