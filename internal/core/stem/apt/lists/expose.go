package lists

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"reeve/internal/base/durable"
)

// Hidden reports whether this process cannot read one of the Packages in dir.
// apt only links to the list of a file: source, and the keeper sees no home.
func Hidden(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Type() == fs.ModeSymlink && KindOf(entry.Name()) == Packages && !durable.Exists(filepath.Join(dir, entry.Name()))
	})
}

func viewDir(cache string) string { return filepath.Join(cache, "apt", "view") }

// Visible returns the folder in which this process can read all the lists of
// dir: dir itself or, where that hides some, what Expose has made of it.
func Visible(dir, cache string) string {
	if Hidden(dir) && !durable.Modified(viewDir(cache)).Before(durable.Modified(dir)) && durable.Exists(viewDir(cache)+"/partial") {
		return viewDir(cache)
	}
	return dir
}

// maxLinked bounds a list that Expose copies, in bytes.
const maxLinked = 512 << 20

// Expose makes a folder in cache that has the lists of dir, with a copy in the
// place of each link. Only its maker can read it: whoever owns a source decides
// where the link leads.
func Expose(dir, cache string) error {
	view := viewDir(cache)
	entries, err := os.ReadDir(dir)
	if err = cmp.Or(err, durable.Mkdir(filepath.Dir(view), 0o755), durable.Mkdir(view+"/partial", 0o700)); err != nil {
		return err
	}
	left, _ := os.ReadDir(view)
	for _, entry := range entries {
		from, to := filepath.Join(dir, entry.Name()), filepath.Join(view, entry.Name())
		if entry.IsDir() || entry.Name() == "lock" || !durable.Exists(from) {
			continue
		}
		left = slices.DeleteFunc(left, func(old fs.DirEntry) bool { return old.Name() == entry.Name() })
		if entry.Type() == fs.ModeSymlink && KindOf(entry.Name()) == Packages {
			err = errors.Join(err, copyList(from, to))
		} else if target, _ := os.Readlink(to); target != from {
			os.Remove(to)
			err = errors.Join(err, os.Symlink(from, to))
		}
	}
	for _, old := range left {
		if !old.IsDir() {
			os.Remove(filepath.Join(view, old.Name()))
		}
	}
	when := durable.Modified(dir)
	return cmp.Or(err, os.Chtimes(view, when, when))
}

// copyList keeps the time, by which apt knows that its binary cache still holds.
func copyList(from, to string) error {
	file, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxLinked {
		return cmp.Or(err, errors.New(from+" does not lead to a list of at most 512 MiB"))
	}
	if old, err := os.Lstat(to); err == nil && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
		return nil
	}
	err = durable.Stream(to, 0o600, func(w io.Writer) error {
		_, err := io.CopyN(w, file, info.Size())
		return err
	})
	return cmp.Or(err, os.Chtimes(to, info.ModTime(), info.ModTime()))
}
