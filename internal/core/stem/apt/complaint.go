package apt

import (
	"errors"
	"strings"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
)

// Stable codes of this host's faults and findings.
const (
	CodeBusy        = "apt-busy"
	CodeInterrupted = "dpkg-interrupted"
	CodeFull        = "disk-full"
	codeOffline     = "offline"
	CodeStale       = operation.Outdated
	CodeUnknown     = "unknown-package"
	CodeUnmet       = "unmet-dependencies"
)

const (
	NoSpace  = "No space left on device"
	makeRoom = "Make room, and try again. `reeve free up space` offers to delete downloads, old logs and unused packages."
)

// explain is explain for a command that the transcript has followed, with what a failing script or hook printed.
func (t *transcript) explain(err error) error {
	if err = Explain(err, string(t.start)); err != nil && t.failed {
		return fault.From(err).Showing(t.output())
	}
	return err
}

// Explain turns apt's failure into a fault that names the cause. stdout is
// where apt lists unmet dependencies.
func Explain(err error, stdout string) error {
	exit, ok := errors.AsType[*process.ExitError](err)
	if !ok {
		return err
	}
	const network = "Check the network, and the proxy in /etc/apt/apt.conf.d, then try again."
	for _, row := range []struct{ sign, code, cause, remedy string }{
		{NoSpace, CodeFull, "the disk is full", makeRoom},
		{"enough free space", CodeFull, "the disk is too full", makeRoom},
		{"resolving '", codeOffline, "the package sources cannot be reached", network},
		{"Could not resolve", codeOffline, "the package sources cannot be reached", network},
		{"Could not connect", codeOffline, "the package sources cannot be reached", network},
		{"Unable to connect", codeOffline, "the package sources cannot be reached", network},
		{"Cannot initiate the connection", codeOffline, "the package sources cannot be reached", network},
		{"Connection failed", codeOffline, "the package sources cannot be reached", network},
		{" 404 ", CodeStale, "the package lists are out of date", ""},
		{"File not found", CodeStale, "the package lists are out of date", ""},
		{"Failed to stat", CodeStale, "the package lists are out of date", ""},
		{"Hash Sum mismatch", CodeStale, "a download does not match the package lists", ""},
		{"File has unexpected size", CodeStale, "a download does not match the package lists", ""},
		{"Can't find a source to download", CodeStale, "the package lists have changed", ""},
		{"' was not found", CodeStale, "the package lists have changed", ""},
		{"--fix-broken", CodeUnmet, "some installed packages have unmet dependencies",
			"`reeve repair` meets them, and first shows what that takes."},
	} {
		for line := range strings.Lines(exit.Stderr) {
			if strings.Contains(line, row.sign) {
				return fault.Failed("%s (%s)", row.cause, complaint(line)).WithCode(row.code).Then("%s", row.remedy)
			}
		}
	}
	if _, unmet, found := strings.Cut(stdout, "have unmet dependencies:\n"); found {
		unmet = strings.ReplaceAll(strings.TrimSpace(unmet), "\n", "; ")
		return fault.Failed("apt finds no way to meet the dependencies: %s", plain.Clip(unmet, 500)).WithCode(CodeUnmet).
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
