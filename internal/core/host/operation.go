package host

import "context"

// An Operation is one typed thing that the stem does with root's full rights.
// It is a pointer to a struct that crosses to the stem as JSON, and holds no
// command, script or free path.
type Operation interface {
	// Name is the operation's key in the stem's table, such as "apt.fetch".
	Name() string
	// Validate checks every field. The stem calls it, and trusts no earlier check.
	Validate() error
	// Perform runs in the stem. Its result goes back as JSON. The stem of a
	// keeper that only plans runs as the person, not as root.
	Perform(ctx context.Context, report Report) (result any, err error)
}

// A Stem has operations performed, one at a time.
type Stem interface {
	// Do waits for the operation, and decodes its result into result unless
	// that is nil. When ctx ends, the operation's context ends too, and Do still
	// waits. A fault keeps its class, code and remedy.
	Do(ctx context.Context, operation Operation, result any, report Report) error
}
