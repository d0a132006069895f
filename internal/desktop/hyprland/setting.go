package hyprland

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/desktop/session"
)

// options returns Hyprland's names for a setting.
func options(setting action.Setting) []string {
	return map[action.Setting][]string{
		"gaps-in":          {"general:gaps_in"},
		"gaps-out":         {"general:gaps_out"},
		"border":           {"general:border_size"},
		"layout":           {"general:layout"},
		"rounding":         {"decoration:rounding"},
		"blur":             {"decoration:blur:enabled"},
		"active-opacity":   {"decoration:active_opacity"},
		"inactive-opacity": {"decoration:inactive_opacity"},
		"animations":       {"animations:enabled"},
		"natural-scroll":   {"input:touchpad:natural_scroll", "input:natural_scroll"},
	}[setting]
}

func (c compositor) settingTask(ctx context.Context, a action.Hyprland) (*session.Task, error) {
	want := text(a.Value)
	_, isSwitch := a.Value.(bool)
	var lines []string
	for _, option := range options(a.Setting) {
		have, err := c.get(ctx, option, isSwitch)
		if err != nil {
			return nil, err
		}
		lines = append(lines, fmt.Sprintf("%s  %s → %s", option, have, want))
	}
	return &session.Task{
		Title: fmt.Sprintf("Set Hyprland's %s to %s", a.Setting, want),
		Lines: lines,
		Do: func(ctx context.Context) (string, error) {
			for _, option := range options(a.Setting) {
				if err := c.order(ctx, "keyword "+option+" "+want, "eval hl.config("+luaTable(option, a.Value)+")"); err != nil {
					return "", err
				}
				if have, err := c.get(ctx, option, isSwitch); err != nil {
					return "", err
				} else if have != want {
					return "", fmt.Errorf("%s is %s, not %s", option, have, want)
				}
			}
			return fmt.Sprintf("Hyprland's %s is %s until you log out or its configuration reloads.", a.Setting, want), nil
		},
	}, nil
}

// text writes a value as both configuration languages read it. Hyprland keeps
// single precision, so numbers, which are never negative, are rounded to what
// reads back unchanged.
func text(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(math.Abs(math.Round(number*1e4))/1e4, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// luaTable turns a:b and 1 into { a = { b = 1 } }.
func luaTable(option string, value any) string {
	table := text(value)
	if _, ok := value.(string); ok {
		table = strconv.Quote(table)
	}
	for _, key := range slices.Backward(strings.Split(option, ":")) {
		table = "{ " + key + " = " + table + " }"
	}
	return table
}

// get reads an option, in the form of text. With hyprlang a switch is an int
// and gaps are custom; with Lua they are bool and css.
func (c compositor) get(ctx context.Context, option string, isSwitch bool) (string, error) {
	var reply map[string]any
	if err := c.query(ctx, "getoption "+option, &reply); err != nil {
		return "", err
	}
	value := cmp.Or(reply["int"], reply["bool"], reply["float"], reply["str"], reply["custom"], reply["css"])
	switch v := value.(type) {
	case float64:
		if isSwitch {
			value = v != 0
		}
	case string: // Four equal gaps are one.
		if sides := strings.Fields(v); len(slices.Compact(sides)) == 1 {
			value = sides[0]
		}
	case nil:
		return "", fmt.Errorf("it gave no value for %s", option)
	}
	return plain.Clip(text(value), 40), nil
}
