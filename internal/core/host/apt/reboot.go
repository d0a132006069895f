package apt

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/plain"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/host/systemd"
	stem "reeve/internal/core/stem/apt"
)

// loadedOnce reports whether only a reboot puts a new version of a package wholly to use.
func loadedOnce(id, running string) bool {
	return slices.Contains([]string{"libc6", "dbus", "dbus-daemon", "dbus-broker", "intel-microcode", "amd64-microcode"}, id) ||
		stem.KernelRelease(id) == running && !strings.HasPrefix(id, "linux-headers-")
}

func (d *draft) noteReboot(m stem.Move) {
	switch {
	case isKernelImage(m.To.Name):
		d.facts.Reboot = "the kernel changes"
	case d.facts.Reboot == "" && (m.Replaces() || strings.HasSuffix(m.ID, "-microcode")) && loadedOnce(m.ID, stem.RunningKernel()):
		d.facts.Reboot = m.ID + " changes"
	}
}

// lingers reports whether something of an installed package may stay in use, once it is replaced or
// removed, until the machine starts again. The keeper cannot see which libraries are loaded, so any may be.
func lingers(p *stem.Package, removed bool) bool {
	if stem.Vital(p, false) != "" || mayBoot(p, true) {
		return true
	}
	for _, script := range []string{"postinst", "postrm"} {
		if text, _ := os.ReadFile(p.Info(script)); strings.Contains(string(text), "reboot-required") {
			return true
		}
	}
	return slices.ContainsFunc(p.Files(), func(file string) bool {
		name := path.Base(file)
		library := strings.HasSuffix(name, ".so") || strings.Contains(name, ".so.")
		// A removal stops the package's services. After an upgrade, its scripts decide.
		daemon := !removed && lists.UnitAt(file) != "" || strings.Contains(file, "/systemd/user/") || strings.Contains(file, "/dbus-1/system-services/")
		return library || daemon || lists.TraitAt(file) == lists.Boot && !isDir(file)
	})
}

// mayBoot reports whether a package's entry suggests that it has a part in starting the
// machine. Where its files are not known, any tool of administration may have.
func mayBoot(p *stem.Package, filesKnown bool) bool {
	if areaOf(p) == "kernel" || areaOf(p) == "admin" && !filesKnown {
		return true
	}
	for _, pattern := range []string{"firmware-*", "*-firmware", "*-microcode", "*-dkms", "linux-image-*", "linux-modules-*", "apparmor", "selinux-*"} {
		if match, _ := path.Match(pattern, p.Name); match {
			return true
		}
	}
	needs := func(name string) bool { return mentions(p.Depends, name) }
	return slices.ContainsFunc([]string{"dkms", "initramfs-tools", "dracut", "grub-common"}, needs) ||
		mentions(p.Provides, "x-display-manager")
}

// rebootDue says why the machine should be restarted, or nothing.
func rebootDue(db *stem.Database) string {
	if newest := newerKernel(db, stem.RunningKernel()); newest != "" {
		return fmt.Sprintf("kernel %s is installed, and %s is running", newest, stem.RunningKernel())
	}
	if durable.Exists("/run/reboot-required") {
		list, _ := os.ReadFile("/run/reboot-required.pkgs")
		if names := slices.Compact(slices.Sorted(strings.FieldsSeq(plain.Text(string(list))))); len(names) > 0 {
			return some(names) + " asked for one"
		}
		return "a package asked for one"
	}
	if names := changedSinceBoot(db); len(names) > 0 {
		return some(names) + " changed after the machine started"
	}
	return ""
}

// changedSinceBoot names the packages that are loaded once, and that dpkg has unpacked since.
// On Debian, few of them write /run/reboot-required.
func changedSinceBoot(db *stem.Database) (names []string) {
	start, known := started()
	if !known || !systemd.Running() { // a container that runs one program has no reboot
		return nil
	}
	running := stem.RunningKernel()
	for _, id := range sorted(db.Installed) {
		if !loadedOnce(id, running) {
			continue
		}
		unpacked := durable.Modified(db.Installed[id].Info("list"))
		// A bus that was first installed after the boot has started since.
		fresh := strings.HasPrefix(id, "dbus") && !unpacked.After(durable.Modified("/run/dbus/system_bus_socket"))
		if unpacked.After(start) && unpacked.Before(time.Now()) && !fresh {
			names = append(names, id)
		}
	}
	return names
}

// started returns when the first process did: in a container, that is later than the kernel.
func started() (at time.Time, known bool) {
	stat, _ := os.ReadFile("/proc/1/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])) // from the third on
	var uptime unix.Timespec
	if len(fields) < 20 || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return at, false
	}
	ticks, err := strconv.ParseInt(fields[19], 10, 64) // hundredths of a second
	return time.Now().Add(time.Duration(ticks)*10*time.Millisecond - time.Duration(uptime.Nano())), err == nil
}

// newerKernel returns the newest installed kernel that is an update of the running one, or nothing.
func newerKernel(db *stem.Database, running string) (newest string) {
	packaged := false
	for _, p := range db.Installed {
		if release := stem.KernelRelease(p.Name); isKernelImage(p.Name) {
			packaged = packaged || release == running
			// Another flavour, such as -cloud-amd64 beside -amd64, is not an update.
			if flavour(release) == flavour(running) && compareVersions(release, cmp.Or(newest, running)) > 0 {
				newest = release
			}
		}
	}
	return plain.Either(packaged, newest, "")
}

// flavour is what follows the last part of a kernel release that starts with a digit.
func flavour(release string) string {
	parts := strings.Split(release, "-")
	for len(parts) > 0 && strings.IndexAny(parts[0], stem.Digits) == 0 {
		parts = parts[1:]
	}
	return strings.Join(parts, "-")
}
