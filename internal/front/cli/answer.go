package cli

import (
	"context"

	"reeve/internal/core/fault"
)

// answer takes words that turned out to be a question.
func (a *app) answer(context.Context, string) error {
	return fault.Usage("that is a question, and answering one takes a model").
		Then("Set one with `reeve provider set`, or see `reeve --help` for what needs none.")
}
