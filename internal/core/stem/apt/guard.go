package apt

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/internal/core/stem/systemd"
)

// Vital says why a package must never be removed, or nothing. brought says
// that reeve installed it: where systemd does not run, systemd and its
// companions that came along with some application may leave with it.
func Vital(p *Package, brought bool) string {
	if p.Essential {
		return "the system cannot work without it"
	}
	if KernelRelease(p.Name) == RunningKernel() && !strings.HasPrefix(p.Name, "linux-headers-") {
		return "it is the running kernel"
	}
	// The root file system may lie on one of these, unless the machine had started without it.
	if !brought && slices.Contains([]string{"lvm2", "mdadm", "systemd-cryptsetup", "zfs-initramfs", "zfs-dracut"}, p.Name) {
		return "the machine may need it to start"
	}
	for _, row := range []struct {
		patterns, why string
		booted        bool // it matters only under systemd
	}{
		{"apt dpkg", "it installs packages", false},
		{"reeve", "it is reeve itself", false},
		{"git", "reeve keeps the genome in it", false},
		{"login passwd libpam-modules libpam-runtime", "logging in needs it", false},
		{"sudo sudo-ldap sudo-rs", "administrators become root through it", false},
		{"grub-common grub2-common grub-pc grub-pc-bin grub-efi* grub-ieee1275* grub-xen grub-cloud-* shim-signed* systemd-boot* " +
			"u-boot-menu flash-kernel raspi-firmware extlinux refind zipl s390-tools", "it belongs to the boot loader", false},
		{"cryptsetup-initramfs", "the machine may need it to start", false},
		{"systemd systemd-sysv udev init sysvinit-core", "the machine starts through it", true},
		{"libpam-systemd", "logging in needs it", true},
		{"dbus dbus-daemon dbus-broker dbus-system-bus-common", "it is the system bus", true},
		{"polkitd policykit-1", "administrators are authorized through it", true},
	} {
		for pattern := range strings.FieldsSeq(row.patterns) {
			if match, _ := path.Match(pattern, p.Name); match && !(row.booted && brought && !systemd.Running()) {
				return row.why
			}
		}
	}
	return ""
}

func RunningKernel() string {
	var name unix.Utsname
	unix.Uname(&name)
	return unix.ByteSliceToString(name.Release[:])
}

// KernelRelease returns the release, as uname gives it, in the name of one of
// a kernel's packages, and nothing for any other package.
func KernelRelease(name string) string {
	for _, prefix := range []string{"image-", "image-unsigned-", "modules-", "modules-extra-", "headers-", "binary-", "base-"} {
		if release, ok := strings.CutPrefix(name, "linux-"+prefix); ok && strings.IndexAny(release, Digits) == 0 {
			return strings.TrimSuffix(release, "-unsigned")
		}
	}
	return ""
}
