// Package broken_test breaks a booted machine in many ways, and asks reeve what is wrong.
package broken_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"reeve/test/product"

	"reeve/test/aptrepo"
	"reeve/test/archive"
	"reeve/test/bed"
)

// A breakage is made by a script, and found by a question.
type breakage struct {
	name, breaks, ask, code string
	says                    []string // in that finding
	// mend is a script that does what the finding says. With none, the fix that reeve offers is applied.
	mend string
	tidy string // runs last
}

type words = []string

// tools are shell functions for the scripts. `unit LINE…` starts app.service with those lines, and waits until it has failed.
const tools = `
write() { n=$1; shift; printf '%s\n' '[Service]' "$@" >/etc/systemd/system/$n.service; systemctl daemon-reload; }
until_() { for i in $(seq 300); do "$@" >/dev/null 2>&1 && return; sleep .1; done; echo "never: $*"; exit 1; }
fails() { systemctl restart $1 || :; until_ systemctl is-failed $1; journalctl --sync; }
again() { systemctl reset-failed; systemctl restart "$@"; }
unit() { systemctl stop app || :; systemctl reset-failed; write app "$@"; fails app; }
well() { write app 'ExecStart=/bin/sleep 1d'; again app; }
`

type machine struct {
	*bed.Bed
	t *testing.T
}

func (m machine) sh(script string) { m.t.Helper(); m.Sh(tools + script) }

type report struct {
	Findings []map[string]any
	RuledOut []any `json:"ruled_out"`
	Unseen   []string
}

func (m machine) ask(question string) (r report) {
	m.t.Helper()
	out := m.Run(append(words{"reeve", "--json"}, strings.Fields(question)...)...).Exits(0)
	if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil {
		m.t.Fatalf("%v in %s", err, out)
	}
	return r
}

func (m machine) prove(b breakage) {
	defer m.sh(b.tidy)
	m.sh(b.breaks)
	r := m.ask(b.ask)
	if len(r.Findings) == 0 || r.Findings[0]["code"] != b.code {
		m.t.Errorf("the first finding is not %s: %v", b.code, r)
	} else if told := fmt.Sprint(r.Findings[0]); slices.ContainsFunc(b.says, func(text string) bool { return !strings.Contains(told, text) }) {
		m.t.Errorf("not all of %q is in %s", b.says, told)
	} else {
		m.t.Log(r.Findings[0]["cause"], r.Findings[0]["evidence"], r.Findings[0]["remedy"])
	}
	if b.mend != "" {
		m.sh(b.mend)
	} else {
		m.Answer(words{"[y/N]", "y"}, append(words{"reeve"}, strings.Fields(b.ask)...)...).Exits(0)
	}
	if r = m.ask(b.ask); len(r.Findings) > 0 || len(r.RuledOut) == 0 {
		m.t.Errorf("once mended, it has %v", r)
	}
}

func TestEachBreakageIsNamedAndMended(t *testing.T) {
	product.Long(t)
	repo := aptrepo.New(t, aptrepo.Package{Name: "greeter"}, aptrepo.Package{Name: "lower"}, aptrepo.Package{Name: "upper", Depends: "lower"},
		aptrepo.Package{Name: "fussy", Scripts: map[string]string{"postinst": "test -e /etc/fussy || { echo fussy wants /etc/fussy; exit 1; }"}})
	b := bed.Boot(t, bed.Options{Flags: words{archive.Flag(t), repo.Flag()}})
	b.Write("/etc/dpkg/dpkg.cfg.d/quick", "force-unsafe-io\n")
	b.Write("/etc/apt/apt.conf.d/lean", `APT::Install-Recommends "false";`)
	repo.Use(b)
	archive.Use(b)
	machine{b, t}.sh(`printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
		DEBIAN_FRONTEND=noninteractive apt-get -qq install nginx apache2 haproxy bind9 iproute2 upper; rm /usr/sbin/policy-rc.d
		sed -i 's/^Listen 80/Listen 8080/' /etc/apache2/ports.conf; systemctl start nginx apache2 ssh`)
	part := func(name string, run func(machine)) { t.Run(name, func(t *testing.T) { run(machine{b.For(t), t}) }) }

	part("a healthy machine has no finding", func(m machine) {
		if r := m.ask("diagnose"); len(r.Findings) > 0 || len(r.RuledOut) < 5 {
			m.t.Errorf("it has %v", r)
		}
		m.Run("reeve", "diagnose", "service", "nginx").Exits(0).Says("Found nothing wrong", "Ruled out", "`nginx -t` passes", "apt installed it")
		m.Run("reeve", "diagnose", "drivers").Exits(0).Says("could not check", "container").Omits("Found nothing wrong")
		m.Run("reeve", "doctor").Exits(0).Says("passed").Omits("problem", "warning")
	})
	for _, broken := range slices.Concat(daemons(), units(), programs(), packages(), disks(), networks()) {
		part(broken.name, func(m machine) { m.prove(broken) })
	}
	part("the network is probed only when the person agrees", machine.probe)
	part("a busy processor is named", func(m machine) {
		defer m.sh("well")
		m.sh("write app Type=exec 'ExecStart=/usr/bin/md5sum /dev/zero' CPUWeight=10000; again app; for i in $(seq $(nproc)); do systemd-run -p PartOf=app.service md5sum /dev/zero; done")
		m.Eventually("it is seen", func() bool {
			return strings.Contains(fmt.Sprint(m.ask("diagnose speed").Findings), "busy, and md5sum uses the most")
		})
		m.sh("systemctl stop app")
	})
	part("a log is scrubbed and made safe, and the doctor puts the failure first", func(m machine) {
		defer m.sh("well")
		token := "ghp_" + strings.Repeat("a1B2", 9)
		m.Write("/srv/leak", `printf 'fatal: \033]0;title\007 bad token `+token+`\n'; sleep .2; exit 3`)
		m.sh("unit 'ExecStart=/bin/sh /srv/leak'")
		m.Run("reeve", "diagnose", "service").Exits(0).Says("status 3", "bad token").Omits(token, "\x1b")
		if out := m.Run("reeve", "doctor").Exits(1).Omits(token, "no sign of a service").Stdout; !strings.HasPrefix(out, "problem  service-failed: app is down") {
			m.t.Errorf("the doctor says:\n%s", out)
		}
		m.As("bob", "reeve", "diagnose", "service", "app").Exits(0).Says("status 3", "only its own part of the log").Omits("bad token")
		m.As("bob", "reeve", "diagnose", "service", "nginx").Exits(0).Says("needs root").Omits("has an error")
	})
	part("the undo of its own install is no fix for a service", func(m machine) {
		defer m.sh("rm /etc/haproxy/haproxy.cfg; mv /etc/haproxy/good /etc/haproxy/haproxy.cfg; systemctl reset-failed")
		m.Sh("apt-get -qq purge haproxy")
		m.Must("apt-get", "-qq", "install", "haproxy")
		m.sh("mv /etc/haproxy/haproxy.cfg /etc/haproxy/good; echo 'fronted web' >/etc/haproxy/haproxy.cfg; touch -d '1 hour ago' /etc/haproxy/haproxy.cfg; fails haproxy; systemctl stop haproxy")
		m.Answer(nil, "reeve", "diagnose", "service", "haproxy").Exits(0).Says("fronted", "apt installed it").Omits("Undo", "[y/N]")
	})
	part("a service is known by its role, and through a unit that stands for it", func(m machine) {
		defer m.sh("systemctl stop pool pool@main pool@other; rm /etc/systemd/system/pool*; systemctl daemon-reload; systemctl reset-failed")
		m.sh("write pool Type=oneshot RemainAfterExit=yes ExecStart=/bin/true; write pool@ ExecStart=/bin/false; again pool; fails pool@main")
		m.Run("reeve", "is", "pool", "running").Exits(0).Says("pool@main.service has failed")
		m.Run("reeve", "plan", "start", "pool").Exits(0).Says("pool@main.service").Omits("already")
		m.sh("write pool@ 'ExecStart=/bin/sleep 600'; again pool@main; again pool@other")
		m.Run("reeve", "is", "pool", "running").Exits(0).Says("pool@main.service is running", "pool@other.service is running")
		m.Run("reeve", "is the web server running").Exits(2).Says("nginx, apache2")
	})
	part("reeve's own change is named, and nothing is applied unasked", func(m machine) {
		m.Must("reeve", "--yes", "stop", "nginx")
		m.Run("reeve", "--yes", "diagnose", "service", "nginx").Exits(0).Says("touched this", "`reeve undo ").Omits("[y/N]")
		m.Answer(nil, "reeve", "--yes", "diagnose", "service", "nginx").Exits(0)
		m.Run("systemctl", "is-active", "nginx").Exits(3)
		m.Answer(words{"[y/N]", "n", "[y/N]", "y"}, "reeve", "diagnose", "service", "nginx").Exits(0).Says("Undo")
		m.Must("systemctl", "is-active", "nginx")
	})
}
