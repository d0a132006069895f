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

	"reeve/internal/core/fault"
	"reeve/internal/core/host"
	"reeve/internal/core/layout"
	"reeve/internal/core/process"
	"reeve/internal/core/reserve"
)

// restore is the operation that takes a change back, from whatever point it
// had reached. Its result is a host.Effects.
type restore struct {
	Work work `json:"work"`
}

func (*restore) Name() string      { return "apt.restore" }
func (r *restore) Validate() error { return r.Work.check() }

func (r *restore) Perform(ctx context.Context, report host.Report) (any, error) {
	w := r.Work
	report(host.Progress{Step: "Rolling back", Percent: -1})
	locked, err := lock(ctx, 30*time.Minute)
	if err != nil {
		return nil, err
	}
	defer locked.Close()
	ctx = context.WithoutCancel(ctx)
	reserve.In(layout.State).Release()
	// A change that was cut short is measured first, while dpkg's files still show when it stopped.
	var effects host.Effects
	if cut, err := w.measureOf(false); err == nil && cut.resume() {
		effects = cut.end()
	}
	if err := choose(ctx, nil, ""); err != nil {
		return nil, w.byHand(err)
	}
	db, err := readDatabase()
	if err != nil {
		return nil, err
	}
	flips := slices.Clone(w.Settings)
	for i := range flips {
		flips[i].On = !flips[i].On
	}
	back := backwards(w.Moves)
	left := where(back, func(m move) bool {
		return !db.at(m) && !m.marks() && !(slices.Contains(w.Unfinished, m.ID) && db.installed[m.ID] != nil)
	})
	files, err := w.measureOf(true)
	if err == nil && !files.resume() {
		err = files.begin(ctx, db, true)
	}
	if err != nil {
		return nil, err
	}
	files.ended = time.Time{}
	scripts := set{}
	if w.begun() {
		scripted(scripts, db, back)
		// A package whose preinst failed has left no trace with dpkg.
		for _, m := range where(w.Moves, move.adds) {
			if db.installed[m.ID] == nil && (process.Command{Program: "dpkg-deb", Args: []string{"--info", m.To.kept(), "preinst"}}).Run(ctx) == nil {
				scripts[m.ID] = true
			}
		}
	}
	// A setting that will not turn must not keep the packages from going back.
	settingsErr := turn(ctx, db, flips, false, report)

	var old []deb
	for _, m := range left {
		if !m.removes() {
			old = append(old, m.To)
		}
	}
	var stayed []move
	switch {
	case download(ctx, old, 0, "Rolling back", report) != nil:
		stayed, err = w.goForward(ctx, db)
	case len(w.Unfinished) > 0:
		err = w.goBackToUnfinished(ctx, left)
	default:
		err = goBack(ctx, db, left, db.before(w.Moves).sum() != w.Base, report)
	}
	tell(&effects, files.end())
	if fault.Has(err, codeNeeded) {
		return nil, err
	} else if err != nil {
		return nil, w.byHand(err)
	}
	if db, err = readDatabase(); err != nil {
		return nil, err
	}
	scripted(scripts, db, left)
	// A removal that failed leaves its order behind, for the next apt to carry out.
	doomed := where(back, func(m move) bool {
		return db.installed[m.ID] != nil && db.installed[m.ID].selection != "install" && !db.installed[m.ID].held()
	})
	err = cmp.Or(settingsErr, choose(ctx, db, "install", ids(doomed)...), mark(ctx, db, back), turn(ctx, db, flips, true, report))
	if err != nil {
		return nil, w.byHand(err)
	}
	purged, err := purgeUnused(ctx, w.ID, ids(where(back, func(m move) bool { return m.removes() && m.Purge })))
	if err != nil {
		return nil, w.byHand(err)
	}
	tell(&effects, purged)
	effects.Outside = append(effects.Outside, scriptEffects(scripts)...)
	for _, id := range w.Unfinished {
		if p := db.installed[id]; p != nil && !p.sound() {
			effects.Outside = append(effects.Outside, fmt.Sprintf("%s is half installed, as it was. If its own script keeps it from going, "+
				"mend that script, %s or .postrm, and remove it again.", id, p.info("prerm")))
		}
	}
	if len(stayed) > 0 {
		if w.Upgrade || slices.ContainsFunc(stayed, move.removes) {
			return nil, fault.Failed("the earlier versions can no longer be had, so the change to %s was completed instead", some(ids(stayed))).
				Then("dpkg is in order, with the new set of packages.")
		}
		effects.Outside = append(effects.Outside, fmt.Sprintf("The new versions of %s stay: the earlier ones can no longer be had.", some(ids(stayed))))
	}
	if slices.ContainsFunc(w.Delete, func(d host.Deletion) bool { return !isPackage(d) }) {
		effects.Outside = append(effects.Outside, "Deleted downloads and logs are not brought back.")
	}
	return effects, nil
}

const codeNeeded = "depended-on"

// goBack prefers apt, which knows the safest order but will not work on what
// dpkg left half done. overtaken says that other packages have moved since, as
// during a trial: if apt then refuses, force would break those.
func goBack(ctx context.Context, db *database, moves []move, overtaken bool, report host.Report) error {
	if db.unfinished() == nil {
		refusal := transact(ctx, db, moves, "Rolling back", report)
		if refusal == nil {
			return nil
		}
		if now, err := readDatabase(); overtaken && err == nil && now.unfinished() == nil && now.sum() == db.sum() {
			return fault.Failed("other packages have changed since, and may need the new ones: %w", refusal).WithCode(codeNeeded).
				Then("dpkg is in order, with the new set of packages. To go back, run this, which may remove the others and asks first:\n  sudo apt-get install %s", strings.Join(requests(db, moves), " "))
		}
	}
	var archives []string
	for _, m := range moves {
		if !m.removes() {
			archives = append(archives, m.To.kept())
		}
	}
	// The old files return first, so that no tool lacks a library while the new
	// packages go; and again after, for those that a new package had taken over.
	// Only the last attempt counts: the first may lack the room that the removal makes.
	added := ids(where(moves, move.removes))
	if len(added) > 0 {
		unpack(ctx, archives)
	}
	if err := cmp.Or(discard(ctx, added), unpack(ctx, archives), configure(ctx)); err != nil {
		return err
	}
	db, err := readDatabase()
	if err == nil && !db.reached(moves) {
		err = errors.New("dpkg did not bring back every package")
	}
	// A dpkg that was stopped while unpacking has no record of the files that it had begun.
	for _, m := range moves {
		if err == nil && !m.adds() {
			walk(ctx, m.From.kept(), func(name string, _ os.FileMode) { os.Remove(name + ".dpkg-new") })
		}
	}
	return err
}

// goBackToUnfinished takes back a removal that began with half-done packages. Those are not configured, which would fail.
func (w work) goBackToUnfinished(ctx context.Context, moves []move) error {
	var archives, sound []string
	for _, m := range moves {
		if archives = append(archives, m.To.kept()); !slices.Contains(w.Unfinished, m.ID) {
			sound = append(sound, m.To.Name+":"+m.To.Arch)
		}
	}
	return cmp.Or(unpack(ctx, archives), dpkg(ctx, sound, "--force-depends", "--configure"))
}

// goForward is for when an old version is lost. Half of a set of versions does
// not work, so it completes the change, but for the additions that nothing needs.
// It returns the moves that stay.
func (w work) goForward(ctx context.Context, db *database) ([]move, error) {
	var archives []string
	for _, m := range w.Moves {
		if !m.removes() && !m.marks() && !db.at(m) {
			archives = append(archives, m.To.kept())
		}
	}
	removed := ids(where(w.Moves, move.removes))
	if err := cmp.Or(unpack(ctx, archives), discard(ctx, removed)); err != nil {
		return nil, err
	}
	db, err := readDatabase()
	if err != nil {
		return nil, err
	}
	added := set{}
	for _, m := range w.Moves {
		if m.adds() && len(removed) == 0 && !w.Upgrade {
			added[m.ID] = true
		}
	}
	gone := newGraph(db.native, db.installed).unneeded(added, nil, func(string, string) bool { return true })
	stayed := where(w.Moves, func(m move) bool { return !m.marks() && !gone[m.ID] })
	if err := cmp.Or(discard(ctx, sorted(gone)), configure(ctx)); err != nil {
		return nil, err
	}
	if db, err = readDatabase(); err != nil {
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
	db, err := readDatabase()
	if err != nil {
		return err
	}
	var names []string
	for _, id := range ids {
		if p := db.installed[id]; p != nil {
			names = append(names, p.Name+":"+p.Arch)
		}
	}
	return dpkg(ctx, names, "--force-depends,remove-reinstreq,remove-protected", "--remove")
}

// byHand gives the commands that finish a rollback which failed.
func (w work) byHand(err error) error {
	var commands, archives []string
	for _, m := range w.Moves {
		if !m.adds() && !m.marks() && m.From.onDisk() != "" {
			archives = append(archives, m.From.onDisk())
		}
	}
	if added := ids(where(w.Moves, move.adds)); len(added) > 0 {
		commands = append(commands, "sudo dpkg --remove --force-remove-reinstreq "+strings.Join(added, " "))
	}
	if len(archives) > 0 {
		commands = append(commands, "sudo dpkg --install "+strings.Join(archives, " "))
	}
	commands = append(commands, "sudo dpkg --configure -a", "sudo apt-get -f install")
	return fault.From(err).Then("Mend the cause, then run these. They remove packages, and reeve saves nothing that their scripts delete:\n  %s",
		strings.Join(commands, "\n  "))
}
