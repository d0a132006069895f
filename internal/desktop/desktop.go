// Package desktop carries out the actions that change a person's session and
// not the system. They run as the person, under the person's own
// authorization, and no rollback covers them.
package desktop

import (
	"context"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/desktop/bluetooth"
	"reeve/internal/desktop/calendar"
	"reeve/internal/desktop/hyprland"
	"reeve/internal/desktop/session"
	"reeve/internal/desktop/wifi"
)

type (
	// A Person answers a task's questions, through a terminal or a window.
	Person = session.Person
	// A Task is a desktop action that is ready to be reviewed and done.
	Task = session.Task
)

// Prepare resolves an action against the running desktop and changes nothing.
// The process must already run as the person. The caller shows the task's
// review, calls Do at most once if it is accepted, and always calls Close.
//
// Where the service or desktop is absent, the error has the code
// session.Absent. No error or result names a device's address, or a network or
// device other than the one asked for.
func Prepare(ctx context.Context, a action.Action, person Person) (task *Task, err error) {
	if err := action.Validate(a); err != nil {
		return nil, err
	}
	switch a := a.(type) {
	case action.WiFi:
		task, err = wifi.Prepare(ctx, a, person)
	case action.Bluetooth:
		task, err = bluetooth.Prepare(ctx, a, person)
	case action.Hyprland:
		task, err = hyprland.Prepare(ctx, a)
	case action.Calendar:
		task, err = calendar.Prepare(ctx, a, person)
	default:
		err = fault.Usage("%s is not a desktop action", a.Kind())
	}
	if err != nil {
		return nil, err
	}
	task.Lines = append(task.Lines, "System rollback and `reeve undo` do not cover this.")
	do := task.Do
	task.Do = func(ctx context.Context) (string, error) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		// Half a pairing or half a profile is worse than either end. Each step has its own time limit.
		return do(context.WithoutCancel(ctx))
	}
	if task.Close == nil {
		task.Close = func() {}
	}
	return task, nil
}
