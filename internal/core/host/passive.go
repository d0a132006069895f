package host

import "context"

// Passive does nothing at the steps for which most drivers have no work. A
// driver embeds it, and must still say how it plans, activates and rolls back.
type Passive struct{}

func (Passive) Fingerprint(context.Context) (string, error)       { return "", nil }
func (Passive) Stage(context.Context, *Plan, Report) error        { return nil }
func (Passive) Unstage(context.Context, *Plan) error              { return nil }
func (Passive) Settle(context.Context, *Plan) (Effects, error)    { return Effects{}, nil }
func (Passive) Inspect(context.Context, Inquiry) (*Status, error) { return &Status{}, nil }
func (Passive) Check(context.Context) []Finding                   { return nil }

// Recorder is the driver of what is kept only in the genome.
type Recorder struct{ Passive }

func (Recorder) Plan(_ context.Context, r Request, _ Report) (*Plan, error) {
	return &Plan{Genome: r.After}, nil
}
func (Recorder) Activate(context.Context, *Plan, Report) (Effects, error) { return Effects{}, nil }
func (Recorder) Rollback(context.Context, *Plan, Report) (Effects, error) { return Effects{}, nil }
