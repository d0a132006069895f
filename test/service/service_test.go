// Package service_test tries services through reeve's own programs, against a real systemd.
package service_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/test/bed"
	"reeve/test/installed"
	"reeve/test/product"
)

type machine struct {
	*bed.Bed
	t *testing.T
}

const (
	sleeps  = "[Service]\nExecStart=/bin/sleep infinity\n"
	atBoot  = "[Install]\nWantedBy=multi-user.target\n"
	watched = `database web we\x2dird rival Mixed-Case`
)

// boot starts a bed in which web needs database, and an oddly named unit is part of web.
func boot(t *testing.T, start func(testing.TB, bed.Options) *bed.Bed) machine {
	t.Parallel()
	m := machine{start(t, bed.Options{}), t}
	for name, text := range map[string]string{
		"database":   sleeps + atBoot,
		"web":        "[Unit]\nRequires=database.service\n" + sleeps + atBoot,
		`we\x2dird`:  "[Unit]\nPartOf=web.service\n" + sleeps,
		"rival":      "[Unit]\nConflicts=web.service\n" + sleeps + "PrivateNetwork=yes\n",
		"Mixed-Case": sleeps + atBoot,
		"faulty":     "[Service]\nType=oneshot\nExecStart=/bin/false\n",
		"firewall":   sleeps,
		"beneath":    sleeps,
		"getty@bed":  "[Unit]\nRequires=beneath.service\n" + sleeps,
		"usurper":    "[Unit]\nConflicts=dbus.service\n" + sleeps,
		"trojan":     "[Unit]\nWants=debug-shell.service\n" + sleeps,
		"reeve-idle": sleeps,
	} {
		m.Write("/etc/systemd/system/"+name+".service", "[Unit]\nStartLimitIntervalSec=0\n"+text)
	}
	m.Sh(`systemctl enable database; systemctl start web 'we\x2dird' firewall getty@bed`)
	return m
}

// try runs one of several cases that share a bed.
func (m machine) try(name string, run func(m machine, t *testing.T)) {
	m.t.Run(name, func(t *testing.T) { run(machine{m.For(t), t}, t) })
}

func (m machine) reeve(words string) product.Result {
	m.t.Helper()
	return m.Run(append([]string{"reeve"}, strings.Fields(words)...)...)
}

func (m machine) plan(words string) (facts host.Facts) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.reeve("plan --json "+words).Exits(0).Stdout), &facts); err != nil {
		m.t.Fatal(err)
	}
	return facts
}

// are checks for "up" or "down" of each of the watched units.
func (m machine) are(want string) {
	m.t.Helper()
	// Nothing orders these units, so systemctl waits only for the one that it names.
	m.Eventually("systemd has no job left", func() bool { return m.Must("systemctl", "list-jobs", "--no-legend") == "" })
	out := m.Run(append([]string{"systemctl", "is-active"}, strings.Fields(watched)...)...).Stdout
	if got := strings.Join(strings.Fields(strings.NewReplacer("inactive", "down", "active", "up").Replace(out)), " "); got != want {
		m.t.Fatalf("%s are %s, and should be %s", watched, got, want)
	}
}

func TestServicesChangeAndComeBack(t *testing.T) {
	m := boot(t, installed.Boot)

	m.try("a stop shows what it takes along, and undo starts all of that", func(m machine, t *testing.T) {
		want := []host.UnitChange{{Unit: "database.service", Verb: action.Stop, Dependents: []string{`we\x2dird.service`, "web.service"}}}
		if diff := cmp.Diff(want, m.plan("stop the database service").Units); diff != "" {
			t.Error(diff)
		}
		m.reeve("--yes stop the database service").Exits(0)
		m.are("down down down down down")
		m.reeve("--yes stop the database service").Exits(0).Says("already stopped")
		m.reeve("undo --yes").Exits(0)
		m.are("up up up down down")
	})

	m.try("a start shows the rival that it stops, and undo brings that back", func(m machine, t *testing.T) {
		m.reeve("--yes start the rival service").Exits(0).Says("web.service")
		m.are("up down down up down")
		m.reeve("undo --yes").Exits(0)
		m.are("up up up down down")
	})

	m.try("a restart restarts, and says that it has no undo", func(m machine, t *testing.T) {
		pid := func() string { return m.Must("systemctl", "show", "-P", "MainPID", "web") }
		before := pid()
		m.reeve("--yes restart web").Exits(0).Says("cannot be undone")
		if pid() == before {
			t.Error("web has the same process")
		}
	})

	m.try("enabling is recorded, watched for drift, converged on and undone", func(m machine, t *testing.T) {
		enabled := func() string { return strings.TrimSpace(m.Run("systemctl", "is-enabled", "Mixed-Case").Stdout) }
		m.reeve("--yes enable the mixed-case service").Exits(0).Says("Mixed-Case.service")
		m.are("up up up down down")
		m.Must("systemctl", "disable", "Mixed-Case")
		m.reeve("status").Says("Mixed-Case.service is disabled, though reeve enabled it")
		m.reeve("--yes sync").Exits(0)
		if enabled() != "enabled" {
			t.Error("sync did not enable it")
		}
		m.reeve("undo --yes").Exits(0)
		m.reeve("undo --yes").Exits(0).Says("already as it was")
		m.reeve("status").Omits("Mixed-Case")
		m.reeve("--yes stop database from starting at boot").Exits(0).Says("keeps running")
		m.Run("systemctl", "is-enabled", "database").Says("disabled")
		m.reeve("undo --yes").Exits(0)
		m.Run("systemctl", "is-enabled", "database").Exits(0)
	})

	m.try("a dependent that starts after the review makes it stale", func(m machine, t *testing.T) {
		m.Must("systemctl", "stop", `we\x2dird`)
		m.Write("/run/late.exp", `spawn reeve stop the web service
			expect -timeout 120 "Apply?"; exec systemctl start {we\x2dird}; send "y\r"; expect -timeout 120 eof`)
		m.Run("expect", "/run/late.exp").Says("which the review did not show")
		m.are("up up up down down")
	})

	m.try("a start that fails says how", func(m machine, t *testing.T) {
		m.reeve("--yes start the faulty service").Exits(1).Says("cannot start faulty.service: it failed (exit-code)")
	})
}

func TestServicesAreGuarded(t *testing.T) {
	m := boot(t, bed.Boot)

	m.try("Invariant13 nothing takes away login, the bus, polkit or reeve, or opens a root shell", func(m machine, t *testing.T) {
		for _, c := range []struct{ verb, unit, says string }{
			{"stop", "systemd-logind.service", "take away login"},
			{"stop", "dbus-org.freedesktop.login1.service", "take away login"},
			{"disable", "getty@tty1.service", "take away login"},
			{"stop", "beneath.service", "stop getty@bed.service too"},
			{"restart", "beneath.service", "stop getty@bed.service too"},
			{"restart", "dbus.service", "the system bus"},
			{"stop", "dbus.socket", "the system bus"},
			{"start", "usurper.service", "stop dbus.service too"},
			{"stop", "polkit.service", "polkit"},
			{"stop", "reeve-idle.service", "reeve itself"},
			{"start", "trojan.service", "a root shell"},
			{"start", "systemd-poweroff.service", "that would"},
			{"start", "rescue.target", "service"},
		} {
			if r := m.reeve("--yes " + c.verb + " " + c.unit); r.Code != 3 {
				t.Errorf("%s", r)
			}
			// The stem refuses by itself, whatever the keeper asks.
			m.Write("/run/stem/request.json", `{"operation":"systemd.control","parameters":{"steps":[{"unit":"`+c.unit+`","verb":"`+c.verb+`"}]}}`)
			m.Run("sh", "-ec", `cd /run/stem; chmod -R go= .; rm -f reply.jsonl; /opt/reeve/reeve-stem; cat reply.jsonl`).Says(`"refused"`, c.says)
		}
		m.Sh(`for unit in dbus getty@bed beneath; do systemctl is-active $unit; done`)
	})

	m.try("listeners and firewalls are sensitive, and the connection gets a warning", func(m machine, t *testing.T) {
		for words, sensitive := range map[string]bool{
			"start ssh.socket": true, "start sshd": true, "enable Mixed-Case.service": true, "stop firewall.service": true,
			"restart firewall.service": true, "start rival.service": false, "restart web": false, "stop web.service": false,
		} {
			if units := m.plan(words).Units; len(units) != 1 || units[0].Sensitive != sensitive {
				t.Errorf("%s: %+v", words, units)
			}
		}
		m.Must("systemctl", "start", "ssh.socket")
		m.reeve("plan stop ssh.socket").Exits(0).Says("this can lock you out")
	})

	m.try("a unit that cannot do what is asked says why", func(m machine, t *testing.T) {
		m.reeve("--yes restart datab").Exits(2).Says("no unit named datab", "database.service")
		for _, slip := range []string{"dtaabase", "databse", "databaze", "dattabase"} {
			m.reeve("--yes restart " + slip).Exits(2).Says("Did you mean database.service?")
		}
		m.reeve("--yes restart dtaabse").Exits(2).Omits("Did you mean")
		m.reeve("--yes enable rival.service").Exits(1).Says("no setting for boot")
		m.Must("systemctl", "mask", "ssh.service")
		m.reeve("--yes start ssh.service").Exits(1).Says("systemctl unmask")
	})

	m.try("a clean deletes the archived logs that it names, and no others", func(m machine, t *testing.T) {
		m.Sh(`mkdir -p /var/log/journal; journalctl --flush; journalctl --rotate`)
		archived := m.Sh(`ls /var/log/journal/*/system@*`)
		m.Answer([]string{"Apply?", "y"}, "reeve", "delete", "old", "logs").Exits(0).Says(strings.Fields(archived)[0])
		m.Run("sh", "-c", "ls /var/log/journal/*").Says("system.journal").Omits("@")
	})
}
