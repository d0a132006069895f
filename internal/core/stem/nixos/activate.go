package nixos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/systemd"
)

// Activate is the operation that runs a built system, or makes it the one that boots.
type Activate struct {
	System StorePath `json:"system"`
	// Boot sets the profile and the boot menu, and leaves what runs alone.
	Boot bool `json:"boot,omitzero"`
	// Generation, with Boot, is the one to go back to instead of adding another.
	Generation int `json:"generation,omitzero"`
}

// The exit codes of switch-to-configuration that are not plain failures.
const (
	unitsFailed = 4   // all the work is done, and some unit on the machine is in the failed state
	needsReboot = 100 // the new systemd cannot take over from the running one
)

func (*Activate) Name() string { return "nixos.activate" }

func (a *Activate) Validate() error {
	if a.Generation < 0 || a.Generation > 0 && !a.Boot {
		return errors.New("the generation is out of place")
	}
	return checkPaths(a.System)
}

// Perform returns notes for the person.
func (a *Activate) Perform(ctx context.Context, report operation.Report) (any, error) {
	if err := checkBuilt(ctx, a.System); err != nil {
		return nil, fault.From(err).WithCode(operation.Untouched)
	}
	if !a.Boot {
		return switchTo(ctx, a.System, "test", report)
	}
	args := []string{"--set", string(a.System)}
	if a.Generation > 0 && PointedAt(generationLink(a.Generation)) == a.System {
		args = []string{"--switch-generation", strconv.Itoa(a.Generation)}
	}
	if err := onProfile(ctx, args...); err != nil {
		return nil, err
	}
	return switchTo(ctx, a.System, "boot", report)
}

func onProfile(ctx context.Context, args ...string) error {
	command := process.Command{Program: "nix-env", Args: append([]string{"--profile", SystemProfile}, args...), Env: []string{"HOME=/root"}}
	if err := command.Run(ctx); err != nil {
		return diagnose("change the system's profile", err)
	}
	return nil
}

// checkBuilt accepts only a whole NixOS system that the store vouches for.
func checkBuilt(ctx context.Context, system StorePath) error {
	info, err := os.Lstat(string(system))
	if err != nil || !info.IsDir() || !durable.Exists(system.File("nixos-version")) || !durable.Exists(system.File("bin/switch-to-configuration")) {
		return fault.Failed("cannot activate %s: it is not a built NixOS system", system)
	}
	_, err = Query(ctx, []StorePath{system}, "--check-validity")
	return err
}

// switchTo runs the system's own switch. As nixos-rebuild does, it uses a
// transient unit, so that the switch outlives a restart of whatever started
// it; the unit has the same name, so that the two exclude each other.
func switchTo(ctx context.Context, system StorePath, mode string, report operation.Report) (notes []string, err error) {
	command := process.Command{Program: system.File("bin/switch-to-configuration"), Args: []string{mode}, Timeout: time.Hour, Survives: true}
	if systemd.Running() {
		command.Args = []string{
			"--collect", "--no-ask-password", "--pipe", "--quiet", "--service-type=exec",
			"--unit=nixos-rebuild-switch-to-configuration", "--", command.Program, mode,
		}
		command.Program = "systemd-run"
	}
	command.Stderr = process.Lines(func(line []byte) {
		report(operation.Progress{Step: "Switching", Detail: Sentence(string(line)), Percent: -1})
		if _, units, ok := strings.Cut(string(line), "the following units failed: "); ok {
			notes = append(notes, fmt.Sprintf("After the switch, these units are in the failed state: %s.", Sentence(units)))
		}
	})
	// A switch that is cut short leaves units stopped, so it is never cancelled.
	err = command.Run(context.WithoutCancel(ctx))
	exit, exited := errors.AsType[*process.ExitError](err)
	says := func(text string) bool { return exited && strings.Contains(exit.Stderr, text) }
	switch {
	case err == nil:
		return notes, nil
	case says("Could not acquire lock"), says("Failed to start transient service unit") && says("already"):
		return nil, fault.Failed("cannot switch to the new system: another switch is under way").WithCode(operation.Untouched).
			Then("Try again when nixos-rebuild has finished.")
	case says("There are changes to critical components"), exited && exit.Code == needsReboot:
		return nil, fault.Failed("cannot switch to the new system: it differs too much to take over without a reboot, so it cannot be checked").
			WithCode(operation.Untouched).Then("Move to it with `nixos-rebuild boot`, after updating the channel or the flake, and reboot.")
	case says("Pre-switch checks failed"):
		return nil, fault.Failed("cannot switch to the new system: one of its system.preSwitchChecks failed").WithCode(operation.Untouched)
	case exited && exit.Code == unitsFailed:
		return notes, nil // whether that matters is for the health gate to say
	}
	if exited {
		exit.Program = "switch-to-configuration " + mode
	}
	return nil, fault.Failed("cannot switch to the system: %w", err)
}
