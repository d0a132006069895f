package kind

import (
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
)

// units are systemd's. The genome has only whether they start at boot.
type units struct{}

func (units) Actions() []action.Kind         { return []action.Kind{"service"} }
func (units) Sections() []string             { return []string{"units"} }
func (units) Root(action.Action) policy.Root { return "services" }

// Edit leaves the entry to the driver, which knows the unit's real name.
func (units) Edit(action.Action, *genome.Genome, Caller) error { return nil }

func (units) Word(asked action.Action, _ Plan) Wording {
	a := asked.(action.Service)
	return Wording{Name: plain.Capital(string(a.Verb)) + " " + a.Unit.String()}
}

func (units) Describe(d genome.Difference, _ Plan) Description { return comesOrGoes("setting of", d) }

func (units) Judge(d genome.Difference, _ Caller) (policy.Effect, error) { return granted(d, nil) }
