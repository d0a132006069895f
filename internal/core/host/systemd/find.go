package systemd

import (
	"context"
	"slices"
	"strings"
)

// Find returns the unit that a name stands for here, as it would in a plan.
func Find(ctx context.Context, name string) (Unit, error) { return choose(ctx, name) }

// Behind returns the unit itself, unless it only stands for others, as postgresql does for postgresql@17-main, and is active
// whatever becomes of them. Then it returns one of those: one that has failed, if any has.
func Behind(ctx context.Context, unit Unit) Unit {
	if unit.Sub != "exited" || strings.Contains(unit.Name, "@") {
		return unit
	}
	all, _ := Show(ctx, strings.TrimSuffix(unit.Name, ".service")+"@*.service")
	if len(all) == 0 {
		return unit
	}
	return all[max(0, slices.IndexFunc(all, func(u Unit) bool { return u.Active == "failed" }))]
}
