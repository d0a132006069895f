package course

import (
	"context"
	"slices"

	"reeve/internal/core/keeper/history"

	"reeve/internal/core/health"
	"reeve/internal/core/keeper/protocol"
)

// Unmended returns what changes have left wrong and still is, with what is
// reported now. It forgets what has been mended, where it may write.
func (k *Course) Unmended(ctx context.Context, reported ...protocol.Trouble) ([]protocol.Trouble, error) {
	k.troubles.Lock()
	defer k.troubles.Unlock()
	stored, err := k.Store.Troubles()
	if err != nil {
		return nil, err
	}
	left := slices.DeleteFunc(slices.Clone(stored), func(t protocol.Trouble) bool {
		return slices.ContainsFunc(reported, func(r protocol.Trouble) bool { return r.Code == t.Code && r.Subject == t.Subject }) ||
			len(k.Gate.Unmended(ctx, []health.Problem{{Code: health.Code(t.Code), Subject: t.Subject}})) == 0
	})
	if left = append(left, reported...); !k.ReadOnly && !slices.Equal(left, stored) {
		k.Store.SetTroubles(left) // a full disk must not hide them
	}
	return left, nil
}

// troublesOf puts the gate's problems down to a change.
func troublesOf(c *history.Entry, problems []health.Problem) (troubles []protocol.Trouble) {
	for _, p := range problems {
		troubles = append(troubles, protocol.Trouble{Change: c.ID, Code: string(p.Code), Subject: p.Subject, Text: p.Text})
	}
	return troubles
}
