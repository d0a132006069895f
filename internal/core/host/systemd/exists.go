package systemd

import (
	"context"
	"errors"

	"reeve/internal/base/fault"
)

// Exists reports whether a name stands for a unit here, as it would in a plan. Its error says that it could not look.
func Exists(ctx context.Context, name string) (bool, error) {
	if !Running() {
		return false, errors.New("systemd does not manage this machine")
	}
	_, err := choose(ctx, name)
	if fault.Has(err, noSuchUnit) {
		return false, nil
	}
	return err == nil, err
}
