package apt

import (
	"strings"
	"testing"

	"reeve/test/product"

	"github.com/google/go-cmp/cmp"

	"reeve/test/archive"
	"reeve/test/bed"
)

// tree is each file, link and folder under the paths, with its mode, owner and content.
func (m machine) tree(paths string) []string {
	m.t.Helper()
	return strings.Split(m.Sh(`{ find `+paths+` -printf '%p %M %U:%G %l\n'; find `+paths+` -type f -exec md5sum {} +; } 2>/dev/null |
		grep -Ev '/etc/(passwd|group|g?shadow|ld.so.cache)' | sort`), "\n")
}

func (m machine) holds(paths string, want []string) {
	m.t.Helper()
	if diff := cmp.Diff(want, m.tree(paths)); diff != "" {
		m.t.Fatalf("%s is not as it was (-want +got):\n%s", paths, diff)
	}
}

func onPurge(lines string) string { return `if [ "$1" = purge ]; then ` + lines + "; fi" }

func TestUndoLosesNoFile(t *testing.T) {
	t.Parallel()
	// No path stands whole in a script: it is computed, as real scripts compute theirs.
	keeper := configured(pkg{Name: "hoarder", Scripts: files{
		"postinst": `n=hoarder; mkdir -p /etc/$n /srv/$n /var/log/$n; [ -e /etc/$n/rules ] || { echo stock >/etc/$n/rules; ln -s rules /etc/$n/link; }
			chown daemon /etc/$n /etc/$n/rules; chmod 640 /etc/$n/rules; [ -e /srv/$n/seed ] || echo seed >/srv/$n/seed`,
		"postrm": onPurge(`n=hoarder; rm -rf /etc/$n /srv/$n /var/log/$n /home/*/.$n /mnt/disk/$n`),
	}})
	shared := func(name string) pkg {
		return configured(pkg{Name: name, Scripts: files{
			"postinst": "[ -e /etc/shared ] || echo " + name + " >/etc/shared", "postrm": onPurge("rm -f /etc/shared"),
		}})
	}
	t.Run("made up", func(t *testing.T) {
		m := boot(t, bed.Debian12, keeper, shared("alpha"), shared("bravo"), configured(pkg{Name: "plain"}),
			pkg{Name: "usurper", Fields: lines{"Conflicts: elder", "Replaces: elder"}, Scripts: files{"postinst": "rm -f /etc/alias"}}, pkg{Name: "elder"},
			pkg{Name: "bully", Files: files{"/usr/bin/bully": "#!/bin/sh\n", "/opt/site/index": "shipped\n"}, Scripts: files{
				"postinst": "echo bully >/etc/mine/a; rm -f /etc/mine/b; ln -sfn elsewhere /etc/mine/link; chmod 666 /etc/mine/c; [ ! -e /run/fail ]",
			}},
			pkg{Name: "wrapper", Files: files{"/usr/bin/tac": "#!/bin/sh\n"}, Scripts: files{
				"preinst":  "for f in /usr/bin/tac /etc/mine/a; do dpkg-divert --quiet --package wrapper --rename --add $f; done",
				"postinst": "ln -s /usr/bin/tac /etc/mine/a", "prerm": "rm /etc/mine/a",
				"postrm": `[ $1 != remove ] || for f in /usr/bin/tac /etc/mine/a; do dpkg-divert --quiet --package wrapper --rename --remove $f; done
					[ ! -e /run/cut ] || { rm /run/cut; ` + killAncestor("reeve-stem") + `; }`,
			}},
			pkg{Name: "clinger", Scripts: files{"preinst": "dpkg-divert --quiet --package clinger --rename --add /etc/mine/a"}},
			pkg{Name: "sloppy", Scripts: files{"postinst": "mkdir -p /var/lib/sloppy /etc/sloppy", "prerm": "rm -rf /var/lib/sloppy /etc/sloppy"}},
			pkg{Name: "needy", Scripts: files{"prerm": "systemctl stop cups-none.service 2>/dev/null || test -d /run/systemd/system", "postrm": "rm -rf /var/lib/needy"}},
			pkg{Name: "historian", Scripts: files{"postinst": "mkdir -p /etc/.git; echo first >/etc/.git/HEAD", "postrm": onPurge("rm -rf /etc/.git")}},
			pkg{Name: "remote", Scripts: files{"postrm": onPurge("systemctl start --no-block dropper || true; pkill -x sentinel || true")}})
		const everywhere = "/etc /srv/hoarder /var/log/hoarder /home/bob /opt/site /mnt/disk"
		m.Sh(`mkdir -p /mnt/disk /etc/mine /opt/site; mount -t tmpfs disk /mnt/disk; cd /etc/mine; echo a >a; echo b >b; echo c >c; ln -s a link
			chown alice b; chmod 600 b c; echo my page >/opt/site/index`)
		start, state := m.tree(everywhere), m.state()

		m.step("what is untouched goes, and can be restored", func(m machine) {
			m.do("install hoarder")
			installed := m.tree("/etc/hoarder /etc/test /srv/hoarder")
			m.As("alice", "reeve", "plan", "undo").Exits(0).Says("nobody has touched")
			undo := m.change("undo")
			m.holds(everywhere, start)
			m.is(state)
			m.Run("reeve", "restore", undo).Exits(4).Says("hoarder")
			m.do("restore " + undo).Says("Restored /etc/hoarder/rules")
			m.holds("/etc/hoarder /etc/test /srv/hoarder", installed)
			m.Sh("rm -r /etc/hoarder /etc/test /srv/hoarder /var/log/hoarder")
		})
		for _, edit := range []string{
			"echo mine >>/etc/hoarder/rules", "chmod 600 /etc/hoarder/rules", "ln -sfn /etc/hosts /etc/hoarder/link", "touch /etc/hoarder/new",
			"echo row >>/srv/hoarder/seed", "echo row >/home/bob/.hoarder", "echo row >/mnt/disk/hoarder",
		} {
			m.step(edit, func(m machine) {
				m.do("--trial 1h install hoarder")
				m.Sh(edit)
				edited := m.tree(everywhere)
				m.do("undo").Says("The configuration of hoarder stays", edit[strings.LastIndexAny(edit, " >")+1:])
				m.holds(everywhere, edited)
				m.Sh("dpkg -P hoarder")
			})
		}
		m.step("logs and earlier data stay, and the configuration goes", func(m machine) {
			m.Sh("mkdir /srv/hoarder; echo old >/srv/hoarder/seed")
			m.do("install hoarder")
			m.Sh("echo line >/var/log/hoarder/log")
			m.do("undo").Says("/srv/hoarder/seed and /var/log/hoarder/log")
			m.Sh("grep old /srv/hoarder/seed; grep line /var/log/hoarder/log; rm -r /srv/hoarder /var/log/hoarder")
			m.holds(everywhere, start)
		})
		m.step("an editor's backups stay, which dpkg itself would purge", func(m machine) {
			m.do("install plain")
			m.Sh("cd /etc/test; echo mine | tee '#plain.conf#' plain.conf~1~")
			m.do("undo")
			m.Sh("cd /etc/test; grep mine '#plain.conf#'; grep mine plain.conf~1~; dpkg -P plain; rm -rf /etc/test")
		})
		m.step("one change's file is not another's to purge", func(m machine) {
			first := m.change("install alpha")
			m.do("install bravo")
			m.do("undo")
			m.Sh("grep alpha /etc/shared")
			m.do("install bravo")
			m.do("undo " + first)
			m.do("undo")
			m.holds(everywhere, start)
		})
		m.step("what an install overwrites comes back with its undo, its rollback or a restore", func(m machine) {
			m.do("install bully").Says("/etc/mine/a, /etc/mine/b, /etc/mine/c, /etc/mine/link and /opt/site/index")
			m.do("undo").Says("Put back")
			m.holds(everywhere, start)
			m.Sh("touch /run/fail")
			m.try("install bully").Exits(1)
			m.holds(everywhere, start)
			m.Sh("rm /run/fail")
			m.do("restore " + m.change("install bully"))
			m.Sh("grep bully /etc/mine/a.reeve-old; rm /etc/mine/*.reeve-old /opt/site/*.reeve-old")
			m.holds(everywhere, start)
			m.Sh("echo edited >/opt/site/index")
			m.do("undo")
			m.Sh("grep edited /opt/site/index")
		})
		m.step("a diverted file is not called overwritten, and leaves no copy when it returns", func(m machine) {
			const places = "/etc/mine /usr/bin/tac*"
			before := m.tree(places)
			m.do("install wrapper").Says("(diverted)", "/etc/mine/a and /usr/bin/tac").Omits("overwritten")
			m.do("undo").Omits("overwritten")
			m.holds(places, before)
		})
		m.step("a diverted file that was upgraded meanwhile returns as the newer one", func(m machine) {
			m.do("install wrapper")
			m.Sh("cp -p /usr/bin/tac.distrib /root/tac; echo newer >>/usr/bin/tac.distrib")
			m.do("undo").Omits("/usr/bin/tac")
			m.Sh("tail -c6 /usr/bin/tac | grep newer; mv /root/tac /usr/bin/tac")
		})
		m.step("so it does where the undo is cut short", func(m machine) {
			m.do("install wrapper")
			m.Sh("cp -p /usr/bin/tac.distrib /root/tac; echo newer >>/usr/bin/tac.distrib; touch /run/cut")
			m.Run("reeve", "--yes", "undo").Exits(1).Says("was rolled back")
			m.Sh("tail -c6 /usr/bin/tac.distrib | grep newer; test ! -e /usr/bin/tac.reeve-old")
			m.do("undo")
			m.Sh("tail -c6 /usr/bin/tac | grep newer; mv /root/tac /usr/bin/tac")
		})
		m.step("a diverted file is put back where the removal leaves it aside", func(m machine) {
			before := m.tree("/etc/mine")
			m.do("install clinger").Says("(diverted)")
			m.do("undo").Says("Put back", "/etc/mine/a")
			m.Sh("dpkg-divert --quiet --package clinger --no-rename --remove /etc/mine/a; rm /etc/mine/a.distrib")
			m.holds("/etc/mine", before)
		})
		m.step("what a removal's script deletes is saved, and an undo puts it back", func(m machine) {
			const places = "/var/lib/sloppy /etc/sloppy"
			m.do("install sloppy")
			m.Sh("echo row >/var/lib/sloppy/rows; chown -R daemon /var/lib/sloppy; echo mine >/etc/sloppy/conf")
			used := m.tree(places)
			m.do("undo")
			m.holds(places, used)
			m.do("install sloppy")
			m.Sh("truncate -s 1G /var/lib/sloppy/huge")
			m.refuses(1, "remove sloppy", "/var/lib/sloppy/huge")
			m.Sh("rm /var/lib/sloppy/huge")
			m.do("restore " + m.change("remove sloppy"))
			m.holds(places, used)
		})
		m.step("the PID file of a daemon that ran is not put back", func(m machine) {
			m.do("install sloppy")
			m.Sh("cd /var/lib/sloppy; echo 1 >daemon.pid; echo notes >own.pid")
			m.do("undo").Omits("daemon.pid")
			m.Sh("cd /var/lib/sloppy; [ ! -e daemon.pid ]; rm own.pid")
		})
		m.step("a prerm that fails only when it is tried does not hide what the postrm deletes", func(m machine) {
			m.do("install needy")
			m.Write("/var/lib/needy/rows", "mine")
			m.do("restore " + m.change("remove needy"))
			m.Sh("grep mine /var/lib/needy/rows; rm -r /var/lib/needy")
		})
		m.step("the history of /etc is the person's", func(m machine) {
			m.do("install historian")
			m.Sh("chmod 700 /etc/.git; echo mine >/etc/.git/private")
			m.do("undo").Says("The configuration of historian stays", "something in /etc/.git").Omits("private")
			m.Sh("grep mine /etc/.git/private; dpkg --purge historian")
		})
		m.step("a link to a displaced package comes back with it", func(m machine) {
			m.Sh("apt-get -qq install elder; ln -s /usr/bin/elder /etc/alias")
			m.do("install usurper").Omits("/etc/alias")
			m.do("undo")
			m.Must("/etc/alias")
		})
		m.step("a purge reaches no process and no service", func(m machine) {
			m.Write("/run/systemd/system/dropper.service", "[Service]\nExecStart=/bin/touch /run/dropped\n")
			m.Sh("cp /bin/sleep /usr/local/bin/sentinel; systemd-run --unit sentinel /usr/local/bin/sentinel infinity")
			m.do("install remote")
			m.do("undo")
			m.Sh("! dpkg -s remote && systemctl is-active sentinel && [ ! -e /run/dropped ]")
		})
		m.step("where nothing can be mounted, no purge script runs", func(m machine) {
			m.do("install alpha and plain")
			m.Run("setpriv", "--bounding-set=-sys_admin", "reeve", "--yes", "undo").Exits(0).Says("The configuration of alpha stays")
			m.Sh("[ -e /etc/shared ]; [ ! -e /etc/test/plain.conf ]")
		})
		m.step("with no record, nothing is purged", func(m machine) {
			m.do("install hoarder")
			m.Sh("rm /var/lib/reeve/apt/measured.json")
			installed := m.tree("/etc")
			m.do("undo").Says("no record")
			m.holds("/etc", installed)
		})
	})

	t.Run("Debian's own", func(t *testing.T) {
		t.Parallel()
		m := machine{Bed: bed.Boot(t, bed.Options{Flags: []string{archive.Flag(t)}}), t: t}
		archive.Use(m.Bed)
		start := m.tree("/etc")
		m.step("ufw", func(m machine) {
			m.do("install ufw")
			m.do("undo").Says("was saved, and then deleted")
			m.holds("/etc", start)
			m.do("install ufw")
			m.Sh("ufw allow 2222/tcp || echo '### tuple ### allow tcp 2222' >>/etc/ufw/user.rules")
			m.do("undo").Says("and so kept: /etc/ufw/user.rules", "The configuration of ufw stays").Omits("dpkg --purge")
			m.Sh("grep 2222 /etc/ufw/user.rules")
		})
		m.step("iptables-persistent", func(m machine) {
			product.Long(m.t)
			m.do("install iptables-persistent")
			m.Write("/etc/iptables/rules.v4", "# mine\n")
			m.do("undo")
			m.Sh("grep mine /etc/iptables/rules.v4")
		})
		m.step("krb5-config", func(m machine) {
			m.Write("/etc/krb5.conf", "[libdefaults]\n\tdefault_realm = MINE.EXAMPLE\n")
			before := m.tree("/etc")
			m.do("--trial 1h install krb5-config")
			m.do("undo")
			m.holds("/etc", before)
		})
		m.step("systemd-resolved", func(m machine) {
			m.Sh("rm -f /etc/resolv.conf; echo nameserver 127.0.0.9 >/etc/resolv.conf")
			before := m.tree("/etc/resolv.conf /etc/nsswitch.conf")
			m.do("install systemd-resolved").Says("saved first: /etc/")
			m.do("undo")
			m.holds("/etc/resolv.conf /etc/nsswitch.conf", before)
		})
		m.step("postgresql", func(m machine) {
			product.Long(m.t)
			m.do("install postgresql")
			m.Sh(`runuser -u postgres -- psql -c "create table rows as select 'precious'"`)
			m.do("undo").Says("The configuration of postgresql-17 stays").Omits("dpkg --purge")
			m.do("install postgresql")
			m.Eventually("the table is there", func() bool {
				return strings.Contains(m.Run("runuser", "-u", "postgres", "--", "psql", "-c", "table rows").Stdout, "precious")
			})
		})
	})
}
