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
	"reeve/internal/base/sets"
	"reeve/internal/catalogue/hardware"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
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

func (s *survey) codename() string {
	return capture(s.text("/etc/os-release"), `(?m)^(?:DEBIAN|VERSION)_CODENAME="?(\w+)`)
}

// offer has a finding install a package, and turn on those of its components that no source has.
func (l *look) offer(f Finding, pkg string, components ...string) Finding {
	if l.apt == nil {
		return f.then("Enable it in the system's configuration. On Debian, the package is %s.", pkg)
	}
	f = f.on(about{packages: []string{pkg}})
	if l.installed(pkg) {
		return f.seen(pkg, "is installed").then("Restart if it is new. If that does not help, it takes a newer %s, as from backports.", pkg)
	} else if capture(l.text("/etc/os-release"), `(?m)^(UBUNTU)_CODENAME`) != "" {
		return f.then("Ubuntu has firmware in linux-firmware, and `ubuntu-drivers devices` names its drivers.")
	}
	sources, _ := l.apt.Sources(l.ctx)
	var steps []action.Action
	var off []string
	for _, component := range components {
		if !slices.ContainsFunc(sources, func(s machine.Source) bool { return s.Enabled && slices.Contains(s.Parts, component) }) {
			f = f.seen("apt's sources", "lack the component "+component)
			steps, off = append(steps, action.Source{Source: action.SourceName(component)}), append(off, component)
		}
	}
	packages := []string{pkg}
	if headers := "linux-headers-" + l.kernel(); sets.Matches(pkg, "*-dkms", "nvidia-driver") && !l.installed(headers) {
		packages = append(packages, headers) // without which its module is not built
	}
	return f.then("Run `reeve install %s`%s, and restart.", strings.Join(packages, " "), plain.Either(len(off) > 0, ", which turns on "+plain.List(off)+" first", "")).
		fix(append(steps, install(packages...))...)
}

// firmwareKind is the kind of the device that a line of the kernel's names or, failing that, of those which a package is for.
func (l *look) firmwareKind(line, pkg string) string {
	for _, d := range l.hardware().Devices {
		if strings.Contains(line, " "+d.Address+":") {
			return d.Kind
		}
	}
	for kind, packages := range map[string][]string{
		"graphics": {"*-graphics"}, "sound": {"*-sof-*", "*-sound", "*-cirrus"},
		"wifi": {"*wifi", "*-realtek", "*-atheros", "*-brcm*", "*-b43*", "*-mediatek", "*-libertas", "*-bnx2*"},
	} {
		if sets.Matches(pkg, packages...) {
			return kind
		}
	}
	return ""
}

// packageFor goes by a device's modalias. Where the kernel has a module, it lacks firmware sooner than a driver.
func (l *look) packageFor(d machine.Device, hasModule bool) (hardware.Package, bool) {
	var all []hardware.Package
	for _, alias := range d.Modalias {
		all = append(all, hardware.ByModalias(l.codename(), alias)...)
	}
	if i := slices.IndexFunc(all, func(p hardware.Package) bool { return p.Driver() != hasModule }); i >= 0 {
		return all[i], true
	} else if i := slices.IndexFunc(all, hardware.Package.Driver); i >= 0 {
		return all[i], true
	}
	return hardware.Package{}, false
}

// firmwareByDevice is for an account that cannot read what the kernel asked for.
func (l *look) firmwareByDevice() {
	for _, d := range l.hardware().Devices {
		p, known := l.packageFor(d, true)
		if !known || p.Driver() || len(d.Drivers) == 0 || !l.bears(d.Kind) || l.apt == nil || l.installed(p.Name) || l.installed("linux-firmware") {
			continue
		}
		l.hint(l.offer(warning("firmware-uninstalled", "The %s device %s may lack its firmware.", d.Kind, cmp.Or(d.Name, d.ID)).
			seen(p.Name, "is for "+d.ID+", and is not installed"), p.Name, p.Component))
	}
}

func (l *look) firmware() {
	if l.container() {
		return
	}
	log, err := l.bootLog()
	if l.failed(err) {
		l.firmwareByDevice()
	}
	// A driver tries one version after another, so a device that has loaded something since is content.
	failures := map[string][]string{}
	file := func(line string) string {
		return capture(line, `firmware: failed to load (\S+) \(-2\)|Direct firmware load for (\S+) failed with error -2|Firmware file "(\S+)" not found`)
	}
	for _, line := range messages(log) {
		device, _, _ := strings.Cut(line, ": ")
		if name := file(line); name != "" && !sets.Matches(path.Base(name), "iwl-debug*", "regulatory.db*", "*cal-*", "*.txt", "*.clm_blob", "*.txcap_blob") {
			failures[device] = append(failures[device], line)
		} else if capture(line, `(?i)(direct-loading firmware|loaded firmware version|firmware ver|finished loading.*firmware)`) != "" {
			delete(failures, device)
		}
	}
	for _, device := range slices.Sorted(maps.Keys(failures)) {
		line := failures[device][0]
		name := file(line)
		p, known := hardware.ByFile(l.codename(), name)
		f := problem("firmware-missing", "The driver %s lacks its firmware, %s.", strings.Fields(device + " ?")[0], name).seen("the kernel", line)
		switch {
		case !l.bears(l.firmwareKind(line, p.Name)):
			continue
		case len(l.glob("/lib/firmware/"+name+"*", "/usr/lib/firmware/"+name+"*")) > 0:
			f = f.seen("/lib/firmware/"+name, "is there now").then("Restart, so that the driver loads it.")
		case known:
			f = l.offer(f, p.Name, p.Component)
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
		if f := strings.Fields(line); len(f) == 3 && slices.ContainsFunc(d.Modalias, func(alias string) bool { return sets.Matches(alias, f[1]) }) {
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
		// Broadcom's cards bind to a bridge, whether or not a driver then takes the radio behind it.
		bridged := len(d.Drivers) == 1 && sets.Matches(d.Drivers[0], "*-pci-bridge") && len(l.glob("/sys/class/ieee80211/*")) == 0
		if len(d.Drivers) > 0 && !bridged {
			continue
		}
		f := problem("driver-missing", "The %s device %s has no driver.", d.Kind, name).seen(d.Bus+" "+d.Address, d.Modalias...)
		module := l.module(d)
		p, packaged := l.packageFor(d, module != "")
		switch place, banned := l.blacklisted(module); {
		case nvidia:
			f = l.nvidia(f, d)
		case banned:
			f = f.seen(place, "blacklists "+module).then("Take that out, and run `sudo modprobe %s`.", module)
		case packaged && l.apt != nil && (p.Driver() || !l.installed(p.Name) && !l.installed("linux-firmware")):
			f = l.offer(f.seen(p.Name, "has the "+plain.Either(p.Driver(), "driver", "firmware")+" for "+d.ID), p.Name, p.Component)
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
	return l.offer(f, "nvidia-driver", "contrib", "non-free", "non-free-firmware") // it depends on a package in each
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
