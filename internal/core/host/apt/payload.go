package apt

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"reeve/internal/base/durable"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	stem "reeve/internal/core/stem/apt"
	index "reeve/internal/core/stem/apt/lists"
)

// examine sets Service, SetID and Grants from the archives themselves, and takes back a NoReboot that they belie.
func examine(ctx context.Context, facts *host.Facts, moves []stem.Move) error {
	db := &stem.Database{}
	if len(facts.Upgrade) > 0 {
		var err error
		if db, err = stem.ReadDatabase(); err != nil {
			return err
		}
	}
	var boots atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, lines := range [][]host.Package{facts.Add, facts.Upgrade} {
		for i := range lines {
			line := &lines[i]
			if at := slices.IndexFunc(moves, func(m stem.Move) bool { return m.ID == line.Name }); at >= 0 {
				group.Go(func() error {
					load, err := brings(ctx, moves[at].To.Intact(), db.Installed[line.Name])
					moves[at].Covers = load.covers
					if load.describe(line); load.boots() {
						boots.Store(true)
					}
					return err
				})
			}
		}
	}
	err := group.Wait()
	facts.NoReboot = facts.NoReboot && !boots.Load()
	return err
}

// A payload is what a package brings that matters beyond its own use.
type payload struct {
	service, setID bool
	covers         bool // it may overwrite a file that is not the package's
	traits         []lists.Trait
}

func (c payload) boots() bool { return slices.Contains(c.traits, lists.Boot) }

func (c payload) describe(line *host.Package) {
	line.Service, line.SetID, line.Grants = c.service, c.setID, nil
	for _, trait := range slices.Compact(slices.Sorted(slices.Values(c.traits))) {
		if trait != lists.Boot {
			line.Grants = append(line.Grants, host.Grant(trait))
		}
	}
}

// A forecast is what the sources' Contents say of the packages whose archives are yet to come.
type forecast struct {
	services map[string]bool
	traits   map[string][]lists.Trait
	blind    bool // there are no Contents
}

func (f forecast) blank() bool { return len(f.services)+len(f.traits) == 0 }

// forecast reads what is known from Contents. With fetch, it fetches them if nobody has tried to within a day.
func (b *backend) forecast(ctx context.Context, fetch bool, report host.Report) forecast {
	read := func(dir string) (f forecast) {
		f.services, _ = lists.Services(dir)
		f.traits, _ = lists.Traits(dir)
		return f
	}
	own := lists.Dir(b.cacheDir)
	for _, dir := range []string{own, lists.Dir(layout.Cache)} {
		if f := read(dir); !f.blank() {
			return f
		}
	}
	attempt := durable.Modified(own + ".conf") // each Refresh writes it
	if fetch && stale(attempt, 24*time.Hour) && !index.Declined() {
		b.refreshOwn(ctx, report) // without Contents, Stage finds the same in the archives
	}
	f := read(own)
	files, _ := lists.Find(own)
	f.blind = f.blank() && !slices.ContainsFunc(files, func(file lists.File) bool { return file.Kind == lists.Contents })
	return f
}

// of returns what a version is expected to bring that the installed one, if any, does not.
func (f forecast) of(entry, installed *stem.Package) payload {
	load := payload{traits: slices.Clone(f.traits[entry.Name])}
	if installed == nil {
		// Without Contents, the mark that Debian's tools leave on a package with a service has to do.
		load.service = f.services[entry.Name] || len(f.services) == 0 && mentions(entry.Depends, "init-system-helpers")
	} else if len(load.traits) > 0 {
		for _, file := range installed.Files() {
			if had := lists.TraitAt(file); had != "" && had != lists.Boot && !isDir(file) {
				load.traits = slices.DeleteFunc(load.traits, func(t lists.Trait) bool { return t == had })
			}
		}
	}
	return load
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// brings returns what an archive holds that the installed version, if any, does not.
func brings(ctx context.Context, archive string, installed *stem.Package) (payload, error) {
	add, load := tally(installed)
	err := stem.Walk(ctx, archive, add)
	return *load, err
}

// tally returns a function that adds one file of an archive to a payload.
func tally(installed *stem.Package) (add func(name string, mode os.FileMode), load *payload) {
	var had []string
	owned := set{} // without /usr, to which packages move their files from /lib
	if installed != nil {
		files := installed.Files()
		had = units(files)
		for _, file := range files {
			owned[strings.TrimPrefix(file, "/usr")] = true
		}
	}
	covers := stem.Covering(installed)
	load = &payload{}
	return func(name string, mode os.FileMode) {
		load.covers = load.covers || covers(name, mode)
		if unit := lists.UnitAt(name); unit != "" && !slices.Contains(had, unit) {
			load.service = true
		}
		if trait := lists.TraitAt(name); trait != "" && !mode.IsDir() && !owned[strings.TrimPrefix(name, "/usr")] {
			load.traits = append(load.traits, trait)
		}
		if bits := mode & (os.ModeSetuid | os.ModeSetgid); bits != 0 && !mode.IsDir() {
			now, err := os.Stat(name)
			load.setID = load.setID || installed == nil || err != nil || now.Mode()&bits != bits
		}
	}, load
}

func units(files []string) (names []string) {
	for _, file := range files {
		if unit := lists.UnitAt(file); unit != "" && !slices.Contains(names, unit) {
			names = append(names, unit)
		}
	}
	return names
}

// readControl returns the entry of the package in an archive.
func readControl(ctx context.Context, archive string) (*stem.Package, error) {
	// --field would unpack with tar, whose chown the installed keeper may not call.
	out, err := process.Command{Program: "dpkg-deb", Args: []string{"--ctrl-tarfile", archive}, MaxOutput: 64 << 20}.Output(ctx)
	var control []byte
	members := tar.NewReader(bytes.NewReader(out))
	for header, end := members.Next(); end == nil; header, end = members.Next() {
		if strings.TrimPrefix(header.Name, "./") == "control" {
			control, _ = io.ReadAll(members)
		}
	}
	all, parseErr := stem.ParsePackages(control)
	if err = errors.Join(err, parseErr); err == nil && len(all) != 1 {
		err = errors.New("it holds no package")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", archive, err)
	}
	return all[0], nil
}
