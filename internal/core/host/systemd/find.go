package systemd

import (
	"context"
	"slices"
	"strings"
)

// Find returns the unit that a name stands for here, as it would in a plan.
func Find(ctx context.Context, name string) (Unit, error) { return choose(ctx, name) }

// Instances returns the units for which one only stands, as postgresql does for postgresql@17-main. It is active whatever becomes of them.
func Instances(ctx context.Context, unit Unit) []Unit {
	if unit.Sub != "exited" || strings.Contains(unit.Name, "@") {
		return nil
	}
	all, _ := Show(ctx, strings.TrimSuffix(unit.Name, ".service")+"@*.service")
	return all
}

// Behind returns the instance that speaks for a unit: the only one, or one that has failed. Otherwise it returns the unit.
func Behind(unit Unit, instances []Unit) Unit {
	if i := slices.IndexFunc(instances, func(u Unit) bool { return u.Active == "failed" || len(instances) == 1 }); i >= 0 {
		return instances[i]
	}
	return unit
}
