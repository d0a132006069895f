package request

import (
	"context"
	"fmt"
	"os"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/core/stem/apt"
)

// repairFirst offers a repair where broken packages have stopped a request, and reports whether it was made.
func (s *Session) repairFirst(ctx context.Context, r protocol.Request, stopped error) bool {
	repair := protocol.Request{Action: &action.Box{Action: action.Repair{}}, Words: r.Words}
	if !fault.Has(stopped, apt.CodeInterrupted) && !fault.Has(stopped, apt.CodeUnmet) || r.Principal != policy.Owner ||
		r.Action != nil && r.Action.Kind() == repair.Action.Kind() || !s.front.Interactive() || s.Keeper.Standalone() && os.Geteuid() != 0 {
		return false
	}
	// What was asked for may have unmet dependencies of its own, on a machine that is well.
	if p, err := s.Keeper.Plan(ctx, repair); err != nil || p.Review.Nothing {
		return false
	}
	s.front.Tell(plain.Sentence(fault.From(stopped).Message) + " A repair has to come first.")
	repaired, err := s.Change(ctx, repair, Terms{Doubt: "it was not asked for"})
	if c := repaired.Change; c != nil && err != nil {
		s.front.Tell(plain.Sentence(fault.From(err).Message))
	} else if c != nil {
		s.front.Tell(fmt.Sprintf("Repaired: change %d.", c.ID))
	}
	return err == nil
}
