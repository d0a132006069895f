// Package fleet runs the Ansible role with the real ansible-core, on three beds.
package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

func TestARolloutStopsAtTheFirstFailedGateAndCollectsWitnesses(t *testing.T) {
	product.Long(t)
	playbook, keygen, dir := product.Need(t, "ansible-playbook"), product.Need(t, "ssh-keygen"), t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	repo := aptrepo.New(t, aptrepo.Service("ticker", "1.0", `/bin/sh -c "test ! -e /etc/unwell && exec sleep infinity"`))
	var beds []*bed.Bed
	var inventory string
	for i := range 3 {
		b := installed.Boot(t, bed.Options{Flags: []string{repo.Flag(), "--bind=" + dir + ":/mnt"}})
		repo.Use(b)
		beds = append(beds, b)
		// A bed has no network, so this stands in for ssh: it runs its last argument there.
		write(fmt.Sprint("ssh", i), "#!/bin/sh\nfor last; do :; done\nexec "+strings.Join(b.Command("sh", "-c", `"$last"`).Args, " "))
		inventory += fmt.Sprintf("m%d ansible_ssh_executable=%s/ssh%[1]d ansible_user=root ansible_python_interpreter=/usr/bin/python3\n", i, dir)
	}
	write("inventory", inventory)
	write("ansible.cfg", "[ssh_connection]\nssh_args=\npipelining=true\ntransfer_method=piped\n")

	product.Run(t, exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", dir+"/owner")).Exits(0)
	beds[0].Must("reeve", "--yes", "setup", "--owner-key", "/mnt/owner")
	beds[0].Must("reeve", "--yes", "install", "ticker")
	beds[0].Must("reeve", "export", "/mnt/export", "--key", "/mnt/owner")

	rollOut := func(args ...string) product.Result {
		cmd := exec.Command(playbook, append(args, "-i", "inventory", product.Root(t)+"/packaging/ansible/rollout.yml",
			"-e", fmt.Sprintf("reeve_export=%s/export reeve_owner_key=%[1]s/owner.pub reeve_witnesses=%[1]s/witnesses", dir))...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=/usr/bin:/bin", "LC_ALL=C.UTF-8", "ANSIBLE_CONFIG=" + dir + "/ansible.cfg"}
		return product.Run(t, cmd)
	}
	// stands checks which machines have the package, and which have a true witness line on the controller.
	stands := func(packaged, witnessed int) {
		t.Helper()
		for i, b := range beds {
			if has := b.Run("systemctl", "is-enabled", "ticker").Code == 0; has != (i < packaged) {
				t.Errorf("m%d has the package: %v", i, has)
			}
			data, err := os.ReadFile(fmt.Sprint(dir, "/witnesses/m", i))
			if (err == nil) != (i < witnessed) {
				t.Errorf("m%d's witness lines: %q, %v", i, data, err)
			}
			for line := range strings.Lines(string(data)) {
				b.Run("reeve", "witness", strings.TrimSpace(line)).Exits(0)
			}
		}
	}
	changed := func(r product.Result, want string) {
		t.Helper()
		var got []string
		for _, m := range regexp.MustCompile(`(?m)^(m\d) +: ok=\d+ +changed=[1-9]`).FindAllStringSubmatch(r.Stdout, -1) {
			got = append(got, m[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("changed %v, want %s:\n%s", got, want, r)
		}
	}

	beds[1].Write("/etc/unwell", "")
	rollOut().Exits(2).Says("was rolled back").Omits("[m2]")
	stands(1, 2)

	beds[1].Must("rm", "/etc/unwell")
	changed(rollOut("-e", "reeve_batches=3").Exits(0), "m1 m2")
	stands(3, 3)

	write("witnesses/m2", beds[0].Must("reeve", "witness"))
	rollOut("--limit", "m2").Exits(2).Says("still holds the history").Omits("Apply it")
}
