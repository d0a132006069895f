package hyprland

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/desktop/session"
)

// A view is what has the focus.
type view struct {
	window struct {
		Address   string `json:"address"` // empty where there is no window
		Floating  bool   `json:"floating"`
		Full      any    `json:"fullscreen"` // a mode; a bool in old versions
		Workspace space  `json:"workspace"`
	}
	workspace space
}

type space struct {
	ID int `json:"id"`
}

func (c compositor) look(ctx context.Context) (v view, err error) {
	if err = c.query(ctx, "activewindow", &v.window); err == nil {
		err = c.query(ctx, "activeworkspace", &v.workspace)
	}
	return v, err
}

// A dispatcher is one thing to do, in both of Hyprland's languages.
type dispatcher struct {
	title, result string
	hyprlang, lua string
	needsWindow   bool
	// reached says whether there is nothing to do. Under
	// workspace_back_and_forth, doing it anyway would lead elsewhere.
	reached func(view) bool
	// changed says whether a toggle or a step took effect.
	changed func(before, after view) bool
}

func dispatcherFor(a action.Hyprland) dispatcher {
	n := a.Workspace
	switch {
	case a.Move:
		return dispatcher{
			title: fmt.Sprintf("Move the focused window to workspace %d", n), result: fmt.Sprintf("The window is on workspace %d.", n),
			hyprlang: fmt.Sprintf("movetoworkspace %d", n), lua: fmt.Sprintf("window.move({ workspace = %d })", n),
			needsWindow: true, reached: func(v view) bool { return v.window.Workspace.ID == n },
		}
	case n != 0:
		return dispatcher{
			title: fmt.Sprintf("Go to workspace %d", n), result: fmt.Sprintf("You are on workspace %d.", n),
			hyprlang: fmt.Sprintf("workspace %d", n), lua: fmt.Sprintf("focus({ workspace = %d })", n),
			reached: func(v view) bool { return v.workspace.ID == n },
		}
	case a.Dispatch == "floating":
		return dispatcher{
			title: "Switch the focused window between floating and tiled", result: "Switched between floating and tiled.",
			hyprlang: "togglefloating", lua: `window.float({ action = "toggle" })`,
			needsWindow: true, changed: func(before, after view) bool { return before.window.Floating != after.window.Floating },
		}
	case a.Dispatch == "fullscreen":
		return dispatcher{
			title: "Switch fullscreen for the focused window", result: "Switched fullscreen.",
			hyprlang: "fullscreen 0", lua: `window.fullscreen({ mode = "fullscreen", action = "toggle" })`,
			needsWindow: true, changed: func(before, after view) bool { return fmt.Sprint(before.window.Full) != fmt.Sprint(after.window.Full) },
		}
	}
	direction := strings.TrimPrefix(string(a.Dispatch), "focus-")
	return dispatcher{
		title: "Move the focus " + direction, result: "Moved the focus " + direction + ".",
		hyprlang: fmt.Sprintf("movefocus %.1s", direction), lua: fmt.Sprintf("focus({ direction = %q })", direction),
		changed: func(before, after view) bool {
			return before.window.Address != after.window.Address || before.workspace != after.workspace
		},
	}
}

func (c compositor) dispatchTask(a action.Hyprland) *session.Task {
	d := dispatcherFor(a)
	return &session.Task{Title: d.title, Do: func(ctx context.Context) (string, error) {
		before, err := c.look(ctx)
		switch {
		case err != nil:
			return "", err
		case d.needsWindow && before.window.Address == "":
			return "", errors.New("no window has the focus")
		case d.reached != nil && d.reached(before):
			return d.result, nil
		}
		if err := c.order(ctx, "dispatch "+d.hyprlang, "dispatch hl.dsp."+d.lua); err != nil {
			return "", err
		}
		after, err := c.look(ctx)
		if err != nil {
			return "", err
		} else if d.reached != nil && d.reached(after) || d.changed != nil && d.changed(before, after) {
			return d.result, nil
		}
		return "", errors.New("it accepted the request, but nothing moved")
	}}
}
