package request

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/catalogue"
	"reeve/internal/core/action"
	stem "reeve/internal/core/stem/apt"
)

// A debFile is a package that a request named by its path. It stays open, so that the keeper gets the very file that was read.
type debFile struct {
	*os.File
	name action.Package
	hash action.Hash
}

// debFiles opens the files of one request.
type debFiles struct {
	ctx context.Context
	*Session
}

// debMagic starts every package, as deb(5) has it.
const debMagic = "!<arch>\ndebian-binary"

func (d debFiles) expand(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(d.Person.HomeDir(), rest)
	}
	return path
}

func (d debFiles) Has(path string) bool {
	info, err := os.Stat(d.expand(path))
	if strings.EqualFold(filepath.Ext(path), ".deb") {
		return err == nil || errors.Is(err, fs.ErrPermission)
	} else if err != nil || !info.Mode().IsRegular() || info.Size() < int64(len(debMagic)) {
		return false
	}
	f, err := os.Open(d.expand(path))
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len(debMagic))
	f.ReadAt(start, 0)
	return string(start) == debMagic
}

func (d debFiles) Open(path string) (action.Package, action.Hash, error) {
	if known, opened := d.debs[path]; opened {
		return known.name, known.hash, nil
	}
	f, err := os.OpenFile(d.expand(path), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not hold it up
	deb := debFile{File: f}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if err = deb.read(d.ctx); err != nil {
		f.Close()
	}
	if err != nil {
		failure := fault.From(err).Unchanged()
		failure.Message = fmt.Sprintf("cannot install %s: %s", plain.Clip(path, 200), failure.Message)
		return deb.name, "", failure
	}
	d.debs[path] = deb
	return deb.name, deb.hash, nil
}

func (f *debFile) read(ctx context.Context) error {
	info, err := f.Stat()
	switch _, noDpkg := process.Find("dpkg-deb"); {
	case err != nil:
		return err
	case noDpkg != nil:
		return fault.Failed("this machine does not run Debian's packages").Then("Look for the program with `reeve search`.")
	case !info.Mode().IsRegular():
		return fault.Failed("it is not a plain file, and so not a Debian package")
	case info.Size() > stem.MaxFile:
		return fault.Failed("it is larger than the limit of %d GiB", stem.MaxFile>>30)
	}
	if err := checkWhole(f, info.Size()); err != nil {
		return err
	}
	contents, err := stem.ReadControl(ctx, f.File)
	if err != nil {
		return err
	}
	p, err := stem.EntryOf(contents.Entry)
	if err != nil {
		return err
	}
	if p.Arch != "all" && !catalogue.Native(p.Arch) {
		p.Name += ":" + p.Arch
	}
	if f.name, err = action.ParsePackage(p.Name); err != nil {
		return fault.Failed("it is for the architecture %s, and this machine is %s", p.Arch, runtime.GOARCH)
	}
	sum := sha256.New()
	_, err = io.Copy(sum, io.NewSectionReader(f, 0, info.Size()))
	f.hash = action.Hash(fmt.Sprintf("%x", sum.Sum(nil)))
	return err
}

// checkWhole tells a download that was cut short from what never was a package, by the headers of ar(5) alone.
func checkWhole(f io.ReaderAt, size int64) error {
	const magic, header, members = 8, 60, 16
	start := make([]byte, 512)
	n, _ := f.ReadAt(start, 0)
	switch text := string(start[:n]); {
	case n == 0:
		return fault.Failed("it is empty, and so not a Debian package").Then("Download it again.")
	case strings.Contains(strings.ToLower(text), "<html") || strings.HasPrefix(strings.ToLower(text), "<!doctype"):
		return fault.Failed("it is a web page, and not a Debian package").Then("The link led to a page. Download the file from there.")
	case !strings.HasPrefix(text, debMagic) && !strings.HasPrefix(debMagic, text):
		return fault.Failed("it is not a Debian package")
	}
	for at, i := int64(magic), 0; at+header <= size && i < members; i++ {
		head := make([]byte, header)
		f.ReadAt(head, at)
		length, err := strconv.ParseUint(strings.TrimSpace(string(head[48:58])), 10, 40)
		if err != nil {
			return fault.Failed("the package is damaged").Then("Download it again.")
		}
		end := at + header + int64(length)
		if end <= size && strings.HasPrefix(string(head), "data.tar") {
			return nil
		}
		at = end + end%2
	}
	return fault.Failed("it is truncated: it ends after %s, in the middle of the package", humanize.Bytes(uint64(size))).
		Then("If it is still being downloaded, wait. Otherwise download it again.")
}

// debFiles closes the files of the request before, and is ready for the next one's.
func (s *Session) debFiles(ctx context.Context) debFiles {
	s.closeDebs()
	s.debs = map[string]debFile{}
	return debFiles{ctx, s}
}

func (s *Session) closeDebs() {
	for _, f := range s.debs {
		f.Close()
	}
}

// handOver gives the keeper each file that a job installs.
func (s *Session) handOver(ctx context.Context, job Job) error {
	for path, f := range s.debs {
		for _, part := range action.Each(job.Action.Action) {
			if install, _ := part.(action.Install); install.Files[f.name] != f.hash {
				continue
			}
			if err := s.Keeper.TakeFile(ctx, f.File, f.hash); err != nil {
				return fault.Failed("cannot install %s: %w", plain.Clip(path, 200), err).Unchanged()
			}
		}
	}
	return nil
}
