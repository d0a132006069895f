package health

import (
	"context"
	"slices"
	"strings"

	"reeve/internal/core/host/systemd"
)

// A Verdict is what the gate saw after a change.
type Verdict struct {
	// Problems are what has gone wrong, beyond what the review led one to expect.
	Problems []Problem
	// Differences are the other ways in which the units did not do as the review said, each a sentence.
	Differences []string
	// Output is the end of the log of each unit that has a problem.
	Output []string
}

// A Problem is one thing that is wrong with the machine.
type Problem struct {
	Code    Code   `json:"code"`
	Subject string `json:"subject,omitempty"` // the unit, socket or obstacle
	Text    string `json:"text"`              // a clause: "nginx.service has stopped"
}

// A Code sorts problems.
type Code string

// The problems.
const (
	UnitDown     Code = "unit"
	NewUnitDown  Code = "new-unit" // one that the change's own packages brought
	NoLogin      Code = "login"
	NoAnswer     Code = "daemon"
	NoRoute      Code = "route"
	NoNameServer Code = "name-server"
	NoUpstream   Code = "upstream" // the network may yet supply one, so it fails no change
)

func (p Problem) fatal() bool { return p.Code != NoUpstream }

// Passed reports whether the change may stay.
func (v Verdict) Passed() bool { return !slices.ContainsFunc(v.Problems, Problem.fatal) }

// Harmless reports whether all that worked before still does. The change's own new units may not.
func (v Verdict) Harmless() bool {
	return !slices.ContainsFunc(v.Problems, func(p Problem) bool { return p.fatal() && p.Code != NewUnitDown })
}

// String joins the problems' clauses.
func (v Verdict) String() string {
	var clauses []string
	for _, p := range v.Problems {
		clauses = append(clauses, p.Text)
	}
	return strings.Join(clauses, "; ")
}

// Unmended implements keeper.Gate. What cannot be looked at counts as still wrong.
func (Gate) Unmended(ctx context.Context, problems []Problem) []Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool {
		switch p.Code {
		case UnitDown, NewUnitDown:
			units, err := systemd.Show(ctx, p.Subject)
			if err != nil || len(units) != 1 {
				return false
			}
			// To remove, mask or disable a unit is to do without it.
			u := units[0]
			return u.Active == "active" && !vacant(u) || u.Load != "loaded" || u.File == "disabled" && u.Active == "inactive" || servesNothing(ctx, u)
		case NoLogin:
			now, err := Obstacles(ctx)
			return err == nil && !slices.Contains(now, p.Subject)
		case NoAnswer:
			return answers(ctx, p.Subject) == nil
		}
		return slices.Contains(root("/").connected(), p.Code)
	})
}

// servesNothing reports whether a unit is a socket whose service has gone, so that it can never be started.
func servesNothing(ctx context.Context, u systemd.Unit) bool {
	if !isSocket(u) {
		return false
	}
	services, _ := systemd.Show(ctx, u.Triggers...)
	return len(services) > 0 && !slices.ContainsFunc(services, func(s systemd.Unit) bool { return s.Load == "loaded" })
}
