package check

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/machine"
)

func messages(log []machine.Record) (lines []string) {
	for _, r := range log {
		lines = append(lines, r["MESSAGE"])
	}
	return lines
}

func (s *survey) kernel() string { return s.text("/proc/sys/kernel/osrelease") }

// bears reports whether a kind of device matters to the area that was asked about. Any does to the others.
func (s *survey) bears(kind string) bool {
	kinds, narrow := map[string][]string{"network": {"wifi", "network"}, "sound": {"sound"}, "graphics": {"graphics"}}[s.asked]
	return !narrow || slices.Contains(kinds, kind)
}

// offer has a finding install a package or, where no source has the package's component, says to add that first.
func (l *look) offer(f Finding, pkg, component string) Finding {
	if l.apt == nil {
		return f.then("Enable it in the system's configuration. On Debian, the package is %s.", pkg)
	}
	f = f.on(about{packages: []string{pkg}})
	sources, _ := l.apt.Sources(l.ctx)
	has := slices.ContainsFunc(sources, func(s machine.Source) bool { return s.Enabled && slices.Contains(s.Parts, component) })
	switch {
	case l.installed(pkg):
		return f.seen(pkg, "is installed").then("Restart if it is new. If that does not help, it takes a newer %s, as from backports.", pkg)
	case capture(l.text("/etc/os-release"), `(?m)^(UBUNTU)_CODENAME`) != "":
		return f.then("Ubuntu has firmware in linux-firmware, and `ubuntu-drivers devices` names its drivers.")
	case !has && component != "main":
		return f.seen("apt's sources", "lack the component "+component).
			then("Add %s to Debian's source and run `sudo apt-get update`. Then run `reeve install %s`, and restart.", component, pkg)
	}
	return f.then("Run `reeve install %s`, and restart.", pkg).fix(install(pkg))
}

// firmwares are Debian's packages by the start of a file's name, for a catalogue that lacks their component.
func firmwares() [][]string {
	return [][]string{
		{"firmware-iwlwifi", "wifi", "iwlwifi-", "intel/iwlwifi", "intel/ibt-"},
		{"firmware-realtek", "network", "rtl_nic/", "rtlwifi/", "rtw88/", "rtw89/", "rtl_bt/"},
		{"firmware-atheros", "wifi", "ath10k/", "ath11k/", "ath12k/", "ath6k/", "ar3k/", "qca/"},
		{"firmware-brcm80211", "wifi", "brcm/brcmfmac", "brcm/bcm43xx", "cypress/"},
		{"firmware-bnx2x", "network", "bnx2x/"}, {"firmware-bnx2", "network", "bnx2/"},
		{"firmware-amd-graphics", "graphics", "amdgpu/", "radeon/"},
		{"firmware-sof-signed", "sound", "intel/sof"},
		{"firmware-mediatek", "wifi", "mediatek/", "mt76", "rt28"},
		{"firmware-intel-graphics", "graphics", "i915/", "xe/"},
		{"firmware-nvidia-graphics", "graphics", "nvidia/"},
	}
}

func (l *look) firmware() {
	if l.container() {
		return
	}
	log, err := l.bootLog()
	l.failed(err)
	// A driver tries one version after another, so a device that has loaded something since is content.
	failures := map[string][]string{}
	file := func(line string) string {
		return capture(line, `firmware: failed to load (\S+) \(-2\)|Direct firmware load for (\S+) failed with error -2`)
	}
	for _, line := range messages(log) {
		device, _, _ := strings.Cut(line, ": ")
		if name := file(line); name != "" && !matches(path.Base(name), "iwl-debug*", "regulatory.db*", "*cal-*", "*.txt", "*.clm_blob", "*.txcap_blob") {
			failures[device] = append(failures[device], line)
		} else if capture(line, `(?i)(direct-loading firmware|loaded firmware version|firmware ver|finished loading.*firmware)`) != "" {
			delete(failures, device)
		}
	}
	for _, device := range slices.Sorted(maps.Keys(failures)) {
		line := failures[device][0]
		name, pkg, kind := file(line), "", ""
		for _, row := range firmwares() {
			if slices.ContainsFunc(row[2:], func(start string) bool { return strings.HasPrefix(name, start) }) {
				pkg, kind = row[0], row[1]
			}
		}
		f := problem("firmware-missing", "The driver %s lacks its firmware, %s.", strings.Fields(device + " ?")[0], name).seen("the kernel", line)
		split := matches(pkg, "firmware-mediatek", "firmware-intel-graphics", "firmware-nvidia-graphics")
		switch {
		case !l.bears(kind):
			continue
		case len(l.glob("/lib/firmware/"+name+"*", "/usr/lib/firmware/"+name+"*")) > 0:
			f = f.seen("/lib/firmware/"+name, "is there now").then("Restart, so that the driver loads it.")
		case split && strings.Contains(l.text("/etc/os-release"), "bookworm"):
			f = l.offer(f, "firmware-misc-nonfree", "non-free-firmware")
		case pkg != "":
			f = l.offer(f, pkg, "non-free-firmware")
		default:
			f = f.then("`reeve search %s` looks for its package. On Debian, most are in the component non-free-firmware.", name)
			f.lacks = wanted.Thing{Kind: wanted.Firmware, Name: name}
		}
		l.hint(f) // many a machine does well without the firmware of a device that nobody uses
	}
}

// module returns the one that modules.alias has for a device.
func (s *survey) module(d machine.Device) string {
	for line := range strings.Lines(s.text("/lib/modules/" + s.kernel() + "/modules.alias")) {
		if f := strings.Fields(line); len(f) == 3 && slices.ContainsFunc(d.Modalias, func(alias string) bool { return matches(alias, f[1]) }) {
			return f[2]
		}
	}
	return ""
}

func (l *look) devices() {
	if l.container() {
		return
	} else if len(l.hardware().Devices) == 0 {
		l.miss("No PCI or USB device is listed in /sys, so no driver was checked.")
	}
	for _, d := range l.hardware().Devices {
		name := cmp.Or(d.Name, d.ID)
		nvidia := d.Kind == "graphics" && strings.HasPrefix(d.ID, "10de:")
		if !l.bears(d.Kind) || !slices.Contains(strings.Fields("wifi network graphics sound bluetooth storage"), d.Kind) {
			continue
		} else if nvidia && slices.Contains(d.Drivers, "nouveau") {
			l.hint(l.nvidia(warning("driver-nvidia", "%s runs on nouveau, which is much slower than NVIDIA's own driver.", name).seen(d.Address, "is "+d.ID), d))
		}
		if len(d.Drivers) > 0 {
			continue
		}
		f := problem("driver-missing", "The %s device %s has no driver.", d.Kind, name).seen(d.Bus+" "+d.Address, d.Modalias...)
		module := l.module(d)
		switch place, banned := l.blacklisted(module); {
		case nvidia:
			f = l.nvidia(f, d)
		case banned:
			f = f.seen(place, "blacklists "+module).then("Take that out, and run `sudo modprobe %s`.", module)
		case slices.Contains(strings.Fields("14e4:43a0 14e4:43b1 14e4:4365 14e4:4358 14e4:4359"), d.ID): // which only Broadcom's wl drives
			f = l.offer(f, "broadcom-sta-dkms", "non-free")
		case module != "":
			f = f.seen("modules.alias", "names the module "+module).then("Run `sudo modprobe %s`. `reeve show logs kernel` shows why it does not take the device.", module)
		default:
			f = f.seen("modules.alias", "of "+l.kernel()+" has no module for it").then("A newer kernel, as from backports, may have one.")
		}
		l.hint(f)
	}
}

func (s *survey) blacklisted(module string) (place string, banned bool) {
	for _, file := range s.glob("/etc/modprobe.d/*.conf", "/usr/lib/modprobe.d/*.conf") {
		data, _ := os.ReadFile(s.at(file))
		for i, line := range strings.Split(string(data), "\n") {
			if f := strings.Fields(strings.ReplaceAll(line, "-", "_")); len(f) > 1 && f[0] == "blacklist" && f[1] == module {
				return fmt.Sprintf("%s:%d", file, i+1), true
			}
		}
	}
	return "", false
}

// nvidia goes by the device's number, which rises with its generation: Maxwell begins at 1340, and Blackwell at 2900.
func (l *look) nvidia(f Finding, d machine.Device) Finding {
	switch id, _ := strconv.ParseInt(d.ID[5:], 16, 32); {
	case id < 0x1340:
		return f.then("It is too old for nvidia-driver. `nvidia-detect`, from the package of that name, says whether this release has an older one.")
	case id >= 0x2900:
		return f.then("It may be too new for this release's nvidia-driver. `nvidia-detect`, from the package of that name, tells.")
	case l.installed("nvidia-driver"):
		return f.seen("nvidia-driver", "is installed").then("Restart if it is new. Otherwise its module is not built, or Secure Boot refuses it.")
	}
	f = l.offer(f, "nvidia-driver", "non-free")
	if headers := "linux-headers-" + l.kernel(); f.Fix != nil && !l.installed(headers) { // without which its module is not built
		f = f.then("Run `reeve install nvidia-driver %s`, and restart.", headers).fix(install("nvidia-driver", headers))
	}
	return f
}

func (l *look) radios() {
	if l.container() {
		return
	}
	for _, dir := range l.glob("/sys/class/rfkill/rfkill*") {
		kind := l.text(dir + "/type")
		name := cmp.Or(map[string]string{"wlan": "Wi-Fi", "bluetooth": "Bluetooth"}[kind], kind)
		switch {
		case l.asked == "network" && kind == "bluetooth":
		case l.text(dir+"/hard") == "1":
			l.hint(problem("radio-blocked", "%s is switched off in the hardware.", name).seen(dir+"/hard", "is 1").
				then("Use the machine's switch or its flight-mode key, or look in its firmware's settings."))
		case l.text(dir+"/soft") == "1":
			l.hint(problem("radio-blocked", "%s is switched off, as in flight mode.", name).seen(dir+"/soft", "is 1").then("Run `sudo rfkill unblock %s`.", kind))
		}
	}
}

func (l *look) dkms() {
	if l.container() {
		return
	}
	for _, dir := range l.glob("/var/lib/dkms/*") {
		if len(l.glob(dir+"/*/source")) == 0 || len(l.glob(dir+"/kernel-"+l.kernel()+"-*")) > 0 {
			continue
		}
		f := warning("dkms-unbuilt", "The module %s is not built for the running kernel, %s.", path.Base(dir), l.kernel()).
			seen(dir, "has no build for it").then("Run `sudo dkms autoinstall`.")
		for _, log := range first(l.glob(dir+"/*/build/make.log"), 1) {
			f = f.seen(log, first(grep(l.lines(tail(l.at(log))), `error`), 2)...)
		}
		if headers := "linux-headers-" + l.kernel(); l.gone("/lib/modules/" + l.kernel() + "/build") {
			f = f.seen(headers, "is not installed").then("`reeve install %s` has it built.", headers).fix(install(headers))
		}
		l.found(f)
	}
}

func (l *look) secureBoot() {
	const variable = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c" // four bytes of attributes, then the value
	if l.container() {
		return
	} else if data, _ := os.ReadFile(l.at(variable)); len(data) != 5 || data[4] != 1 {
		return
	}
	log, err := l.bootLog()
	l.failed(err)
	if said := grep(messages(log), `Loading of .*module.* is rejected|unsigned module loading is restricted`); len(said) > 0 {
		l.found(problem("secure-boot", "Secure Boot has refused a module that is not signed with a key it knows.").seen("the firmware", "has Secure Boot on").
			seen("the kernel", said[0]).then("Enrol dkms's key with `sudo mokutil --import /var/lib/dkms/mok.pub` and restart, or turn Secure Boot off."))
	}
}

func (l *look) rendering() {
	cards := slices.DeleteFunc(slices.Clone(l.hardware().Devices), func(d machine.Device) bool { return d.Kind != "graphics" })
	if l.container() {
		return
	}
	l.limit("The desktop was not asked which renderer it uses. `glxinfo -B` tells.")
	f := problem("software-rendering", "The processor draws the screen, and the graphics card does not.")
	switch {
	case slices.Contains(strings.Fields(l.text("/proc/cmdline")), "nomodeset"):
		l.hint(f.seen("/proc/cmdline", "has nomodeset").then("Take nomodeset out of /etc/default/grub, run `sudo update-grub`, and restart."))
	case len(cards) == 0:
		l.miss("No graphics card is on the PCI bus, so how the screen is drawn was not checked.")
	case len(l.glob("/sys/class/drm/renderD*")) == 0 && !slices.ContainsFunc(cards, func(d machine.Device) bool { return slices.Contains(d.Drivers, "nvidia") }):
		l.hint(f.seen("/sys/class/drm", "has no device that can render").seen(cmp.Or(cards[0].Name, cards[0].ID), "has the driver: "+cmp.Or(plain.List(cards[0].Drivers), "none")).
			then("The card needs its driver and its firmware. In a virtual machine, turn 3D on."))
	case os.Getenv("LIBGL_ALWAYS_SOFTWARE") == "1":
		l.hint(f.seen("the environment", "has LIBGL_ALWAYS_SOFTWARE=1").then("Take that out of your profile, and log in again."))
	}
}
