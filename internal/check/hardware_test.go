package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/process"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/machine/dpkg"
)

// A tree is a made-up machine: its files, by path. A value that begins with "->" is a link, and an empty one takes
// the file away. A key that begins with "$" is what that program prints; journalctl's lines are the kernel's messages.
type tree map[string]string

const card = "/sys/bus/pci/devices/0000:01:00.0/"

const expiredKey = `-----BEGIN PGP PUBLIC KEY BLOCK-----

mDMEXgvhABYJKwYBBAHaRw8BAQdAoSz2BoVLngFDwg5Zskly718hVu+7k2ku9KDL
I2pWwuu0A29sZIiWBBMWCAA+FiEEnlayyiWEno1zR8cjSLzShchF3+sFAl4L4QAC
GwMFCQHhM4AFCwkIBwIGFQoJCAsCBBYCAwECHgECF4AACgkQSLzShchF3+sgVAD+
JdpPfzN2+GxIHjs3aOWMaTodgwoEUDB+EKFbv6vlW9AA/3EFqmkEzgEWExyU1RvF
FF8kozLZr85ubQfiMhrxlpYB
=L8uo
-----END PGP PUBLIC KEY BLOCK-----
`

func status(packages ...string) (text string) {
	for _, name := range append(packages, "dpkg", "cups-daemon", "pipewire") {
		text += "Package: " + name + "\nStatus: install ok installed\nArchitecture: amd64\nVersion: 1\n\n"
	}
	return text
}

func diagnose(t *testing.T, area action.Area, differences tree) Report {
	root, all := t.TempDir(), tree{
		"/proc/sys/kernel/osrelease": "6.12.9+deb13-amd64", "/boot/vmlinuz-6.12.9+deb13-amd64": "k", "/boot/initrd.img-6.12.9+deb13-amd64": "i",
		"/lib/modules/6.12.9+deb13-amd64/modules.alias": "alias pci:v00008086d00002723sv*sd*bc*sc*i* iwlwifi",
		"/var/lib/dpkg/status":                          status(), "/etc/apt/sources.list": "deb http://mirror.invalid/debian trixie main non-free non-free-firmware",
		card + "vendor": "0x8086", card + "device": "0x2723", card + "class": "0x028000", card + "driver": "->../iwlwifi",
		card + "modalias":    "pci:v00008086d00002723sv00008086sd00000084bc02sc80i00",
		"/proc/asound/cards": " 0 [PCH ]: HDA-Intel", fmt.Sprint("/run/user/", os.Geteuid(), "/pipewire-0"): "s", "/run/cups/cups.sock": "s",
		"$journalctl": "Linux version 6.12.9", "$wpctl": "Volume: 0.40", "$lpstat": "printer office is idle.  enabled since Mon",
	}
	for path, content := range differences {
		all[path] = content
	}
	for path, content := range all {
		if path[0] == '$' || content == "" {
			continue
		}
		err := os.MkdirAll(filepath.Dir(root+path), 0o755)
		if target, link := strings.CutPrefix(content, "->"); link {
			err = errors.Join(err, os.Symlink(target, root+path))
		} else {
			err = errors.Join(err, os.WriteFile(root+path, []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Machine{
		Root: root, Packages: dpkg.Reader{Root: root}, Now: time.Now(), Discreet: true,
		Scrub:   func(text string) string { return strings.ReplaceAll(text, "hunter2", "[secret]") },
		Changes: func() ([]Change, error) { return nil, nil },
		Updates: func() ([]host.Package, error) { return nil, nil },
		Supply:  func(wanted.Thing) (string, error) { return "", nil },
		Output: func(_ context.Context, c process.Command) (out []byte, err error) {
			if all["$"+c.Program] == "" {
				return nil, errors.New(c.Program + " is not installed")
			} else if c.Program != "journalctl" {
				return []byte(all["$"+c.Program]), nil
			}
			log := all["$journalctl"]
			if i := slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "--boot=-") }); i >= 0 {
				log = all["$"+c.Args[i]]
			}
			for line := range strings.Lines(log) {
				record, _ := json.Marshal(map[string]string{"MESSAGE": strings.TrimSpace(line), "MESSAGE_ID": line})
				out = append(append(out, record...), '\n')
			}
			return out, nil
		},
	}.Diagnose(t.Context(), area, "")
}

func TestTroubleWithHardwareIsNamed(t *testing.T) {
	const failed = "iwlwifi 0000:01:00.0: Direct firmware load for iwlwifi-cc-a0-77.ucode failed with error -2"
	nvidia := func(device string) tree {
		return tree{card + "vendor": "0x10de", card + "device": device, card + "class": "0x030000", card + "driver": "->../nouveau"}
	}
	kernel := func(lines string) tree { return tree{"$journalctl": lines} }
	for _, c := range []struct {
		area       action.Area
		code, says string // an empty code is no finding of that area's own
		fix        bool
		tree       tree
	}{
		{"drivers", "", "", false, nil},
		{"drivers", "firmware-missing", "reeve install firmware-iwlwifi", true, kernel(failed)},
		{"drivers", "firmware-missing", "firmware-iwlwifi`, which turns on non-free-firmware", true, tree{"$journalctl": failed, "/etc/apt/sources.list": "deb http://mirror.invalid/d trixie main"}},
		{"drivers", "firmware-missing", "is there now", false, tree{"$journalctl": failed, "/lib/firmware/iwlwifi-cc-a0-77.ucode": "f"}},
		{"drivers", "", "", false, kernel(failed + "\niwlwifi 0000:01:00.0: loaded firmware version 72.daa05125.0")},
		{"drivers", "firmware-missing", "reeve install firmware-misc-nonfree", true, tree{"/etc/os-release": "VERSION_CODENAME=bookworm",
			"$journalctl": "i915 0000:00:02.0: firmware: failed to load i915/kbl_dmc_ver1_04.bin (-2)"}},
		{"network", "firmware-missing", "firmware-b43-installer`, which turns on contrib", true,
			kernel(`b43-phy0 ERROR: Firmware file "b43/ucode15.fw" not found`)},
		{"drivers", "firmware-missing", "reeve search acme/x.bin", false, kernel("acme 1-1:1.0: Direct firmware load for acme/x.bin failed with error -2")},
		{"drivers", "firmware-uninstalled", "reeve install firmware-iwlwifi", true, kernel("")},
		{"drivers", "driver-missing", "reeve install firmware-iwlwifi", true, tree{card + "driver": ""}},
		{"drivers", "driver-missing", "modprobe iwlwifi", false, tree{card + "driver": "", "/var/lib/dpkg/status": status("firmware-iwlwifi")}},
		{"drivers", "driver-missing", "/etc/modprobe.d/a.conf:2", false, tree{card + "driver": "", "/etc/modprobe.d/a.conf": "\nblacklist iwlwifi"}},
		{"drivers", "driver-missing", "install broadcom-sta-dkms linux-headers-6.12.9", true,
			tree{card + "driver": "->../bcma-pci-bridge", card + "modalias": "pci:v000014E4d000043A0sv0000106Bsd00000117bc02sc80i00"}},
		{"drivers", "driver-missing", "A newer kernel", false, tree{card + "driver": "", card + "modalias": "pci:v00001234d00005678sv0sd0bc02sc80i00"}},
		{"drivers", "driver-nvidia", "turns on contrib first", true, nvidia("0x2504")},
		{"drivers", "driver-nvidia", "nvidia-driver linux-headers-6.12.9", true, nvidia("0x2504")},
		{"drivers", "driver-nvidia", "too old", false, nvidia("0x1180")},
		{"drivers", "radio-blocked", "rfkill unblock wlan", false, tree{"/sys/class/rfkill/rfkill0/type": "wlan", "/sys/class/rfkill/rfkill0/soft": "1"}},
		{"drivers", "dkms-unbuilt", "linux-headers-6.12.9", true, tree{"/var/lib/dkms/zfs/2.3/source": "s"}},
		{"drivers", "", "", false, tree{"/var/lib/dkms/zfs/2.3/source": "s", "/var/lib/dkms/zfs/kernel-6.12.9+deb13-amd64-x86_64": "b"}},
		{"drivers", "secure-boot", "mokutil", false, tree{"$journalctl": "Loading of module with unavailable key is rejected",
			"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c": "\x06\x00\x00\x00\x01"}},
		{"drivers", "kernel-newer", "6.12.10+deb13-amd64 is installed", false, tree{"/boot/vmlinuz-6.12.10+deb13-amd64": "k", "/boot/initrd.img-6.12.10+deb13-amd64": "i"}},
		{"drivers", "kernel-initrd", "update-initramfs", false, tree{"/boot/vmlinuz-6.12.8+deb13-amd64": "k"}},
		{"disk", "disk-read-only", "fsck /dev/sdb1", false, tree{"/proc/self/mounts": "/dev/sdb1 /data ext4 ro 0 0", "/sys/fs/ext4/sdb1/errors_count": "2"}},
		{"crashes", "", "", false, tree{"$--boot=-1": "d93fb3c9c24d451a97cea615ce59c00b"}},
		{"crashes", "boot-unclean", "key [secret]", false, tree{"$--boot=-1": "key hunter2"}},
		{"crashes", "memory-kill", "firefox", false, kernel("Out of memory: Killed process 812 (firefox) total-vm:9kB")},
		{"crashes", "disk-errors", "sda", false, kernel("I/O error, dev sda, sector 2048 op 0x0:(READ)")},
		{"crashes", "program-crashed", "vlc has crashed", false, kernel("vlc[90]: segfault at 0 ip 00007f sp 00007f error 4 in libc.so.6")},
		{"crashes", "hardware-errors", "Machine check", false, kernel("mce: [Hardware Error]: Machine check events logged")},
		{"crashes", "overheating", "fans", false, kernel("CPU0: Core temperature above threshold, cpu clock throttled")},
		{"graphics", "graphics-hang", "GPU HANG", false, kernel("i915 0000:00:02.0: [drm] GPU HANG: ecode 9:1:85dffffb")},
		{"crashes", "kernel-fault", "soft lockup", false, kernel("watchdog: BUG: soft lockup - CPU#1 stuck for 22s!")},
		{"drivers", "kernel-modules", "Restart", false, tree{"/lib/modules/6.12.9+deb13-amd64/modules.alias": "", "/lib/modules/6.12.10/x": "m"}},
		{"printing", "printing-absent", "install cups", true, tree{"/var/lib/dpkg/status": "Package: dpkg\nStatus: install ok installed\nArchitecture: amd64\nVersion: 1\n"}},
		{"printing", "printer-none", "lpinfo", false, tree{"$lpstat": "none"}},
		{"speed", "memory-short", "available", false, tree{"/proc/pressure/memory": "some avg10=31.00"}},
		{"speed", "disk-busy", "52% of the time", false, tree{"/proc/pressure/io": "some avg10=52.00"}},
		{"packages", "source-none", "no source", false, tree{"/etc/apt/sources.list": "# nothing"}},
		{"packages", "source-unfetched", "mirror.invalid", false, nil},
		{"packages", "source-expired", "2020-01-0", false, tree{"/var/lib/apt/lists/mirror.invalid_debian_dists_trixie_InRelease": "Valid-Until: Sat, 04 Jan 2020 12:00:00 UTC"}},
		{"packages", "source-key-expired", "expired on 202", true, tree{"/etc/apt/keyrings/old.asc": expiredKey,
			"/etc/apt/sources.list.d/old.list": "deb [signed-by=/etc/apt/keyrings/old.asc] http://old.invalid/deb stable main"}},
		{"clock", "", "", false, tree{"$timedatectl": "LocalRTC=no\nNTP=no\nNTPSynchronized=yes"}},
		{"clock", "clock-unset", "turn on time sync", true, tree{"$timedatectl": "CanNTP=yes\nNTP=no\nNTPSynchronized=no"}},
		{"clock", "clock-unsynchronized", "port 123", false, tree{"$timedatectl": "NTP=yes\nNTPSynchronized=no"}},
		{"clock", "clock-local", "set-local-rtc", false, tree{"$timedatectl": "LocalRTC=yes\nNTP=yes\nNTPSynchronized=yes"}},
		{"sound", "", "", false, nil},
		{"sound", "sound-card", "no sound card", false, tree{"/proc/asound/cards": "--- no soundcards ---"}},
		{"sound", "sound-muted", "set-mute", false, tree{"$wpctl": "Volume: 0.40 [MUTED]"}},
		{"sound", "sound-server", "restart pipewire", false, tree{fmt.Sprint("/run/user/", os.Geteuid(), "/pipewire-0"): "", fmt.Sprint("/run/user/", os.Geteuid(), "/bus"): "s"}},
		{"graphics", "software-rendering", "nomodeset", false, tree{"/proc/cmdline": "ro quiet nomodeset"}},
		{"media", "codecs-missing", "gstreamer1.0-libav", true, tree{"/var/lib/dpkg/status": status("libgstreamer1.0-0")}},
		{"printing", "", "", false, nil},
		{"printing", "printer-paused", "cupsenable office", false, tree{"$lpstat": "printer office disabled since Mon -\n\tPaused"}},
		{"printing", "printer-driver", "filter/hpcups", false, tree{"/etc/cups/ppd/office.ppd": `*cupsFilter: "application/vnd.cups-raster 0 hpcups"`}},
	} {
		r := diagnose(t, c.area, c.tree)
		if _, err := json.Marshal(r); err != nil {
			t.Error(err)
		}
		at := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Code == c.code })
		if c.code == "" && (len(r.Findings) > 0 || len(r.RuledOut) == 0) ||
			c.code != "" && (at < 0 || !strings.Contains(fmt.Sprint(r.Findings[at]), c.says) || c.fix != (r.Findings[at].Fix != nil)) {
			t.Errorf("%s: wanted %q with %q, and got %+v", c.area, c.code, c.says, r)
		}
	}
}

func TestACheckThatCouldNotLookRulesNothingOut(t *testing.T) {
	r := diagnose(t, "crashes", tree{"$journalctl": ""})
	if len(r.RuledOut) > 0 || !strings.Contains(fmt.Sprint(r.Unseen), "journalctl is not installed") {
		t.Errorf("got %+v", r)
	}
}

func TestEveryAreaHasACheckOfItsOwn(t *testing.T) {
	for _, area := range action.Area("").Values() {
		if !slices.ContainsFunc(table(), func(c check) bool { return c.area() == area }) {
			t.Errorf("%s has none", area)
		}
	}
}
