package keeper

import (
	"context"
	"path/filepath"

	"reeve/internal/core/layout"
	"reeve/internal/core/watchdog"
)

func (k *Keeper) socket() string { return filepath.Join(k.Run, filepath.Base(layout.KeeperSocket)) }

// Probe returns nil if the keeper is serving: a call through its own socket is
// accepted and answered, and a cancellation would not be kept waiting. It does
// not wait for a change, however long that takes.
func (k *Keeper) Probe(ctx context.Context) error {
	k.proposals.cancel("", 0)
	return watchdog.Answers(ctx, k.socket())
}
