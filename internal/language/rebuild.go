package language

import (
	"strconv"

	"reeve/internal/core/action"
	"reeve/internal/language/match"
)

// generation declines 0, which in an action stands for the configuration itself.
func (r *reader) generation(s match.Span, _ clause) filling {
	if n, err := strconv.Atoi(s.Words()); err == nil && n > 0 {
		return filled(n, listed)
	}
	return filling{}
}

// inputs takes the names of a flake's inputs as they were typed. Only the keeper can check them.
func (r *reader) inputs(s match.Span, _ clause) filling {
	var names []action.Package
	for _, t := range s {
		if t.Is(", and") {
			continue
		}
		name, err := action.ParsePackage(match.Plainly(t.Text))
		if err != nil || r.w("inputs.never").Is(t) || r.w("line.prose").Is(t) {
			return filling{}
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return filling{}
	}
	return filled(unique(names), free)
}
