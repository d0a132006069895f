package keeper

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"reeve/internal/core/durable"
	"reeve/internal/core/health"
	"reeve/internal/core/keeper/protocol"
)

// unmended returns what changes have left wrong and still is, with what is
// reported now. It forgets what has been mended, where it may write.
func (k *Keeper) unmended(ctx context.Context, reported ...protocol.Trouble) ([]protocol.Trouble, error) {
	k.troubles.Lock()
	defer k.troubles.Unlock()
	path := filepath.Join(k.State, "unmended.json")
	var stored []protocol.Trouble
	if err := durable.Load(path, storeFormat, &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	left := slices.DeleteFunc(slices.Clone(stored), func(t protocol.Trouble) bool {
		return slices.ContainsFunc(reported, func(r protocol.Trouble) bool { return r.Code == t.Code && r.Subject == t.Subject }) ||
			len(k.Gate.Unmended(ctx, []health.Problem{{Code: health.Code(t.Code), Subject: t.Subject}})) == 0
	})
	if left = append(left, reported...); !k.ReadOnly && !slices.Equal(left, stored) {
		k.store.write(path, left) // a full disk must not hide them
	}
	return left, nil
}

// troublesOf puts the gate's problems down to a change.
func troublesOf(c *entry, problems []health.Problem) (troubles []protocol.Trouble) {
	for _, p := range problems {
		troubles = append(troubles, protocol.Trouble{Change: c.ID, Code: string(p.Code), Subject: p.Subject, Text: p.Text})
	}
	return troubles
}
