package apt

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"reeve/test/aptrepo"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

// backports adds a suite that, like Debian's, apt takes from only when it is asked to.
func (m machine) backports(packages ...pkg) {
	m.t.Helper()
	later := aptrepo.New(m.t, packages...).Dir
	product.Run(m.t, exec.Command("sh", "-ec", `cp -r "$1/pool" "$2"; cp -r "$1/dists/stable" "$2/dists/stable-backports"
		sed -i 's/: stable$/&-backports/; s/^Date/NotAutomatic: yes\nButAutomaticUpgrades: yes\n&/' "$2/dists/stable-backports/Release"`,
		"-", later, m.repo.Dir)).Exits(0)
	m.Sh("echo 'deb [trusted=yes] copy:" + aptrepo.Mount + " stable-backports main non-free' >>/etc/apt/sources.list; apt-get -qq update")
}

// family is a program, with a part that it needs and an add-on that needs it, all in exactly one version.
func family(version string) []pkg {
	return []pkg{
		configured(pkg{Name: "scribe", Version: version, Depends: "scribe-data (= " + version + ")"}),
		{Name: "scribe-data", Version: version}, {Name: "scribe-gui", Version: version, Depends: "scribe (= " + version + ")"},
	}
}

func formsRepo() []pkg {
	return append(append(family("1:2.0-1"), family("1:1.9-1")...),
		pkg{Name: "viewer", Fields: lines{"Recommends: viewer-fonts"}}, pkg{Name: "viewer-fonts"},
		pkg{Name: "mixer", Fields: lines{"Recommends: mixer-sounds"}}, pkg{Name: "mixer-sounds"},
		pkg{Name: "libdraw", Arch: "i386", Fields: lines{"Multi-Arch: same"}, Files: files{}},
		pkg{Name: "libdraw", Arch: runtime.GOARCH, Fields: lines{"Multi-Arch: same"}, Files: files{}},
		pkg{Name: "snapd"}, pkg{Name: "browser", Version: "1:1snap1-0ubuntu5", Summary: "Transitional package - browser -> browser snap", Fields: lines{"Pre-Depends: snapd"}},
		pkg{Name: "store-plugin", Summary: "Snap support for the store", Depends: "snapd"},
		configured(pkg{Name: "ledger", Scripts: files{"postrm": `[ "$1" != purge ] || rm -rf /var/opt/books /etc/test/ledger.d`}}))
}

func TestAptsForms(t *testing.T) {
	m := boot(t, bed.Debian13, formsRepo()...)
	m.backports(append(family("1:3.0-1~bpo13+1"), pkg{Name: "novelty", Depends: "scribe-data (>= 1:3~)"})...)
	start := m.state()

	m.step("a backport brings the versions that it needs", func(m machine) {
		m.do("install scribe from backports").Says("Install scribe from backports", "comes from stable-backports")
		m.has("scribe=1:3.0-1~bpo13+1", "scribe-data=1:3.0-1~bpo13+1")
		m.Run("grep", "-q", `from = "backports"`, "/var/lib/reeve/genome/packages.toml").Exits(0)
		m.do("undo")
		m.is(start)
	})
	m.step("a version, and a reinstall", func(m machine) {
		m.do("apt install scribe=1.9").Says("The next upgrade may move scribe")
		m.has("scribe=1:1.9-1", "scribe-data=1:1.9-1")
		m.Sh("rm /etc/test/scribe.conf; echo broken >/usr/bin/scribe")
		m.do("reinstall scribe").Says("1:1.9-1 again", "Missing configuration comes back: /etc/test/scribe.conf")
		m.Sh("test -z \"$(dpkg --verify scribe)\"")
	})
	m.step("a purge names data, and --yes does not confirm it", func(m machine) {
		m.apt("install ledger")
		m.Sh("mkdir -p /var/opt/books /etc/test/ledger.d; echo 42 >/var/opt/books/2026; echo mine >/etc/test/ledger.d/site")
		m.refuses(4, "purge ledger", "/var/opt/books", "/etc/test/ledger.d", "for good")
		m.Sh("rm /var/opt/books/2026; echo edited >/etc/test/ledger.conf")
		m.do("sudo apt purge ledger").Says("You have changed /etc/test/ledger.conf")
		m.Sh("! dpkg -s ledger && test ! -e /etc/test/ledger.conf -a ! -e /etc/test/ledger.d")
		m.do("undo")
		m.has("ledger")
		m.Sh("grep -q edited /etc/test/ledger.conf; grep -q mine /etc/test/ledger.d/site")
	})
}

func TestAptsFormsInEveryCase(t *testing.T) {
	product.Long(t)
	eachRelease(t, func(t *testing.T, release bed.Release) {
		m := boot(t, release, formsRepo()...)
		m.backports(append(family("1:3.0-1~bpo13+1"), pkg{Name: "novelty", Depends: "scribe-data (>= 1:3~)"})...)
		start := m.state()
		m.step("what cannot be had", func(m machine) {
			m.refuses(1, "install viewer from backports", "stable-backports has no package named viewer")
			m.refuses(1, "apt install scribe/sid", "none of this machine's sources is for sid")
			m.refuses(1, "install scribe=7", "no source offers scribe in version 7", "1:2.0-1")
			m.refuses(1, "downgrade scribe", "not installed")
			m.refuses(1, "install libdraw:armhf", "takes no packages for armhf")
		})
		m.step("installed kin move along, up and down", func(m machine) {
			m.apt("install scribe-gui")
			before := m.state()
			m.do("apt-get -t trixie-backports install novelty")
			m.has("novelty", "scribe-gui=1:3.0-1~bpo13+1")
			m.do("undo")
			m.is(before)
			m.do("install scribe/stable-backports")
			m.do("apt install scribe/stable").Says("older version").Omits("next upgrade")
			m.has("scribe-gui=1:2.0-1")
			m.do("downgrade scribe").Says("1:2.0-1 → 1:1.9-1")
			m.has("scribe=1:1.9-1", "scribe-data=1:1.9-1", "scribe-gui=1:1.9-1")
			m.refuses(1, "downgrade scribe", "no source has an older version")
			m.refuses(2, "downgrade scribe to 2.0", "is newer")
			for range 3 {
				m.do("undo")
			}
			m.is(before)
			m.apt("purge scribe-gui scribe scribe-data")
		})
		m.step("recommendations, for each package apart", func(m machine) {
			m.Write("/etc/apt/apt.conf.d/99recommends", `APT::Install-Recommends "true";`)
			m.do("install viewer without recommends and install mixer")
			m.has("viewer", "-viewer-fonts", "mixer", "mixer-sounds")
			m.apt("remove viewer")
			m.do("sync")
			m.has("viewer", "-viewer-fonts")
			m.Write("/etc/apt/apt.conf.d/99recommends", `APT::Install-Recommends "false";`)
			m.do("remove viewer and mixer")
			m.do("apt install --install-recommends viewer")
			m.has("viewer-fonts")
			m.do("undo")
			m.is(start)
		})
		m.step("another architecture", func(m machine) {
			m.Sh("dpkg --add-architecture i386; apt-get -qq update")
			m.do("install libdraw:i386")
			m.has("libdraw:i386")
			m.Run("grep", "-q", "^format = \"2", "/var/lib/reeve/genome/packages.toml").Exits(0)
			m.do("remove libdraw:i386")
			m.is(start)
		})
		m.step("a package that only installs a snap", func(m machine) {
			m.do("plan install browser").Says("browser only installs a snap")
			if said := m.do("plan install store-plugin").Stdout; strings.Contains(said, "only installs a snap") {
				m.t.Error(said)
			}
		})
		m.step("a purge of what a removal left, and of data", func(m machine) {
			m.apt("install ledger")
			m.apt("remove ledger")
			m.do("purge ledger").Says("purge what is left of ledger")
			m.is(start)
			m.apt("install ledger")
			m.Sh("mkdir -p /var/opt/books; echo 42 >/var/opt/books/2026")
			m.As("alice", "reeve", "plan", "purge", "ledger").Exits(0).Says("may destroy more than is listed")
			m.Answer(lines{"Apply?", "y"}, "reeve", "purge", "ledger").Exits(0).Says("Deleted for good: /var/opt/books")
			m.is(start)
			m.Sh("test ! -e /var/opt/books")
			m.do("undo").Says("does not come back")
			m.has("ledger")
		})
		m.step("a file that fails is rolled back, and a purge on trial deletes nothing", func(m machine) {
			m.Sh("echo edited >/etc/test/ledger.conf")
			before := m.state()
			m.Write("/root/bad.deb", string(pkg{Name: "ledger", Version: "2.0", Depends: "viewer", Scripts: files{"postinst": "false"}}.Deb()))
			m.try("install /root/bad.deb").Exits(1).Says("rolled back")
			m.is(before)
			m.Write("/root/bad.deb", string(pkg{Name: "needy", Depends: "absent"}.Deb()))
			m.refuses(1, "install /root/bad.deb", "absent")
			m.do("--trial 2s purge ledger")
			m.Eventually("the trial has run out", func() bool { return m.Run("test", "-e", "/usr/bin/ledger").Code == 0 })
			m.Eventually("the rollback has ended", func() bool { return m.state() == before })
		})
		m.step("only a full upgrade removes", func(m machine) {
			m.apt("install mixer mixer-sounds")
			m.Sh("apt-mark auto mixer-sounds")
			m.repo.Publish(append(formsRepo(), pkg{Name: "mixer", Version: "2.0", Fields: lines{"Conflicts: mixer-sounds"}})...)
			before := m.state()
			m.do("upgrade")
			m.is(before)
			m.do("apt full-upgrade").Says("- mixer-sounds")
			m.has("mixer=2.0", "-mixer-sounds")
			m.do("undo")
			m.is(before)
		})
	})
}

// vendors is a package such as a vendor's site offers, with all that a review has to show.
func vendors(version string) pkg {
	p := aptrepo.Service("meet", version, "/bin/sleep infinity")
	p.Depends, p.Arch = "libdraw (>= 1.0)", runtime.GOARCH
	p.Files["/opt/meet/sandbox"], p.Modes = "#!/bin/sh\n", map[string]int64{"/opt/meet/sandbox": 0o4755}
	p.Scripts["postinst"] += "\necho 'deb [trusted=yes] copy:/srv/meet stable main' >/etc/apt/sources.list.d/meet.list.off"
	p.Scripts["postrm"] = `[ "$1" != purge ] || rm -f /etc/apt/sources.list.d/meet.list.off`
	return p
}

func TestAPackageInAFile(t *testing.T) {
	m := boot(t, bed.Debian13, formsRepo()...)
	const path = "/home/alice/My Downloads/meet (1).deb"
	deb := string(vendors("1.0").Deb())
	m.Sh("mkdir '/home/alice/My Downloads'")
	m.Write(path, deb)
	start := m.state()

	m.step("is reviewed without root", func(m machine) {
		m.As("alice", "reeve", "plan", "install", path).Exits(0).Says("Nobody vouches for meet", "+ libdraw", "depends on libdraw (>= 1.0)",
			"postinst (", "meet.service", "/opt/meet/sandbox", "copy:/srv/meet")
	})
	m.step("is decompressed only by nobody, even for root", func(m machine) {
		m.Sh(`mv /usr/bin/dpkg-deb /usr/bin/dpkg-deb.real; install -m 666 /dev/null /var/log/readers
			printf '#!/bin/sh\nid -un >>/var/log/readers; exec /usr/bin/dpkg-deb.real "$@"\n' >/usr/bin/dpkg-deb; chmod +x /usr/bin/dpkg-deb`)
		m.Run("reeve", "plan", "install", path).Exits(0)
		if readers := m.Sh("mv /usr/bin/dpkg-deb.real /usr/bin/dpkg-deb; sort -u /var/log/readers"); readers != "nobody" {
			m.t.Errorf("it was read by %q", readers)
		}
	})
	m.step("is refused when it is not one for this machine", func(m machine) {
		for content, cause := range map[string]string{
			deb[:len(deb)-600]: "truncated", "<!DOCTYPE html>": "a web page", "PK\x03\x04": "not a Debian package",
			string(pkg{Name: "meet", Arch: "s390x"}.Deb()): "architecture s390x",
		} {
			m.Write("/root/bad.deb", content)
			m.try("install /root/bad.deb").Exits(1).Says(cause)
		}
	})
	m.step("is installed, and undone", func(m machine) {
		m.Run("reeve", "--yes", "install", path).Exits(0)
		m.has("meet=1.0", "libdraw:"+runtime.GOARCH)
		m.do("undo")
		m.is(start)
		m.Sh("test ! -e /etc/apt/sources.list.d/meet.list.off")
	})
}

func TestFilesAndPurgesThroughTheService(t *testing.T) {
	product.Long(t)
	t.Parallel()
	repo := aptrepo.New(t, formsRepo()...)
	m := machine{installed.Boot(t, bed.Options{Flags: lines{repo.Flag()}}), t, repo}
	repo.Use(m.Bed)
	m.Write("/home/alice/one.deb", string(vendors("1.0").Deb()))
	m.Write("/home/alice/two", string(vendors("2.0").Deb()))
	m.Sh("chown -R alice /home/alice; chmod 700 /home/alice")

	m.step("the keeper gets only what the caller can open", func(m machine) {
		m.Write("/root/private.deb", string(vendors("1.0").Deb()))
		m.As("alice", "reeve", "plan", "install", "/root/private.deb").Exits(1).Says("permission denied")
		installed.AsAlice(m.Bed, "--yes", "install", "~/one.deb").Exits(0).Says("Nobody vouches for meet")
		m.has("meet=1.0")
		m.do("install /home/alice/one.deb").Says("already installed")
	})
	m.step("what was reviewed is installed, whatever becomes of the file", func(m machine) {
		m.Write("/home/alice/other", string(vendors("6.6").Deb()))
		m.Write("/run/swap.exp", `set timeout 120; spawn reeve install /home/alice/two
			expect Apply?; exec cp /home/alice/other /home/alice/two; send y\r; expect eof; exit [lindex [wait] 3]`)
		m.Run("expect", "-f", "/run/swap.exp").Exits(0).Says("2.0")
		m.has("meet=2.0")
		m.Sh("rm /home/alice/one.deb /var/cache/reeve/files/*")
		m.do("undo")
		m.has("meet=1.0")
	})
	m.step("the kept copy serves a reinstall, the undo of a removal and a sync", func(m machine) {
		m.repo.Publish(append(formsRepo(), pkg{Name: "meet", Arch: runtime.GOARCH})...) // another package, under the same name and version
		m.apt("update")
		m.Sh("rm /opt/meet/sandbox")
		m.do("reinstall meet")
		m.do("remove meet")
		m.do("undo")
		m.Sh("test -u /opt/meet/sandbox")
		m.apt("remove meet")
		m.do("sync").Says("Nobody vouches")
		m.Sh("test -u /opt/meet/sandbox")
	})
	m.step("no other principal has the owner's forms", func(m machine) {
		hash := m.Sh("sha256sum /var/lib/reeve/apt/debs/meet_2.0* | cut -c-64")
		for _, a := range (lines{
			`{"action":"install","packages":["meet"],"files":{"meet":"` + hash + `"}}`,
			`{"action":"install","packages":["scribe"],"versions":{"scribe":"1.9"}}`,
			`{"action":"several","actions":[{"action":"install","packages":["mixer"]},{"action":"install","packages":["scribe"],"suite":"stable"}]}`,
			`{"action":"remove","packages":["meet"],"purge":true}`,
		}) {
			m.Run("varlinkctl", "call", "/run/reeve/keeper.sock", "org.reeve.keeper.Propose", `{"principal":"agent","action":`+a+`}`).
				Exits(1).Says("the policy refuses")
		}
	})
	m.step("a purge is rehearsed for the review", func(m machine) {
		m.apt("install ledger")
		m.Sh("mkdir -p /var/opt/books; echo 42 >/var/opt/books/2026")
		m.As("alice", "reeve", "--yes", "purge", "ledger").Exits(4).Says("/var/opt/books")
	})
}

func TestAPurgeDestroysOnlyWhatWasReviewed(t *testing.T) {
	product.Long(t)
	m := boot(t, bed.Debian13,
		configured(pkg{Name: "ledger", Scripts: files{"postrm": `[ "$1" != purge ] || { test ! -e /var/opt/jam; rm -rf /var/opt/books /var/opt/later; }`}}),
		// It fails only on the machine: the view has an empty /run.
		configured(pkg{Name: "stubborn", Scripts: files{"postrm": `[ "$1" != purge ] || test ! -e /run/stubborn`}}))
	// between runs a purge, and a script between its review and the yes.
	between := func(m machine, script, names string) product.Result {
		m.Write("/run/between.exp", `set timeout 120; set stty_init "cols 1000"; spawn reeve purge `+names+`
			expect Apply?; exec sh -c {`+script+`}; send y\r; expect eof; exit [lindex [wait] 3]`)
		return m.Run("expect", "-f", "/run/between.exp")
	}
	fresh := func(m machine) {
		m.apt("install ledger stubborn")
		m.Sh("echo edited >/etc/test/ledger.conf; mkdir -p /var/opt/books; echo 42 >/var/opt/books/2026")
	}
	m.step("an undo by time brings the configuration back", func(m machine) {
		fresh(m)
		m.Sh("rm -r /var/opt/books")
		since := m.Sh("sleep 1; date -u +%FT%TZ; sleep 1")
		m.do("purge ledger")
		m.do("remove stubborn")
		m.Answer(lines{"Apply?", "y"}, "reeve", "undo", "everything", "since", since).Exits(0).Says("put back the configuration of ledger")
		m.Sh("grep -q edited /etc/test/ledger.conf")
	})
	m.step("the rollback of that says where the later configuration is", func(m machine) {
		fresh(m)
		m.Sh("rm -r /var/opt/books")
		since := m.Sh("sleep 1; date -u +%FT%TZ; sleep 1")
		m.do("purge ledger")
		m.do("install ledger")
		m.Sh("echo later >/etc/test/ledger.conf")
		m.Answer(lines{"Apply?", "y"}, "reeve", "--trial", "1h", "undo", "everything", "since", since).Exits(0).Says("put back the configuration")
		m.do("revert").Says("before the purge stays", "NAME.reeve-old")
		m.Sh("grep -q later /etc/test/ledger.conf.reeve-old*")
	})
	m.step("a mount that the view lacks puts it in doubt", func(m machine) {
		m.Sh("mkdir /srv/far; mount -t ramfs none /srv/far")
		m.refuses(4, "purge ledger", "could not be tried on /srv/far")
		m.Sh("umount /srv/far")
	})
	m.step("it stops if it can no longer be tried", func(m machine) {
		fresh(m)
		between(m, "touch /var/opt/jam", "ledger").Exits(1).Says("can no longer be tried")
		m.Sh("rm /var/opt/jam; test -s /var/opt/books/2026")
		m.has("ledger")
	})
	m.step("a failure midway brings back what was saved, and names the rest", func(m machine) {
		between(m, "touch /run/stubborn; echo new >/var/opt/later", "ledger stubborn").Exits(1).Says("data in /var/opt/books is gone for good")
		m.has("ledger", "stubborn")
		m.Sh("grep -q edited /etc/test/ledger.conf; grep -q new /var/opt/later; test ! -e /var/opt/books")
	})
}
