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
	"time"

	"golang.org/x/sync/errgroup"

	"reeve/internal/core/host"
	"reeve/internal/core/host/apt/lists"
	"reeve/internal/core/process"
)

// examine sets Service and SetID from the archives themselves.
func examine(ctx context.Context, facts *host.Facts, moves []move) error {
	db := &database{}
	if len(facts.Upgrade) > 0 {
		var err error
		if db, err = readDatabase(); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, lines := range [][]host.Package{facts.Add, facts.Upgrade} {
		for i := range lines {
			line := &lines[i]
			if at := slices.IndexFunc(moves, func(m move) bool { return m.ID == line.Name }); at >= 0 {
				group.Go(func() error {
					load, err := brings(ctx, moves[at].To.intact(), db.installed[line.Name])
					line.Service, line.SetID = load.service, load.setID
					return err
				})
			}
		}
	}
	return group.Wait()
}

// A cargo says whether a package has a service, and a set-ID program.
type cargo struct{ service, setID bool }

// brings returns what an archive holds that the installed version, if any, does not.
func brings(ctx context.Context, archive string, installed *pkg) (load cargo, err error) {
	var had []string
	if installed != nil {
		had = units(installed.files())
	}
	err = walk(ctx, archive, func(name string, mode os.FileMode) {
		if unit := lists.UnitAt(name); unit != "" && !slices.Contains(had, unit) {
			load.service = true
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
