package check

import "strings"

// A check looks for one sort of trouble.
type check struct {
	areas string // those that it bears on; the first is its own
	code  string
	well  string // what it has ruled out, when it has looked and found nothing
	run   func(*look)
}

// table is in the order in which findings are told: within an area, a cause before what follows from it.
func table() []check {
	return []check{
		{"service", "services", "a service that has failed or keeps failing", (*look).services},
		{"program", "program", "a program that is missing, lacks a library, or has a lost or changed file", (*look).program},

		{"disk packages speed", "disk-space", "a file system that is out of space or of inodes", (*look).space},
		{"disk", "disk-held", "large deleted files that are still held open", (*look).held},
		{"disk packages", "disk-writable", "a file system that has turned read-only", (*look).readOnly},

		{"packages", "dpkg-state", "a lock on the packages, an interrupted dpkg and unmet dependencies", (*look).dpkgState},
		{"packages", "apt-files", "a malformed or repeated entry in apt's sources and settings", (*look).aptFiles},
		{"packages", "apt-sources", "a source that is a disc, is for another release, was never fetched or lacks its key", (*look).sources},
		{"packages", "apt-kept", "updates that are kept back", (*look).keptBack},

		{"network drivers", "radios", "a radio that is switched off", (*look).radios},
		{"drivers network sound graphics", "firmware", "firmware that the kernel asked for and lacks", (*look).firmware},
		{"drivers network sound graphics", "devices", "a device without a driver", (*look).devices},
		{"drivers graphics", "dkms", "a dkms module that is not built for this kernel", (*look).dkms},
		{"drivers graphics", "secure-boot", "a module that Secure Boot refused", (*look).secureBoot},

		{"network", "network-services", "a failed network service",
			related("NetworkManager*", "networking.*", "ifup@*", "systemd-networkd*", "systemd-resolved*", "wpa_supplicant*", "iwd.*", "dhcpcd*")},
		{"network", "network", "a missing link, address, route or name server", (*look).network},

		{"boot disk", "fstab", "an entry of /etc/fstab that cannot mount", (*look).fstab},
		{"boot", "boot-units", "a unit that has failed", related("*")},
		{"boot drivers", "kernel", "a kernel that is newer than the running one, or incomplete", (*look).kernels},
		{"boot", "boot-time", "a service that was slow to start", (*look).slowUnits},

		{"crashes disk speed graphics", "kernel-log", "errors of the kind in the kernel's log of the last week", (*look).kernelErrors},
		{"crashes program", "core-dumps", "a crash in the log of the last week", (*look).coreDumps},
		{"crashes boot", "last-boots", "an earlier boot that ended without a shutdown", (*look).lastBoots},

		{"speed", "load", "a busy processor or disk, a full memory, and swapping", (*look).load},

		{"clock", "clock", "a clock that nothing sets, and a hardware clock in local time", (*look).clock},

		{"sound media", "sound", "a missing sound card or sound server, and a muted output", (*look).sound},
		{"graphics", "login-screen", "a failed login screen", related("gdm*", "sddm.*", "lightdm.*", "greetd.*", "display-manager.*")},
		{"graphics media", "rendering", "drawing without the graphics card", (*look).rendering},
		{"media", "codecs", "missing codecs", (*look).codecs},
		{"printing", "printing", "a stopped print service, a paused queue and a missing filter", (*look).printing},
	}
}

func (c check) area() string {
	area, _, _ := strings.Cut(c.areas, " ")
	return area
}
