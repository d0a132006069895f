package check

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"pault.ag/go/debian/version"

	"reeve/internal/base/plain"
	"reeve/internal/machine"
)

// An fstabEntry is a line of fstab(5).
type fstabEntry struct {
	line                          int
	source, folder, kind, options string
}

func (e fstabEntry) has(option string) bool {
	return slices.Contains(strings.Split(e.options, ","), option)
}

func (s *survey) fstabEntries() (all []fstabEntry) {
	data, _ := os.ReadFile(s.at("/etc/fstab"))
	for i, line := range strings.Split(string(data), "\n") {
		if f := strings.Fields(line); len(f) > 0 && f[0][0] != '#' {
			f = append(f, "", "", "")
			all = append(all, fstabEntry{i + 1, strings.ReplaceAll(f[0], `\040`, " "), f[1], f[2], f[3]})
		}
	}
	return all
}

// node returns the path that an entry's source stands for, or nothing for a server or a file system without a device.
func (e fstabEntry) node() string {
	if tag, value, _ := strings.Cut(e.source, "="); slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag) {
		return "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.NewReplacer(`"`, "", " ", `\x20`, "/", `\x2f`).Replace(value)
	} else if strings.HasPrefix(e.source, "/") && !strings.HasPrefix(e.source, "//") && !strings.HasPrefix(e.kind, "fuse") {
		return e.source
	}
	return ""
}

func (l *look) fstab() {
	mounts := l.text("/proc/self/mounts")
	for _, e := range l.fstabEntries() {
		var why string
		helper := map[string]string{"nfs": "nfs-common", "nfs4": "nfs-common", "cifs": "cifs-utils", "ntfs-3g": "ntfs-3g"}[e.kind]
		lacksHelper := helper != "" && l.apt != nil && !l.installed(helper)
		switch {
		case e.kind == "" || !strings.HasPrefix(e.folder, "/") && e.kind != "swap":
			why = "the line is malformed"
		case e.has("noauto") || strings.Contains(mounts, " "+cmp.Or(strings.TrimSuffix(e.folder, "/"), "/")+" ") && !strings.Contains(e.source, "="):
			continue
		case e.node() != "" && l.gone(e.node()):
			if strings.HasPrefix(e.node(), "/dev/") && l.gone("/dev/disk") && e.folder == "/" { // udev does not run, as in a container
				continue
			}
			why = e.source + " is not there"
		case lacksHelper:
			why = "mounting " + e.kind + " takes the package " + helper
		default:
			continue
		}
		optional := e.has("nofail") || e.has("x-systemd.automount")
		f := plain.Either(optional, warning, problem)("fstab-entry", "%s cannot be mounted: %s.", plain.Either(e.kind == "swap", "The swap", cmp.Or(e.folder, e.source)), why).
			seen(fmt.Sprint("/etc/fstab:", e.line), e.source+" "+e.folder+" "+e.kind).on(files("/etc/fstab")). // its options may hold a password
			then("Correct that line (`lsblk -f` lists the disks) or take it out.%s", plain.Either(optional, "", " Without nofail, it can hold up or stop the next boot."))
		if lacksHelper {
			f = f.then("Run `reeve install %s`.", helper).fix(install(helper))
		}
		plain.Either(optional, l.hint, l.found)(f)
	}
}

func (l *look) kernels() {
	if l.apt == nil || l.container() {
		l.moot()
		return
	}
	running := l.kernel()
	flavour := func(release string) string { return capture(release, `^[^-]*(?:-[\d.]+)?(.*)`) }
	newest, was := running, version.Version{Version: running}
	for _, image := range l.glob("/boot/vmlinuz-*") {
		release := strings.TrimPrefix(path.Base(image), "vmlinuz-")
		if v := (version.Version{Version: release}); flavour(release) == flavour(running) && version.Compare(v, was) > 0 {
			newest, was = release, v
		}
		if l.gone("/boot/initrd.img-"+release) && len(l.glob("/boot/initrd.img-*")) > 0 {
			l.found(problem("kernel-initrd", "The kernel %s has no initial RAM disk, and may not boot.", release).seen("/boot/initrd.img-"+release, "is missing").
				then("Run `sudo update-initramfs -c -k %s`, then `sudo update-grub`.", release))
		}
	}
	if newest != running {
		l.found(warning("kernel-newer", "The kernel %s is installed, but %s is still running.", newest, running).
			seen("/boot/vmlinuz-"+newest, "is the newest").then("Restart to use it."))
	}
	if l.gone("/lib/modules/"+running) && len(l.glob("/lib/modules/*")) > 0 {
		l.found(warning("kernel-modules", "The running kernel's modules are gone, so it can load no more drivers.").
			seen("/lib/modules/"+running, "is missing").then("Restart into a kernel that is installed."))
	}
}

func (l *look) slowUnits() {
	if l.asked == "" {
		l.moot()
		return
	}
	units, err := machine.ReadProperties(l.ctx, "multi-user.target", "*.service", "*.mount")
	if l.failed(err) || len(units) == 0 {
		return
	}
	took := func(p machine.Properties) time.Duration {
		return plain.Either(p.Moment("ActiveEnter") > 0, p.Moment("ActiveEnter"), p.Moment("InactiveEnter")) - p.Moment("InactiveExit")
	}
	var booted time.Duration
	for _, p := range units {
		if p["Id"] == "multi-user.target" {
			booted = p.Moment("ActiveEnter")
		}
	}
	units = slices.DeleteFunc(units, func(p machine.Properties) bool {
		return p.Moment("InactiveExit") == 0 || booted > 0 && p.Moment("InactiveExit") > booted || took(p) < 15*time.Second
	})
	slices.SortFunc(units, func(a, b machine.Properties) int { return cmp.Compare(took(b), took(a)) })
	for _, p := range first(units, 3) {
		l.found(warning("boot-slow", "%s took %s to start at boot.", p["Id"], took(p).Round(time.Second)).seen(p["Id"], p["Description"]).
			on(l.admit(p, 0).concerns()).then("`reeve show logs %s` shows what it waited for.", p["Id"]))
	}
}
