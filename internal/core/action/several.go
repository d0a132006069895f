package action

import (
	"fmt"
	"slices"
)

// MaxSeveral is the limit on the actions of one review.
const MaxSeveral = 32

// Several is one change made of more than one action, with one review and one undo.
type Several struct {
	Actions []Box `json:"actions"`
}

func (Several) Kind() Kind { return "several" }

func (a Several) check() error {
	if len(a.Actions) < 2 || len(a.Actions) > MaxSeveral {
		return fmt.Errorf("it takes from 2 to %d actions", MaxSeveral)
	}
	// What the first of each pair does to a package, the second would take back.
	opposites := [][2]Kind{{"install", "remove"}, {"upgrade", "remove"}, {"hold", "remove"}, {"hold", "release"}, {"hold", "upgrade"},
		{"reinstall", "remove"}, {"downgrade", "remove"}, {"downgrade", "upgrade"}, {"reinstall", "upgrade"}, {"reinstall", "downgrade"}}
	asked := map[Package][]Kind{}
	for _, part := range a.Actions {
		if err := Validate(part.Action); err != nil {
			return err
		} else if !part.Kind().Combines() {
			return fmt.Errorf("%s is a change of its own", part.Kind())
		}
		for _, p := range PackagesOf(part.Action) {
			asked[p] = append(asked[p], part.Kind())
			for _, pair := range opposites {
				if slices.Contains(asked[p], pair[0]) && slices.Contains(asked[p], pair[1]) {
					return fmt.Errorf("it would both %s and %s %s", pair[0], pair[1], p)
				}
			}
		}
	}
	return nil
}

// Combines reports whether an action of this kind can be one of Several. The
// others have an undo or an end of their own, or need more than the action holds.
func (k Kind) Combines() bool {
	return slices.Contains([]Kind{"install", "remove", "reinstall", "downgrade", "upgrade", "setup", "service", "hold", "release", "source", "set", "port"}, k)
}

// Join returns the one action that stands for all of these, and nil for none.
func Join(actions ...Action) Action {
	switch len(actions) {
	case 0:
		return nil
	case 1:
		return actions[0]
	}
	var several Several
	for _, a := range actions {
		several.Actions = append(several.Actions, Box{a})
	}
	return several
}

// AllPackagesOf returns the packages that an action, or any part of it, names.
func AllPackagesOf(a Action) (packages []Package) {
	for _, part := range Each(a) {
		packages = append(packages, PackagesOf(part)...)
	}
	return packages
}

// Each is the opposite of Join.
func Each(a Action) (actions []Action) {
	several, ok := a.(Several)
	if !ok && a != nil {
		return []Action{a}
	}
	for _, part := range several.Actions {
		actions = append(actions, part.Action)
	}
	return actions
}
