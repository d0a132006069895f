package ownership

import (
	"context"
	"testing"

	"reeve/internal/base/account"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
)

func TestADirectoryThatDoesNotAnswerCostsNoAccountItsGroups(t *testing.T) {
	for answer, dropped := range map[error]bool{account.ErrUnknown: true, context.DeadlineExceeded: false} {
		g := genome.Genome{Capabilities: map[action.Capability]genome.Grant{"docker": {Accounts: []string{"jo"}}}}
		missing, err := dropStrangers(g, func(string) (account.Account, error) { return account.Account{}, answer })
		if left := g.Capabilities["docker"].Accounts; (err == nil) != dropped || (len(left) == 0) != dropped || len(missing)+len(left) != 1 {
			t.Errorf("%v: %q are missing and %q left, %v", answer, missing, left, err)
		}
	}
}
