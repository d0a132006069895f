package apt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"reeve/internal/core/host"
	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/product"
)

// facts returns what the review of a request would be made from.
func (m machine) facts(words string) host.Facts {
	m.t.Helper()
	var facts host.Facts
	out := m.Must(append(lines{"reeve", "--json", "plan"}, strings.Fields(words)...)...)
	if err := json.Unmarshal([]byte(out), &facts); err != nil {
		m.t.Fatalf("no review in %s: %v", out, err)
	}
	return facts
}

func (m machine) status() (status host.Status) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.Must("reeve", "--json", "status")), &status); err != nil {
		m.t.Fatal(err)
	}
	return status
}

// same compares a value, as Println shows it, with a text.
func (m machine) same(what string, got any, want string) {
	m.t.Helper()
	if text := fmt.Sprint(got); text != want {
		m.t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func grants(f host.Facts) map[string][]host.Grant {
	all := map[string][]host.Grant{}
	for _, p := range slices.Concat(f.Add, f.Upgrade) {
		if len(p.Grants) > 0 {
			all[p.Name] = p.Grants
		}
	}
	return all
}

func unitChanges(f host.Facts) (all []string) {
	for _, u := range f.Units {
		all = append(all, fmt.Sprint(u.Unit, " ", u.Verb, map[bool]string{true: "?"}[u.Expected]))
	}
	slices.Sort(all)
	return all
}

func TestWhatSomeoneChoseIsDisplacedUnlessItIsReplaced(t *testing.T) {
	rival := func(name string, fields ...string) pkg { return pkg{Name: name, Fields: fields} }
	m := boot(t, bed.Debian13,
		pkg{Name: "old", Version: "2.0", Fields: lines{"Provides: role, api (= 3)"}}, pkg{Name: "addon", Depends: "old"}, pkg{Name: "helper"},
		rival("blunt", "Conflicts: old"), rival("heir", "Conflicts: old", "Replaces: old"), rival("peer", "Conflicts: role", "Replaces: role"),
		rival("early", "Conflicts: old", "Replaces: old (<< 2)"), rival("late", "Breaks: old (<< 3)", "Replaces: old (<< 3)"),
		rival("numbered", "Conflicts: old", "Replaces: role (<< 9)"), rival("exact", "Conflicts: api", "Replaces: api (= 3)"),
		pkg{Name: "escort", Depends: "mover", Fields: lines{"Conflicts: old"}}, rival("mover", "Replaces: old"),
		rival("tidy", "Conflicts: helper"), pkg{Name: "direnv", Depends: "blunt"}, pkg{Name: "widget"})
	m.Sh("apt-get -qq install old helper widget; apt-mark auto helper")
	for words, want := range map[string]string{
		"install blunt": "[old]", "try blunt": "[old]", "set up direnv": "[old]", "install early": "[old]", "install numbered": "[old]", "install escort": "[old]",
		"install heir": "[]", "install peer": "[]", "install late": "[]", "install exact": "[]", "install tidy": "[]",
	} {
		m.same(words, m.facts(words).Displaced, want)
	}
	m.apt("install addon")
	m.same("what needs the replaced one", m.facts("install heir").Displaced, "[addon]")
	m.same("a removal", m.facts("remove old").Displaced, "[]")
	m.repo.Publish(pkg{Name: "widget", Version: "2.0", Fields: lines{"Conflicts: old"}})
	m.same("an upgrade", m.facts("upgrade widget").Displaced, "[addon old]")
}

func TestRealPackagesAreDescribedAsTheyAre(t *testing.T) {
	t.Parallel()
	m := machine{Bed: bed.Boot(t, bed.Options{Flags: []string{archive.Flag(t)}}), t: t}
	archive.Use(m.Bed)
	m.Write("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n")
	m.Sh("chmod +x /usr/sbin/policy-rc.d; DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends install systemd-timesyncd exim4")
	m.same("chrony", m.facts("install chrony").Displaced, "[]")
	m.same("another mail server", m.facts("install msmtp-mta").Displaced, "[exim4]")
	m.Sh("apt-mark auto exim4; apt-mark manual exim4-daemon-light")
	m.same("in the place of its peer", m.facts("install msmtp-mta").Displaced, "[]")

	m.same("hello", m.facts("install hello").NoReboot, "true")
	m.same("a daemon with a library", m.facts("remove snapper").NoReboot, "false")
	// procps has a second name for systemd-sysctl.service.
	m.same("procps", unitChanges(m.facts("remove procps")), "[]")

	m.Sh("cd /var/cache/apt/archives; apt-get -qq download libpam-pwquality debian-ports-archive-keyring logrotate")
	for name, want := range map[string]string{"libpam-pwquality": "[pam]", "debian-ports-archive-keyring": "[key]", "logrotate": "[cron]"} {
		m.same(name, grants(m.facts("install " + name))[name], want)
	}

	m.do("hold python3 and exim4")
	m.same("held", strings.Fields(m.Must("apt-mark", "showhold")), "[exim4 exim4-base exim4-daemon-light python3 python3.13]")
}

func TestTheReviewNamesGrantsRebootsAndUnits(t *testing.T) {
	product.Long(t)
	with := func(name, version string, paths ...string) pkg {
		p := pkg{Name: name, Version: version, Files: files{}}
		for _, path := range paths {
			p.Files[path] = "# " + version + "\n"
		}
		return p
	}
	// These leave their daemons running through an upgrade, or have no unit of their own.
	calm := func(version string) pkg {
		p := aptrepo.Service("calm", version, "/bin/sleep infinity")
		p.Scripts["postinst"] = "systemctl daemon-reload; systemctl start calm.service # never restart calm"
		return p
	}
	sysv := func(version string) pkg {
		return pkg{Name: "sysv", Version: version, Scripts: files{"postinst": "systemctl daemon-reload; invoke-rc.d --force sysv restart"},
			Files: files{"/etc/init.d/sysv": "#!/bin/sh\n### BEGIN INIT INFO\n# Provides: sysv\n# Default-Start: 2 3 4 5\n### END INIT INFO\n"}}
	}
	old := []pkg{
		with("vendor", "1.0", "/etc/apt/sources.list.d/v.list", "/usr/share/keyrings/v.gpg", "/etc/sudoers.d/v", "/usr/share/polkit-1/rules.d/v.rules",
			"/usr/lib/x86_64-linux-gnu/security/pam_v.so", "/etc/cron.d/v"),
		with("grower", "1.0", "/etc/cron.d/grower"), with("libtls", "1.0", "/usr/lib/libtls.so.1"), {Name: "widget"},
		with("blob", "1.0", "/usr/lib/firmware/blob.bin"), with("driver", "1.0", "/usr/src/driver-1.0/dkms.conf"), {Name: "intel-microcode"},
		calm("1.0"), sysv("1.0"), aptrepo.Service("ticker", "1.0", "/bin/sleep infinity"),
		{Name: "db-common", Files: files{"/usr/lib/systemd/system/db@.service": "[Service]\nExecStart=/usr/lib/db/%i/bin/db\n"}},
		{Name: "db-17", Depends: "db-common", Files: files{"/usr/lib/db/17/bin/db": "#!/bin/sh\nsleep infinity\n"}},
		{Name: "db-16", Depends: "db-common", Files: files{"/usr/lib/db/16/bin/db": "#!/bin/sh\nsleep infinity\n"}},
	}
	m := boot(t, bed.Debian13, old...)
	m.step("from Contents", func(m machine) {
		m.same("vendor", grants(m.facts("install vendor widget")), "map[vendor:[cron key pam polkit source sudoers]]")
		for name, want := range map[string]string{"widget": "true", "libtls": "true", "blob": "false", "driver": "false"} {
			m.same("install "+name, m.facts("install "+name).NoReboot, want)
		}
	})
	m.Sh("apt-get -qq install grower libtls widget blob calm sysv ticker db-16 db-17; systemctl daemon-reload; systemctl start db@16 db@17")
	m.repo.Publish(append(old, with("grower", "2.0", "/etc/cron.d/grower", "/etc/sudoers.d/grower"), with("libtls", "2.0", "/usr/lib/libtls.so.1"),
		pkg{Name: "widget", Version: "2.0"}, with("blob", "2.0", "/usr/lib/firmware/blob.bin"),
		calm("2.0"), sysv("2.0"), aptrepo.Service("ticker", "2.0", "/bin/sleep infinity"))...)
	m.step("reboots", func(m machine) {
		for words, want := range map[string]string{
			"upgrade widget": "true", "remove widget": "true", "remove ticker": "true",
			"upgrade libtls": "false", "remove libtls": "false", "upgrade blob": "false", "upgrade calm": "false",
		} {
			m.same(words, m.facts(words).NoReboot, want)
		}
		m.same("microcode", m.facts("install intel-microcode").Reboot, "intel-microcode changes")
		m.same("at first", m.status().Reboot, "")
		m.apt("install intel-microcode")
		m.same("after plain apt", m.status().Reboot, "intel-microcode changed after the machine started")
	})
	m.step("units", func(m machine) {
		m.same("upgrade", unitChanges(m.facts("upgrade")), "[sysv.service restart? ticker.service restart?]")
		m.same("remove", unitChanges(m.facts("remove calm sysv db-17")), "[calm.service stop db@17.service stop sysv.service stop]")
	})
	m.step("from the archive, and only what is new", func(m machine) {
		m.Sh("rm /var/cache/reeve/apt/lists-traits.json")
		m.same("unknown so far", grants(m.facts("upgrade grower")), "map[]")
		m.Answer(lines{"Apply?", "y"}, "reeve", "upgrade", "grower")
		m.Sh(`cat $(grep -rl grower /var/lib/reeve --include='*.json') | tr -d ' \n' | grep -qF '"grants":["sudoers"]'`)
	})
	m.Crash()
	m.same("after a reboot", m.status().Reboot, "")
}
