package apt

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"reeve/internal/core/durable"
	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/layout"
	"reeve/internal/core/reserve"
)

// apply is the operation that makes a change. Repeated, it finishes one whose
// packages are in place. Its result is a host.Effects.
type apply struct {
	Work work `json:"work"`
}

func (*apply) Name() string      { return "apt.apply" }
func (a *apply) Validate() error { return a.Work.check() }

func (a *apply) Perform(ctx context.Context, report host.Report) (any, error) {
	w := a.Work
	locked, err := lock(ctx, 3*time.Second)
	if err != nil {
		return nil, w.refusal(err)
	}
	defer locked.Close()
	ctx = context.WithoutCancel(ctx)
	db, err := readDatabase()
	if err != nil {
		return nil, w.refusal(err)
	}
	var effects host.Effects
	scripts := set{}
	files, err := w.measureOf(false)
	if err != nil {
		return nil, w.refusal(err)
	}
	if files.resume() {
		effects = files.end()
	}
	if db.sum() == w.Base && db.unfinished(w.Unfinished...) == nil {
		notes, err := w.prepare(db)
		if err != nil {
			return nil, w.refusal(err)
		}
		effects.Notes = append(effects.Notes, notes...)
		scripted(scripts, db, w.Moves)
		if err := w.carryOut(ctx, db, &effects, report); err != nil {
			return nil, err
		}
		if db, err = readDatabase(); err != nil {
			return nil, err
		}
	} else if !db.reached(w.Moves) {
		return nil, w.refusal(fault.Failed("the installed packages have changed since the review").Then("Ask again, for a new review."))
	}
	if err := db.unfinished(w.Unfinished...); err != nil {
		return nil, err
	}
	if rest := db.unsound(); len(rest) > 0 {
		effects.Notes = append(effects.Notes, fmt.Sprintf("dpkg has still not finished with %s.", some(rest)))
	}
	if !db.reached(w.Moves) || db.before(w.Moves).sum() != w.Base {
		return nil, fault.Failed("the installed packages are not those that were reviewed")
	}
	scripted(scripts, db, w.Moves)
	effects.Outside = append(effects.Outside, scriptEffects(scripts)...)
	if err := mark(ctx, db, w.Moves); err != nil {
		return nil, err
	}
	if err := turn(ctx, db, w.Settings, false, report); err != nil {
		return nil, err
	}
	return effects, turn(ctx, db, w.Settings, true, report)
}

// refusal gives the code Untouched to a failure that came before any work,
// unless an earlier attempt has moved a package.
func (w work) refusal(err error) error {
	if db, readErr := readDatabase(); readErr == nil && !db.reached(backwards(w.Moves)) && w.begun() {
		return err
	}
	return fault.From(err).WithCode(host.Untouched)
}

// begun reports whether this is the last change for which prepare succeeded.
func (w work) begun() bool { return lastBegun() == w.ID }

func lastBegun() string {
	id, _ := os.ReadFile(stateDir + "/begun")
	return string(id)
}

// prepare does all that can fail without touching a package.
func (w work) prepare(db *database) (notes []string, err error) {
	var unkept []string
	for _, m := range w.Moves {
		if m.removes() && db.installed[m.ID] != nil {
			if why := vital(db.installed[m.ID], true); why != "" {
				return nil, fault.Refused("cannot remove %s: %s", m.ID, why)
			}
		}
		if m.marks() {
			continue
		}
		if !m.removes() {
			if err := m.To.keep(); err != nil {
				return nil, err
			}
		}
		if !m.adds() && len(w.Delete) == 0 && m.From.keep() != nil && m.From.SHA256 != "" {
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
	if err := room("/usr", w.Grows); err != nil {
		return nil, err
	}
	if err := saveFiles(w, db); err != nil {
		return nil, err
	}
	return notes, durable.Write(stateDir+"/begun", []byte(w.ID), 0o644)
}

func (w work) carryOut(ctx context.Context, db *database, effects *host.Effects, report host.Report) error {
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
	if err := turn(ctx, db, w.Settings, false, report); err != nil {
		return err
	}
	if len(w.Delete) == 0 && slices.ContainsFunc(w.Moves, func(m move) bool { return m.removes() || m.replaces() }) {
		after := snapper(ctx)
		defer func() { effects.Notes = append(effects.Notes, after()...) }()
	}
	removal := !slices.ContainsFunc(w.Moves, func(m move) bool { return m.adds() || m.replaces() })
	if removal && len(w.Unfinished) > 0 { // apt would first try to finish the others, and fail as it did before
		report(host.Progress{Step: "Removing", Percent: -1})
		return discard(ctx, ids(where(w.Moves, move.removes)))
	}
	return transact(ctx, db, w.Moves, either(removal, "Removing", "Installing"), report)
}

// tell adds one step's effects to those of the whole.
func tell(all *host.Effects, more host.Effects) {
	all.Notes, all.Outside, all.Saved = append(all.Notes, more.Notes...), append(all.Outside, more.Outside...), all.Saved || more.Saved
}

// turn makes the flips that go one way. Settings go off before the packages
// move, and on after.
func turn(ctx context.Context, db *database, flips []flip, on bool, report host.Report) error {
	for _, f := range flips {
		if f.On == on {
			if err := f.make(ctx, db, report); err != nil {
				return err
			}
		}
	}
	return nil
}

// reached reports whether each package is wholly at the end of its move.
func (db *database) reached(moves []move) bool {
	return !slices.ContainsFunc(moves, func(m move) bool { return !db.at(m) })
}

func (db *database) at(m move) bool {
	p := db.installed[m.ID]
	return db.version(m.ID) == m.To.Version && (p == nil || p.sound())
}

// before returns the installed versions as they were, had only the moves happened.
func (db *database) before(moves []move) *database {
	was := &database{installed: maps.Clone(db.installed)}
	for _, m := range moves {
		if was.installed[m.ID] = (&pkg{deb: m.From}); m.adds() {
			delete(was.installed, m.ID)
		}
	}
	return was
}

func backwards(moves []move) []move {
	back := make([]move, len(moves))
	for i, m := range moves {
		back[i] = m.reversed()
	}
	return back
}
