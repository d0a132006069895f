package kind

import (
	"fmt"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
)

// systems are whole NixOS systems. What is in one is the owner's configuration's to say, so they have no section.
type systems struct{}

func (systems) Actions() []action.Kind                           { return []action.Kind{action.Rebuild{}.Kind()} }
func (systems) Sections() []string                               { return nil }
func (systems) Root(action.Action) policy.Root                   { return "" }
func (systems) Edit(action.Action, *genome.Genome, Caller) error { return nil }
func (systems) Describe(genome.Difference, Plan) Description     { return Description{} }

func (systems) Judge(genome.Difference, Caller) (policy.Effect, error) { return policy.Effect{}, nil }

func (systems) Word(a action.Action, _ Plan) Wording {
	if number := a.(action.Rebuild).Generation; number > 0 {
		return Wording{Name: fmt.Sprintf("Switch to generation %d", number), Nothing: fmt.Sprintf("Generation %d is running, and is the one that boots.", number)}
	}
	return Wording{Name: "Apply your configuration", Nothing: "The running system is the one that your configuration gives."}
}
