package installed

import (
	"strings"
	"testing"

	"reeve/internal/core/keeper/protocol"
)

func TestTheUnitsConfineAndWatchTheDaemons(t *testing.T) {
	t.Parallel()
	r := boot(t, append(held("slow", configure), named("hello")...)...)

	r.part("systemd rates both 2.0 or better", func(r rig) {
		r.Must("systemd-analyze", "security", "--threshold=20", "reeve-keeper.service")
		r.Must("systemd-analyze", "security", "--threshold=20", "reeve-egress.service")
		if said := r.Sh("systemd-analyze verify --man=no /usr/lib/systemd/system/reeve-* 2>&1"); said != "" {
			r.t.Error(said)
		}
	})
	r.part("egress reads the secrets and keeps the ledger as its own account", func(r rig) {
		r.Sh("echo a-value-to-keep-out-of-clouds | reeve secret add token")
		r.As("reeve-egress", "test", "-r", "/run/reeve/secrets/registry.json").Exits(0)
		r.As("reeve-egress", "test", "-w", "/run/reeve/secrets/registry.json").Exits(1)
		r.As("alice", "test", "-r", "/run/reeve/secrets/registry.json").Exits(1)
		r.As("bob", "reeve", "ledger").Exits(0)
		r.Run("ps", "-o", "user:20=", "-p", r.show("reeve-egress", "MainPID")).Says("reeve-egress")
		r.Must("systemctl", "restart", "reeve-keeper")
		r.reeve("secret", "list").Says("token")
	})
	r.part("what root can do, the keeper cannot", func(r rig) {
		r.Write("/tmp/outside", "")
		r.Must("systemd-run", "--wait", "python3", "/srv/test/escapes.py", "/run/reeve/free")
		r.override("reeve-keeper.service", "ExecStartPre=python3 /srv/test/escapes.py /run/reeve/confined")
		confined := decode[map[string]bool](r, r.Must("cat", "/run/reeve/confined"))
		for name, free := range decode[map[string]bool](r, r.Must("cat", "/run/reeve/free")) {
			if worked, tried := confined[name]; worked || !tried || !free {
				r.t.Errorf("%s: it works in the keeper's unit: %v; in a plain unit: %v", name, worked, free)
			}
		}
	})
	r.part("not even root rewrites the journal", func(r rig) {
		r.Run("truncate", "-s0", "/var/lib/reeve/journal.jsonl").Exits(1).Says("not permitted")
		r.Run("rm", "/var/lib/reeve/journal.jsonl").Exits(1)
	})
	r.part("the cache is safe to delete", func(r rig) {
		r.Must("rm", "-r", "/var/cache/reeve")
		r.reeve("--yes", "install", "hello").Exits(0)
	})
	r.part("the watchdog is fed during a long change", func(r rig) {
		// The keeper takes itself for hurried, while systemd keeps its patience.
		r.override("reeve-keeper.service", "Environment=WATCHDOG_USEC=3000000")
		wait := r.holdAt(configure, "reeve", "--yes", "install", "slow")
		fed := func() string { return r.show("reeve-keeper", "WatchdogTimestampMonotonic") }
		for range 2 { // the first probe may have been under way
			before := fed()
			r.Eventually("the watchdog is fed", func() bool { return fed() != before })
		}
		r.release()
		wait()
		r.ends([]string{"slow"}, protocol.Applied)
	})
	r.part("a stuck daemon is restarted", func(r rig) {
		stuck := map[string]string{"reeve-keeper.service": "", "reeve-egress.service": ""}
		for unit := range stuck {
			r.override(unit, "WatchdogSec=2\nWatchdogSignal=SIGKILL")
			r.Eventually(unit+" is stuck", func() bool {
				stuck[unit] = r.show(unit, "InvocationID")
				return r.Run("systemctl", "kill", "--kill-whom=main", "--signal=STOP", unit).Code == 0
			})
		}
		for unit, was := range stuck {
			r.Eventually(unit+" runs again, for its watchdog", func() bool {
				return r.show(unit, "InvocationID") != was && r.show(unit, "SubState") == "running" &&
					strings.Contains(r.Must("journalctl", "-u", unit), "Watchdog timeout")
			})
		}
	})
	r.part("the doctor finds each thing that is wrong", func(r rig) {
		if troubles := r.troubles(); len(troubles) > 0 {
			r.t.Errorf("a new installation has %v", troubles)
		}
		r.Sh(`sed -i s/auth_admin/auth_admin_keep/ /usr/share/polkit-1/actions/org.reeve.policy; systemctl restart polkit
			chmod 666 /run/reeve/keeper.sock; touch /etc/nologin; /usr/libexec/reeve/prepare remove
			systemctl mask reeve-stem; systemctl stop reeve-egress.socket`)
		r.override("reeve-keeper.service", "ProtectSystem=no\nWatchdogSec=0")
		troubles := r.troubles()
		for _, code := range []string{"polkit", "socket", "sandbox", "watchdog", "units", "egress-service", "append-only", "login"} {
			if troubles[code] == "" {
				r.t.Errorf("no finding for %s in %v", code, troubles)
			}
		}
		r.reeve("--yes", "remove", "hello").Exits(1).Says("cannot start the stem", "masked")
	})
}
