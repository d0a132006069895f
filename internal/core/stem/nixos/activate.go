package nixos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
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
	scriptFailed = 2   // all the work is done, but for an activation script
	unitsFailed  = 4   // all the work is done, and some unit on the machine is in the failed state
	needsReboot  = 100 // the new systemd cannot take over from the running one
)

// ScriptFailed is the code of the fault of a switch that has finished, though an activation script failed.
const ScriptFailed = "nixos-activation"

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
	var said, scripts []string
	err = runHeard(context.WithoutCancel(ctx), command, func(line string) { // a switch that is cut short leaves units stopped
		report(operation.Progress{Step: "Switching", Detail: Sentence(line), Percent: -1})
		if _, units, ok := strings.Cut(line, "the following units failed: "); ok {
			notes = append(notes, fmt.Sprintf("After the switch, these units are in the failed state: %s.", Sentence(units)))
		} else if _, rest, ok := strings.Cut(line, "Activation script snippet '"); ok {
			name, _, _ := strings.Cut(rest, "'")
			// What a script printed last is mostly why it failed.
			if n := len(said); n > 0 && !strings.HasSuffix(said[n-1], "...") && !strings.Contains(said[n-1], "Activation script snippet") {
				name += " (" + Sentence(said[n-1]) + ")"
			}
			scripts = append(scripts, plain.Line(name))
		}
		said = append(said, line)
	})
	exit, exited := errors.AsType[*process.ExitError](err)
	if exited {
		exit.Stderr = strings.Join(said, "\n")
	}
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
	case says("Failed to run activate script"), exited && exit.Code == scriptFailed: // a failed unit overwrites that status
		what := "its activation script failed"
		if len(scripts) > 0 {
			what = "the activation script " + plain.Some(scripts, 4) + " failed"
		}
		return nil, fault.Failed("cannot switch to the system: %s", what).WithCode(ScriptFailed).
			Then("Correct it under system.activationScripts in your configuration, and run `reeve rebuild`.")
	case exited && exit.Code == unitsFailed:
		return notes, nil // whether that matters is for the health gate to say
	}
	if exited {
		exit.Program = "switch-to-configuration " + mode
	}
	return nil, fault.Failed("cannot switch to the system: %w", err)
}

// runHeard runs a command, and hears each line of both its streams. The switch dies if it cannot write. So it
// holds both ends of a large pipe, which then stays open whatever becomes of this process.
func runHeard(ctx context.Context, command process.Command, hear func(line string)) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	fd, err := unix.Open(fmt.Sprintf("/proc/self/fd/%d", writer.Fd()), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if writer.Close(); err != nil {
		return fmt.Errorf("cannot make a pipe: %w", err)
	}
	unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) // if this fails, it holds 64 KiB
	both, heard := os.NewFile(uintptr(fd), "pipe"), make(chan struct{})
	go func() {
		defer close(heard)
		io.Copy(process.Lines(func(line []byte) { hear(string(line)) }), reader)
	}()
	command.Stdout, command.Stderr = both, both
	err = command.Run(ctx)
	both.Close()
	reader.SetReadDeadline(time.Now().Add(5 * time.Second)) // something that a script started may hold the pipe
	<-heard
	return err
}
