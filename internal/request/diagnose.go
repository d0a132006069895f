package request

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/core/action"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/policy"
	"reeve/internal/query"
)

// Mend returns the job for a fix that a diagnosis suggests. It is always in doubt, and holds no word of any log.
func Mend(fix action.Action) Job {
	return Job{
		Request: protocol.Request{Action: &action.Box{Action: fix}, Words: "diagnose: " + string(fix.Kind()), Principal: policy.Owner},
		Terms:   Terms{Doubt: "a diagnosis suggested it"},
	}
}

// Unseen is the code of the doctor's entries that say what could not be looked at. They count as no trouble.
const Unseen = "unseen"

// withChecks adds the machine's checks to the findings about reeve itself, and puts what is wrong first.
func (s *Session) withChecks(ctx context.Context, findings []host.Finding) []host.Finding {
	v, err := s.Ask(ctx, query.Person, query.Diagnose{})
	if err != nil {
		return append(findings, host.Finding{Code: "checks", Level: host.Notice, Message: err.Error(), Remedy: "Run `reeve diagnose`."})
	}
	d, own := v.Value.(query.Diagnosis), slices.Clone(findings)
	for _, f := range d.Findings {
		if slices.ContainsFunc(own, func(told host.Finding) bool { return told.Code == f.Code && told.Level != host.Good }) {
			continue
		}
		findings = slices.DeleteFunc(findings, func(told host.Finding) bool { return told.Code == f.Code && told.Level == host.Good })
		message := strings.TrimSuffix(f.Cause, ".")
		if len(f.Evidence) > 0 {
			message += " (" + f.Evidence[0].Origin + ": " + f.Evidence[0].Text + ")"
		}
		findings = append(findings, host.Finding{Code: f.Code, Level: f.Level, Message: message, Remedy: f.Remedy})
	}
	for _, ruled := range d.RuledOut {
		findings = append(findings, host.Finding{Code: ruled.Code, Level: host.Good, Message: "no sign of " + ruled.Text})
	}
	for _, sentence := range d.Unseen {
		findings = append(findings, host.Finding{Code: Unseen, Level: host.Good, Message: sentence})
	}
	order := []host.Level{host.Problem, host.Notice, host.Good}
	slices.SortStableFunc(findings, func(a, b host.Finding) int { return slices.Index(order, a.Level) - slices.Index(order, b.Level) })
	return findings
}
