package apt

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"reeve/internal/core/durable"
	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/layout"
	"reeve/internal/core/process"
)

// examine sets Service, SetID and Grants from the archives themselves, and takes back a NoReboot that they belie.
func examine(ctx context.Context, facts *host.Facts, moves []move) error {
	db := &database{}
	if len(facts.Upgrade) > 0 {
		var err error
		if db, err = readDatabase(); err != nil {
			return err
		}
	}
	var boots atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, lines := range [][]host.Package{facts.Add, facts.Upgrade} {
		for i := range lines {
			line := &lines[i]
			if at := slices.IndexFunc(moves, func(m move) bool { return m.ID == line.Name }); at >= 0 {
				group.Go(func() error {
					load, err := brings(ctx, moves[at].To.intact(), db.installed[line.Name])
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

// A cargo is what a package brings that matters beyond its own use.
type cargo struct {
	service, setID bool
	covers         bool // it may overwrite a file that is not the package's
	traits         []lists.Trait
}

func (c cargo) boots() bool { return slices.Contains(c.traits, lists.Boot) }

func (c cargo) describe(line *host.Package) {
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
	if fetch && stale(attempt, 24*time.Hour) {
		b.refreshOwn(ctx, report) // without Contents, Stage finds the same in the archives
	}
	return read(own)
}

// of returns what a version is expected to bring that the installed one, if any, does not.
func (f forecast) of(entry, installed *pkg) cargo {
	load := cargo{traits: slices.Clone(f.traits[entry.Name])}
	if installed == nil {
		// Without Contents, the mark that Debian's tools leave on a package with a service has to do.
		load.service = f.services[entry.Name] || len(f.services) == 0 && mentions(entry.depends, "init-system-helpers")
	} else if len(load.traits) > 0 {
		for _, file := range installed.files() {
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
func brings(ctx context.Context, archive string, installed *pkg) (load cargo, err error) {
	var had []string
	owned := set{} // without /usr, to which packages move their files from /lib
	if installed != nil {
		files := installed.files()
		had = units(files)
		for _, file := range files {
			owned[strings.TrimPrefix(file, "/usr")] = true
		}
	}
	covers := covering(installed)
	err = walk(ctx, archive, func(name string, mode os.FileMode) {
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
	})
	return load, err
}

// walk calls each with the absolute path and the mode of every file in an archive.
func walk(ctx context.Context, archive string, each func(name string, mode os.FileMode)) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	child, err := process.Command{Program: "dpkg-deb", Args: []string{"--fsys-tarfile", archive}, Stdout: w, Timeout: time.Hour}.Start(ctx)
	w.Close()
	if err != nil {
		return err
	}
	stream := bufio.NewReaderSize(r, 64<<10)
	files := tar.NewReader(stream)
	header, err := files.Next()
	for ; err == nil; header, err = files.Next() {
		each(path.Join("/", header.Name), header.FileInfo().Mode())
	}
	io.Copy(io.Discard, stream)
	if err = cmp.Or(child.Wait(), err); err != io.EOF {
		return fmt.Errorf("cannot read %s: %w", path.Base(archive), err)
	}
	return nil
}

func units(files []string) (names []string) {
	for _, file := range files {
		if unit := lists.UnitAt(file); unit != "" && !slices.Contains(names, unit) {
			names = append(names, unit)
		}
	}
	return names
}
