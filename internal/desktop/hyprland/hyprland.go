// Package hyprland changes the running compositor over its own socket. Every
// request is a fixed text with, at most, a checked number or enumeration in it.
package hyprland

import (
	"context"
	"fmt"

	"reeve/internal/core/action"
	"reeve/internal/desktop/session"
)

// Prepare finds the compositor and reads what the action would change.
func Prepare(ctx context.Context, a action.Hyprland) (*session.Task, error) {
	if err := action.Validate(a); err != nil { // its values go into Lua
		return nil, err
	}
	failed := func(err error) error { return fmt.Errorf("cannot change Hyprland: %w", err) }
	c, err := connect(ctx, session.Find(ctx))
	if err != nil {
		return nil, failed(err)
	}
	task := c.dispatchTask(a)
	if a.Setting != "" {
		if task, err = c.settingTask(ctx, a); err != nil {
			return nil, failed(err)
		}
	}
	task.Lines = append(task.Lines, "It lasts until you log out, at most. Your configuration file is not changed.")
	do := task.Do
	task.Do = func(ctx context.Context) (string, error) {
		result, err := do(ctx)
		if err != nil {
			return "", failed(err)
		}
		return result, nil
	}
	return task, nil
}
