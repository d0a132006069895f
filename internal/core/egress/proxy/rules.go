package proxy

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/fault"
	"reeve/internal/core/egress"
	"reeve/internal/core/egress/ledger"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/core/secret"
)

// rules are the owner's, as they stand at the start of one exchange.
type rules struct {
	budget  int64
	secrets *secret.Set
}

// A grant is the class of a route's data, and whether the person agreed to it.
type grant struct {
	class   policy.Class
	consent bool
}

// admit decides whether size bytes may start on their way. What cannot be read
// stops a cloud.
func (s *Server) admit(cloud bool, g grant, size int64) (rules, error) {
	p, err := policyfile.Load(s.files.Policy)
	if err != nil {
		return rules{}, err
	}
	r := rules{budget: p.Budgets.EgressMiBPerDay << 20}
	r.secrets, err = s.files.Secrets.Load()
	if !cloud {
		r.secrets = cmp.Or(r.secrets, new(secret.Set))
		return r, nil
	}
	if gap := s.airgap(); gap != nil {
		return rules{}, gap
	} else if err != nil {
		unread := fault.From(err)
		return rules{}, fault.Refused("nothing goes to a cloud unchecked: %w", err).WithCode(egress.CodeSecret).Then("%s", unread.Remedy)
	} else if err := g.check(p); err != nil {
		return rules{}, err
	}
	return r, r.explain(s.ledger.Room(r.budget, max(size, 1)))
}

func (g grant) check(p policy.Policy) error {
	if !g.consent && !slices.Contains(p.CloudClasses, g.class) {
		return fault.Refused("cannot send %s data to a cloud without your consent", g.class).WithCode(egress.CodeClass).
			Then("Use a local model, or have the owner add %q to cloud_classes in the policy.", g.class)
	}
	return nil
}

func (s *Server) airgap() error {
	on, err := s.files.Airgap.On()
	switch {
	case err != nil:
		return fault.Refused("nothing goes to a cloud: %w", err).WithCode(egress.CodeAirgap).
			Then("Every account must be able to enter the folder that holds it.")
	case on:
		return fault.Refused("cannot use a cloud: the airgap is on").WithCode(egress.CodeAirgap).
			Then("Local models still work. The owner can lower it with `reeve airgap off`.")
	}
	return nil
}

// explain turns the ledger's word on the budget into a fault.
func (r rules) explain(err error) error {
	if !errors.Is(err, ledger.ErrBudget) {
		return err
	}
	return fault.Refused("cannot use a cloud: this would pass the budget of %s a day", humanize.IBytes(uint64(r.budget))).
		WithCode(egress.CodeBudget).
		Then("Bytes stop counting after 24 hours; see `reeve ledger`. The owner can raise egress_mib_per_day in the policy.")
}

func (s *Server) status() (status egress.Status) {
	p, policyErr := policyfile.Load(s.files.Policy)
	_, secretsErr := s.files.Secrets.Load()
	var airgapErr, ledgerErr error
	status.Budget = p.Budgets.EgressMiBPerDay << 20
	status.Airgap, airgapErr = s.files.Airgap.On()
	status.Spent, ledgerErr = s.ledger.Spent()
	if err := cmp.Or(ledgerErr, policyErr, airgapErr, secretsErr); err != nil {
		status.Stopped = err.Error()
	}
	return status
}
