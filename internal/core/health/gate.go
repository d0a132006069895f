// Package health is the gate that a change must pass, and the facts that it reads.
package health

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/host"
	"reeve/internal/core/host/systemd"
)

// A Gate compares the machine's services with how they were before a change.
type Gate struct{}

// Baseline lists the services that run. Without systemd there are none.
func (Gate) Baseline(ctx context.Context) (jsontext.Value, error) {
	var running []string
	if systemd.Running() {
		units, err := systemd.Show(ctx, "*.service")
		if err != nil {
			return nil, err
		}
		for _, unit := range units {
			if unit.Sub == "running" {
				running = append(running, unit.Name)
			}
		}
	}
	return json.Marshal(running)
}

// Check names each service of the baseline that has failed, unless the change concerned it.
func (Gate) Check(ctx context.Context, baseline jsontext.Value, expected host.Facts) (problems []string, err error) {
	var running []string
	if err := json.Unmarshal(baseline, &running); err != nil || len(running) == 0 {
		return nil, err
	}
	units, err := systemd.Show(ctx, running...)
	for _, unit := range units {
		concerned := slices.ContainsFunc(expected.Units, func(c host.UnitChange) bool { return c.Unit == unit.Name })
		if unit.Active == "failed" && !concerned {
			problems = append(problems, unit.Name+" has failed")
		}
	}
	return problems, err
}
