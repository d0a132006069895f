package query

import (
	"context"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/egress/airgap"
	"reeve/internal/core/tool/provenance"
)

// Probe is the diagnosis of the network that also sends packets. To ask it is to agree to that, so it is no tool, and no words are read as it.
type Probe struct{}

func (Probe) Deed() string            { return "test the network" }
func (Probe) Label() provenance.Label { return Diagnose{}.Label() }
func (Probe) Check() error            { return nil }

func (Probe) answer(ctx context.Context, a Asker) (View, error) {
	if err := a.mayProbe(); err != nil {
		return View{}, err
	}
	a.probing = true
	return Diagnose{Area: "network"}.answer(ctx, a)
}

func (a Asker) mayProbe() error {
	if a.Audience != Person {
		return fault.Refused("only the person can have packets sent off the machine")
	} else if airgapped() {
		return fault.Refused("cannot test the network: the airgap is on").Then("`reeve airgap off` lowers it.")
	}
	return nil
}

func airgapped() bool {
	on, _ := airgap.In(layout.State).On()
	return on
}

// ProbeQuestion asks for consent to a Probe, where one would tell more than this diagnosis. Otherwise it is empty.
func (v View) ProbeQuestion() string {
	d, _ := v.Value.(Diagnosis)
	if len(d.Untested) == 0 || airgapped() {
		return ""
	}
	return "Test the network, by sending a few packets to " + plain.List(d.Untested) + "?"
}
