package apt

import (
	"io"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
)

func TestTroubleBeforeTheChangeLeavesTheMachineAlone(t *testing.T) {
	packages := []pkg{{Name: "wrench"}, {Name: "hammer"}, {Name: "chisel"}, {Name: "remote"}, {Name: "faraway"}, {Name: "huge", Fields: lines{"Installed-Size: 99999999999"}}}
	for _, name := range (lines{"crate1", "crate2", "crate3"}) {
		packages = append(packages, pkg{Name: name, Files: files{"/usr/share/" + name: strings.Repeat("x", 1<<20)}})
	}
	m := boot(t, bed.Debian13, packages...)

	m.step("the lock is held", func(m machine) {
		m.Write("/usr/local/bin/unattended-upgrades", "#!/usr/bin/python3\nimport fcntl, sys\n"+
			"lock = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(lock, fcntl.LOCK_EX); print(flush=True); sys.stdin.read()\n")
		holder := m.Command("sh", "-c", "chmod +x /usr/local/bin/unattended-upgrades; exec unattended-upgrades")
		stdin, _ := holder.StdinPipe()
		stdout, _ := holder.StdoutPipe()
		if err := holder.Start(); err != nil {
			m.t.Fatal(err)
		}
		defer holder.Wait()
		defer stdin.Close()
		io.ReadFull(stdout, make([]byte, 1))
		m.refuses(1, "install wrench", "apt is in use by unattended-upgrades (pid ")
	})
	m.step("dpkg was interrupted", func(m machine) {
		m.Sh("dpkg --unpack " + aptrepo.Mount + "/pool/main/hammer_*")
		m.refuses(1, "install wrench", "has not finished with hammer", "reeve repair")
		m.Sh("dpkg --configure -a")
	})
	m.step("the machine changes while the archives download", func(m machine) {
		m.Write("/usr/local/lib/late-copy", "#!/bin/sh\ndpkg -P hammer >/dev/null 2>&1\nexec /usr/lib/apt/methods/copy\n")
		m.Sh(`mv /usr/local/lib/late-copy /usr/local/lib/copy; chmod +x /usr/local/lib/copy
			echo 'Dir::Bin::Methods::copy "/usr/local/lib/copy";' >/etc/apt/apt.conf.d/late`)
		m.try("install chisel").Exits(1).Says("changed since the review")
		m.has("-chisel", "-hammer")
		m.Sh("rm /etc/apt/apt.conf.d/late")
	})
	m.step("the disk is too small", func(m machine) { m.refuses(1, "install huge", "the disk is too full") })
	m.step("there is room for the archives, and a second copy of one", func(m machine) {
		m.Sh("mount -t tmpfs -o size=3500k small /var/cache/apt/archives")
		m.refuses(1, "install crate1 crate2 crate3", "the disk is too full", "needs 4.2 MB")
		m.Sh("mount -o remount,size=5m /var/cache/apt/archives")
		m.do("install crate1 crate2 crate3")
		m.Sh("umount /var/cache/apt/archives")
	})
	m.step("a package is described where no cache can be written", func(m machine) {
		m.Sh("mount -t tmpfs -o size=4k full /var/cache; mkdir /var/cache/apt /var/cache/reeve; cat /dev/zero >/var/cache/filler || true")
		m.Run("reeve", "show", "package", "chisel").Exits(0).Says("the chisel test package")
		m.Sh("umount /var/cache")
	})
	m.step("a forged archive in apt's cache is not used", func(m machine) {
		m.Write("/var/cache/apt/archives/hammer_1.0_all.deb", strings.Replace(string(packages[1].Deb()), "echo hammer", "echo forged", 1))
		m.do("install hammer")
		m.Run("hammer").Says("hammer 1.0")
	})
	m.step("the lists are stale", func(m machine) {
		packages[3].Version = "1.1"
		m.repo.Publish(packages...)
		m.do("install remote").Says("out of date", "+ remote  1.0", "+ remote  1.1")
		m.has("remote=1.1")
	})
	m.step("there is no network", func(m machine) {
		m.Sh(`cd /var/lib/apt/lists; for f in _srv*; do mv "$f" "127.0.0.1:9$f"; done; sed -i 's,copy:,http://127.0.0.1:9,' /etc/apt/sources.list`)
		m.refuses(1, "install faraway", "cannot be reached")
		m.do("undo")
		m.has("-remote")
	})
}

// tripwire is a maintainer script that does what a file says, once.
func tripwire(script string) string {
	return `wire=/var/tmp/$DPKG_MAINTSCRIPT_PACKAGE.` + script + `; [ ! -e "$wire" ] || { order=$(cat "$wire"); rm "$wire"; eval "$order"; }`
}

// killAncestor is an order that kills the program of that name above the script.
func killAncestor(name string) string {
	return `p=$PPID; until [ "$(cat /proc/$p/comm)" = ` + name + ` ]; do p=$(($(ps -o ppid= -p $p))); done; kill -KILL $p`
}

func wired(p pkg) pkg {
	p = configured(p)
	p.Scripts = files{}
	for _, script := range (lines{"preinst", "postinst", "prerm", "postrm"}) {
		p.Scripts[script] = tripwire(script)
	}
	return p
}

func TestInvariant10AChangeCutShortIsRolledBack(t *testing.T) {
	eachRelease(t, func(t *testing.T, release bed.Release) {
		old := []pkg{wired(pkg{Name: "libcore", Version: "1.0"}), wired(pkg{Name: "rival"})}
		m := boot(t, release, old...)
		m.Sh("apt-get -qq install libcore rival; apt-mark auto libcore")
		m.repo.Publish(append(old, wired(pkg{Name: "libcore", Version: "2.0"}),
			wired(pkg{Name: "gizmo", Depends: "libcore (>= 2.0)", Fields: lines{"Conflicts: rival"}}))...)
		m.apt("update")
		start := m.state()

		const killDpkg = `kill -KILL $PPID`
		cuts := [][2]string{{"rival.postrm", killDpkg}, {"libcore.preinst", killDpkg}, {"gizmo.postinst", "exit 1"}}
		if release == bed.Debian13 {
			cuts = [][2]string{{"rival.prerm", "exit 1"}, {"libcore.postrm", killDpkg}, {"gizmo.preinst", killAncestor("reeve-stem")}}
		}
		for _, cut := range cuts {
			m.Write("/var/tmp/"+cut[0], cut[1])
			m.try("install gizmo and remove rival").Exits(1).Says("System state restored", "the maintainer scripts of")
			m.is(start)
		}
		if release == bed.Debian12 {
			m.Sh(`mkdir /mnt/small; mount -t tmpfs -o size=128m small /mnt/small
				for dir in dpkg reeve; do cp -a /var/lib/$dir /mnt/small; mount --bind /mnt/small/$dir /var/lib/$dir; done`)
			m.Write("/var/tmp/gizmo.preinst", "cat /dev/zero >/mnt/small/filler || true")
			m.try("install gizmo and remove rival").Exits(1).Says("the disk is full", "System state restored")
			m.is(start)
			return
		}
		m.Write("/var/tmp/libcore.postinst", "touch /run/stalled; sleep infinity")
		client := m.Command("reeve", "--yes", "install gizmo and remove rival")
		if err := client.Start(); err != nil {
			t.Fatal(err)
		}
		m.Eventually("dpkg is halfway", func() bool { return m.Run("test", "-e", "/run/stalled").Code == 0 })
		m.Crash()
		client.Wait()
		m.Run("reeve", "history").Exits(0)
		m.is(start)

		// The stem outlives its keeper, and the next keeper finishes the change.
		m.Write("/var/tmp/libcore.postinst", killAncestor("reeve-keeper"))
		m.try("install gizmo and remove rival").Exits(1)
		m.Run("reeve", "why", "gizmo").Exits(0).Says("install gizmo")
		m.has("gizmo", "libcore=2.0", "-rival")
		m.do("undo")
		m.is(start)
	})
}

func TestARollbackThatLacksAnOldVersionLeavesDpkgInOrder(t *testing.T) {
	m := boot(t, bed.Debian12, pkg{Name: "libcore"})
	m.Sh("apt-get -qq install libcore; apt-get clean")
	m.repo.Publish(pkg{Name: "libcore", Version: "2.0"}, pkg{Name: "gizmo", Depends: "libcore (>= 2.0)", Scripts: files{"postinst": "exit 1"}})
	m.apt("update")
	m.try("install gizmo").Exits(1).Says("An undo would leave the upgrades in place", "The new versions of libcore stay")
	m.has("libcore=2.0", "-gizmo")
	m.Sh(`[ -z "$(dpkg --audit)" ]; apt-get check`)
}

func TestARevertedTrialDoesNotBreakWhatHasComeToNeedIt(t *testing.T) {
	m := boot(t, bed.Debian12, pkg{Name: "editor"}, pkg{Name: "plugin", Depends: "editor"}, pkg{Name: "bystander"})
	m.do("--trial 1h install editor")
	m.apt("install bystander")
	m.do("undo")
	m.has("-editor", "bystander")

	m.do("--trial 1h install editor")
	m.apt("install plugin")
	m.try("undo").Exits(1).Says("other packages have changed since", "apt-get install editor")
	m.has("editor", "plugin")
	m.Sh(`[ -z "$(dpkg --audit)" ]; apt-get check`)
}
