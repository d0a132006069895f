package request

import (
	"context"

	"reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/internal/core/host"
)

// Doctor checks the person's side, and has the keeper check its own, and runs all the machine's checks.
func (s *Session) Doctor(ctx context.Context) []host.Finding {
	finding := func(code string, level host.Level, good string, err error) host.Finding {
		if err == nil {
			return host.Finding{Code: code, Level: host.Good, Message: good}
		}
		f := fault.From(err)
		return host.Finding{Code: code, Level: level, Message: f.Message, Remedy: f.Remedy}
	}
	how := "the service answers"
	if s.Keeper.Standalone() {
		how = "there is no service, so changes need sudo"
	}
	keeper, err := s.Keeper.Doctor(ctx)
	findings := append([]host.Finding{finding("keeper", host.Problem, how, err)}, keeper.Findings...)

	findings = append(findings, s.checkCatalogue(ctx)...)

	settings, err := provider.Load(s.Person)
	model := "the model is " + settings.Model
	if fault.Has(err, provider.Unset) {
		model, err = "no model is set, and everyday requests need none", nil
	}
	return s.withChecks(ctx, append(findings, finding("provider", host.Notice, model, err)))
}
