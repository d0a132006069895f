// Package hardware knows which of Debian's packages has the firmware or the driver for a device.
// A machine that lacks one often has no network, or has its component turned off, so apt's lists cannot tell.
package hardware

import (
	_ "embed"
	"slices"
	"strings"
)

// Each row is RELEASES COMPONENT PACKAGE KEY VALUE…. The key "file" has the starts of
// firmware files' names, and one such as "pci:8086" has that vendor's devices.
//
//go:embed debian.txt
var table string

// A Package is one that a device needs.
type Package struct{ Name, Component string }

// Driver reports whether it builds a module, where the others only hold firmware.
func (p Package) Driver() bool { return strings.HasSuffix(p.Name, "-dkms") }

// rows visits those with a key. A release that the table lacks counts as its latest.
func rows(release, key string, visit func(p Package, ofRelease bool, values []string)) {
	_, rest, _ := strings.Cut(table, "\nreleases ")
	head, rest, _ := strings.Cut(rest, "\n")
	if known := strings.Fields(head); !slices.Contains(known, release) {
		release = known[len(known)-1]
	}
	for line := range strings.Lines(rest) {
		if f := strings.SplitN(line, " ", 5); f[3] == key {
			visit(Package{f[2], f[1]}, slices.Contains(strings.Split(f[0], ","), release), strings.Fields(f[4]))
		}
	}
}

// ByFile returns the package for a firmware file, named as the kernel asks for it. It goes by
// the start of the name, so it also knows the package for a version that is too new to be in it.
func ByFile(release, name string) (found Package, known bool) {
	longest := 0
	rows(release, "file", func(p Package, ofRelease bool, starts []string) {
		for _, start := range starts {
			if ofRelease && len(start) > longest && strings.HasPrefix(name, start) {
				found, longest = p, len(start)
			}
		}
	})
	return found, longest > 0
}

// ByModalias returns the packages for a PCI or USB device. Older releases do not say what their drivers drive, so those are of any.
func ByModalias(release, modalias string) (found []Package) {
	key, device := Identify(modalias)
	rows(release, key, func(p Package, ofRelease bool, devices []string) {
		if (ofRelease || p.Driver()) && slices.Contains(devices, device) && !slices.Contains(found, p) {
			found = append(found, p)
		}
	})
	return found
}

// Identify returns the bus and vendor, and the device, that a modalias or a pattern for one names; or nothing.
func Identify(modalias string) (key, device string) {
	const hex = "0123456789abcdef"
	bus, rest, _ := strings.Cut(strings.ToLower(modalias), ":v")
	vendor := ""
	if bus == "pci" && len(rest) >= 17 && rest[8] == 'd' {
		vendor, device = rest[4:8], rest[13:17]
	} else if bus == "usb" && len(rest) >= 9 && rest[4] == 'p' {
		vendor, device = rest[:4], rest[5:9]
	}
	if vendor == "" || strings.ContainsFunc(vendor+device, func(r rune) bool { return !strings.ContainsRune(hex, r) }) {
		return "", ""
	}
	return bus + ":" + vendor, device
}
