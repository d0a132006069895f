// Package systemd has the drivers of the system's units, and reads their state
// for both hosts and for the health gate. Package stem/systemd controls them.
package systemd

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	stem "reeve/internal/core/stem/systemd"
)

// A Unit is the state of one unit.
type Unit = stem.Unit

// Running reports whether systemd manages this machine.
func Running() bool { return stem.Running() }

// Show returns the state of the units named, in that order, whether or not they exist.
func Show(ctx context.Context, units ...string) ([]Unit, error) { return stem.Show(ctx, units...) }

// Dependents returns the running units that would stop or restart along with unit.
func Dependents(ctx context.Context, unit Unit) ([]Unit, error) { return stem.Dependents(ctx, unit) }

// Log returns the last lines that a unit has logged since a time.
func Log(ctx context.Context, unit string, since time.Time) []string {
	return stem.Log(ctx, unit, since)
}

// List returns the services, sockets, timers, paths, mounts and targets that
// systemd has in memory, which include all that run or have failed.
func List(ctx context.Context) ([]Unit, error) {
	return Show(ctx, "*.service", "*.socket", "*.timer", "*.path", "*.mount", "*.target")
}

// Monotonic reads the clock of systemd's timestamps, which setting the date does not move.
func Monotonic() time.Duration {
	var now unix.Timespec
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}
