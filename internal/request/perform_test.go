package request

import (
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/language"
)

func TestInvariant1OnlyTheParsersExactReadingIsTheOwnersWordBeyondDoubt(t *testing.T) {
	for _, c := range []struct {
		origin    string
		exact     bool
		principal policy.Principal
		doubted   bool
	}{
		{language.Parser, true, policy.Owner, false},
		{language.Parser, false, policy.Owner, true},
		{language.Model, false, policy.Agent, true},
		{language.Model, true, policy.Agent, true},
		{"", true, policy.Agent, true},
	} {
		job, err := JobOf("words", language.Reading{Action: action.Upgrade{}, Origin: c.origin, Exact: c.exact})
		why := doubt(job.Request, job.Terms, protocol.Proposal{})
		if err != nil || job.Principal != c.principal || (why != "") != c.doubted {
			t.Errorf("%+v: got %s, %q, %v", c, job.Principal, why, err)
		}
	}
}
