// Package settings changes a bed's settings in plain words, and looks at them through the system's own tools.
// A bed has its own host name, and can set neither the clock nor the kernel's swap.
package settings

import (
	"strings"
	"testing"

	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

type machine struct {
	*bed.Bed
	t *testing.T
}

func (m machine) reeve(words string) product.Result {
	m.t.Helper()
	return m.Run(append([]string{"reeve", "--yes"}, strings.Fields(words)...)...)
}

// try runs one of several cases that share a machine, and holds it to leave what a script prints as it found it.
func (m machine) try(name, state string, run func(m machine)) {
	m.t.Helper()
	m.t.Run(name, func(t *testing.T) {
		m := machine{m.For(t), t}
		look := func() string { return m.Run("sh", "-c", "exec 2>&1; "+state).Stdout }
		was := look()
		if run(m); look() != was {
			t.Errorf("the machine had\n%s\nand has\n%s", was, look())
		}
		m.reeve("status").Omits("no longer", "but ")
	})
}

func TestTheHostNameChangesEverywhereAndComesBack(t *testing.T) {
	t.Parallel()
	m := machine{bed.Boot(t, bed.Options{}), t}
	const hosts = "127.0.0.1\tlocalhost\n127.0.1.1\told.example.org   old # this one\n10.0.0.2 older\n"
	m.Write("/etc/hosts", hosts)
	m.Sh(`printf '# named by hand\nold\n' >/etc/hostname; hostname old`)
	const state = "cat /etc/hostname /etc/hosts; hostname; hostnamectl --static"

	m.try("undo is exact", state, func(m machine) {
		m.reeve("rename this computer to older").Exits(1).Says("gives the name older to 10.0.0.2")
		m.reeve("rename this computer to atlas").Exits(0).Says("host name", "old → atlas", "at once")
		m.Run("sh", "-c", "hostname; hostname -f; hostnamectl --static").Says("atlas\natlas.example.org\natlas\n")
		m.As("nobody", "reeve", "show", "setting", "hostname", "--json").Says(`"hostname":"atlas"`)
		m.reeve("undo").Exits(0).Says("atlas → old")
	})
	m.try("drift is seen and mended, and an undo keeps what others have added", state, func(m machine) {
		m.reeve("set the hostname to atlas").Exits(0)
		m.Must("hostnamectl", "set-hostname", "other")
		m.reeve("status").Says("The host name is no longer atlas")
		m.reeve("sync").Exits(0).Says("other → atlas")
		m.Sh("echo 10.0.0.3 printer >>/etc/hosts")
		m.reeve("undo 3").Exits(0)
		if got := m.Must("cat", "/etc/hosts") + "\n"; got != hosts+"10.0.0.3 printer\n" {
			m.t.Errorf("/etc/hosts has\n%s", got)
		}
		m.Write("/etc/hosts", hosts)
		m.Write("/etc/hostname", "# named by hand\nold\n")
	})
	m.try("a name that could not be asked for is brought back all the same", "", func(m machine) {
		m.Write("/etc/hostname", "my_box\n")
		m.reeve("set the hostname to my_other_box").Exits(2).Says("my-other-box")
		m.reeve("set the hostname to atlas").Exits(0)
		m.reeve("undo").Exits(0)
		m.Run("cat", "/etc/hostname").Says("my_box")
	})
}

func TestNoSettingShutsItsOwnerOut(t *testing.T) {
	t.Parallel()
	m := machine{bed.Boot(t, bed.Options{}), t}
	m.Sh("echo /usr/sbin/nologin >>/etc/shells; cp /bin/true /usr/bin/setupcon")
	m.reeve("change my shell to nologin").Exits(2).Says("no login shell named nologin")
	m.reeve("set the keyboard to Russian").Exits(3).Says("us,ru")
	m.reeve("set the keyboard to et,us").Exits(3)
	m.reeve("plan set the keyboard to us(chr)").Exits(0).Says("Try your password")
}

func TestSettingsBringTheirPackagesThroughTheService(t *testing.T) {
	product.Long(t)
	t.Parallel()
	m := machine{installed.Boot(t, bed.Options{Flags: []string{archive.Flag(t), "--timezone=off"}}), t}
	archive.Use(m.Bed)
	m.Sh("apt-get -qq install nano")

	m.try("a time zone that is a copy", "ls -l /etc/localtime | cut -c1-10; date +%Z", func(m machine) {
		m.Sh("mv /etc/localtime /root; cp /usr/share/zoneinfo/Asia/Tokyo /etc/localtime")
		m.reeve("set the time zone to Oslo").Exits(0)
		m.Run("timedatectl", "show").Says("Timezone=Europe/Oslo")
		m.reeve("undo").Exits(0)
		m.Sh("test ! -L /etc/localtime; cmp /usr/share/zoneinfo/Asia/Tokyo /etc/localtime; mv /root/localtime /etc")
	})
	m.try("the editor", "update-alternatives --query editor", func(m machine) {
		m.reeve("make nnao the default editor").Exits(2).Says("Did you mean nano?")
		m.reeve("make rm the default editor").Exits(2).Says("not among the programs")
		m.reeve("use vim as my default editor").Exits(0).Says("+ vim", "nano → vim")
		m.Run("update-alternatives", "--query", "editor").Says("Status: manual", "Value: /usr/bin/vim.basic")
		m.Must("update-alternatives", "--auto", "editor")
		m.reeve("status").Says("The default editor is no longer vim")
		m.reeve("undo").Exits(0).Says("- vim")
	})
	m.Sh(`for b in firefox-esr:70 chromium:40; do cp /bin/true /usr/bin/${b%:*}
		update-alternatives --install /usr/bin/x-www-browser x-www-browser /usr/bin/${b%:*} ${b#*:}; done`)
	m.try("the browser", "update-alternatives --query x-www-browser", func(m machine) {
		m.reeve("make chromium my default browser").Exits(0).Says("firefox → chromium")
		m.Run("readlink", "-f", "/usr/bin/x-www-browser").Says("chromium")
		m.reeve("undo").Exits(0)
		m.Run("update-alternatives", "--query", "x-www-browser").Says("Status: auto", "Value: /usr/bin/firefox-esr")
	})
	m.Sh(`apt-get -qq install --no-install-recommends xdg-utils; mkdir -p /usr/share/applications /root/.config
		for b in firefox-esr chromium; do
			printf '[Desktop Entry]\nType=Application\nName=%s\nExec=%s\nMimeType=text/html;\n' $b $b >/usr/share/applications/$b.desktop
		done`)
	m.try("the person's own browser", "", func(m machine) {
		desktop := func(words string) product.Result {
			return m.Run(append([]string{"env", "DISPLAY=:9", "XDG_CURRENT_DESKTOP=X-Generic"}, strings.Fields(words)...)...).Exits(0)
		}
		desktop("xdg-settings set default-web-browser firefox-esr.desktop")
		desktop("reeve --yes make chromium my default browser").Says("is now chromium.desktop")
		desktop("xdg-settings get default-web-browser").Says("chromium.desktop")
		desktop("reeve --yes undo")
		desktop("xdg-settings get default-web-browser").Says("firefox-esr.desktop")
		desktop("xdg-settings set default-web-browser chromium.desktop")
		desktop("reeve --yes make firefox my default browser").Says("its own default browser, chromium.desktop, which stays")
		desktop("reeve --yes undo")
	})
	m.try("the caller's own shell", "cat /etc/passwd", func(m machine) {
		installed.AsAlice(m.Bed, "--yes", "change my shell to zsh").Exits(0).Says("+ zsh", "login shell of alice", "next login")
		m.Run("getent", "passwd", "alice").Says("/zsh")
		m.Run("getent", "passwd", "root").Omits("zsh")
		m.As("alice", "reeve", "what is my shell").Says("is zsh")
		m.reeve("remove zsh").Exits(1)
		m.reeve("undo").Exits(0)
	})
	m.try("a language that brings the package", "locale -a", func(m machine) {
		m.reeve("set the language to German").Exits(0).Says("+ locales", "de_DE.UTF-8 is generated first")
		m.Run("env", "LANG=de_DE.UTF-8", "date", "-d", "2027-03-01", "+%B").Says("März")
		m.reeve("undo").Exits(0)
	})
	m.Sh(`apt-get -qq install locales; printf '# mine\nLANG=C.UTF-8\nLANGUAGE="de_DE:de"\nLC_PAPER=C.UTF-8\n' >/etc/default/locale`)
	m.try("a language", "locale -a; cat /etc/locale.gen /etc/default/locale; ls -l /etc/default/locale | cut -c1-10", func(m machine) {
		m.reeve("set the language to en_GV").Exits(2).Says("Did you mean en_GB.UTF-8?")
		m.reeve("set the language to en_IN").Exits(0).Says("takes out LANGUAGE=de_DE:de", "LC_PAPER")
		m.Run("localectl", "status").Says("LANG=en_IN.UTF-8").Omits("LANGUAGE")
		m.Run("cat", "/etc/default/locale").Says("# mine", "LC_PAPER")
		m.Must("localedef", "--delete-from-archive", "en_IN.utf8")
		m.reeve("status").Says("it has not been generated. `reeve sync` mends that")
		m.Run("reeve", "sync").Says("This mends that")
		m.reeve("set the language to en_IN").Exits(0).Says("This mends that")
		m.reeve("undo").Exits(0)
		m.reeve("undo").Exits(0)
	})
	m.try("a keyboard that brings the package", "command -v setupcon", func(m machine) {
		m.reeve("use a French keyboard").Exits(0).Says("+ console-setup", "Passwords")
		m.Run("cat", "/etc/default/keyboard").Says(`XKBLAYOUT="fr"`)
		m.Run("cat", "/etc/default/console-setup").Says(`CHARMAP="UTF-8"`)
		m.reeve("undo").Exits(0)
	})
	m.Sh("DEBIAN_FRONTEND=noninteractive apt-get -qq install console-setup")
	const keymap = "zcat /etc/console-setup/cached*.kmap.gz | grep '^keycode 21 ' | cut -c1-30"
	m.try("a keyboard", "cat /etc/default/keyboard /etc/vconsole.conf /etc/X11/xorg.conf.d/*; "+keymap, func(m machine) {
		m.reeve("set the keyboard to de(nodedkeys)").Exits(2).Says("Did you mean de(nodeadkeys)?")
		m.reeve("set the keyboard to de(nodeadkeys)").Exits(0).Says("de(nodeadkeys)")
		m.Run("localectl", "status").Says("X11 Layout: de", "X11 Variant: nodeadkeys")
		m.Run("sh", "-c", keymap).Says("U+007a") // z, where y was
		m.reeve("undo").Exits(0)
	})
	m.try("time sync", "timedatectl show -p NTP", func(m machine) {
		m.reeve("turn on time sync").Exits(0).Says("+ systemd-timesyncd", "off → on")
		m.Run("systemctl", "is-enabled", "systemd-timesyncd").Exits(0)
		m.reeve("disable ntp").Exits(0)
		m.Run("systemctl", "is-enabled", "systemd-timesyncd").Says("disabled")
		m.reeve("undo").Exits(0)
		m.Run("systemctl", "is-enabled", "systemd-timesyncd").Exits(0)
		m.reeve("undo").Exits(0)
	})
	m.Sh("apt-get -qq install chrony")
	m.try("time sync by chrony", "systemctl show -p ActiveState,UnitFileState chrony", func(m machine) {
		m.reeve("turn off time sync").Exits(0).Says("chrony.service")
		m.Run("timedatectl", "show").Says("\nNTP=no")
		m.reeve("undo").Exits(0).Omits("timesyncd")
		m.Sh("systemctl stop chrony; mv /run/systemd/container /run")
		m.reeve("show setting time-sync").Says("chrony.service is not running")
		m.Sh("mv /run/container /run/systemd; systemctl start chrony")
	})
}

// The kernel's swap is the host's, so swapon, swapoff and /proc/swaps are stand-ins.
func TestASwapFileIsMadeResizedAndTakenAway(t *testing.T) {
	t.Parallel()
	m := machine{bed.Boot(t, bed.Options{}), t}
	m.Sh(`rm -f /usr/sbin/swapon /usr/sbin/swapoff; touch /run/swaps; mount --bind /run/swaps /proc/swaps`)
	m.Write("/usr/sbin/swapon", "#!/bin/sh -e\ntest ! -e /run/refuse\nblkid -p \"$1\" | grep -q swap\necho \"$1 file 1 0 -2\" >/run/swaps\n")
	m.Write("/usr/sbin/swapoff", "#!/bin/sh -e\ntest ! -e /run/full\n: >/run/swaps\n")
	m.Sh(`chmod +x /usr/sbin/swapon /usr/sbin/swapoff; printf '# no newline' >/etc/fstab`)
	m.reeve("add 16M of swap").Exits(1).Says("container")
	m.Must("rm", "/run/systemd/container")
	const state = "cat /etc/fstab /proc/swaps; stat -c '%n %a %s' /swap*"

	m.try("what cannot be had changes nothing", state, func(m machine) {
		m.reeve("add 1024G of swap").Exits(1).Says("no room")
		m.Sh("echo /dev/sda2 partition 1 0 -2 >/run/swaps")
		m.reeve("turn off swap").Exits(1).Says("it is on /dev/sda2")
		m.Sh(": >/run/swaps; touch /run/refuse")
		m.reeve("add 16M of swap").Exits(1).Says("rolled back")
		m.Sh("rm /run/refuse; echo precious >/swapfile")
		m.reeve("add 16M of swap").Exits(1).Says("is there already")
		m.Sh("grep precious /swapfile; rm /swapfile")
	})
	m.try("each undo brings back the size before", state, func(m machine) {
		m.reeve("add 16 MB of swap").Exits(0).Says("off → 16M")
		m.Run("sh", "-c", state).Says("\n/swapfile none swap", "/swapfile file", "/swapfile 600 16777216")
		m.Write("/run/full", "")
		m.reeve("set swap to 32M").Exits(1)
		m.Run("sh", "-c", "rm /run/full; "+state).Says("/swapfile file", "/swapfile 600 16777216").Omits(".new")
		m.reeve("turn off swap").Exits(0)
		m.Run("sh", "-c", state).Omits("/swapfile")
		m.reeve("undo").Exits(0)
		m.Must("swapoff", "/swapfile")
		m.reeve("status").Says("/swapfile is not in use")
		m.reeve("undo").Exits(0)
	})
	m.Sh(`fallocate -l 16M /swap.img; chmod 600 /swap.img; mkswap -q /swap.img; swapon /swap.img
		printf '\n/swap.img\tnone\tswap\tpri=5\t0\t0\n' >>/etc/fstab`)
	m.try("the machine's own file comes back under its name", state, func(m machine) {
		m.reeve("turn off swap").Exits(0).Says("/swap.img is deleted")
		m.reeve("undo").Exits(0)
	})
	m.try("an undo that would harm is refused", state, func(m machine) {
		m.reeve("set swap to 32M").Exits(0)
		m.Sh("cp /etc/fstab /run/fstab; echo /second none swap >>/etc/fstab")
		m.reeve("undo").Exits(1).Says("several swap files")
		m.Sh("cat /run/fstab >/etc/fstab")
		m.reeve("undo").Exits(0)
	})
}
