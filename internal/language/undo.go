package language

import (
	"strings"
	"time"

	"reeve/internal/core/action"
	"reeve/internal/language/en/since"
	"reeve/internal/language/match"
)

func (r *reader) run(s match.Span, _ clause) filling {
	if !action.IsRun(s.Words()) {
		return filling{}
	}
	return filled(s.Words(), listed)
}

func (r *reader) past(s match.Span, _ clause) filling {
	t, err := since.Read(strings.TrimSuffix(match.Plainly(s.Typed()), "'s"), r.Now)
	if err != nil || t.IsZero() {
		return filling{}
	}
	return filled(t.Format(time.RFC3339), listed)
}

// moved takes only a name: a guess would take back what happened to another package.
func (r *reader) moved(s match.Span, _ clause) filling {
	name := s.Words()
	if _, err := action.ParsePackage(name); err != nil || len(s) != 1 || r.w("undo.never").Is(s[0]) {
		return filling{}
	}
	if c, ok := r.catalogue(); ok {
		if _, listed := c.Lookup(name); listed || r.Installed != nil && r.Installed(name) {
			return filled(name, named)
		}
	}
	return filling{}
}
