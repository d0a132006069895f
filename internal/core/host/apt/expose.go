package apt

import (
	"context"
	"os"

	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/layout"
)

// expose is the operation that puts in the keeper's sight the lists that apt only links to.
type expose struct{}

func (*expose) Name() string    { return "apt.expose" }
func (*expose) Validate() error { return nil }

func (*expose) Perform(context.Context, host.Report) (any, error) {
	return nil, lists.Expose(lists.System, layout.Cache)
}

// exposeLists lets the draft see a file: source in a place that the keeper's sandbox hides, such as a home.
func (d *draft) exposeLists(ctx context.Context) {
	if os.Geteuid() != 0 || !lists.Hidden(lists.System) {
		return
	}
	if err := d.stem.Do(ctx, &expose{}, nil, d.report); err != nil {
		d.warn("The list of a local source could not be read, so its packages are left out: %v.", err)
	}
	d.options = sourced(d.cacheDir)
}
