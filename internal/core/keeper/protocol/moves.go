package protocol

import "reeve/internal/core/host"

// MovesOf returns what the history tells of a plan.
func MovesOf(f host.Facts) *Moves {
	moves := &Moves{Add: f.Add, Remove: f.Remove, Upgrade: f.Upgrade, Irreversible: f.Irreversible}
	for _, s := range f.Settings {
		if s.Name == "timezone" {
			moves.FormerZone = s.From
		}
	}
	return moves
}
