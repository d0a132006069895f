// Package change turns a request into a plan of parts, one for each driver that
// has something to do, and walks the parts forwards and back. It knows no kind
// of thing and no host: both are rows of the Machine that it is given.
package change

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// A Machine is one host's table of drivers.
type Machine struct {
	Name string
	// Rows plan in this order, each from the genome as the one before has left it.
	Rows []Row
	// Recast, if set, gives the action by which this host does what was asked, and a sentence that says so.
	Recast func(a action.Action, before genome.Genome) (action.Action, string, error)
	// TakeFile, if set, copies a package that an install will name by its hash.
	TakeFile func(*os.File, action.Hash) error
	// Login tells by which route a process came in, and when its connection was made.
	Login func(ctx context.Context, pid int) (host.Route, time.Time, error)
	// Needs, if set, names the packages that a request needs and has not asked for.
	Needs func(host.Request) []action.Package
	// Trim, if set, brings what the package manager's driver keeps for undos under its caps, and says what that gives up.
	Trim func(ctx context.Context, standing func() ([]host.Past, error)) (notes []string, err error)
}

// A Row says what one driver is for.
type Row struct {
	Name   string // stored with its parts and its record
	Driver host.Driver
	// It is asked about these actions, about a difference in these sections of
	// the genome, about the undo of a change that it had a part in, and about every sync.
	Actions  []action.Kind
	Sections []string
	// Reads, if set, names the rows from which it is given a record in place of its own: the first that has one.
	Reads []string
	// Early has its part activated before the others, and so taken back after them.
	Early bool
	Role  Role
	// Restore, if set, brings back the files that a part deleted or replaced.
	Restore func(context.Context, *host.Plan) (paths []string, err error)
	// Sweep, if set, sees to what a part has left, once the whole plan is rolled back.
	Sweep func(context.Context, *host.Plan) host.Effects
}

// A Role says how a driver bears on the machine.
type Role int

// The roles.
const (
	Acts    Role = iota
	Watches      // it looks after what the parts before it do, and is asked whenever there are any
	Records      // only the genome changes
)

// The kinds of change that are no action, and so none that words or a model could name.
const (
	Sync   action.Kind = "sync"   // its target is a whole genome
	Update action.Kind = "update" // its target is a signed manifest's sources
)

// Packages names the row of the package manager, on every host.
const Packages = "packages"

// Takes reports whether some driver carries out that kind of action.
func (m Machine) Takes(kind action.Kind) bool {
	return slices.ContainsFunc(m.Rows, func(r Row) bool { return slices.Contains(r.Actions, kind) })
}

// A Request is a change to be planned. Its fields are those of host.Request, for all drivers at once.
type Request struct {
	Action        action.Action
	Before, After genome.Genome
	Revision      string
	Unattended    *host.Unattended
	Lacking       []string
	Account       string
	Caller        int
	Memory
	Undoing  *Past
	Standing []Past
}

// A Past is a change that was applied.
type Past struct {
	ID     int
	Title  string
	Action action.Action
	Plan   *Plan
}

// A Plan is a change, worked out.
type Plan struct {
	Facts  host.Facts    // those of all its parts
	Genome genome.Genome // as it will be
	Memory               // likewise
	Parts  []Part
}

// A Part is what one driver has to do.
type Part struct {
	Driver  string         `json:"driver"`
	Facts   host.Facts     `json:"facts,omitzero"`
	Detail  jsontext.Value `json:"detail,omitzero"`
	Watches bool           `json:"watches,omitzero"`
	Early   bool           `json:"early,omitzero"`
}

// Memory is what the drivers keep from one applied change to the next.
type Memory struct {
	Record jsontext.Value            `json:"record,omitzero"` // the package manager's
	Others map[string]jsontext.Value `json:"records,omitempty"`
}

func (m Memory) of(driver string) jsontext.Value {
	if driver == Packages {
		return m.Record
	}
	return m.Others[driver]
}

func (m Memory) with(driver string, record jsontext.Value) Memory {
	others := map[string]jsontext.Value{}
	maps.Copy(others, m.Others)
	if delete(others, driver); driver == Packages {
		m.Record = record
	} else if len(record) > 0 {
		others[driver] = record
	}
	m.Others = others
	return m
}

// View returns a driver's part as that driver made it, or nil.
func (p *Plan) View(driver string) *host.Plan {
	for _, part := range p.Parts {
		if part.Driver == driver {
			return &host.Plan{Facts: part.Facts, Genome: p.Genome, Record: p.of(driver), Detail: part.Detail, Early: part.Early}
		}
	}
	return nil
}

// gather makes the plan's facts from those of its parts.
func (p *Plan) gather() {
	p.Facts = host.Facts{}
	for _, part := range p.Parts {
		p.Facts = p.Facts.And(part.Facts)
	}
}
