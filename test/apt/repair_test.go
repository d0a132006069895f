package apt

import (
	"os"
	"os/exec"
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

// killing is a script that kills dpkg, once, when /tmp/kill is there.
const killing = `[ ! -e /tmp/kill ] || { rm /tmp/kill; kill -9 $PPID; }`

func TestRepairFinishesDpkgsWorkAndMeetsDependencies(t *testing.T) {
	eachRelease(t, func(t *testing.T, release bed.Release) {
		m := boot(t, release, pkg{Name: "lower"}, pkg{Name: "upper", Depends: "lower"}, pkg{Name: "other"},
			pkg{Name: "late", Scripts: files{"postinst": killing}},
			pkg{Name: "early", Depends: "other", Scripts: files{"preinst": killing, "postrm": killing}},
			pkg{Name: "fussy", Depends: "lower", Scripts: files{"postinst": "test -e /etc/fussy || { echo fussy wants /etc/fussy; exit 1; }"}})
		well := func(m machine) {
			m.t.Helper()
			m.Sh(`apt-get -qq check; test -z "$(dpkg --audit; ls /var/lib/dpkg/updates)"`)
			m.do("repair").Says("nothing to repair")
		}
		m.step("dpkg was killed as it set a package up", func(m machine) {
			m.Sh("touch /tmp/kill; ! apt-get -qq install late upper")
			m.refuses(1, "install other", "dpkg was interrupted", "reeve repair")
			before := m.state()
			m.As("bob", "reeve", "plan", "repair").Exits(0).Says("finish setting up late 1.0")
			m.is(before)
			m.do("fix broken packages").Says("finish setting up late 1.0", "cannot be undone")
			m.has("late", "upper", "lower")
			well(m)
		})
		product.Long(t)
		m.step("dpkg was killed as it unpacked one", func(m machine) {
			m.Sh("cd /tmp; apt-get -qq download early; touch kill; ! dpkg -i early_*.deb")
			m.do("repair").Says("unpack early again", "+ other")
			m.Run("early").Says("early 1.0")
			m.do("history early").Omits("Reinstall")
			well(m)
		})
		m.step("dpkg was killed as it removed one", func(m machine) {
			m.Sh("touch /tmp/kill; ! dpkg -r early")
			m.do("repair").Says("- early")
			m.has("-early")
			well(m)
		})
		m.step("a request that a missing dependency stops offers the repair, and goes on", func(m machine) {
			m.Sh("dpkg --force-depends -r lower")
			m.refuses(1, "install early", "unmet dependencies", "reeve repair")
			m.Answer(lines{"[y/N]", "y", "[y/N]", "y"}, "reeve", "install", "early").Exits(0).Says("Repair the packages", "+ lower")
			m.has("lower", "early")
			m.Run("apt-mark", "showauto").Says("lower")
			well(m)
		})
		m.step("what no source can complete is removed, but only by a person", func(m machine) {
			m.Write("/tmp/stray.deb", string(pkg{Name: "stray", Depends: "absent"}.Deb()))
			m.Sh("! dpkg -i /tmp/stray.deb")
			m.refuses(4, "repair", "stray")
			m.Answer(lines{"[y/N]", "y"}, "reeve", "diagnose", "packages").Exits(0).Says("unmet dependencies", "- stray")
			m.has("-stray")
			well(m)
		})
		m.step("a script that still fails is shown, and the install can be undone instead", func(m machine) {
			m.Sh("apt-get -qq remove lower; ! apt-get -qq install fussy; dpkg --force-depends -r lower")
			m.try("repair").Exits(1).Says("fussy wants /etc/fussy", "reeve remove fussy")
			m.has("-lower")
			m.do("undo the fussy install").Says("- fussy")
			well(m)
			m.Sh("! apt-get -qq install fussy; touch /etc/fussy")
			m.do("sudo dpkg --configure -a")
			m.has("fussy")
			well(m)
		})
	})
}

// Each error is what the bed's own apt prints.
func TestAPastedErrorOfAptsIsEvidence(t *testing.T) {
	product.Long(t)
	eachRelease(t, func(t *testing.T, release bed.Release) {
		m := boot(t, release, pkg{Name: "lower"}, pkg{Name: "upper", Depends: "lower"}, pkg{Name: "needy", Depends: "lower (>= 9)"},
			pkg{Name: "thief", Files: files{"/usr/bin/lower": "#!/bin/sh\n"}})
		m.apt("install upper")
		m.Write("/tmp/lower.deb", string(pkg{Name: "lower", Version: "0.9"}.Deb()))
		const more, drop = " >/etc/apt/sources.list.d/more.list; ", "rm /etc/apt/sources.list.d/more.list"
		for _, c := range []struct{ before, command, after, code, says string }{
			{"", "apt install needy", "", "cannot-install", "lower"},
			{"", "apt-get install nonesuch", "", "unknown-package", "nonesuch"},
			{"", "apt-get -y install thief", "", "file-clash", "belongs to lower"},
			{"dpkg -i /tmp/lower.deb >/dev/null; apt-mark hold lower; ", "apt-get -y upgrade", "apt-mark unhold lower", "packages-kept-back", `"release"`},
			{"", "runuser -u bob apt-get install needy", "", "apt-needs-root", "sudo"},
			{"dpkg --force-depends -r lower; ", "apt-get install needy", "apt-get -qq -f install", "unmet-dependencies", `"repair"`},
			{"echo deb copy:/srv" + more, "apt update", drop, "source-malformed", "more.list:1"},
			{"echo deb copy:/srv/aptrepo gone main" + more, "apt-get update", drop, "source-dead", "more.list:1"},
			{"echo deb http://127.0.0.1:9/debian stable main" + more, "! apt-get -o Acquire::Retries=0 update", drop, "source-unreachable", "more.list:1"},
		} {
			paste := "alice@laptop:~$ sudo " + c.command + "\n[sudo] password for alice: \n" + m.Run("sh", "-c", "exec 2>&1; "+c.before+c.command).Stdout
			m.Run("reeve", "--json", paste).Exits(0).Says(`"`+c.code+`"`, c.says, "what you pasted")
			m.Write("/tmp/paste", paste)
			m.Run("sh", "-c", "reeve fix </tmp/paste").Exits(0).Says("what you pasted")
			if m.Sh(c.after); c.after != "" && c.code != "unmet-dependencies" {
				m.Run("reeve", paste).Exits(0).Says("no longer so")
			}
		}
	})
}

// A source's maker has extended its key, and the machine has the expired copy.
// The check reads it, and apt's own complaint bears it out.
func TestAnExpiredKeyIsFound(t *testing.T) {
	product.Long(t)
	product.Need(t, "gpg")
	eachRelease(t, func(t *testing.T, release bed.Release) {
		m := boot(t, release, pkg{Name: "lower"})
		sign := exec.Command("sh", "-ec", `trap 'gpgconf --kill gpg-agent' EXIT; old='gpg -q --batch --faked-system-time'
			$old 20200101T000000 --passphrase '' --quick-generate-key maker@example.org ed25519 sign 1y; gpg --export >key.gpg
			$old 20200102T000000 --quick-set-expire "$(gpg -k --with-colons | awk -F: '/^fpr/ { print $10; exit }')" never
			$old 20240101T000000 --clearsign -o dists/stable/InRelease dists/stable/Release`)
		sign.Dir, sign.Env = m.repo.Dir, append(os.Environ(), "GNUPGHOME="+t.TempDir())
		product.Run(t, sign).Exits(0)
		m.Write("/etc/apt/sources.list", "deb [signed-by=/srv/aptrepo/key.gpg] file:/srv/aptrepo stable main\n")
		m.do("diagnose packages --json").Says(`"source-key-expired"`, "sources.list:1")
		paste := m.Run("sh", "-c", "apt-get update 2>&1").Stdout
		m.Run("reeve", paste).Exits(0).Says("has expired", "what you pasted").Omits("lacks the key")
	})
}
