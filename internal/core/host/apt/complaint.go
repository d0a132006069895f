package apt

import (
	"errors"
	"strings"

	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/plain"
	"reeve/internal/core/process"
)

// Stable codes of this host's faults and findings.
const (
	codeBusy        = "apt-busy"
	codeInterrupted = "dpkg-interrupted"
	codeFull        = "disk-full"
	codeOffline     = "offline"
	codeStale       = host.Outdated
	codeUnknown     = "unknown-package"
	codeUnmet       = "unmet-dependencies"
)

const (
	noSpace  = "No space left on device"
	makeRoom = "Make room, and try again. `reeve free up space` offers to delete downloads, old logs and unused packages."
)

// explain is explain for a command that the transcript has followed, with what a failing script or hook printed.
func (t *transcript) explain(err error) error {
	if err = explain(err, string(t.start)); err != nil && t.failed {
		return fault.From(err).Showing(t.output())
	}
	return err
}

// explain turns apt's failure into a fault that names the cause. stdout is
// where apt lists unmet dependencies.
func explain(err error, stdout string) error {
	exit, ok := errors.AsType[*process.ExitError](err)
	if !ok {
		return err
	}
	const network = "Check the network, and the proxy in /etc/apt/apt.conf.d, then try again."
	for _, row := range []struct{ sign, code, cause, remedy string }{
		{noSpace, codeFull, "the disk is full", makeRoom},
		{"enough free space", codeFull, "the disk is too full", makeRoom},
		{"resolving '", codeOffline, "the package sources cannot be reached", network},
		{"Could not resolve", codeOffline, "the package sources cannot be reached", network},
		{"Could not connect", codeOffline, "the package sources cannot be reached", network},
		{"Unable to connect", codeOffline, "the package sources cannot be reached", network},
		{"Cannot initiate the connection", codeOffline, "the package sources cannot be reached", network},
		{"Connection failed", codeOffline, "the package sources cannot be reached", network},
		{" 404 ", codeStale, "the package lists are out of date", ""},
		{"File not found", codeStale, "the package lists are out of date", ""},
		{"Failed to stat", codeStale, "the package lists are out of date", ""},
		{"Hash Sum mismatch", codeStale, "a download does not match the package lists", ""},
		{"File has unexpected size", codeStale, "a download does not match the package lists", ""},
		{"Can't find a source to download", codeStale, "the package lists have changed", ""},
		{"' was not found", codeStale, "the package lists have changed", ""},
		{"--fix-broken", codeUnmet, "some installed packages have unmet dependencies",
			"Mend them with `sudo apt-get -f install`, which may remove packages and asks first, and try again."},
	} {
		for line := range strings.Lines(exit.Stderr) {
			if strings.Contains(line, row.sign) {
				return fault.Failed("%s (%s)", row.cause, complaint(line)).WithCode(row.code).Then("%s", row.remedy)
			}
		}
	}
	if _, unmet, found := strings.Cut(stdout, "have unmet dependencies:\n"); found {
		unmet = strings.ReplaceAll(strings.TrimSpace(unmet), "\n", "; ")
		return fault.Failed("apt finds no way to meet the dependencies: %s", plain.Clip(unmet, 500)).WithCode(codeUnmet).
			Then("A hold (`reeve status`) or a source that is missing from /etc/apt is the usual cause.")
	}
	var said transcript
	said.Write([]byte(exit.Stderr))
	for line := range strings.Lines(exit.Stderr) {
		if strings.HasPrefix(line, "E: ") || strings.HasPrefix(line, "dpkg: error") {
			return fault.Failed("%s failed: %s", exit.Program, strings.TrimSuffix(complaint(line), ":")).Showing(said.output())
		}
	}
	return err
}

func complaint(line string) string {
	return strings.TrimSuffix(plain.Clip(strings.TrimPrefix(strings.TrimPrefix(line, "E: "), "W: "), 300), ".")
}

// cannot puts what was being done before the cause, and keeps the fault's code and remedy.
func cannot(what string, err error) error {
	if err == nil || fault.Has(err, fault.Cancelled) || strings.HasPrefix(err.Error(), "cannot ") {
		return err
	}
	f := fault.From(err)
	f.Message = "cannot " + what + ": " + f.Message
	return f
}
