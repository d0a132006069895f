package request

import (
	"strings"
	"testing"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
)

func TestInvariant7NoStandingYesCoversWhatWasNotNamedOrCannotBeHadAgain(t *testing.T) {
	owner := protocol.Request{Principal: policy.Owner}
	for want, amend := range map[string]func(*protocol.Proposal){
		"":                    func(p *protocol.Proposal) { p.Review.Delete = []host.Deletion{{Target: action.Downloads}} },
		"did not name":        func(p *protocol.Proposal) { p.Review.Displaced = []string{"ed"} },
		"also removes ed":     func(p *protocol.Proposal) { p.Review.Drops = []string{"ed"} },
		"cannot be had again": func(p *protocol.Proposal) { p.Review.Delete = []host.Deletion{{Target: action.Generations}} },
	} {
		var p protocol.Proposal
		amend(&p)
		if got := doubt(owner, Terms{}, p); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if doubt(protocol.Request{Principal: policy.Agent}, Terms{}, protocol.Proposal{}) == "" {
		t.Error("a model's choice is beyond doubt")
	}
}
