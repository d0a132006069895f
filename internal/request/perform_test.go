package request

import (
	"testing"

	"reeve/internal/assist/phrase"
	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

func TestInvariant1OnlyTheParsersExactReadingIsTheOwnersWordBeyondDoubt(t *testing.T) {
	for _, c := range []struct {
		origin    string
		exact     bool
		principal policy.Principal
		doubted   bool
	}{
		{phrase.Parser, true, policy.Owner, false},
		{phrase.Parser, false, policy.Owner, true},
		{phrase.Model, false, policy.Agent, true},
		{phrase.Model, true, policy.Agent, true},
		{"", true, policy.Agent, true},
	} {
		job, err := JobOf("words", phrase.Reading{Action: action.Upgrade{}, Origin: c.origin, Exact: c.exact})
		why := doubt(job.Request, job.Terms, protocol.Proposal{})
		if err != nil || job.Principal != c.principal || (why != "") != c.doubted {
			t.Errorf("%+v: got %s, %q, %v", c, job.Principal, why, err)
		}
	}
}
