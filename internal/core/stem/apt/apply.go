package apt

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/reserve"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/snapper"
)

// Apply is the operation that makes a change. Repeated, it finishes one whose
// packages are in place. Its result is a operation.Effects.
type Apply struct {
	Work Work `json:"work"`
}

func (*Apply) Name() string      { return "apt.apply" }
func (a *Apply) Validate() error { return a.Work.check() }

func (a *Apply) Perform(ctx context.Context, report operation.Report) (any, error) {
	w := a.Work
	locked, err := lock(ctx, 3*time.Second)
	if err != nil {
		return nil, w.refusal(err)
	}
	defer locked.Close()
	ctx = context.WithoutCancel(ctx)
	if err := w.Repair.admit(ctx); err != nil {
		return nil, w.refusal(err)
	}
	db, err := ReadDatabase()
	if err != nil {
		return nil, w.refusal(err)
	}
	var effects operation.Effects
	scripts := set{}
	files, err := w.measureOf(false)
	if err != nil {
		return nil, w.refusal(err)
	}
	if files.resume() {
		effects = files.end()
	}
	if db.Sum() == w.Base && db.Unfinished(w.Unfinished...) == nil {
		notes, err := w.prepare(db)
		if err != nil {
			return nil, w.refusal(err)
		}
		effects.Notes = append(effects.Notes, notes...)
		scripted(scripts, db, w.Moves)
		if err := w.carryOut(ctx, db, &effects, report); err != nil {
			return nil, err
		}
		if db, err = ReadDatabase(); err != nil {
			return nil, err
		}
	} else if !db.reached(w.Moves) {
		return nil, w.refusal(fault.Failed("the installed packages have changed since the review").Then("Ask again, for a new review."))
	}
	if err := db.Unfinished(w.Unfinished...); err != nil {
		return nil, err
	}
	if rest := db.Unsound(); len(rest) > 0 {
		effects.Notes = append(effects.Notes, fmt.Sprintf("dpkg has still not finished with %s.", some(rest)))
	}
	if !db.reached(w.Moves) || db.before(w.Moves).Sum() != w.Base {
		return nil, fault.Failed("the installed packages are not those that were reviewed")
	}
	scripted(scripts, db, w.Moves)
	effects.Outside = append(effects.Outside, scriptEffects(scripts)...)
	if err := mark(ctx, db, w.Moves); err != nil {
		return nil, err
	}
	if err := toggle(ctx, db, w.Settings, false, report); err != nil {
		return nil, err
	}
	return effects, toggle(ctx, db, w.Settings, true, report)
}

// refusal gives the code Untouched to a failure that came before any work,
// unless an earlier attempt has moved a package.
func (w Work) refusal(err error) error {
	if db, readErr := ReadDatabase(); readErr == nil && !db.reached(backwards(w.Moves)) && w.begun() {
		return err
	}
	return fault.From(err).WithCode(operation.Untouched)
}

// begun reports whether this is the last change for which prepare succeeded.
func (w Work) begun() bool { return lastBegun() == w.ID }

func lastBegun() string {
	id, _ := os.ReadFile(stateDir + "/begun")
	return string(id)
}

// prepare does all that can fail without touching a package.
func (w Work) prepare(db *Database) (notes []string, err error) {
	var unkept []string
	for _, m := range w.Moves {
		if m.Removes() && db.Installed[m.ID] != nil {
			if why := Vital(db.Installed[m.ID], true); why != "" {
				return nil, fault.Refused("cannot remove %s: %s", m.ID, why)
			}
		}
		if m.Marks() {
			continue
		}
		if !m.Removes() {
			if err := m.To.keep(); err != nil {
				return nil, err
			}
		}
		if !m.Adds() && len(w.Delete) == 0 && m.From.keep() != nil && m.From.SHA256 != "" {
			unkept = append(unkept, m.ID)
		}
	}
	if len(unkept) > 0 {
		notes = append(notes, fmt.Sprintf("No copy of %s could be kept, so an undo will have to download it.", some(unkept)))
	}
	if err := durable.Mkdir(stateDir, 0o755); err != nil && len(w.Delete) == 0 {
		return nil, err
	}
	if w.Grows < 0 || len(w.Delete) > 0 {
		reserve.In(layout.State).Spend() // this change makes room, and needs a little to do so
	}
	if len(w.Delete) > 0 {
		return notes, nil // a clean must work with no room at all
	}
	if w.Grows >= 0 {
		reserve.In(layout.State).Make()
	}
	if err := Room("/usr", w.Grows); err != nil {
		return nil, err
	}
	if err := saveFiles(w, db); err != nil {
		return nil, err
	}
	return notes, durable.Write(stateDir+"/begun", []byte(w.ID), 0o644)
}

func (w Work) carryOut(ctx context.Context, db *Database, effects *operation.Effects, report operation.Report) error {
	if err := deleteFiles(ctx, w.Delete); err != nil {
		return err
	}
	if files := slices.DeleteFunc(slices.Clone(w.Delete), isPackage); len(files) > 0 {
		effects.Outside = append(effects.Outside, fmt.Sprintf("%d files were deleted for good.", len(files)))
	}
	files, err := w.measureOf(false)
	if err == nil {
		err = files.begin(ctx, db, w.Grows < 0)
	}
	if err != nil && len(w.Delete) == 0 {
		return w.refusal(err)
	} else if err != nil {
		return err
	}
	defer func() { tell(effects, files.end()) }()
	if err := toggle(ctx, db, w.Settings, false, report); err != nil {
		return err
	}
	if len(w.Delete) == 0 && slices.ContainsFunc(w.Moves, func(m Move) bool { return m.Removes() || m.Replaces() }) {
		after := snapper.Begin(ctx)
		defer func() { effects.Notes = append(effects.Notes, after()...) }()
	}
	if w.Repair != nil {
		return w.Repair.carryOut(ctx, db, w, report)
	}
	removal := !slices.ContainsFunc(w.Moves, func(m Move) bool { return m.Adds() || m.Replaces() })
	if removal && len(w.Unfinished) > 0 { // apt would first try to finish the others, and fail as it did before
		report(operation.Progress{Step: "Removing", Percent: -1})
		return discard(ctx, IDs(Where(w.Moves, Move.Removes)))
	}
	return transact(ctx, db, w.Moves, plain.Either(removal, "Removing", "Installing"), report)
}

// tell adds one step's effects to those of the whole.
func tell(all *operation.Effects, more operation.Effects) {
	all.Notes, all.Outside, all.Saved = append(all.Notes, more.Notes...), append(all.Outside, more.Outside...), all.Saved || more.Saved
}

// reached reports whether each package is wholly at the end of its move.
func (db *Database) reached(moves []Move) bool {
	return !slices.ContainsFunc(moves, func(m Move) bool { return !db.at(m) })
}

func (db *Database) at(m Move) bool {
	p := db.Installed[m.ID]
	return db.Version(m.ID) == m.To.Version && (p == nil || p.Sound())
}

// before returns the installed versions as they were, had only the moves happened.
func (db *Database) before(moves []Move) *Database {
	was := &Database{Installed: maps.Clone(db.Installed)}
	for _, m := range moves {
		if was.Installed[m.ID] = (&Package{Deb: m.From}); m.Adds() {
			delete(was.Installed, m.ID)
		}
	}
	return was
}

func backwards(moves []Move) []Move {
	back := make([]Move, len(moves))
	for i, m := range moves {
		back[i] = m.reversed()
	}
	return back
}
