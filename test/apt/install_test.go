package apt

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

func TestNamesMeanWhatTheySay(t *testing.T) {
	eachRelease(t, func(t *testing.T, release bed.Release) {
		same := lines{"Multi-Arch: same"}
		m := boot(t, release,
			pkg{Name: "cc"}, pkg{Name: "cc+"}, pkg{Name: "cc++", Version: "2:1.0+"}, pkg{Name: "cc-"},
			pkg{Name: "nano-ish", Fields: lines{"Provides: text-mangler"}},
			pkg{Name: "pinball", Depends: "game-libs"},
			pkg{Name: "game-libs", Arch: "i386", Depends: "libdraw", Fields: lines{"Multi-Arch: foreign"}},
			pkg{Name: "libdraw", Arch: "i386", Fields: same, Files: files{}}, pkg{Name: "libdraw", Arch: runtime.GOARCH, Fields: same, Files: files{}})
		m.Sh("dpkg --add-architecture i386; apt-get -qq update; apt-get -qq install cc libdraw")
		start := m.state()
		m.do("install cc++ cc- text-mangler pinball").Says("+ libdraw:i386")
		m.has("cc", "cc++=2:1.0+", "cc-", "-cc+", "nano-ish", "libdraw:i386")
		m.do("undo")
		m.is(start)
	})
}

func TestTheReviewSaysWhatComes(t *testing.T) {
	m := boot(t, bed.Debian13,
		aptrepo.Service("ticker", "1.0", "/bin/sleep infinity"),
		pkg{Name: "player", Depends: "codec"}, pkg{Name: "codec", Component: "non-free"},
		pkg{Name: "postie", Fields: lines{"Provides: mailer"}}, pkg{Name: "courier", Fields: lines{"Provides: mailer"}},
		pkg{Name: "booster", Modes: map[string]int64{"/usr/bin/booster": 0o4755}},
		pkg{Name: "needy", Depends: "absent"})

	m.step("to someone who cannot bring apt's cache up to date", func(m machine) {
		for _, outdate := range (lines{"touch /var/lib/dpkg/status", "touch /etc/apt/sources.list"}) {
			m.Sh(outdate)
			m.As("alice", "reeve", "plan", "install", "player").Exits(0).Says("+ codec")
		}
	})
	m.step("with no lists, and to someone who is not root", func(m machine) {
		m.Sh("rm -r /var/lib/apt/lists/* /var/cache/apt/*.bin")
		m.As("bob", "reeve", "plan", "install", "ticker").Exits(0).Says("+ ticker", "A service of its own comes with ticker")
		m.do("install ticker").Says("Download")
		m.Must("systemctl", "is-active", "ticker")
		m.do("undo").Says("ticker.service", "stop")
	})
	m.step("unfree software needs consent, once", func(m machine) {
		m.refuses(4, "install player", "The licence of codec is not free")
		m.do("--allow-unfree install player")
		m.Run("grep", "-r", "codec", "/var/lib/reeve/genome", "--exclude-dir=.git").Exits(0)
	})
	m.step("a set-ID program is found in the archive", func(m machine) {
		m.do("install booster")
		m.Sh(`cat $(grep -rl booster /var/lib/reeve --include='*.json') | tr -d ' \n' | grep -q '"setid":true'`)
	})
	m.step("to someone whose apt and dpkg speak German", func(m machine) {
		m.Sh(`apt-get -qq update; cp -r /usr/lib/locale/C.utf8 /usr/lib/locale/de_DE.utf8; echo LANG=de_DE.UTF-8 | tee /etc/default/locale >/etc/environment`)
		german := func(args ...string) product.Result {
			return m.Run(append(lines{"env", "-u", "HOME", "LANG=de_DE.UTF-8", "LC_ALL=de_DE.UTF-8", "LANGUAGE=de"}, args...)...)
		}
		german("apt-get", "-s", "install", "postie").Says("NEUEN Pakete")
		german("reeve", "--yes", "install", "postie").Exits(0).Says("+ postie")
		german("reeve", "--yes", "undo").Exits(0).Says("- postie")
		german("reeve", "--yes", "install", "needy").Exits(1).Says("no way to meet the dependencies", "absent")
	})
	m.step("what cannot be installed", func(m machine) {
		m.refuses(4, "install mailer", "postie", "courier")
		m.refuses(1, "install needy", "absent")
	})
}

func TestInvariant13NothingVitalIsRemoved(t *testing.T) {
	kernel := "linux-image-" + runningKernel(t)
	m := boot(t, bed.Debian13, pkg{Name: "grub-pc"}, pkg{Name: kernel, Depends: "kernel-helper"}, pkg{Name: "kernel-helper"}, pkg{Name: "lvm2"}, pkg{Name: "mdadm"},
		pkg{Name: "usurper", Fields: lines{"Conflicts: grub-pc"}})
	m.apt("install lvm2 grub-pc " + kernel)
	before := m.state()
	for _, name := range (lines{"bash", "login", "sudo", "polkitd", "systemd", "apt", "git", "grub-pc", kernel, "kernel-helper", "libpam0g", "lvm2"}) {
		m.try("remove " + name).Exits(3).Says("never removed")
	}
	m.try("install usurper").Exits(3).Says("grub-pc", "boot loader")
	m.do("install mdadm")
	m.do("undo")
	m.is(before)
}

func runningKernel(t *testing.T) string {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(release))
}
