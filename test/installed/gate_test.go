package installed

import (
	"strings"
	"testing"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/aptrepo"
)

const forever = "/bin/sleep infinity"

// daemon makes a unit that no package owns, enables it and starts it.
func (r rig) daemon(name, settings string) {
	r.Write("/etc/systemd/system/"+name+".service", "[Service]\n"+settings+"\n[Install]\nWantedBy=multi-user.target\n")
	r.Run("systemctl", "enable", "--now", name)
}

// refused holds that installing the package fails the gate for that reason, and is rolled back.
func (r rig) refused(name, reason string) protocol.Change {
	r.t.Helper()
	r.reeve("--yes", "install", name).Exits(1).Says("rolled back", "the health gate failed", reason)
	return r.ends([]string{name}, protocol.RolledBack)
}

func TestInvariant10AFailedGateRollsBackAndSaysWhatCameBack(t *testing.T) {
	t.Parallel()
	stubborn := aptrepo.Service("stubborn", "1.0", "/bin/false")
	stubborn.Scripts["prerm"] = "test -e /run/mended"
	r := boot(t, stubborn,
		aptrepo.Service("steady", "1.0", forever),
		aptrepo.Service("faller", "1.0", "/bin/sh -c 'sleep 0.5; exit 1'"),
		aptrepo.Service("looper", "1.0", "/bin/sh -c 'sleep 0.3; exit 1'\nRestart=always\nRestartSec=0.3\nStartLimitInterval=0"),
		withPostinst("breaker", "systemctl kill -s KILL bystander; echo new >/srv/data"),
		withPostinst("unguard", "systemctl restart shield || true"),
		withPostinst("muter", "systemctl stop reeve-egress.socket"),
		withPostinst("innocent", "systemctl restart wreck || true; systemctl start chore || true"),
	)
	r.part("a service that ran has died", func(r rig) {
		r.daemon("bystander", "ExecStart="+forever)
		r.Write("/srv/data", "old")
		c := r.refused("breaker", "bystander.service has failed")
		outside := strings.Join(c.Rollback.Outside, "\n")
		if len(c.Rollback.System) == 0 || len(c.Rollback.Data) > 0 || r.Must("cat", "/srv/data") != "new" ||
			!strings.Contains(outside, "maintainer scripts of breaker") || len(c.Wrong) != 1 {
			r.t.Errorf("the report is %+v", c.Rollback)
		}
		told := r.reeve("history").Says("Left wrong", "System state restored", "Data restored", "Outside effects not undone").Stdout
		if strings.Index(told, "Left wrong") > strings.Index(told, "System state restored") {
			r.t.Errorf("what is wrong does not come first:\n%s", told)
		}
		r.reeve("status").Says("Still wrong", "Since change 1, bystander.service has failed")
		r.reeve("doctor").Exits(1).Says("bystander.service has failed")
		r.Must("systemctl", "restart", "bystander")
		r.reeve("status").Omits("Still wrong")
		r.Must("systemctl", "stop", "bystander")
		r.reeve("status").Omits("Still wrong")
	})
	r.part("a new service falls over soon after it starts", func(r rig) {
		r.refused("faller", "faller.service has failed")
		r.refused("faller", "faller.service has failed") // though systemd remembers the first failure
	})
	r.part("a new service restarts in a loop", func(r rig) { r.refused("looper", "looper.service is restarting in a loop") })
	r.part("a one-shot that was active has failed", func(r rig) {
		r.daemon("shield", "Type=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sh -c 'echo no rules; ! test -e /usr/bin/unguard'")
		r.refused("unguard", "shield.service has failed")
		r.reeve("history").Says("| no rules")
		if r.Run("grep", "-rq", "no rules", "/var/lib/reeve/changes", "/var/lib/reeve/journal.jsonl").Code == 0 {
			r.t.Error("a unit's log is where every account can read it")
		}
	})
	r.part("egress no longer answers", func(r rig) {
		r.refused("muter", "reeve-egress does not answer")
		r.Must("systemctl", "start", "reeve-egress.socket")
	})
	r.part("what had failed, a one-shot and what was meant to stop pass", func(r rig) {
		r.daemon("wreck", "Type=exec\nExecStart=/nowhere")
		r.Write("/etc/systemd/system/stuck.service", "[Service]\nType=notify\nTimeoutSec=0\nExecStart="+forever+"\n[Install]\nWantedBy=multi-user.target\n")
		r.Must("systemctl", "enable", "--now", "--no-block", "stuck")
		r.Write("/etc/systemd/system/chore.service", "[Service]\nType=oneshot\nExecStart=/bin/false\n")
		r.reeve("--yes", "install", "innocent", "steady").Exits(0)
		r.reeve("--yes", "remove", "steady").Exits(0)
	})
	r.part("a rollback that fails gives commands that work", func(r rig) {
		r.reeve("--yes", "install", "stubborn").Exits(1).Says("the rollback failed", "may be partly changed")
		c := r.last()
		_, commands, _ := strings.Cut(c.Remedy, "\n")
		if c.Outcome != protocol.Broken || r.troubles()["last-change"] == "" {
			r.t.Errorf("got %+v", c)
		}
		r.Sh("touch /run/mended\n" + commands)
		if r.has("stubborn") || r.Must("dpkg", "--audit") != "" {
			r.t.Errorf("the machine is not mended by %s", commands)
		}
	})
}

func TestInvariant9TheAgentCannotReachTheGateOrTheRollback(t *testing.T) {
	t.Parallel()
	r := boot(t, withPostinst("breaker", "systemctl kill -s KILL bystander"), aptrepo.Package{Name: "harmless"})
	r.daemon("bystander", "ExecStart="+forever)
	r.Write("/etc/reeve/policy.toml", "autonomy = 4\n")
	r.trust()
	r.script("alice", "agent", "breaker", "harmless").Exits(0).Says(
		"authority: done", "no gate: invalid parameters", "breaker: rolled-back", "take away reeve itself", "it is reeve itself",
		"trial: on-trial", "keep: cannot call Keep on a connection that speaks for the agent",
	).Omits("stop: done", "disable: done", "remove: done")
	if r.has("breaker") || r.last().Outcome != protocol.OnTrial {
		t.Error("the agent's change has stayed")
	}
	// Not even the owner's policy has a key for it.
	r.Write("/etc/reeve/policy.toml", "autonomy = 4\nhealth_gate = false\n")
	r.reeve("policy").Says("health_gate")
}

func TestInvariant13NoChangeTakesTheLoginAway(t *testing.T) {
	t.Parallel()
	r := boot(t,
		aptrepo.Package{Name: "shell"},
		aptrepo.Package{Name: "lockout", Files: map[string]string{"/etc/nologin": "closed\n"}},
		aptrepo.Package{Name: "badpam", Scripts: map[string]string{
			"postinst": "echo 'auth required pam_absent.so' >>/etc/pam.d/common-auth",
			"prerm":    "sed -i /pam_absent/d /etc/pam.d/common-auth",
		}},
		aptrepo.Package{Name: "nogetty", Scripts: map[string]string{
			"postinst": "systemctl mask --now console-getty",
			"prerm":    "systemctl unmask console-getty; systemctl start console-getty",
		}},
	)
	r.part("asking for it is refused", func(r rig) {
		for _, words := range []string{"remove login", "remove systemd", "remove libpam-runtime", "stop console-getty.service", "disable getty@tty1.service", "stop systemd-logind.service"} {
			r.reeve(append([]string{"--yes"}, strings.Fields(words)...)...).Exits(3)
		}
	})
	r.part("a package that does it is rolled back", func(r rig) {
		r.refused("lockout", "/etc/nologin exists")
		r.refused("badpam", "the PAM module pam_absent.so is missing")
		r.refused("nogetty", "no getty runs")
	})
	r.part("a person's shell comes back", func(r rig) {
		r.Sh("reeve --yes install shell; usermod -s /usr/bin/shell bob")
		r.reeve("--yes", "remove", "shell").Exits(1).Says("rolled back", "bob's shell /usr/bin/shell is missing")
	})
	r.Answer([]string{"Password:", "bob"}, "systemd-run", "-q", "--pty", "--wait", "agetty", "--noissue", "--skip-login", "--login-options", "bob", "-", "dumb").Says("shell 1.0")
}
