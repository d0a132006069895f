package host

import "reeve/internal/core/genome"

// Unobtainable is the error of a Plan that may succeed without some entries of its genome. A sync then goes on without them.
// An entry that the machine has stays as it is: to leave one out never takes anything away.
type Unobtainable struct {
	Err     error
	Entries map[genome.Key]string // each with its cause
	// Wanted are packages that the machine's own genome wants already. They stay there, and come back in Request.Lacking.
	Wanted map[string]string
}

func (u *Unobtainable) Error() string { return u.Err.Error() }
func (u *Unobtainable) Unwrap() error { return u.Err }

// A Preparer is a Driver whose entries need something of an earlier driver's. It adds that to the genome of a sync.
type Preparer interface {
	Prepare(before genome.Genome, after *genome.Genome)
}
