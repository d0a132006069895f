package installed

import (
	"strings"
	"testing"

	"reeve/internal/core/keeper/protocol"
	"reeve/test/aptrepo"
	"reeve/test/product"
)

// A mishap befalls a change at one step.
type mishap struct {
	step string
	want protocol.Outcome
}

// befall boots a bed, and for each mishap installs a package of its own and calls strike at the step.
func befall(t *testing.T, mishaps []mishap, prepare func(rig), strike func(r rig, wait func() (int, string), want protocol.Outcome)) {
	t.Parallel()
	var packages []aptrepo.Package
	for _, m := range mishaps {
		packages = append(packages, held("at-"+m.step, m.step)...)
	}
	r := boot(t, packages...)
	if prepare != nil {
		prepare(r)
	}
	for _, m := range mishaps {
		t.Log("at the step", m.step)
		name := "at-" + m.step
		strike(r, r.holdAt(m.step, "reeve", "--yes", "install", name), m.want)
		if c := r.ends([]string{name, "lib" + name}, m.want); c.Outcome != protocol.Applied && c.Outcome != protocol.Stopped && c.Reason == "" {
			t.Error("the history gives no reason")
		}
	}
}

// toldSo holds that the client, which lived through it, reported the true outcome.
func (r rig) toldSo(wait func() (int, string), want protocol.Outcome) string {
	r.t.Helper()
	told := map[protocol.Outcome]struct {
		code int
		text string
	}{
		protocol.Applied: {0, "Done"}, protocol.RolledBack: {1, "rolled back"},
		protocol.Failed: {1, "Nothing was changed"}, protocol.Stopped: {4, "Nothing was changed"},
	}[want]
	code, out := wait()
	if code != told.code || !strings.Contains(out, told.text) {
		r.t.Errorf("want exit %d and %q, got exit %d and:\n%s", told.code, told.text, code, out)
	}
	return out
}

func TestAChangeOutlivesTheKeeper(t *testing.T) {
	befall(t, []mishap{
		{download, protocol.Failed}, {unpack, protocol.Applied}, {configure, protocol.Applied},
		{gate, protocol.Applied}, {commit, protocol.Applied}, {rollback, protocol.RolledBack},
	}, nil, func(r rig, wait func() (int, string), want protocol.Outcome) {
		r.kill("reeve-keeper", "KILL")
		r.release()
		r.toldSo(wait, want)
	})
}

func TestAChangeIsRolledBackWhenTheStemDies(t *testing.T) {
	befall(t, []mishap{
		{download, protocol.Failed}, {unpack, protocol.RolledBack}, {configure, protocol.RolledBack}, {rollback, protocol.RolledBack},
	}, nil, func(r rig, wait func() (int, string), want protocol.Outcome) {
		r.kill("reeve-stem", "KILL")
		r.release()
		r.toldSo(wait, want)
	})
}

func TestAMachineThatStopsDeadComesBackWithTheOldPackagesOrTheNew(t *testing.T) {
	befall(t, []mishap{
		{download, protocol.Failed}, {unpack, protocol.RolledBack}, {configure, protocol.RolledBack},
		{gate, protocol.RolledBack}, {commit, protocol.Applied}, {rollback, protocol.RolledBack},
	}, nil, func(r rig, wait func() (int, string), _ protocol.Outcome) {
		r.Crash()
		wait()
	})
}

func TestAShutdownLetsDpkgFinishAndTheNextBootRollsBack(t *testing.T) {
	befall(t, []mishap{{configure, protocol.RolledBack}}, func(r rig) {
		// It holds the shutdown short of its end, at which the test's own commands would be frozen.
		r.daemon("last", "RemainAfterExit=yes\nExecStart=/bin/true\nExecStop="+forever+"\nTimeoutStopSec=0")
	}, func(r rig, wait func() (int, string), _ protocol.Outcome) {
		stem := func(state string) func() bool {
			return func() bool { return r.show("reeve-stem", "ActiveState") == state }
		}
		r.Must("systemctl", "start", "--no-block", "--job-mode=replace-irreversibly", "poweroff.target")
		r.Eventually("the stem is told to stop", stem("deactivating"))
		r.release()
		r.Eventually("the stem has finished", stem("inactive"))
		r.Crash()
		wait()
		r.Run("grep", "-m1", "-E", "status installed at-|remove at-", "/var/log/dpkg.log").Says("status installed")
	})
}

func TestAFullDiskDelaysTheRecordsAndLosesNothing(t *testing.T) {
	product.Long(t)
	befall(t, []mishap{
		{download, protocol.Failed}, {configure, protocol.RolledBack},
		{gate, protocol.RolledBack}, {commit, protocol.Applied}, {rollback, protocol.RolledBack},
	}, func(r rig) {
		r.Sh("mount -t tmpfs -o size=4m,mode=755 tmpfs /var/lib/reeve; /usr/libexec/reeve/prepare add; systemctl restart reeve-keeper")
		r.Run("sh", "-c", "cat /dev/zero >/var/lib/reeve/filler; reeve --yes install at-gate; rm /var/lib/reeve/filler").Says("no space left").Omits("Done")
	}, func(r rig, wait func() (int, string), _ protocol.Outcome) {
		r.Run("sh", "-c", "cat /dev/zero >/var/lib/reeve/filler").Says("No space left")
		r.release()
		if code, out := wait(); code != 1 || !strings.Contains(out, "free some space") {
			r.t.Errorf("got exit %d and:\n%s", code, out)
		}
		r.Sh("systemctl stop reeve-keeper; rm /var/lib/reeve/filler; systemctl reset-failed; systemctl start reeve-keeper")
	})
}

func TestCtrlCStopsADownloadAndNeverAnActivation(t *testing.T) {
	befall(t, []mishap{{download, protocol.Stopped}, {configure, protocol.Applied}}, nil, func(r rig, wait func() (int, string), want protocol.Outcome) {
		r.Sh(`kill -INT "$(cat /run/client)"`)
		if want == protocol.Applied {
			r.Eventually("the client has its answer", func() bool { return strings.Contains(r.printed(), "too late") })
			r.release()
		}
		out := r.toldSo(wait, want)
		if strings.Contains(out, "too late to cancel") != (want == protocol.Applied) {
			r.t.Errorf("the client said:\n%s", out)
		}
		if left := r.Sh(`ls /run/reeve/stem | grep request || true; ps -o args= -p "$(cat /run/reeve/held)" || true`); left != "" {
			r.t.Errorf("this is left: %s", left)
		}
	})
}

func TestTrialsAndTriesEndOnTimeWhateverRestarts(t *testing.T) {
	t.Parallel()
	r := boot(t, append(held("dropped", download), named("kept", "restart", "crash", "tried")...)...)

	r.reeve("--yes", "try", "tried").Exits(0)
	r.Sh(`cd /var/lib/reeve; sed -Ei '/until/s/20[0-9]{2}-/2099-/' applied.json genome/packages.toml`) // midnight may fall within this test
	r.reeve("--yes", "--trial", "10m", "install", "kept").Exits(0).Says("on trial")
	r.Crash()
	AsAlice(r.Bed, "keep").Exits(0).Says("approval: Keep")
	r.ends([]string{"kept"}, protocol.Applied)

	for name, interrupt := range map[string]func(){"restart": func() { r.kill("reeve-keeper", "KILL") }, "crash": r.Crash} {
		r.reeve("--yes", "--trial", "3s", "install", name).Exits(0)
		interrupt()
		if c := r.ends([]string{name}, protocol.RolledBack); !strings.Contains(c.Reason, "without `reeve keep`") {
			t.Errorf("the reason is %q", c.Reason)
		}
	}

	// The day ends while the machine is off. A bed shares the host's clock, so the deadline moves instead.
	if !r.has("tried") {
		t.Error("a restart ended the try early")
	}
	r.Sh(`systemctl stop reeve-keeper.socket reeve-keeper; cd /var/lib/reeve
		sed -Ei '/until/s/20[0-9]{2}-/2001-/' applied.json genome/packages.toml`)
	r.Crash()
	r.Eventually("the try is over, though nobody has asked", func() bool { return !r.has("tried") })
	r.awaitEnd()
	if c := r.last(); c.Undoes != 1 || c.Outcome != protocol.Applied {
		t.Errorf("the last change is %+v", c)
	}

	r.part("and a client that dies cancels its download", func(r rig) {
		wait := r.holdAt(download, "reeve", "--yes", "--trial", "10m", "install", "dropped")
		r.Sh(`kill -KILL "$(cat /run/client)"`)
		wait()
		r.ends([]string{"dropped"}, protocol.Stopped)
	})
}
