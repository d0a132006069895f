// Package vm tests what a container cannot show: the kernel's TPM driver, a
// reboot, and a disk that loses what was not synced. `make vm` runs it.
package vm

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reeve/test/product"
)

var boot = flag.Bool("boot", false, "boot virtual machines, which takes many minutes and at first Debian's archive")

// build makes root.img, vmlinuz and initrd.img. The second serial port takes
// scripts, one a line in base64, and answers with an exit code and the output.
const build = `
rm -rf root; mkdir -p files/etc/systemd/system files/usr/local/sbin
cat >files/usr/local/sbin/obey <<'END'
#!/bin/sh
exec <>/dev/ttyS1 >&0
stty raw -echo
echo ready
while read -r script; do
	sh -ec "$(echo "$script" | base64 -d)" </dev/null >/run/said 2>&1
	echo "$? $(base64 -w0 /run/said)"
done
END
chmod +x files/usr/local/sbin/obey
cat >files/etc/systemd/system/obey.service <<'END'
[Unit]
After=multi-user.target
[Service]
Environment=HOME=/root LANG=C.UTF-8
ExecStart=/usr/local/sbin/obey
[Install]
WantedBy=multi-user.target
END
echo '/dev/vdb /srv ext4 ro' >files/etc/fstab
mmdebstrap --quiet --variant=apt \
	--include=linux-image-amd64,initramfs-tools,e2fsprogs,udev,systemd,systemd-sysv,libpam-systemd,dbus,polkitd,login,git,bubblewrap \
	--essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"; echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"' \
	--customize-hook='cp -r files/. "$1"' \
	--customize-hook='chroot "$1" sh -ec ": >/etc/apt/sources.list; systemctl enable obey; rm -f /etc/systemd/system/timers.target.wants/*
		printf \"virtio_pci\nvirtio_blk\next4\n\" >>/etc/initramfs-tools/modules; update-initramfs -u"' \
	trixie root
cp root/boot/vmlinuz-* vmlinuz; cp root/boot/initrd.img-* initrd.img
mke2fs -q -t ext4 -d root partial.img 3G
rm -rf root files; mv partial.img root.img`

// kernelFlags leave out what is slow to emulate and has no bearing on reeve. A kernel that fails ends QEMU at once.
const kernelFlags = "root=/dev/vda rw console=ttyS0 quiet oops=panic panic=-1 mitigations=off nokaslr cryptomgr.notests fsck.mode=skip init_on_alloc=0 " +
	"modprobe.blacklist=lpc_ich,iTCO_wdt,pcspkr,evdev,button,kvm,kvm_amd,drm,efi_pstore,qemu_fw_cfg systemd.ssh_auto=no " +
	"systemd.mask=serial-getty@ttyS0.service systemd.mask=ldconfig.service systemd.mask=systemd-hwdb-update.service " +
	"systemd.mask=systemd-journal-catalog-update.service systemd.mask=e2scrub_reap.service systemd.mask=modprobe@.service " +
	"systemd.journald.forward_to_console systemd.journald.max_level_console=notice"

// A machine is a disk and a TPM, which outlast each of its boots.
type machine struct {
	t          *testing.T
	image, dir string
	ahead      time.Duration // of the host's clock
	qemu, tpm  *exec.Cmd
	line       net.Conn
	answers    *bufio.Reader
}

// newMachine makes a machine that has the folder srv at /srv, and leaves it off.
func newMachine(t *testing.T, srv string) *machine {
	image, err := product.Shared(fmt.Sprintf("vm-%.4x", sha256.Sum256([]byte(build))), func(dir string) error {
		if _, err := os.Stat(filepath.Join(dir, "root.img")); err == nil {
			return nil
		}
		cmd := exec.Command("sh", "-ec", build)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		return nil
	})
	if err != nil {
		t.Fatalf("cannot make the image: %v", err)
	}
	m := &machine{t: t, image: image, dir: t.TempDir()}
	product.Run(t, exec.Command("sh", "-ec", `cd "$1"; cp --sparse=always "$2/root.img" .; mke2fs -q -t ext4 -d "$3" srv.img 1G; mkdir tpm`,
		"-", m.dir, image, srv)).Exits(0)
	t.Cleanup(func() {
		m.cutPower()
		if console, _ := os.ReadFile(filepath.Join(m.dir, "console")); t.Failed() {
			t.Logf("the console ends with:\n%s", console[max(0, len(console)-8000):])
		}
	})
	return m
}

func needs(t *testing.T) {
	if !*boot {
		t.Skip("`make vm` runs this test")
	} else if os.Geteuid() != 0 || runtime.GOARCH != "amd64" {
		t.Fatal("this test needs root, on amd64")
	}
}

func (m *machine) start(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = m.dir, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	return cmd
}

// patience is for one boot or one script, on a slow and busy host.
const patience = 30 * time.Minute

func (m *machine) eventually(what string, so func() bool) {
	m.t.Helper()
	for start := time.Now(); !so(); time.Sleep(time.Second) {
		if time.Since(start) > patience {
			m.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// on boots the machine, whose clock shows that it was off for that long.
func (m *machine) on(off time.Duration) {
	m.t.Helper()
	m.ahead += off
	began := time.Now()
	for _, socket := range []string{"chip", "line"} {
		os.Remove(filepath.Join(m.dir, socket))
	}
	m.tpm = m.start("swtpm", "socket", "--tpm2", "--tpmstate", "dir="+m.dir+"/tpm", "--ctrl", "type=unixio,path="+m.dir+"/chip")
	m.eventually("swtpm listens", func() bool { _, err := os.Stat(m.dir + "/chip"); return err == nil })
	m.qemu = m.start("qemu-system-x86_64", "-accel", "tcg", "-cpu", "qemu64,+rdrand", "-machine", "q35,sata=off,smbus=off,usb=off,i8042=off",
		"-m", "1536", "-nodefaults", "-display", "none", "-no-reboot",
		// Its time passes with its instructions, so a busy host makes none of its timeouts fire.
		"-icount", "shift=1", "-rtc", "clock=vm,base="+time.Now().Add(m.ahead).UTC().Format("2006-01-02T15:04:05"),
		"-kernel", m.image+"/vmlinuz", "-initrd", m.image+"/initrd.img",
		"-append", kernelFlags,
		"-drive", "file=root.img,format=raw,if=virtio", "-drive", "file=srv.img,format=raw,if=virtio,readonly=on",
		"-chardev", "socket,id=chip,path=chip", "-tpmdev", "emulator,id=tpm,chardev=chip", "-device", "tpm-crb,tpmdev=tpm",
		"-serial", "file:console", "-serial", "unix:line,server=on,wait=on")
	m.eventually("QEMU listens", func() bool {
		m.line, _ = net.Dial("unix", m.dir+"/line")
		return m.line != nil
	})
	m.answers = bufio.NewReader(m.line)
	for !strings.HasSuffix(m.answer(), "ready") {
	}
	m.t.Logf("booted in %v", time.Since(began).Round(time.Second))
}

func (m *machine) answer() string {
	m.t.Helper()
	m.line.SetDeadline(time.Now().Add(patience))
	line, err := m.answers.ReadString('\n')
	if err != nil {
		m.t.Fatalf("the machine does not answer: %v", err)
	}
	return strings.TrimRight(line, "\r\n")
}

func (m *machine) send(script string) {
	m.line.SetDeadline(time.Now().Add(patience))
	fmt.Fprintln(m.line, base64.StdEncoding.EncodeToString([]byte(script)))
}

// run runs a script as root, and returns its exit code and all that it printed.
func (m *machine) run(script string) (int, string) {
	m.t.Helper()
	m.send(script)
	status, encoded, _ := strings.Cut(m.answer(), " ")
	code, err := strconv.Atoi(status)
	out, undecoded := base64.StdEncoding.DecodeString(encoded)
	if err != nil || undecoded != nil {
		m.t.Fatalf("%s: the answer is %q %q", script, status, encoded)
	}
	return code, strings.TrimSpace(string(out))
}

// must runs a script that has to succeed, and to print each of the texts.
func (m *machine) must(script string, texts ...string) string {
	m.t.Helper()
	code, out := m.run(script)
	if code != 0 {
		m.t.Fatalf("%s: exit %d\n%s", script, code, out)
	}
	for _, text := range texts {
		if !strings.Contains(out, text) {
			m.t.Errorf("%s: want %q in\n%s", script, text, out)
		}
	}
	return out
}

// shutDown is the first half of an orderly reboot.
func (m *machine) shutDown() {
	m.t.Helper()
	m.send("systemctl reboot")
	qemu := m.qemu
	stuck := time.AfterFunc(patience, func() { qemu.Process.Kill() })
	if qemu.Wait(); !stuck.Stop() {
		m.t.Fatal("the machine did not shut down")
	}
	m.cutPower()
}

// cutPower loses all that the kernel had not yet written to the disk.
func (m *machine) cutPower() {
	for _, cmd := range []*exec.Cmd{m.qemu, m.tpm} {
		if cmd != nil {
			cmd.Process.Kill()
			cmd.Wait()
		}
	}
	if m.qemu, m.tpm = nil, nil; m.line != nil {
		m.line.Close()
	}
}
