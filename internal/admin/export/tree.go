// Package export gathers files within limits, and writes them as a private
// folder that appears whole or not at all.
package export

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"reeve/internal/base/account"
	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/secret"
)

// Limits on an export.
const (
	MaxBytes   = 64 << 20
	MaxEntries = 10_000
)

// A Tree is an export in memory. The zero value is empty.
type Tree struct {
	LeftOut []string // what Copy passed over, and why

	entries []entry
	bytes   int64
	seen    int
}

type entry struct {
	name string
	data []byte
	link string // the target, if it is a link
}

// Len is the number of files and links.
func (t *Tree) Len() int { return len(t.entries) }

// Add adds a file.
func (t *Tree) Add(name string, data []byte) {
	t.entries, t.bytes = append(t.entries, entry{name: name, data: data}), t.bytes+int64(len(data))
}

// Copy adds a folder under a name, without its git history, its private keys
// and nix-build's result links. It refuses a special file, a link that leads
// outside, and more than the limits allow.
func (t *Tree) Copy(name, folder string) error {
	folder, err := filepath.EvalSymlinks(folder)
	if err == nil {
		err = t.walk(name, folder)
	}
	if err != nil {
		return fault.Failed("cannot export %s: %w", folder, err).Then("Nothing was written.")
	}
	return nil
}

func (t *Tree) walk(under, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		switch t.seen++; {
		case err != nil:
			return err
		case t.seen > MaxEntries:
			return fmt.Errorf("it has more than %d entries", MaxEntries)
		case d.Name() == ".git" && d.IsDir():
			return fs.SkipDir
		case d.Name() == ".git" || d.IsDir():
			return nil
		case d.Type() == fs.ModeSymlink:
			return t.addLink(path.Join(under, name), folder, name)
		case !d.Type().IsRegular():
			return fmt.Errorf("%s is a special file", name)
		}
		return t.addFile(path.Join(under, name), root, name)
	})
}

func (t *Tree) addFile(as string, root *os.Root, name string) error {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && t.bytes+info.Size() > MaxBytes {
		return fmt.Errorf("with %s it is larger than %d MiB", name, MaxBytes>>20)
	}
	data, err := durable.ReadAll(f, MaxBytes-t.bytes)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if first, _, _ := bytes.Cut(data, []byte("\n")); bytes.HasPrefix(first, []byte("-----BEGIN ")) && bytes.Contains(first, []byte("PRIVATE KEY")) {
		t.LeftOut = append(t.LeftOut, as+", a private key")
	} else {
		t.Add(as, data)
	}
	return nil
}

// addLink makes a link relative, and to its last target, so that it holds wherever the copy goes.
func (t *Tree) addLink(as, folder, name string) error {
	link := filepath.Join(folder, name)
	if first, _ := os.Readlink(link); strings.HasPrefix(first, "/nix/store/") && strings.HasPrefix(path.Base(name)+"-", "result-") {
		t.LeftOut = append(t.LeftOut, as+", a link to a build")
		return nil
	}
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return fmt.Errorf("the link %s leads nowhere", name)
	}
	if inside, err := filepath.Rel(folder, target); err != nil || !filepath.IsLocal(inside) {
		return fmt.Errorf("the link %s leads outside, to %s", name, target)
	}
	target, err = filepath.Rel(filepath.Dir(link), target)
	t.entries = append(t.entries, entry{name: as, link: target})
	return err
}

// Suspects lists the files that look as if they hold a secret.
func (t *Tree) Suspects() (names []string) {
	for _, e := range t.entries {
		if secret.Looks(string(e.data)) {
			names = append(names, e.name)
		}
	}
	slices.Sort(names)
	return names
}

// Vacant fails if there is something at dir.
func Vacant(dir string) error {
	if _, err := os.Lstat(dir); err == nil {
		return fault.Failed("cannot export to %s: it exists", dir).Then("Nothing was written. Name a new folder.")
	}
	return nil
}

// Write makes dir, which must not exist. What root writes in one of the
// person's folders becomes the person's.
func (t *Tree) Write(dir string, person account.Account) error {
	work, err := os.MkdirTemp(filepath.Dir(dir), ".reeve-export-")
	if err != nil {
		return fault.Failed("cannot export to %s: %w", dir, errors.Unwrap(err)).Then("Nothing was written.")
	}
	defer os.RemoveAll(work)
	if err = t.fill(work, person); err == nil {
		err = unix.Renameat2(unix.AT_FDCWD, work, unix.AT_FDCWD, dir, unix.RENAME_NOREPLACE)
	}
	if errors.Is(err, unix.EINVAL) { // the file system lacks the flag; os.Rename replaces no folder either
		err = os.Rename(work, dir)
	}
	if err != nil {
		return fault.Failed("cannot export to %s: %w", dir, err).Then("Nothing was written.")
	}
	return durable.SyncDir(filepath.Dir(dir))
}

func (t *Tree) fill(dir string, person account.Account) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, e := range t.entries {
		if err := root.MkdirAll(path.Dir(e.name), 0o700); err != nil {
			return err
		}
		if e.link != "" {
			err = root.Symlink(e.link, e.name)
		} else {
			err = writeNew(root, e)
		}
		if err != nil {
			return err
		}
	}
	parent, err := os.Stat(filepath.Dir(dir))
	if err != nil || os.Geteuid() != 0 || parent.Sys().(*syscall.Stat_t).Uid != person.UID {
		return err
	}
	for _, e := range t.entries {
		for name := e.name; name != "."; name = path.Dir(name) {
			err = errors.Join(err, root.Lchown(name, int(person.UID), int(person.GID)))
		}
	}
	return errors.Join(err, root.Lchown(".", int(person.UID), int(person.GID)))
}

func writeNew(root *os.Root, e entry) error {
	f, err := root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(e.data)
	return errors.Join(err, f.Sync(), f.Close())
}
