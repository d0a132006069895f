package systemd

import "context"

// Find returns the unit that a name stands for here, as it would in a plan.
func Find(ctx context.Context, name string) (Unit, error) { return choose(ctx, name) }
