package report

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/health"
	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
	"reeve/internal/core/watchdog"
)

// serviceFindings are the doctor's findings on the installed service, if this keeper is that.
func (k Desk) serviceFindings(ctx context.Context) (findings []host.Finding) {
	if k.CheckAuthority == nil {
		return nil
	}
	for _, row := range []struct {
		code  string
		level host.Level
		good  string
		check func(context.Context) error
	}{
		{"polkit", host.Problem, "polkit asks for an administrator at each change", k.CheckAuthority},
		{"socket", host.Problem, "the keeper's socket is closed to ordinary accounts", checkSocket},
		{"sandbox", host.Problem, "the keeper has no capabilities and no network, and the system is read-only to it", checkSandbox},
		{"watchdog", host.Notice, "systemd restarts a keeper that is stuck", checkWatchdog},
		{"units", host.Problem, "the stem can be started, and the keeper starts at boot", checkUnits},
		{"egress-service", host.Problem, "egress answers", checkEgress},
		{"append-only", host.Notice, "the journal can only be appended to", k.checkAppendOnly},
		{"login", host.Notice, "nothing stands in the way of a login on a tty", checkLogin},
	} {
		finding := host.Finding{Code: row.code, Level: host.Good, Message: row.good}
		if err := row.check(ctx); err != nil {
			f := fault.From(err)
			finding = host.Finding{Code: row.code, Level: row.level, Message: f.Message, Remedy: f.Remedy}
		}
		findings = append(findings, finding)
	}
	return findings
}

const seeUnit = "See what overrides the unit, with `systemctl cat %s`."

func checkSocket(context.Context) error {
	if info, err := os.Stat(layout.KeeperSocket); err != nil || info.Mode().Perm()&0o007 != 0 {
		return fault.Failed("%s is missing, or open to every account", layout.KeeperSocket).Then(seeUnit, "reeve-keeper.socket")
	}
	return nil
}

// checkSandbox asks the kernel, which knows what systemd could not set up.
func checkSandbox(context.Context) error {
	var has []string
	status, _ := os.ReadFile("/proc/self/status")
	for _, row := range [][2]string{
		{"CapBnd:\t0000000000000000", "capabilities"}, {"NoNewPrivs:\t1", "the right to gain privileges"}, {"Seccomp:\t2", "every system call"},
	} {
		if !strings.Contains(string(status), row[0]) {
			has = append(has, row[1])
		}
	}
	if fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
		unix.Close(fd)
		has = append(has, "IP sockets")
	}
	for _, dir := range []string{"/etc", "/run/systemd/system"} {
		if unix.Access(dir, unix.W_OK) == nil {
			has = append(has, "a writable "+dir)
		}
	}
	if len(has) > 0 {
		return fault.Failed("the keeper has %s", plain.List(has)).Then(seeUnit, "reeve-keeper.service")
	}
	return nil
}

func checkWatchdog(context.Context) error {
	if os.Getenv("WATCHDOG_USEC") == "" {
		return fault.Failed("the keeper has no watchdog").Then(seeUnit, "reeve-keeper.service")
	}
	return nil
}

func checkUnits(ctx context.Context) error {
	units, err := systemd.Show(ctx, "reeve-stem.service", "reeve-keeper.service")
	switch {
	case err != nil || len(units) != 2:
		return fault.From(cmp.Or(err, os.ErrNotExist)).Then("See `systemctl status reeve-stem reeve-keeper`.")
	case units[0].Load != "loaded":
		return fault.Failed("reeve-stem.service is %s", units[0].Load).Then("Run `sudo systemctl unmask reeve-stem`, or install reeve again.")
	case !units[1].Enabled():
		return fault.Failed("the keeper does not start at boot, so a trial could outlast its time").Then("Run `sudo systemctl enable reeve-keeper`.")
	}
	return nil
}

func checkEgress(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := watchdog.Answers(ctx, layout.EgressSocket); err != nil {
		return fault.Failed("egress does not answer: %w", err).Then("Run `sudo systemctl restart reeve-egress.socket`, and see `journalctl -u reeve-egress`.")
	}
	return nil
}

func (k Desk) checkAppendOnly(context.Context) error {
	path := filepath.Join(k.Store.Dir, "journal.jsonl")
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, 0, &stat) != nil || stat.Attributes&unix.STATX_ATTR_APPEND == 0 {
		return fault.Failed("the journal is not append-only").Then("Run `sudo chattr +a %s`, if its file system has that attribute.", path)
	}
	return nil
}

func checkLogin(ctx context.Context) error {
	obstacles, err := health.Obstacles(ctx)
	if err == nil && len(obstacles) > 0 {
		return fault.Failed("logging in on a tty would fail: %s", strings.Join(obstacles, "; ")).
			Then("Put that right first: a tty is the way back in when a change breaks the desktop.")
	}
	return err
}
