package bed

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"reeve/test/product"
)

// A Release is a Debian release.
type Release string

// The releases that a bed can run.
const (
	Debian12 Release = "bookworm"
	Debian13 Release = "trixie"
)

func (r Release) packages() string {
	const base = "systemd,systemd-sysv,libpam-systemd,dbus,polkitd,login,git,procps,sudo,expect,bubblewrap"
	if r == Debian13 {
		return base + ",nix-bin,nix-setup-systemd,openssh-server,openssh-client,libnss-systemd,python3,snapper,btrfs-progs"
	}
	return base
}

// Prepare makes the release's root file system from Debian's archive, unless
// that has been done. It takes about a minute, and keeps the tests themselves off the network.
func (r Release) Prepare() error {
	_, err := r.root(true)
	return err
}

// Root returns the release's root file system, once it has been prepared. It has no apt sources, and
// two accounts besides root: alice, an administrator, and bob. Each one's password is their name.
func (r Release) Root() (string, error) { return r.root(false) }

func (r Release) root(fetch bool) (string, error) {
	args := []string{
		"--quiet", "--variant=apt", "--include=" + r.packages(),
		`--customize-hook=chroot "$1" sh -ec '
			: >/etc/apt/sources.list
			useradd -m -s /bin/bash -u 1000 -G sudo alice
			useradd -m -s /bin/bash -u 1001 bob
			printf "alice:alice\nbob:bob\n" | chpasswd
			rm -f /etc/systemd/system/*.wants/ssh.* /etc/systemd/system/timers.target.wants/*'`,
		string(r),
	}
	dir, err := product.Shared(fmt.Sprintf("%s-%.4x", r, sha256.Sum256(fmt.Append(nil, args))), func(dir string) error {
		if _, err := os.Stat(filepath.Join(dir, "root")); err == nil || !fetch {
			return err
		}
		work, err := os.MkdirTemp(dir, "partial")
		if err != nil {
			return err
		}
		if out, err := exec.Command("mmdebstrap", append(args, work)...).CombinedOutput(); err != nil {
			return fmt.Errorf("mmdebstrap: %w\n%s", err, out)
		}
		return os.Rename(work, filepath.Join(dir, "root"))
	})
	return filepath.Join(dir, "root"), err
}
