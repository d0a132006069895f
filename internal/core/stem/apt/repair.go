package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"reeve/internal/core/stem/operation"
)

// A Repair is the part of a Work that finishes what dpkg left half done. It runs beside the Work's moves.
type Repair struct {
	Unpack    []Deb    `json:"unpack,omitempty"`    // again, in the version that dpkg has on record
	Configure []string `json:"configure,omitempty"` // their files are in place
}

func (r *Repair) check() error {
	if r == nil {
		return nil
	} else if len(r.Unpack)+len(r.Configure) > maxWork {
		return fmt.Errorf("a change holds at most %d items of a kind", maxWork)
	}
	return errors.Join(CheckAll(r.Unpack, Deb.check), CheckAll(r.Configure, CheckID))
}

// Archives returns those that a repair needs, beside the moves'.
func (r *Repair) Archives() []Deb {
	if r == nil {
		return nil
	}
	return r.Unpack
}

// Torn reports whether dpkg stopped while it was moving a package's files.
func (p *Package) Torn() bool { return p.flag != "ok" || p.State == "half-installed" }

// Doomed reports whether dpkg has been told to remove a package.
func (p *Package) Doomed() bool { return p.selection == "deinstall" || p.selection == "purge" }

// admit has dpkg record its journal, which changes no package, and checks the archives.
func (r *Repair) admit(ctx context.Context) error {
	if r == nil {
		return nil
	}
	return cmp.Or(CheckAll(r.Unpack, Deb.keep), choose(ctx, nil, ""))
}

// carryOut deals first, by force, with the packages that apt would not touch. apt then makes the
// other moves in their proper order, and dpkg sets up whatever is left.
func (r *Repair) carryOut(ctx context.Context, db *Database, w Work, report operation.Report) error {
	report(operation.Progress{Step: "Repairing", Percent: -1})
	var archives, going, staying []string
	var rest []Move
	for _, deb := range r.Unpack {
		archives, staying = append(archives, deb.kept()), append(staying, db.ID(deb))
	}
	for _, m := range w.Moves {
		switch {
		case m.Marks():
		case !slices.Contains(w.Unfinished, m.ID):
			rest = append(rest, m)
		case m.Removes():
			going = append(going, m.ID)
		default:
			archives = append(archives, m.To.kept())
		}
	}
	// dpkg sets up no package that it has been told to remove.
	staying = slices.DeleteFunc(append(staying, r.Configure...), func(id string) bool { return db.Installed[id] == nil || !db.Installed[id].Doomed() })
	if err := choose(ctx, db, "install", staying...); err != nil {
		return err
	} else if err := discard(ctx, going); err != nil {
		return err
	} else if err := unpack(ctx, archives); err != nil {
		return err
	} else if err := transact(ctx, db, rest, "Repairing", report); err != nil {
		return err
	} else if err := configure(ctx); err != nil {
		return err
	}
	db, err := ReadDatabase()
	if err != nil {
		return err
	}
	return db.Unfinished()
}
