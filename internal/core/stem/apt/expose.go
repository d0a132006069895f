package apt

import (
	"context"

	"reeve/internal/base/layout"
	"reeve/internal/core/stem/apt/lists"
	"reeve/internal/core/stem/operation"
)

// Expose is the operation that puts in the keeper's sight the lists that apt only links to.
type Expose struct{}

func (*Expose) Name() string    { return "apt.expose" }
func (*Expose) Validate() error { return nil }

func (*Expose) Perform(context.Context, operation.Report) (any, error) {
	return nil, lists.Expose(lists.System, layout.Cache)
}
