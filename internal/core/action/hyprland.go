package action

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"reeve/internal/core/ident"
)

// Hyprland changes the running compositor. It has one of three forms: a
// Setting with its Value; a Workspace to go to or, with Move, to send the
// window to; or a Dispatch.
type Hyprland struct {
	Setting   Setting  `json:"setting,omitempty"`
	Value     any      `json:"value,omitzero"` // a bool, a float64 or a layout's name
	Workspace int      `json:"workspace,omitzero"`
	Move      bool     `json:"move,omitzero"`
	Dispatch  Dispatch `json:"dispatch,omitempty"`
}

func (Hyprland) Kind() Kind { return "hyprland" }
func (a Hyprland) check() error {
	setting := a.Setting != "" || a.Value != nil
	workspace := a.Workspace != 0 || a.Move
	dispatch := a.Dispatch != ""
	switch {
	case setting && !workspace && !dispatch:
		return a.Setting.check(a.Value)
	case workspace && !setting && !dispatch:
		if a.Workspace < 1 || a.Workspace > 99 {
			return errors.New("workspaces are numbered from 1 to 99")
		}
		return nil
	case dispatch && !setting && !workspace:
		return ident.CheckEnum("dispatch", a.Dispatch)
	}
	return errors.New("it needs exactly one of a setting, a workspace and a dispatch")
}

// A Setting is one of the Hyprland options that reeve may change.
type Setting string

// Values lists the settings.
func (Setting) Values() []string {
	return []string{"gaps-in", "gaps-out", "border", "rounding", "animations", "blur",
		"active-opacity", "inactive-opacity", "natural-scroll", "layout"}
}

func (s Setting) check(value any) error {
	number, isNumber := value.(float64)
	whole := func(most float64) error {
		if !isNumber || number < 0 || number > most || number != math.Trunc(number) {
			return fmt.Errorf("%s is a whole number from 0 to %v", s, most)
		}
		return nil
	}
	switch s {
	case "gaps-in", "gaps-out", "rounding":
		return whole(100)
	case "border":
		return whole(20)
	case "active-opacity", "inactive-opacity":
		// Windows that cannot be seen could not be used to put the setting right.
		if !isNumber || !(number >= 0.1 && number <= 1) {
			return fmt.Errorf("%s is a number from 0.1 to 1", s)
		}
	case "animations", "blur", "natural-scroll":
		if _, ok := value.(bool); !ok {
			return fmt.Errorf("%s is true or false", s)
		}
	case "layout":
		if name, _ := value.(string); !slices.Contains([]string{"dwindle", "master"}, name) {
			return errors.New("layout is dwindle or master")
		}
	}
	return ident.CheckEnum("setting", s)
}

// A Dispatch is a harmless thing to do with the focused window.
type Dispatch string

// Values lists the dispatches.
func (Dispatch) Values() []string {
	return []string{"focus-left", "focus-right", "focus-up", "focus-down", "floating", "fullscreen"}
}
