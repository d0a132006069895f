package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/reserve"
	"reeve/internal/core/stem/operation"
)

// Restore is the operation that takes a change back, from whatever point it
// had reached. Its result is a operation.Effects.
type Restore struct {
	Work Work `json:"work"`
}

func (*Restore) Name() string      { return "apt.restore" }
func (r *Restore) Validate() error { return r.Work.check() }

func (r *Restore) Perform(ctx context.Context, report operation.Report) (any, error) {
	w := r.Work
	report(operation.Progress{Step: "Rolling back", Percent: -1})
	locked, err := lock(ctx, 30*time.Minute)
	if err != nil {
		return nil, err
	}
	defer locked.Close()
	ctx = context.WithoutCancel(ctx)
	reserve.In(layout.State).Release()
	// A change that was cut short is measured first, while dpkg's files still show when it stopped.
	var effects operation.Effects
	if cut, err := w.measureOf(false); err == nil && cut.resume() {
		effects = cut.end()
	}
	if err := choose(ctx, nil, ""); err != nil {
		return nil, w.byHand(err)
	}
	db, err := ReadDatabase()
	if err != nil {
		return nil, err
	}
	toggles := slices.Clone(w.Settings)
	for i := range toggles {
		toggles[i].On = !toggles[i].On
	}
	back := backwards(w.Moves)
	left := Where(back, func(m Move) bool {
		return !db.at(m) && !m.Marks() && !(slices.Contains(w.Unfinished, m.ID) && db.Version(m.ID) == m.To.Version)
	})
	files, err := w.measureOf(true)
	if err == nil && !files.resume() {
		err = files.begin(ctx, db, true)
	}
	if err != nil {
		return nil, w.byHand(err)
	}
	files.ended = time.Time{}
	scripts := set{}
	if w.begun() {
		scripted(scripts, db, back)
		// A package whose preinst failed has left no trace with dpkg.
		for _, m := range Where(w.Moves, Move.Adds) {
			if db.Installed[m.ID] == nil && (process.Command{Program: "dpkg-deb", Args: []string{"--info", m.To.kept(), "preinst"}}).Run(ctx) == nil {
				scripts[m.ID] = true
			}
		}
	}
	// A setting that will not change must not keep the packages from going back.
	settingsErr := toggle(ctx, db, toggles, false, report)

	var old []Deb
	for _, m := range left {
		if !m.Removes() {
			old = append(old, m.To)
		}
	}
	var stayed []Move
	switch {
	case download(ctx, old, 0, "Rolling back", report) != nil:
		stayed, err = w.goForward(ctx, db)
	case len(w.Unfinished) > 0, w.Repair != nil:
		err = w.goBackToUnfinished(ctx, left)
	default:
		err = goBack(ctx, db, left, db.before(w.Moves).Sum() != w.Base, report)
	}
	tell(&effects, files.end())
	if fault.Has(err, codeNeeded) {
		return nil, err
	} else if err != nil {
		return nil, w.byHand(err)
	}
	if db, err = ReadDatabase(); err != nil {
		return nil, err
	}
	scripted(scripts, db, left)
	// A removal that failed leaves its order behind, for the next apt to carry out.
	doomed := Where(back, func(m Move) bool {
		return db.Installed[m.ID] != nil && db.Installed[m.ID].selection != "install" && !db.Installed[m.ID].Held()
	})
	err = cmp.Or(settingsErr, choose(ctx, db, "install", IDs(doomed)...), mark(ctx, db, back), toggle(ctx, db, toggles, true, report))
	if err != nil {
		return nil, w.byHand(err)
	}
	purged, err := purgeUnused(ctx, w.ID, IDs(Where(back, func(m Move) bool { return m.Removes() && m.Purge })))
	if err != nil {
		return nil, w.byHand(err)
	}
	tell(&effects, purged)
	effects.Outside = append(effects.Outside, scriptEffects(scripts)...)
	for _, id := range w.Unfinished {
		if p := db.Installed[id]; p != nil && !p.Sound() && w.Repair != nil {
			effects.Outside = append(effects.Outside, fmt.Sprintf("dpkg has still not finished with %s. Mend what its script "+
				"complains of and run `reeve repair` again, or give it up with `reeve remove %[1]s`.", id))
		} else if p != nil && !p.Sound() {
			effects.Outside = append(effects.Outside, fmt.Sprintf("%s is half installed, as it was. If its own script keeps it from going, "+
				"mend that script, %s or .postrm, and remove it again.", id, p.Info("prerm")))
		}
	}
	if len(stayed) > 0 {
		if w.Upgrade || slices.ContainsFunc(stayed, Move.Removes) {
			return nil, fault.Failed("the earlier versions can no longer be had, so the change to %s was completed instead", some(IDs(stayed))).
				Then("dpkg is in order, with the new set of packages.")
		}
		effects.Outside = append(effects.Outside, fmt.Sprintf("The new versions of %s stay: the earlier ones can no longer be had.", some(IDs(stayed))))
	}
	if slices.ContainsFunc(w.Delete, func(d operation.Deletion) bool { return !isPackage(d) }) {
		effects.Outside = append(effects.Outside, "Deleted downloads and logs are not brought back.")
	}
	return effects, nil
}

const codeNeeded = "depended-on"

// goBack prefers apt, which knows the safest order but will not work on what
// dpkg left half done. overtaken says that other packages have moved since, as
// during a trial: if apt then refuses, force would break those.
func goBack(ctx context.Context, db *Database, moves []Move, overtaken bool, report operation.Report) error {
	if db.Unfinished() == nil {
		refusal := transact(ctx, db, moves, "Rolling back", report)
		if refusal == nil {
			return nil
		}
		if now, err := ReadDatabase(); overtaken && err == nil && now.Unfinished() == nil && now.Sum() == db.Sum() {
			return fault.Failed("other packages have changed since, and may need the new ones: %w", refusal).WithCode(codeNeeded).
				Then("dpkg is in order, with the new set of packages. To go back, run this, which may remove the others and asks first:\n  sudo apt-get install %s", strings.Join(requests(db, moves), " "))
		}
	}
	var archives []string
	for _, m := range moves {
		if !m.Removes() {
			archives = append(archives, m.To.kept())
		}
	}
	// The old files return first, so that no tool lacks a library while the new
	// packages go; and again after, for those that a new package had taken over.
	// Only the last attempt counts: the first may lack the room that the removal makes.
	added := IDs(Where(moves, Move.Removes))
	if len(added) > 0 {
		unpack(ctx, archives)
	}
	if err := cmp.Or(discard(ctx, added), unpack(ctx, archives), configure(ctx)); err != nil {
		return err
	}
	db, err := ReadDatabase()
	if err == nil && !db.reached(moves) {
		err = errors.New("dpkg did not bring back every package")
	}
	// A dpkg that was stopped while unpacking has no record of the files that it had begun.
	for _, m := range moves {
		if err == nil && !m.Adds() {
			Walk(ctx, m.From.kept(), func(name string, _ os.FileMode) { os.Remove(name + ".dpkg-new") })
		}
	}
	return err
}

// goBackToUnfinished takes back a change that began with half-done packages or unmet dependencies.
// The half-done ones are not configured, which would fail.
func (w Work) goBackToUnfinished(ctx context.Context, moves []Move) error {
	var archives, sound []string
	for _, m := range Where(moves, func(m Move) bool { return !m.Removes() }) {
		if archives = append(archives, m.To.kept()); !slices.Contains(w.Unfinished, m.ID) {
			sound = append(sound, m.To.Name+":"+m.To.Arch)
		}
	}
	return cmp.Or(discard(ctx, IDs(Where(moves, Move.Removes))), unpack(ctx, archives), dpkg(ctx, sound, "--force-depends", "--configure"))
}

// goForward is for when an old version is lost. Half of a set of versions does
// not work, so it completes the change, but for the additions that nothing needs.
// It returns the moves that stay.
func (w Work) goForward(ctx context.Context, db *Database) ([]Move, error) {
	var archives []string
	for _, m := range w.Moves {
		if !m.Removes() && !m.Marks() && !db.at(m) {
			archives = append(archives, m.To.kept())
		}
	}
	removed := IDs(Where(w.Moves, Move.Removes))
	if err := cmp.Or(unpack(ctx, archives), discard(ctx, removed)); err != nil {
		return nil, err
	}
	db, err := ReadDatabase()
	if err != nil {
		return nil, err
	}
	added := set{}
	for _, m := range w.Moves {
		if m.Adds() && len(removed) == 0 && !w.Upgrade {
			added[m.ID] = true
		}
	}
	gone := NewGraph(db.Native, db.Installed).Unneeded(added, nil, func(string, string) bool { return true })
	stayed := Where(w.Moves, func(m Move) bool { return !m.Marks() && !gone[m.ID] })
	if err := cmp.Or(discard(ctx, sorted(gone)), configure(ctx)); err != nil {
		return nil, err
	}
	if db, err = ReadDatabase(); err != nil {
		return nil, err
	}
	return stayed, mark(ctx, db, stayed)
}

func unpack(ctx context.Context, archives []string) error {
	return dpkg(ctx, archives, "--force-depends,conflicts,breaks,overwrite,downgrade", "--unpack")
}

func configure(ctx context.Context) error { return dpkg(ctx, []string{"--pending"}, "--configure") }

// discard removes those of the packages that are installed, even in part.
func discard(ctx context.Context, ids []string) error {
	db, err := ReadDatabase()
	if err != nil {
		return err
	}
	var names []string
	for _, id := range ids {
		if p := db.Installed[id]; p != nil {
			names = append(names, p.Name+":"+p.Arch)
		}
	}
	return dpkg(ctx, names, "--force-depends,remove-reinstreq,remove-protected", "--remove")
}

// byHand gives the commands that finish a rollback which failed.
func (w Work) byHand(err error) error {
	var commands, archives []string
	for _, m := range w.Moves {
		if !m.Adds() && !m.Marks() && m.From.OnDisk() != "" {
			archives = append(archives, m.From.OnDisk())
		}
	}
	if added := IDs(Where(w.Moves, Move.Adds)); len(added) > 0 {
		commands = append(commands, "sudo dpkg --remove --force-remove-reinstreq "+strings.Join(added, " "))
	}
	if len(archives) > 0 {
		commands = append(commands, "sudo dpkg --install "+strings.Join(archives, " "))
	}
	commands = append(commands, "sudo dpkg --configure -a", "sudo apt-get -f install")
	return fault.From(err).Then("Mend the cause, then run these. They remove packages, and reeve saves nothing that their scripts delete:\n  %s",
		strings.Join(commands, "\n  "))
}
