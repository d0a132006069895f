package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/apt"
	"reeve/internal/core/stem/operation"
)

const (
	asideDir     = layout.State + "/apt/aside" // a folder for each vendor. Nothing in it is deleted or overwritten.
	censusFile   = layout.State + "/apt/trusted.json"
	censusFormat = 1
)

// The folders in which a file is trusted for being there, and those of keys that a source has to name.
func trustedDirs() []string { return []string{Etc + "/sources.list.d", Etc + "/trusted.gpg.d"} }
func keyDirs() []string     { return []string{Etc + "/keyrings", "/usr/share/keyrings"} }

func census() (paths []string) {
	for _, dir := range slices.Concat(trustedDirs(), keyDirs()) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ownPrefix) && entry.Name() != archiveFile {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// Census is the operation that notes which files of sources and keys there are, before packages move.
// It serves one Tidy: what appears after that, as during a trial, is not the change's.
type Census struct{}

func (*Census) Name() string    { return "source.census" }
func (*Census) Validate() error { return nil }

func (*Census) Perform(context.Context, operation.Report) (any, error) {
	return nil, cmp.Or(durable.Mkdir(filepath.Dir(censusFile), 0o755), durable.Save(censusFile, censusFormat, census(), 0o600))
}

// Tidy is the operation that follows a move of packages. A vendor's package may have written a source of its own, which
// would be in conflict with reeve's or escape its pin, and a key that vouches for every source. Those are set aside, and the
// pins are brought up to date. Its result is an operation.Effects.
type Tidy struct {
	// Vendor is one whose packages have moved, if there is any.
	Vendor ident.SourceName `json:"vendor,omitempty"`
	// Others are the packages that have moved and are no vendor's. What they ship stays.
	Others []string `json:"others,omitempty"`
}

func (*Tidy) Name() string { return "source.tidy" }

func (t *Tidy) Validate() error {
	return errors.Join(cmp.Or(t.Vendor, "none").Check(), apt.CheckAll(t.Others, apt.CheckID))
}

func (t *Tidy) Perform(ctx context.Context, _ operation.Report) (any, error) {
	var effects operation.Effects
	m, err := Read(layout.Cache)
	if err != nil {
		return nil, err
	}
	before := m.listNames()
	if t.Vendor != "" {
		moved, err := t.takeFresh(m)
		if err != nil {
			return nil, err
		} else if err := cmp.Or(put(censusFile, "", 0), m.Reread()); err != nil {
			return nil, err
		} else if len(moved) > 0 {
			effects.Notes = append(effects.Notes, fmt.Sprintf("The package wrote %s. Only reeve's own source and key are to serve %s, so that is set aside in %s.",
				plain.Line(plain.List(moved)), t.Vendor, filepath.Join(asideDir, string(t.Vendor))))
		}
	}
	for _, v := range m.vendors() { // in a file that was there before
		for _, rival := range m.Rivals(v) {
			err = errors.Join(err, rival.flip(rivalName(v.Name)))
			effects.Notes = append(effects.Notes, fmt.Sprintf("A second entry for %s, in %s, is switched off.", v.Name, plain.Line(rival.File)))
		}
	}
	if err = cmp.Or(err, m.Reread()); err != nil {
		return nil, err
	}
	m.forget(before)
	return effects, m.pin(ctx, apt.Sourced(layout.Cache))
}

func (t *Tidy) takeFresh(m *Machine) (moved []string, err error) {
	var known []string
	if err := durable.Load(censusFile, censusFormat, &known); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	began, ended := dpkgRun(durable.Modified(censusFile))
	fresh := slices.DeleteFunc(sets.Without(census(), known), func(path string) bool {
		var stat unix.Stat_t
		err := unix.Lstat(path, &stat)
		changed := time.Unix(stat.Ctim.Unix())
		return err != nil || changed.Before(began) || changed.After(ended)
	})
	db, err := apt.ReadDatabase()
	if err != nil || len(fresh) == 0 {
		return nil, err
	}
	supplied := m.supplies()[t.Vendor]
	for id, p := range db.Installed {
		other := slices.Contains(t.Others, id)
		if other || slices.Contains(supplied, p.Name) {
			files := p.Files()
			fresh = slices.DeleteFunc(fresh, func(path string) bool {
				return slices.Contains(files, path) && (other || slices.Contains(keyDirs(), filepath.Dir(path)))
			})
		}
	}
	return m.setAside(fresh, filepath.Join(asideDir, string(t.Vendor)))
}

// dpkgRun returns when the first run of dpkg after a time began and ended. One that was cut short is not in the ledger yet,
// and counts until dpkg's last sign of life.
func dpkgRun(after time.Time) (began, ended time.Time) {
	if ledger, err := apt.ReadLedger(); err == nil {
		for _, run := range ledger.Changes {
			if !run.Began.Before(after) && (began.IsZero() || run.Began.Before(began)) {
				began, ended = run.Began, run.Ended
			}
		}
	}
	if began.IsZero() {
		signs := []time.Time{durable.Modified(apt.DpkgDir + "/status"), durable.Modified(apt.DpkgDir + "/updates")}
		return after, slices.MaxFunc(signs, time.Time.Compare)
	}
	return began, ended
}

// placeFor returns a path, with a number after it if a file with other content is there.
func placeFor(path string, data []byte) string {
	place := path
	for n := 2; durable.Exists(place); n++ {
		if old, err := durable.Read(place, maxFile); err == nil && bytes.Equal(old, data) {
			break
		}
		place = fmt.Sprintf("%s.%d", path, n)
	}
	return place
}

// setAside moves files into a folder, apart from the keys of sources that stay.
func (m *Machine) setAside(paths []string, dir string) (moved []string, err error) {
	for _, path := range paths {
		if slices.ContainsFunc(m.owners(), func(e Entry) bool {
			return !slices.Contains(paths, e.File) && strings.Contains(e.Option("Signed-By"), path)
		}) {
			continue
		}
		data, readErr := durable.Read(path, maxFile)
		kept := placeFor(filepath.Join(dir, path), data)
		if readErr == nil {
			readErr = cmp.Or(durable.Mkdir(filepath.Dir(kept), 0o700), durable.Write(kept, data, 0o600))
		}
		if readErr == nil {
			readErr, moved = durable.Remove(path), append(moved, path)
		}
		err = errors.Join(err, readErr)
	}
	return moved, err
}
