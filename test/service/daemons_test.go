package service_test

import (
	"strings"
	"testing"

	"reeve/test/product"

	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
	"reeve/test/installed"
)

// bootReal starts the service in a bed that has Debian's own packages, and the made-up ones given.
func bootReal(t *testing.T, packages ...aptrepo.Package) (machine, *aptrepo.Repo) {
	t.Parallel()
	repo := aptrepo.New(t, packages...)
	b := installed.Boot(t, bed.Options{Flags: []string{archive.Flag(t), repo.Flag()}})
	b.Write("/etc/dpkg/dpkg.cfg.d/quick", "force-unsafe-io\n")
	b.Write("/etc/apt/apt.conf.d/lean", `APT::Install-Recommends "false";`)
	repo.Use(b)
	archive.Use(b)
	return machine{b, t}, repo
}

func (m machine) pid(unit string) string { return m.Must("systemctl", "show", "-P", "MainPID", unit) }

func TestADaemonsOwnCheckComesBeforeAReloadOrARestart(t *testing.T) {
	product.Long(t)
	m, _ := bootReal(t)
	m.Sh(`mkdir -p /etc/nginx/sites-enabled; DEBIAN_FRONTEND=noninteractive apt-get -qq install nginx apache2 haproxy bind9 nftables >/dev/null
		sed -i 's/^Listen 80/Listen 8080/' /etc/apache2/ports.conf
		systemctl stop apache2; systemctl start nginx apache2 ssh nftables`)
	for _, c := range []struct{ unit, file, slip, says string }{
		{"nginx", "/etc/nginx/conf.d/app.conf", "lisen 80;", `unknown directive "lisen"`},
		{"ssh", "/etc/ssh/sshd_config.d/app.conf", "Prot 22", "Bad configuration option: Prot"},
		{"apache2", "/etc/apache2/conf-enabled/app.conf", "Lisen 81", "Invalid command 'Lisen'"},
		{"haproxy", "/etc/haproxy/haproxy.cfg", "fronted web", "unknown keyword 'fronted'"},
		{"named", "/etc/bind/named.conf.local", "zoen x;", "unknown option 'zoen'"},
		{"nftables", "/etc/nftables.conf", "tabel inet x {}", "tabel"},
	} {
		m.try(c.unit, func(m machine, t *testing.T) {
			before := m.pid(c.unit)
			m.reeve("--yes reload " + c.unit).Exits(0).Says("reload if `")
			m.Sh("touch " + c.file + "; cp " + c.file + " /tmp/good; echo '" + c.slip + "' >>" + c.file)
			for _, verb := range []string{"reload", "restart"} {
				m.reeve("--yes "+verb+" "+c.unit).Exits(1).Says(c.says, "Nothing was changed").Omits("rolled back")
			}
			if m.Must("systemctl", "is-active", c.unit); m.pid(c.unit) != before {
				t.Error("it has another process")
			}
			m.Sh("cp /tmp/good " + c.file)
		})
	}
	m.try("a unit that cannot reload is not restarted in its place", func(m machine, t *testing.T) {
		m.Write("/etc/systemd/system/plain.service", sleeps)
		m.reeve("--yes reload plain.service").Exits(1).Says("not running", "reeve start plain.service")
		m.Must("systemctl", "start", "plain")
		m.reeve("--yes reload plain.service").Exits(1).Says("no way to reload")
		m.reeve("--yes reload dbus.service").Exits(3)
	})
}

func TestWhatADaemonDidIsWhatIsSaid(t *testing.T) {
	product.Long(t)
	library := func(version string) aptrepo.Package {
		return aptrepo.Package{Name: "libnap", Version: version, Files: map[string]string{"/usr/share/nap/version": version},
			Scripts: map[string]string{"postinst": "cp --remove-destination /usr/bin/sleep /usr/bin/nap"}}
	}
	others := []aptrepo.Package{
		{Name: "meddler", Scripts: map[string]string{"postinst": "systemctl restart napper"}},
		{Name: "unroute", Scripts: map[string]string{"postinst": "ip route del default", "prerm": "ip route add default dev wire"}},
		{Name: "unname", Scripts: map[string]string{"postinst": "sed -i 's/^/#/' /etc/resolv.conf", "prerm": "sed -i 's/^#//' /etc/resolv.conf"}},
	}
	m, repo := bootReal(t, append(others, library("1.0"))...)
	listens := func() bool { return strings.Contains(m.Must("cat", "/proc/net/tcp"), ":0019 00000000:0000 0A") }

	m.try("postfix stops with its package, and installs again", func(m machine, t *testing.T) {
		m.reeve("--yes install postfix").Exits(0).Says("Now running: postfix.service")
		m.reeve("--yes reload postfix").Exits(0).Says("postfix check")
		m.reeve("--yes undo 1").Exits(0).Says("postfix.service")
		if listens() || m.Must("systemctl", "--failed", "--no-legend") != "" {
			t.Errorf("postfix runs on, or has failed: %s", m.Run("systemctl", "status", "postfix"))
		}
		m.reeve("--yes --trial 1h install postfix").Exits(0)
		m.reeve("--yes undo").Exits(0).Omits("wrong")
		if listens() {
			t.Error("postfix outlives its trial")
		}
	})

	m.try("a service that must be configured first is the person's to keep", func(m machine, t *testing.T) {
		const reason = "isc-dhcp-server.service has failed"
		m.reeve("--yes install isc-dhcp-server").Exits(1).Says("rolled back", reason, "Not configured to listen", "--keep-failed").Omits("wrong")
		m.Answer([]string{"Apply?", "y", "Keep it?", "n"}, "reeve", "install", "isc-dhcp-server").Exits(1).Says("it was not kept")
		m.Run("test", "-e", "/usr/sbin/dhcpd").Exits(1)
		m.Answer([]string{"Apply?", "y", "Keep it?", "y"}, "reeve", "install", "isc-dhcp-server").Exits(0).Says("Not configured to listen", "Done")
		m.reeve("status").Says("Still wrong", reason)
		m.reeve("--yes undo").Exits(0)
		m.reeve("status").Omits("Still wrong")
		m.reeve("--yes --keep-failed install isc-dhcp-server").Exits(0).Says("Left wrong", reason)
		m.reeve("--yes undo").Exits(0)
	})

	m.try("an upgrade names what runs old code, and a restart that the review did not show is reported", func(m machine, t *testing.T) {
		m.Write("/etc/systemd/system/napper.service", "[Service]\nExecStart=/usr/bin/nap infinity\n"+atBoot)
		m.Sh("reeve --yes install libnap; systemctl enable --now napper")
		m.reeve("--yes install meddler").Exits(0).Says("Beyond what the review showed, napper.service restarted.")
		repo.Publish(append(others, library("1.1"))...)
		m.reeve("--yes upgrade libnap").Exits(0).Says("Still running old code, until restarted: napper.service.")
	})

	m.try("a change that loses the route or the name server is rolled back", func(m machine, t *testing.T) {
		m.Sh(`apt-get -qq install iproute2 >/dev/null; ip link add wire type veth peer far; ip link set wire up; ip link set far up
			ip route add default dev wire; rm -f /etc/resolv.conf; echo nameserver 192.0.2.1 >/etc/resolv.conf`)
		m.reeve("--yes --keep-failed install unroute unname").Exits(1).Says("no default route", "no name server", "rolled back").Omits("wrong")
		m.reeve("--yes install systemd-resolved").Exits(0).Says("knows no name server")
	})
}

func TestADaemonComesBackWithItsPackage(t *testing.T) {
	product.Long(t)
	t.Parallel()
	// As rsyslog does, it needs a socket that knows it by an alias, which its rival deletes.
	logger := aptrepo.Package{Name: "logger", Files: map[string]string{
		"/usr/lib/systemd/system/logger.service": "[Unit]\nRequires=log.socket\n[Service]\nExecStart=/bin/sleep infinity\n" + atBoot,
	}, Scripts: map[string]string{
		"postinst": "systemctl daemon-reload; systemctl start logger || true",
		"prerm":    "systemctl stop log.socket logger",
	}}
	rival := aptrepo.Package{Name: "rival", Fields: []string{"Conflicts: logger", "Replaces: logger"},
		Scripts: map[string]string{"postinst": "rm /etc/systemd/system/log.service; systemctl daemon-reload; [ ! -e /run/fail ]"}}
	repo := aptrepo.New(t, logger, rival)
	m := machine{installed.Boot(t, bed.Options{Flags: []string{repo.Flag()}}), t}
	repo.Use(m.Bed)
	m.Write("/etc/systemd/system/log.socket", "[Socket]\nListenDatagram=/run/log.sock\n")
	m.Sh(`ln -s /usr/lib/systemd/system/logger.service /etc/systemd/system/log.service
		apt-get -qq install logger; systemctl enable logger; systemctl is-active logger; touch /run/fail`)

	m.reeve("--yes install rival").Exits(1).Says("rolled back", "reeve started logger.service").Omits("wrong")
	m.Sh("systemctl is-active logger; rm /run/fail")
	m.reeve("--yes install rival").Exits(0)
	m.reeve("--yes undo").Exits(0).Says("reeve started logger.service")
	m.Must("systemctl", "is-active", "logger")

	m.try("and its failure goes with it", func(m machine, t *testing.T) {
		m.Sh("systemctl kill -s KILL logger; until systemctl -q is-failed logger; do sleep 0.1; done")
		m.reeve("--yes remove logger").Exits(0)
		m.Run("systemctl", "--failed").Omits("logger")
	})
}
