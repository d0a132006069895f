package host

import (
	"context"

	"reeve/internal/core/stem/operation"
)

// What a driver has in common with the operations that it asks for.
type (
	Operation = operation.Operation
	Report    = operation.Report
	Progress  = operation.Progress
	Effects   = operation.Effects
	Stale     = operation.Stale
	Deletion  = operation.Deletion
	Finding   = operation.Finding
	Level     = operation.Level
)

// The levels.
const (
	Good    = operation.Good
	Notice  = operation.Notice
	Problem = operation.Problem
)

// Quiet is the Report for work that nobody watches.
func Quiet(Progress) {}

// A Stem has operations performed, one at a time.
type Stem interface {
	// Do waits for the operation, and decodes its result into result unless
	// that is nil. When ctx ends, the operation's context ends too, and Do still
	// waits. A fault keeps its class, code and remedy.
	Do(ctx context.Context, operation Operation, result any, report Report) error
}
