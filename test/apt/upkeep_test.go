package apt

import (
	"slices"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/product"
)

func TestTheCapNamesAnUndoWhoseSavedFilesItDeletes(t *testing.T) {
	product.Long(t)
	m := boot(t, bed.Debian13, configured(pkg{Name: "browser"}), pkg{Name: "alpha"}, pkg{Name: "beta"})
	m.do("install browser")
	m.do("undo")
	m.Sh(`cd /var/lib/reeve/apt; mkdir -p snapshots; truncate -s 300M "snapshots/$(cat begun).tar"`)
	m.do("install alpha").Says("change 2 were deleted")
	m.do("install beta").Omits("were deleted")
}

func TestUpgradesHoldsAndTheirUndos(t *testing.T) {
	eachRelease(t, func(t *testing.T, release bed.Release) {
		old := []pkg{configured(pkg{Name: "browser", Version: "1.0"}), {Name: "libtls"}, {Name: "pinned"}, aptrepo.Service("ticker", "1.0", "/bin/sleep infinity")}
		next := []pkg{
			configured(pkg{Name: "browser", Version: "2.0", Depends: "libnew"}), {Name: "libnew"}, {Name: "pinned", Version: "2.0"},
			{Name: "libtls", Version: "1.1", Suite: aptrepo.Security}, aptrepo.Service("ticker", "2.0", "/bin/sleep infinity"),
		}
		m := boot(t, release, old...)
		m.Sh("apt-get -qq install browser libtls pinned ticker; apt-mark auto libtls; apt-get clean; echo mine >/etc/test/browser.conf")
		m.repo.Publish(append(old, next...)...)
		m.do("hold pinned")
		start := m.state()

		m.do("install security updates only").Says("libtls", "(security)").Omits("browser")
		m.has("libtls=1.1", "browser=1.0")
		m.Run("reeve", "status", "--json").Says(`"browser"`, `"pinned"`).Omits("libtls")
		m.do("upgrade").Says("= pinned", "+ libnew", "ticker.service", "restart").Omits("cannot be undone")
		m.has("browser=2.0", "ticker=2.0", "pinned=1.0")
		m.Sh(`echo spoilt >/etc/test/browser.conf; umask 077; mkdir /run/stem; cd /run/stem
			printf '{"operation": "apt.restore-files", "parameters": {"id": "%s"}}' "$(basename /var/lib/reeve/apt/snapshots/* .tar)" >request.json
			/opt/reeve/reeve-stem; cd /etc/test; grep mine browser.conf; grep spoilt browser.conf.reeve-old; rm browser.conf.reeve-old`)

		// The mirror drops the old versions, as mirrors do.
		m.repo.Publish(next...)
		m.apt("update")
		m.Run("reeve", "plan", "free", "up", "space").Says("gives up the exact undo of change")
		m.do("undo")
		m.do("undo")
		m.Sh("rm -f /etc/test/*.dpkg-dist")
		m.is(start)

		m.refuses(3, "remove pinned", "pinned is held")
		m.do("release pinned")
		m.do("upgrade pinned").Says("This cannot be undone: pinned 1.0 can no longer be had")
		m.has("pinned=2.0", "browser=1.0")
	})
}

func TestCleanSparesWhatIsWantedAndTheKernelsToBootFrom(t *testing.T) {
	kernels := lines{"linux-image-1.0.0-1-test", "linux-image-1.0.0-9-test", "linux-image-1.0.0-10-test", "linux-image-" + runningKernel(t)}
	const shared = "linux-headers-0.9.0-1-common" // its kernel has gone
	packages := []pkg{{Name: "orphan"}, {Name: "adopted", Depends: "libkept"}, {Name: "libkept"}, {Name: shared}}
	for _, name := range kernels {
		packages = append(packages, pkg{Name: name})
	}
	m := boot(t, bed.Debian13, packages...)
	m.Must(append(lines{"apt-get", "-qq", "install", "orphan", "adopted", shared}, kernels...)...)
	m.Sh("apt-mark auto orphan adopted " + shared + "; mkdir -p /var/log/journal; journalctl --flush; journalctl --rotate")
	m.do("adopt adopted")
	m.Answer(slices.Repeat(lines{"[y/N]", "y"}, 5), "timeout", "--foreground", "100", "reeve", "free", "up", "space").Exits(0).
		Says("files in /var/cache/apt/archives", "8.2 kB  packages that nothing needs", "/var/log/journal/", "cannot be undone")
	m.has("-orphan", "-"+shared, "adopted", "libkept", "-"+kernels[0], "-"+kernels[1], kernels[2], kernels[3])
	m.Run("find", "/var/cache/apt/archives", "/var/log/journal").Omits(".deb", "@")
}

// capturer gives dumpcap to the group wireshark if debconf says so, as Debian's package does.
func capturer() pkg {
	return pkg{
		Name: "wireshark-common", Files: files{"/usr/bin/dumpcap": "#!/bin/sh\n"},
		Templates: "Template: wireshark-common/install-setuid\nType: boolean\nDefault: false\nDescription: Let a group capture?\n",
		Scripts: files{"postinst": `. /usr/share/debconf/confmodule; db_get wireshark-common/install-setuid
			group=root mode=755; [ "$RET" = false ] || { group=wireshark mode=754; groupadd -rf wireshark; }
			chgrp $group /usr/bin/dumpcap; chmod $mode /usr/bin/dumpcap`},
	}
}

func TestCapabilitiesOwnAShareOfTheirPackagesAndGroups(t *testing.T) {
	product.Long(t)
	cups := aptrepo.Service("cups", "1.0", "/bin/sleep infinity")
	docker := pkg{Name: "docker.io", Files: map[string]string{
		"/usr/lib/systemd/system/docker.service": "[Service]\nType=exec\nExecStart=/missing\n[Install]\nWantedBy=multi-user.target\n",
	}}
	m := boot(t, bed.Debian13, cups, docker, pkg{Name: "libfuse2"}, pkg{Name: "fuse3"}, pkg{Name: "libgl1-mesa-dri"}, pkg{Name: "mesa-vulkan-drivers"},
		pkg{Name: "steam-devices"}, pkg{Name: "wireshark", Depends: "wireshark-common"}, capturer())
	m.Sh("gpasswd -a alice video; groupadd -rf render; apt-get -qq install cups; systemctl disable --now cups")
	start := m.state()
	alice := func(words ...string) {
		m.t.Helper()
		m.Must(append(lines{"env", "SUDO_UID=1000", "reeve", "--yes"}, words...)...)
	}
	alice("set", "up", "graphics")
	m.Run("id", "alice").Says("video", "render")
	alice("set", "up", "printing")
	m.Sh("systemctl is-active cups; systemctl is-enabled cups")
	m.do("undo")
	m.Sh("! systemctl is-active cups && ! systemctl is-enabled cups")
	m.do("undo")
	m.is(start)

	// The group is joined, and the unit enabled, before the unit fails to start.
	m.Run("env", "SUDO_UID=1000", "reeve", "--yes", "set", "up", "docker").Exits(1).Says("docker.service", "rolled back")
	m.Run("id", "alice").Omits("docker")
	m.Sh("[ ! -L /etc/systemd/system/multi-user.target.wants/docker.service ]; groupdel docker; systemctl reset-failed")
	m.is(start)

	// The package was there before, so only the answer comes and goes.
	m.apt("install wireshark")
	alice("set", "up", "wireshark")
	m.As("alice", "dumpcap").Exits(0)
	m.As("bob", "dumpcap").Says("Permission denied")
	m.do("undo").Says("stop the group wireshark from using /usr/bin/dumpcap")
	m.Run("sh", "-c", "debconf-show wireshark-common; stat -c %G /usr/bin/dumpcap").Says("install-setuid: false", "\nroot")
	m.Sh("dpkg -P wireshark wireshark-common; groupdel wireshark")
	alice("set", "up", "wireshark")
	m.Run("stat", "-c", "%G", "/usr/bin/dumpcap").Says("wireshark")
	m.do("undo")
	m.Must("groupdel", "wireshark")
	m.is(start)

	first := m.change("set up appimage")
	m.has("libfuse2", "fuse3")
	m.do("install fuse3")
	m.do("undo " + first)
	m.has("-libfuse2", "fuse3")
	m.do("undo")
	m.refuses(1, "set up steam", "contrib", "i386")
	m.is(start)
}

func TestAServiceStartsOnceTheDaemonOfThePackageThatItDisplacesHasGone(t *testing.T) {
	const holdsThePort = "/usr/bin/flock -n /run/port /bin/sleep infinity"
	squatter, successor := aptrepo.Service("squatter", "1.0", holdsThePort), aptrepo.Service("successor", "1.0", holdsThePort)
	delete(squatter.Scripts, "prerm")
	successor.Fields = []string{"Conflicts: squatter"}
	successor.Scripts["postinst"] += "; while systemctl -q is-active successor; do sleep 0.1; done"
	m := boot(t, bed.Debian13, squatter, successor)
	m.apt("install squatter")
	m.do("install successor and remove squatter").Says("reeve stopped squatter.service", "successor.service had failed meanwhile")
	m.Sh("systemctl is-active successor && ! systemctl is-active squatter")
}

func TestATryEndsButLeavesWhatHasComeToDependOnIt(t *testing.T) {
	m := boot(t, bed.Debian12, pkg{Name: "toy", Depends: "libtoy"}, pkg{Name: "libtoy"}, pkg{Name: "engine"}, pkg{Name: "car", Depends: "engine"})
	start := m.state()
	m.do("try toy and engine")
	m.Sh(`cd /var/lib/reeve; sed -Ei '/until/s/20[0-9]{2}-/2099-/' applied.json genome/packages.toml`) // midnight may fall within this test
	car := m.change("install car")
	// The day ends: a bed shares the host's clock, so the deadline moves instead.
	m.Sh(`sed -Ei 's/20[0-9]{2}-([0-9]{2}-[0-9]{2}T)/2001-\1/' /var/lib/reeve/genome/*.*`)
	m.do("sync")
	m.Eventually("the try is over", func() bool {
		return strings.Contains(m.Must("reeve", "history", "--json"), "the try is over")
	})
	m.Eventually("the keeper is free", func() bool { return m.Run("reeve", "plan", "undo", car).Code == 0 })
	m.has("-toy", "-libtoy", "engine", "car")
	m.do("undo " + car)
	m.is(start)
}

func TestAnAdoptedMachineCanBeMadeAgainElsewhere(t *testing.T) {
	product.Long(t)
	m := boot(t, bed.Debian12, pkg{Name: "editor", Depends: "libtext"}, pkg{Name: "libtext"}, pkg{Name: "pinned"}, pkg{Name: "pinned", Version: "2.0"}, pkg{Name: "direnv"})
	m.Sh("apt-get -qq install editor pinned=1.0; apt-mark hold pinned")
	before := m.state()
	m.do("adopt what I have installed").Says("editor").Omits("libtext", "libc6", "bash")
	m.do("undo")
	m.is(before)
	m.do("adopt what I have installed")
	m.do("set up direnv")

	fresh := machine{bed.Boot(t, bed.Options{Release: bed.Debian12, Flags: []string{m.repo.Flag()}}), t, m.repo}
	m.repo.Use(fresh.Bed)
	m.do("export /root/export")
	fresh.Sh("echo " + m.Sh("tar -cz -C /root export | base64 -w0") + " | base64 -d | tar -xz -C /root")
	fresh.Answer([]string{"Apply?", "y"}, "reeve", "sync", "/root/export").Exits(0)
	fresh.is(m.state())
	fresh.do("--json sync /root/export").Says(`"nothing_to_do":true`)

	fresh.Sh("dpkg -P editor; apt-mark unhold pinned")
	fresh.Run("reeve", "status").Says("editor is no longer installed", "pinned is no longer held")
	fresh.do("sync")
	fresh.is(m.state())
}

func TestSnapperTakesAPairOfSnapshotsAroundARemoval(t *testing.T) {
	m := boot(t, bed.Debian13, pkg{Name: "toy"})
	m.apt("install toy")
	// The loop device is freed with the bed's mounts. Which one is free is not known until it is taken.
	if result := m.Run("sh", "-ec", `mknod /dev/loop-control c 10 237; for n in $(seq 0 63); do mknod /dev/loop$n b 7 $n; done
		truncate -s 128m /var/tmp/disk; mkfs.btrfs -q /var/tmp/disk; mount -o loop /var/tmp/disk /mnt`); result.Code != 0 {
		product.Skip(t, "this test needs btrfs on a loop device: %s", result)
	}
	m.Sh("snapper -c root create-config /mnt; rm -f /etc/apt/apt.conf.d/*snapper")
	m.do("remove toy").Says("snapper status 1..2")
	m.Run("snapper", "list").Says("pre", "post", "reeve")
}
