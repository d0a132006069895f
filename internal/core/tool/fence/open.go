package fence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
)

// Open opens a file or folder inside the read fence. The result's Name is its
// real path. A FIFO, socket or device is refused without being opened, and so
// is a file with several hard links, whose other names cannot be known.
func (f *Fence) Open(path string) (*os.File, error) {
	real, err := f.Resolve(path, Read)
	if err != nil {
		return nil, err
	}
	file, err := OpenReal(real)
	if err != nil {
		return nil, f.failure(Read, path, err)
	}
	return file, nil
}

// OpenReal is Open for a path that Resolve has returned. It follows no link at
// any depth, so a swap since then makes it fail.
func OpenReal(real string) (*os.File, error) {
	fd, err := openPath(real, unix.RESOLVE_NO_SYMLINKS)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	var mount unix.Statfs_t
	now, err := os.Readlink(Pinned(fd))
	if err := errors.Join(err, unix.Fstat(fd, &stat), unix.Fstatfs(fd, &mount)); err != nil {
		return nil, err
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case now != real:
		return nil, errors.New("it was moved while it was being opened")
	case mount.Type == unix.PROC_SUPER_MAGIC || mount.Type == unix.SYSFS_MAGIC:
		return nil, fault.Refused("it is one of the kernel's files")
	case kind != unix.S_IFREG && kind != unix.S_IFDIR:
		return nil, fault.Refused("it is not an ordinary file or folder")
	case kind == unix.S_IFREG && stat.Nlink > 1:
		return nil, fault.Refused("it has several hard links, and another of its names may be protected")
	}
	opened, err := unix.Open(Pinned(fd), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(opened), real), nil
}

// Pinned is a path that leads to an open file, whatever becomes of its name.
func Pinned(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func openPath(path string, resolve uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: resolve})
}

// resolve follows the links in as much of path as can be reached, and leaves
// the rest as it is. A missing end is no error. Beside any other error, it
// still returns a path if it can.
func resolve(path string) (string, error) {
	var first error
	for known, rest := path, ""; ; known, rest = filepath.Dir(known), filepath.Join(filepath.Base(known), rest) {
		fd, err := openPath(known, unix.RESOLVE_NO_MAGICLINKS)
		if err == nil {
			real, err := os.Readlink(Pinned(fd))
			unix.Close(fd)
			if err != nil {
				return "", err
			}
			return filepath.Join(real, rest), first
		}
		if first == nil && err != unix.ENOENT {
			first = err
		}
		if known == "/" || known == "." {
			return "", err
		}
	}
}

func (f *Fence) failure(access Access, path string, err error) error {
	if errors.Is(err, unix.ELOOP) {
		return fault.Refused("cannot %s %s: it is behind a link that cannot be followed", access, f.Short(path))
	}
	out := fault.From(err)
	out.Message = "cannot " + string(access) + " " + f.Short(path) + ": " + out.Message
	return out
}

// Entries returns what an open folder holds, by name, without anything that is protected.
func (f *Fence) Entries(dir *os.File) ([]fs.DirEntry, error) {
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil, f.failure(Read, dir.Name(), errors.Unwrap(err))
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return f.protected.Names(filepath.Join(dir.Name(), entry.Name())) != ""
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// Walk visits everything beneath an open folder that is not protected, a
// folder before what it holds, and follows no link. visit may return
// fs.SkipDir for a folder; any other error ends the walk. A folder that cannot
// be opened is passed over.
func (f *Fence) Walk(dir *os.File, visit func(real string, entry fs.DirEntry) error) error {
	entries, err := f.Entries(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		real := filepath.Join(dir.Name(), entry.Name())
		err := visit(real, entry)
		if err == nil && entry.IsDir() {
			if sub, closed := OpenReal(real); closed == nil {
				err = f.Walk(sub, visit)
				sub.Close()
			}
		}
		if err != nil && err != fs.SkipDir {
			return err
		}
	}
	return nil
}
