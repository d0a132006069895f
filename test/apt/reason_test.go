package apt

import (
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

func TestAFailureGivesItsReasonAndAWayOut(t *testing.T) {
	product.Long(t)
	old := []pkg{
		{Name: "grumpy", Scripts: files{"postinst": "seq -f 'chatter %g.' 40; echo 'port 25 is taken' >&2; exit 3"}},
		{Name: "chatty", Scripts: files{"postinst": "echo all is well here"}}, {Name: "sulky", Scripts: files{"postinst": "exit 1", "prerm": "[ ! -e /run/stuck ]"}},
		{Name: "asker", Scripts: files{"postinst": "read answer </dev/tty"}}, {Name: "reader", Scripts: files{"postinst": "echo well?; read answer"}},
		configured(pkg{Name: "editor", Version: "1.0"}), {Name: "wrench"},
	}
	m := boot(t, bed.Debian13, old...)

	m.step("a script", func(m machine) {
		m.try("install chatty grumpy").Exits(1).Says("chatter 40.", "port 25 is taken").Omits("chatter 1.", "all is well")
		m.Sh("grep 'chatter 1' /var/log/apt/term.log")
	})
	m.step("a hook", func(m machine) {
		for _, hook := range []string{"Pre-Invoke", "Pre-Install-Pkgs", "Post-Invoke"} {
			m.Write("/etc/apt/apt.conf.d/hook", "DPkg::"+hook+` { "echo commit your changes | tr a-z A-Z; false"; };`+"\n")
			m.try("install wrench").Exits(1).Says("COMMIT YOUR CHANGES").Omits("NEW packages")
			m.has("-wrench")
		}
		m.Sh("rm /etc/apt/apt.conf.d/hook")
	})
	m.step("a script that asks, though reeve has a terminal", func(m machine) {
		m.Answer(lines{"[y/N]", "y"}, "reeve", "install", "asker").Exits(1).Says("/dev/tty")
		m.Answer(lines{"[y/N]", "y"}, "reeve", "install", "reader").Exits(1).Says("well?")
	})
	m.step("half-done packages can be removed, one by one", func(m machine) {
		m.Sh(`apt-get -qq install grumpy sulky || true; cd /tmp; apt-get download wrench; dpkg --unpack wrench*.deb; touch /run/stuck`)
		m.refuses(1, "install editor", "`reeve remove grumpy`")
		m.do("remove grumpy").Says("still not finished with sulky and wrench")
		m.try("remove sulky").Exits(1).Says("/var/lib/dpkg/info/sulky.prerm")
		m.Sh("rm /run/stuck")
		m.do("remove sulky")
		m.do("remove wrench")
		m.Sh(`[ -z "$(dpkg --audit)" ]`)
	})
	m.step("the package's version of an edited file is named", func(m machine) {
		m.do("install editor")
		m.Write("/etc/test/editor.conf", "mine\n")
		m.repo.Publish(configured(pkg{Name: "editor", Version: "2.0"}))
		m.do("upgrade").Says("/etc/test/editor.conf.dpkg-dist")
	})
}

func TestACleanWorksOnAFullDiskAndMakesTheReserveAgain(t *testing.T) {
	m := boot(t, bed.Debian12, configured(pkg{Name: "orphan", Scripts: files{"postrm": "true"}}), pkg{Name: "wrench"})
	m.Sh(`apt-get -qq install orphan; apt-mark auto orphan; mkdir -p /mnt/small /var/lib/reeve; mount -t tmpfs -o size=160m small /mnt/small
		for dir in /var/lib/dpkg /var/lib/apt /var/lib/reeve /var/cache /var/log /tmp; do
			cp -a $dir /mnt/small; mount --bind /mnt/small/${dir##*/} $dir; done`)
	m.do("install wrench")
	m.Sh("head -c 50M /dev/zero >/var/cache/apt/archives/big_1_all.deb; cat /dev/zero >/mnt/small/filler || true")
	m.Answer(lines{"[y/N]", "y", "[y/N]", "y", "[y/N]", "y"}, "timeout", "--foreground", "100", "reeve", "free", "up", "space").Exits(0)
	m.has("-orphan")
	m.Sh(`[ ! -e /var/cache/apt/archives/big_1_all.deb ]; [ "$(stat -c %s /var/lib/reeve/apt/reserve)" = 16777216 ]`)
}
