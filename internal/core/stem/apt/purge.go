package apt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/systemd"
)

// Purge is the operation that deletes what the packages that the last change
// removed have left behind, as far as that loses nothing. No purge script runs
// on the machine: it is rehearsed, and the stem carries out the part of its
// difference that concerns the package's own files. Its result is a operation.Effects.
type Purge struct {
	Packages []string `json:"packages"`
}

func (*Purge) Name() string { return "apt.purge" }

func (p *Purge) Validate() error {
	if len(p.Packages) > maxWork {
		return errors.New("it names too many packages")
	}
	return CheckAll(p.Packages, CheckID)
}

func (p *Purge) Perform(ctx context.Context, _ operation.Report) (any, error) {
	locked, err := lock(ctx, 10*time.Minute)
	if err != nil {
		return nil, err
	}
	defer locked.Close()
	return purgeUnused(context.WithoutCancel(ctx), lastBegun(), p.Packages)
}

// purgeUnused adds what it deletes to the snapshot of that change.
func purgeUnused(ctx context.Context, change string, ids []string) (effects operation.Effects, err error) {
	db, err := ReadDatabase()
	if err != nil {
		return effects, err
	}
	l, err := ReadLedger()
	if err != nil {
		return effects, err
	}
	var purged, kept []string
	var units bool
	for _, id := range ids {
		if db.Residue[id] == nil {
			continue
		}
		s, err := l.planPurge(ctx, db.Residue[id])
		if err == nil {
			err = addToSnapshot(change, s.saved)
		}
		if err != nil {
			effects.Notes = append(effects.Notes, fmt.Sprintf("The configuration of %s stays, because %v.", id, err))
			continue
		}
		for path, it := range s.saved {
			units = units || concernsUnits(path)
			if !it.folder() && !slices.Contains(purged, id) {
				purged, effects.Saved = append(purged, id), true
			}
		}
		kept = append(kept, s.kept...)
		if err := s.carryOut(ctx); err != nil {
			effects.Notes = append(effects.Notes, fmt.Sprintf("The configuration of %s is only partly deleted: %v.", id, err))
		}
	}
	if len(purged) > 0 {
		effects.Notes = append(effects.Notes, fmt.Sprintf("The untouched configuration of %s was saved, and then deleted.", some(purged)))
	}
	if slices.Sort(kept); len(kept) > 0 {
		effects.Notes = append(effects.Notes, fmt.Sprintf("Kept, though a purge would have deleted it: %s.", SomePaths(slices.Compact(kept))))
	}
	if units {
		reloadUnits(ctx)
	}
	if db, err = ReadDatabase(); err == nil && db.awaitsTriggers() {
		err = dpkg(ctx, []string{"--pending"}, "--triggers-only")
	}
	return effects, err
}

func concernsUnits(path string) bool {
	return under(path, "/etc/systemd") || under(path, "/etc/init.d")
}

func reloadUnits(ctx context.Context) {
	if systemd.Running() {
		process.Command{Program: "systemctl", Args: []string{"daemon-reload"}}.Run(ctx)
	}
}

// A sweep is the part of a purge that loses nothing.
type sweep struct {
	write  items
	delete []string // parents first
	saved  items    // what those two replace, but for the packaging tools' books
	kept   []string // files that the purge would have deleted too
	bytes  int64    // of saved
	plain  string   // the package, if it has no script and dpkg itself is to purge it
}

// planPurge fails, with a clause, where the package's configuration is to stay whole.
func (l *Ledger) planPurge(ctx context.Context, p *Package) (*sweep, error) {
	if l.installOf(p.ID) == nil {
		return nil, errors.New("reeve has no record of what its install made")
	}
	name := p.Name + ":" + p.Arch
	if LookAt(p.Info("postrm")) == nil {
		if s := l.scriptless(p); s != nil {
			s.plain = name
			return s, nil
		}
	}
	diff, err := rehearse(ctx, nil, "--purge", name)
	if err != nil {
		return nil, err
	}
	s := &sweep{write: items{}, saved: items{}}
	if err := diff.eachDeleted(func(path string, it *item) error { return l.judgeDeletion(s, p.ID, path, it) }); err != nil {
		return nil, err
	}
	for _, path := range sorted(diff.written) {
		if err := l.judgeWrite(s, p.ID, path, diff.written[path]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// scriptless returns the sweep of a package that dpkg alone purges, if all that
// dpkg deletes is the package's own: its conffiles, and their backups.
func (l *Ledger) scriptless(p *Package) *sweep {
	s := &sweep{saved: items{}}
	for _, conffile := range sorted(p.Configuration()) {
		dir, base := filepath.Split(conffile)
		names, _ := namesIn(dir)
		for name := range names {
			rest, alike := strings.CutPrefix(strings.TrimPrefix(name, "#"), base)
			if !alike || rest != "" && rest != ".bak" && !strings.HasPrefix(rest, ".dpkg-") && !strings.ContainsAny(rest, "~%#") {
				continue
			}
			path := dir + name
			if it := ReadItem(path, maxSaved); it != nil && !(l.owns(p.ID, path, it) && s.save(path)) {
				return nil
			}
		}
	}
	return s
}

func (s *sweep) save(path string) bool {
	it := ReadItem(path, maxSaved-s.bytes)
	if it == nil || it.Unread {
		return false
	}
	// The link by which a removal masks a unit is nothing to bring back.
	if s.bytes += int64(len(it.data)); !it.link() || string(it.data) != os.DevNull {
		s.saved[path] = it
	}
	return true
}

func (l *Ledger) judgeDeletion(s *sweep, id, path string, it *item) error {
	place := PlaceOf(path)
	if place == ConfigurationPlace {
		if it = ReadItem(path, maxSaved); it == nil {
			return nil
		}
	}
	switch {
	case place == registerPlace, l.owns(id, path, it) && s.save(path):
		s.delete = append(s.delete, path)
	case it.folder() || place == accountsPlace:
	case l.touched(id, path, it) && (place == ConfigurationPlace || place == dataPlace && it.size > 0 && !it.link()):
		// The package is in use, and what is kept of it is no good without the rest.
		return fmt.Errorf("a purge would delete %s, which has changed or appeared since the install", SomePaths([]string{path}))
	default:
		s.kept = append(s.kept, path)
	}
	return nil
}

func (l *Ledger) judgeWrite(s *sweep, id, path string, next *item) error {
	place, now := PlaceOf(path), ReadItem(path, maxSaved)
	r, replaced := l.installOf(id).Replaced[path]
	switch {
	case place == accountsPlace || path == OuterLock || path == InnerLock || now.folder() || next.Unread:
	case place == registerPlace, now == nil && place != logPlace:
		s.write[path] = next
	case now == nil || place == logPlace || place == derivedPlace || replaced && r.Was == now.Sum() || bytes.Equal(now.data, next.data):
	case (l.owns(id, path, now) || replaced && r.Left == now.Sum()) && s.save(path):
		s.write[path] = next
	default:
		return fmt.Errorf("a purge would rewrite %s, which is not the package's alone", SomePaths([]string{path}))
	}
	return nil
}

// carryOut leaves a package that can be purged again if it is cut short: dpkg's books come last.
func (s *sweep) carryOut(ctx context.Context) error {
	if s.plain != "" {
		return dpkg(ctx, []string{s.plain}, "--purge")
	}
	for _, books := range []bool{false, true} {
		for _, path := range sorted(s.write) {
			if under(path, DpkgDir) == books {
				if err := put(path, s.write[path], false); err != nil {
					return fmt.Errorf("cannot write %s: %w", plain.Line(path), err)
				}
			}
		}
		for _, path := range slices.Backward(s.delete) {
			if under(path, DpkgDir) == books {
				if err := deleteItem(path); err != nil {
					return fmt.Errorf("cannot delete %s: %w", plain.Line(path), err)
				}
			}
		}
	}
	return nil
}
